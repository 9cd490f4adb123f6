#include "model/regression.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/vectorized.hpp"

namespace tailwise {
namespace {

// The diagonal of R'R.
void find_variances(const Matrix<double>& root, std::vector<double>& variances) {
  variances.assign(root.stride(), 0);
  vectorized([&, sums = variances.data()] {
    for (std::size_t i = 0; i < root.rows(); ++i) {
      const double* const row = root[i];
      const std::size_t count = padded<double>(i + 1);
#pragma omp simd
      for (std::size_t j = 0; j < count; ++j) sums[j] += row[j] * row[j];
    }
  });
}

}  // namespace

Covariances Regression::fit() {
  const PerColumn ridges = ridge();
  Ridge solver(sums, ridges, {});
  coefficients = std::move(solver.coefficients);

  const PerColumn zeros{.shared = std::vector<double>(sums.width()),
                        .own = std::vector<double>(sums.own_width())};
  Prior::Evidence evidence{.squares = zeros, .determined = zeros, .demanded = zeros};
  determined = 0;
  const auto columns =
      static_cast<double>(sums.width() + (sums.blocks().size() * sums.own_width()));
  const double proof = 1 + (2 * std::log(columns));
  std::vector<double> variances;
  const auto weigh = [&](const Cholesky& factor, std::span<const double> values,
                         std::vector<double> PerColumn::* part) {
    Matrix<double> root = factor.inverse_root(std::sqrt(noise));
    find_variances(root, variances);
    for (std::size_t j = 0; j < values.size(); ++j) {
      const double share = std::clamp(1 - (variances[j] * (ridges.*part)[j] / noise), 0.0, 1.0);
      (evidence.squares.*part)[j] += values[j] * values[j];
      (evidence.determined.*part)[j] += share;
      determined += share;
      // Shrinking can hide a strong effect among many weak ones, but not from its own z-score.
      if (share > 1e-3 && values[j] * values[j] > proof * share * variances[j]) {
        double& demanded = (evidence.demanded.*part)[j];
        demanded = std::max(demanded, values[j] * values[j] / (share * share));
      }
    }
    return root;
  };
  Covariances covariances;
  covariances.shared = weigh(solver.shared, coefficients.shared, &PerColumn::shared);
  covariances.own.resize(coefficients.own.size());
  for (std::size_t block = 0; block < coefficients.own.size(); ++block) {
    if (!sums.has_block(block)) continue;
    covariances.own[block] = weigh(solver.blocks[block], coefficients.own[block], &PerColumn::own);
  }
  prior.update(evidence);
  return covariances;
}

Matrix<double> Regression::fit_block(std::size_t block) {
  if (!sums.has_block(block)) return {};
  const Sums::Part& part = sums.blocks()[block];
  Cholesky factor;
  factor.factor(part.gram, prior.own_ridge(noise, sums.weight()));
  coefficients.own.resize(std::max(coefficients.own.size(), block + 1));
  coefficients.own[block] = solve_block(part, factor, {}, coefficients.shared);
  return factor.inverse_root(std::sqrt(noise));
}

void Regression::relayout(const Layout& layout, std::span<const std::size_t> continuations) {
  sums.relayout(layout, continuations);
  prior = prior.for_layout(layout);
  coefficients = {};
}

void Regression::keep_blocks(std::span<const std::size_t> blocks) {
  sums.keep_blocks(blocks);
  coefficients = {};
}

bool Regression::fits(const Layout& layout, std::size_t targets, std::size_t blocks) const {
  return sums.fits(layout, targets, blocks) && prior.fits(layout) &&
         tailwise::fits(coefficients, layout);
}

bool fits(const Coefficients& coefficients, const Layout& layout) {
  return coefficients.shared.size() <= layout.width() &&
         std::ranges::all_of(coefficients.own, [&](const std::vector<double>& own) {
           return own.size() <= layout.context_width();
         });
}

}  // namespace tailwise
