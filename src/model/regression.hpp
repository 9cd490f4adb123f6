#pragma once

#include <span>
#include <vector>

#include "model/prior.hpp"
#include "model/ridge.hpp"
#include "model/sums.hpp"

namespace tailwise {

/// For each posterior covariance, the lower triangular R that makes it R'R: of the shared columns,
/// and of each id's given those.
struct Covariances {
  Matrix<double> shared;
  std::vector<Matrix<double>> own;  ///< missing or empty for an id with no data
};

/// A Bayesian linear regression of the first target of its sums, with a prior that it learns.
struct Regression {
  Sums sums;
  Prior prior;
  Coefficients coefficients;
  double noise = 1;       ///< the variance of a row of weight 1
  double determined = 0;  ///< the effective number of coefficients, as of the last fit

  Regression() = default;
  Regression(const Layout& layout, std::size_t targets, double signal)
      : sums(layout, targets), prior(layout, signal) {}

  [[nodiscard]] PerColumn ridge() const { return prior.ridge(noise, sums.weight()); }
  /// Solves for all coefficients, and then moves the prior towards them.
  Covariances fit();
  /// Solves for one id alone, which is much cheaper. Its root is empty if the id has no data.
  Matrix<double> fit_block(std::size_t block);

  /// A fit must follow these two.
  void relayout(const Layout& layout, std::span<const std::size_t> continuations);
  void keep_blocks(std::span<const std::size_t> blocks);

  [[nodiscard]] bool fits(const Layout& layout, std::size_t targets, std::size_t blocks) const;
  void store(auto& archive) { archive(sums, prior, coefficients, noise, determined); }
};

/// Whether the coefficients are no longer than the layout's rows.
bool fits(const Coefficients& coefficients, const Layout& layout);

}  // namespace tailwise
