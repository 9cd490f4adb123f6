// How large a set of coefficients is likely to be, from what the data says of each: empirical Bayes
// with a spike and slab. One marginal likelihood serves the columns, the levels of a category and
// the terms that ask to be admitted.
#pragma once

#include <array>
#include <cstddef>
#include <span>

namespace tailwise {

/// What the data says of one coefficient, without its own prior: the log likelihood is
/// score b - precision b^2 / 2. These are q and s in Tipping and Faul (2003).
struct Likelihood {
  double precision = 0, score = 0;
};

/// The log Bayes factor of a variance against 0, for some multiples of a guess at it.
class VarianceEvidence {
 public:
  static constexpr std::size_t grid_size = 9;
  using OnGrid = std::array<double, grid_size>;
  /// The multiples. The least is the spike, which stands for no effect.
  static constexpr OnGrid grid = {1. / 256, 1. / 64, 1. / 16, 1. / 4, 1, 4, 16, 64, 256};

  /// Adds coefficients that each have that variance, around a common mean that has
  /// `common_variance`.
  void add(std::span<const Likelihood> family, double guess, double common_variance = 0);

  [[nodiscard]] OnGrid log_factors() const;

 private:
  void multiply_determinants(const OnGrid& factors);

  OnGrid sums_{}, determinants_ = {1, 1, 1, 1, 1, 1, 1, 1, 1};
};

/// The prior probabilities that none of some sets matters, and if any does, that only a few do.
struct Sparsity {
  double none = 0, few = 0;
};

/// For each of some sets that are alike, the posterior mean of its variance over the guess.
/// The sets borrow from each other how many matter, and how much.
void find_strengths(std::span<const VarianceEvidence> sets, Sparsity sparsity,
                    std::span<double> strengths);

}  // namespace tailwise
