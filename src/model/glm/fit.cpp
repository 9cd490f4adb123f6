#include "model/glm/fit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/tuning.hpp"
#include "linalg/vector.hpp"

namespace tailwise {
namespace {

std::vector<bool> quiet_blocks(const Sums& sums) {
  std::vector<bool> quiet;
  for (const Sums::Part& block : sums.blocks()) {
    quiet.push_back(!block.empty() && block.moments[target::spread][0] <
                                          square(tuning::quiet_share) * block.weight());
  }
  return quiet;
}

}  // namespace

Fit::Fit() { regressions[chance].signal = tuning::chance_signal; }

const RandomEffects* Fit::find_effects(std::size_t part, std::uint64_t category) const {
  const auto found = std::ranges::find(effects[part], category, &RandomEffects::category);
  return found == effects[part].end() ? nullptr : found->get();
}

void Fit::replace_effects(std::size_t part, RandomEffects next) {
  std::erase_if(effects[part],
                [&](const auto& known) { return known->category() == next.category(); });
  effects[part].push_back(std::make_shared<const RandomEffects>(std::move(next)));
}

void Fit::set_effects(Examples& examples) const {
  if (examples.levels().empty()) return;
  for (Example& example : examples.all) example.effects = {};
  for (const Examples::Level& level : examples.levels()) {
    for (const std::size_t part : both_parts) {
      if (const RandomEffects* const found = find_effects(part, level.category)) {
        examples.all[level.row].effects[part] +=
            found->effect(found->find(level.level), examples.block_of(level)).mean;
      }
    }
  }
}

Linearized Fit::linearize(const Example& example, Row row) const {
  Linearized found;
  const auto predict = [&](std::size_t part) {
    found.predicted[part] = regressions[part].coefficients.predict(row);
    return found.predicted[part] + example.steps[part] + example.effects[part];
  };
  if (hurdle.exists) {
    const double probability = 1 / (1 + std::exp(-std::clamp(predict(chance), -16.0, 16.0)));
    const double miss = (example.is_sized ? 1 : 0) - probability;
    // A surprise has almost no curvature where it was predicted, and Newton's step would overshoot.
    const double curvature =
        std::max(probability * (1 - probability), tuning::rare_share * std::abs(miss));
    found.weights[chance] = example.weight * curvature;
    found.residuals[chance] = miss / curvature;
  }
  if (example.is_sized) {
    found.targets = scale.split({.amount = example.amount, .location = predict(location)});
    found.weights[location] = example.weight;
    found.residuals[location] = found.targets.step;
    found.targets.values[target::location] = found.predicted[location] + found.targets.step;
  }
  return found;
}

Surprise Fit::surprise(const Linearized& linearized, const Statistics& statistics) const {
  Surprise found;
  for (const std::size_t part : both_parts) {
    const double information = linearized.weights[part] / regressions[part].noise;
    found.information[part] = static_cast<float>(information);
    found.score[part] = static_cast<float>(information * linearized.residuals[part]);
  }
  if (linearized.weights[location] == 0) return found;
  // Where most rewards are predicted closely and a few are not, two of those would look like a
  // change.
  const auto limit =
      static_cast<float>(2 * linearized.weights[location] / std::sqrt(regressions[location].noise));
  found.score[location] = std::clamp(found.score[location], -limit, limit);
  for (const std::size_t side : {0U, 1U}) {
    const std::size_t band = target::band(side, 0);
    const double rate = (statistics.events(band) + 1) / (statistics.sums[location].weight() + 100);
    found.information[2 + side] = static_cast<float>(rate);
    found.score[2 + side] =
        static_cast<float>((linearized.targets.values[band] != 0 ? 1 : 0) - rate);
  }
  return found;
}

PerPart<std::vector<Likelihood>> Fit::residuals(const Examples& examples) const {
  PerPart<std::vector<Likelihood>> found;
  for (const std::size_t part : telling_parts()) found[part].reserve(examples.size());
  for (std::size_t i = 0; i < examples.size(); ++i) {
    const Linearized linearized = linearize(examples.all[i], examples.row(i));
    for (const std::size_t part : telling_parts()) {
      const double precision = linearized.weights[part] / regressions[part].noise;
      found[part].push_back(
          {.precision = precision, .score = precision * linearized.residuals[part]});
    }
  }
  return found;
}

void Fit::add(const Example& example, Row row, const Linearized& linearized,
              Statistics& statistics) {
  if (const double weight = linearized.weights[chance]; weight > 0) {
    const double target = linearized.predicted[chance] + linearized.residuals[chance];
    statistics.sums[chance].add_regressors(row, weight);
    statistics.sums[chance].add_targets(row, weight, {&target, 1});
  }
  if (example.is_sized) statistics.add_size(row, example.weight, linearized.targets);
}

void Fit::add_level(const Examples& examples, const Examples::Level& level, std::size_t part,
                    double weight, double residual, Statistics& statistics) const {
  const RandomEffects* const known = find_effects(part, level.category);
  if (known == nullptr || weight == 0) return;
  const std::size_t block = examples.block_of(level);
  statistics.find_or_add(part, level.category)
      .add(level.level, block, weight,
           known->effect(known->find(level.level), block).mean + residual);
}

PerPart<Covariances> Fit::solve(const Design& design, const Statistics& statistics,
                                bool with_prior) {
  PerPart<Covariances> covariances;
  for (const std::size_t part : used_parts()) {
    covariances[part] = regressions[part].fit(design, statistics.sums[part]);
    if (!with_prior) continue;
    Caveats caveats{.is_logistic = part == chance};
    if (part == location && scale.least_noise > 0)
      caveats.quiet = quiet_blocks(statistics.sums[part]);
    regressions[part].update_prior(design, statistics.sums[part], covariances[part], caveats);
  }
  return covariances;
}

void Fit::solve_levels(Statistics& statistics, bool with_variances) {
  for (const std::size_t part : both_parts) {
    const Regression& regression = regressions[part];
    for (auto& [category, sums] : statistics.categories[part]) {
      const RandomEffects* const known = find_effects(part, category);
      if (known != nullptr && 16 * sums.waiting() <= sums.settled()) continue;
      const auto cells = sums.settle();
      const RandomEffects::Variances variances =
          with_variances || known == nullptr
              ? RandomEffects::find_variances(cells, regression.signal, regression.noise)
              : known->variances();
      replace_effects(part, {category, cells, variances, regression.noise});
    }
  }
}

void Fit::solve_tail(const Design& design, const Statistics& statistics) {
  const bool has_ids = !statistics.sums[location].blocks().empty();
  const double of_location = regressions[location].choice_variance(design, has_ids);
  double choice_variance = of_location;
  if (hurdle.exists) {
    // The chance moves the mean in proportion to the mean amount, and the tail is relative to 1.
    const double amount =
        scale.link.logarithmic ? 1 + tail.level : scale.link.origin / scale.link.unit;
    choice_variance += square(amount) * regressions[chance].choice_variance(design, has_ids);
  }
  tail.fit(design, statistics, scale, choice_variance);
  for (std::size_t i = 0; i < Tail::component_count; ++i)
    choice_variance += tail.beliefs[i] * tail.regressions[i].signal;
  location_matters = of_location > square(tuning::rare_share) * choice_variance;
}

double Fit::log_evidence(const Design& design, Statistics& statistics) const {
  double sum = 0;
  for (const std::size_t part : telling_parts()) {
    sum += regressions[part].log_evidence(design, statistics.sums[part]);
    for (auto& [category, sums] : statistics.categories[part]) {
      if (const RandomEffects* const known = find_effects(part, category)) {
        sum +=
            RandomEffects::log_evidence(sums.settle(), known->variances(), regressions[part].noise);
      }
    }
  }
  return sum;
}

void Fit::relayout(const Layout& layout, std::span<const Layout::Move> moves) {
  for (Regression& regression : regressions) regression.relayout(layout, moves);
  tail.relayout(layout, moves);
}

bool Fit::fits(const Layout& layout) const {
  return regressions[chance].fits(layout) && regressions[location].fits(layout) &&
         tail.fits(layout);
}

}  // namespace tailwise
