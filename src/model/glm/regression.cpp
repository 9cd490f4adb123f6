#include "model/glm/regression.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/tuning.hpp"
#include "linalg/vector.hpp"
#include "linalg/vectorized.hpp"
#include "model/glm/variance_components.hpp"

namespace tailwise {
namespace {

// The diagonal of R'R.
std::vector<double> variances_of(const Matrix<double>& root) {
  std::vector<double> variances(root.stride());
  vectorized([&, sums = variances.data()] {
    for (std::size_t i = 0; i < root.rows(); ++i) {
      const double* const row = root[i];
      const std::size_t count = padded<double>(i + 1);
#pragma omp simd
      for (std::size_t j = 0; j < count; ++j) sums[j] += row[j] * row[j];
    }
  });
  variances.resize(root.rows());
  return variances;
}

double strength_at(std::span<const double> strengths, std::size_t column) {
  return column < strengths.size() && strengths[column] > 0 ? strengths[column] : 1;
}

// The posterior without the prior.
Likelihood likelihood_of(double mean, double variance, double prior_precision) {
  return {.precision = std::max((1 / variance) - prior_precision, 1e-9 / variance),
          .score = mean / variance};
}

// While one id has all the traffic, a step of its own and one of all fit alike. All is likelier.
void favour_shared_steps(const Design& design, PerColumn& strengths) {
  const std::span<const Layout::Slot> slots = design.layout().context();
  for (std::size_t j = design.layout().crossed_width(); j < slots.size(); ++j) {
    // An id that is always shown in one place has said little of how it would do in another.
    if (slots[j].role == Layout::Role::position) strengths.own[j] = std::max(strengths.own[j], 1.0);
    const double own = strength_at(strengths.own, j) * design.guesses().own[j];
    strengths.shared[j] =
        std::max(strengths.shared[j], tuning::step_share * own / design.guesses().shared[j]);
    if (slots[j].role == Layout::Role::knot)
      strengths.shared[j] = std::max(strengths.shared[j], tuning::minor_share);
  }
}

}  // namespace

PerColumn Regression::prior_variances(const Design& design) const {
  PerColumn variances = design.guesses();
  for (const auto part : {&PerColumn::shared, &PerColumn::own}) {
    for (std::size_t j = 0; j < (variances.*part).size(); ++j) {
      (variances.*part)[j] *= signal * strength_at(strengths.*part, j);
    }
  }
  return variances;
}

PerColumn Regression::ridge(const Design& design, const Sums& sums) const {
  PerColumn ridges = prior_variances(design);
  for (auto* part : {&ridges.shared, &ridges.own}) {
    for (double& value : *part) value = std::max(noise / value, 1e-11 * sums.weight());
  }
  return ridges;
}

double Regression::log_evidence(const Design& design, const Sums& sums) const {
  const PerColumn ridges = ridge(design, sums);
  const Ridge solver(sums, ridges, {});
  return ((solver.explained / noise) - solver.complexity(ridges)) / 2;
}

double Regression::choice_variance(const Design& design, bool has_ids) const {
  const std::span<const double> of_columns = design.column_variances();
  double sum = 0;
  for (std::size_t j = design.layout().context_width(); j < of_columns.size(); ++j) {
    sum += design.guesses().shared[j] * strength_at(strengths.shared, j) * of_columns[j];
  }
  for (std::size_t j = 0; has_ids && j < design.layout().crossed_width(); ++j) {
    sum += design.guesses().own[j] * strength_at(strengths.own, j) * of_columns[j];
  }
  return signal * std::max(sum, 1.0);
}

Covariances Regression::fit(const Design& design, const Sums& sums, const Response& response) {
  const PerColumn ridges = ridge(design, sums);
  Ridge solver(sums, ridges, response);
  coefficients = std::move(solver.coefficients);
  determined = 0;
  const auto invert = [&](const Cholesky& factor, std::span<const double> its_ridges,
                          Matrix<double>& root, std::vector<double>& variances) {
    root = factor.inverse_root(std::sqrt(noise));
    variances = variances_of(root);
    determined +=
        static_cast<double>(variances.size()) - (dot(variances, its_ridges.data()) / noise);
  };
  Covariances found;
  invert(solver.shared, ridges.shared, found.shared, found.variances.shared);
  found.own.resize(coefficients.own.size());
  found.variances.own.resize(coefficients.own.size());
  for (std::size_t block = 0; block < coefficients.own.size(); ++block) {
    if (!sums.has_block(block)) continue;
    invert(solver.blocks[block], ridges.own, found.own[block], found.variances.own[block]);
  }
  found.usual_variance = noise * (std::max(determined, 0.0) + 1e-3) / (sums.weight() + 1);
  return found;
}

void Regression::update_prior(const Design& design, const Sums& sums,
                              const Covariances& covariances, const Caveats& caveats) {
  const PerColumn ridges = ridge(design, sums);
  // Shrinking can hide one strong effect among many weak ones, but not from its own z-score.
  const double proof =
      1 +
      (2 * std::log(static_cast<double>(sums.width() + (sums.blocks().size() * sums.own_width()))));
  PerColumn proven{.shared = std::vector<double>(sums.width()),
                   .own = std::vector<double>(sums.own_width())};
  const auto likelihood = [&](double mean, double variance, double ridge, double& most) {
    Likelihood found = likelihood_of(mean, variance, ridge / noise);
    const double estimate = found.score / found.precision;
    const auto bernstein = [&](double size) { return 1 + (std::abs(estimate) * size / noise / 3); };
    found.score /= std::sqrt(bernstein(caveats.event_size));
    if (square(found.score) > proof * found.precision * bernstein(caveats.is_logistic ? 1 : 0))
      most = std::max(most, square(estimate));
    return found;
  };
  std::vector<Likelihood> family;
  const auto add_column = [&](bool own, std::size_t j, std::size_t set_size,
                              VarianceEvidence& evidence) {
    family.clear();
    if (!own) {
      family.push_back(likelihood(coefficients.shared[j], covariances.variances.shared[j],
                                  ridges.shared[j], proven.shared[j]));
      // One that has a variance of its own says nothing about that of a large set.
      if (proven.shared[j] == 0 || set_size < tuning::few_rows)
        evidence.add(family, signal * design.guesses().shared[j]);
      return;
    }
    // The ids' deviations were fitted around the shared coefficient, which is set free again.
    for (std::size_t block = 0; block < coefficients.own.size(); ++block) {
      if (coefficients.own[block].empty() || (block < caveats.quiet.size() && caveats.quiet[block]))
        continue;
      Likelihood& last = family.emplace_back(likelihood(coefficients.own[block][j],
                                                        covariances.variances.own[block][j],
                                                        ridges.own[j], proven.own[j]));
      last.score += last.precision * coefficients.shared[j];
    }
    evidence.add(family, signal * design.guesses().own[j], noise / ridges.shared[j]);
  };

  strengths.shared.resize(sums.width());
  strengths.own.resize(sums.own_width());
  for (const Design::Group& group : design.groups()) {
    if (group.own && coefficients.own.empty()) continue;
    std::vector<VarianceEvidence> evidence(group.sets.size());
    for (std::size_t set = 0; set < group.sets.size(); ++set) {
      for (const std::size_t j : group.sets[set])
        add_column(group.own, j, group.sets[set].size(), evidence[set]);
    }
    std::vector<double> found(group.sets.size());
    find_strengths(evidence, group.sparsity, found);
    const auto part = group.own ? &PerColumn::own : &PerColumn::shared;
    for (std::size_t set = 0; set < group.sets.size(); ++set) {
      for (const std::size_t j : group.sets[set]) {
        const double least =
            tuning::minor_share * (proven.*part)[j] / (signal * (design.guesses().*part)[j]);
        const double wanted = std::min(std::max(found[set], least), 1e8);
        // Down by half of the way only, since two columns that say the same each look needless.
        (strengths.*part)[j] =
            std::max(wanted, std::sqrt(wanted * strength_at(strengths.*part, j)));
      }
    }
  }
  favour_shared_steps(design, strengths);
}

void Regression::relayout(const Layout& layout, std::span<const Layout::Move> moves) {
  coefficients.relayout(layout, moves);
  Coefficients moved{.shared = std::move(strengths.shared), .own = {std::move(strengths.own)}};
  moved.relayout(layout, moves);
  strengths = {.shared = std::move(moved.shared), .own = std::move(moved.own[0])};
}

bool Regression::fits(const Layout& layout) const {
  return coefficients.fit(layout) && strengths.shared.size() <= layout.width() &&
         strengths.own.size() <= layout.context_width();
}

}  // namespace tailwise
