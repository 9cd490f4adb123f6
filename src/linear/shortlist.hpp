#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "linalg/ellipsoid.hpp"

namespace tailwise::linear {

/// An offer, with what is known of each arm before its width is.
struct Arms {
  std::span<const double> matrix, squared_lengths, means;
  double radius;

  /// It never falls as the width grows, rounding included, so bounds on a width bound the score.
  [[nodiscard]] double score(std::size_t arm, double width) const {
    return means[arm] + (radius * width);
  }
};

/// Finds the arm with the highest score without the exact width of most. Two bounds rule arms out:
/// an arm's length times the ellipsoid's longest axis, and then its width in single precision. The
/// result is that of scoring every arm, so nothing here is saved with a model.
class Shortlist {
 public:
  explicit Shortlist(double ridge) : longest_axis_(1 / std::sqrt(ridge)) {}

  /// On a smaller offer, scoring every arm is quicker.
  static bool pays(std::size_t count, std::size_t dimension) {
    return dimension >= 16 && count >= 64;
  }

  /// The first of the best. `region` may only have shrunk since the last call.
  std::size_t best(const Ellipsoid& region, std::uint64_t steps, const Arms& arms);

 private:
  void measure_longest_axis(const Ellipsoid& region);
  void narrow_in_single_precision(const Ellipsoid& region, const Arms& arms);
  /// Puts the exact score of each listed arm in `scores_`.
  void score_exactly(const Ellipsoid& region, const Arms& arms);
  /// Drops the listed arms whose entry in `scores_` is below `floor`.
  void keep_from(double floor);

  double longest_axis_;  // an upper bound
  std::uint64_t measured_at_ = 0, narrowed_since_ = 0;
  // Scratch space.
  std::vector<std::size_t> listed_;
  std::vector<double> scores_, exact_rows_;
  Matrix<double> exact_;
  Matrix<float> factor_, rows_, rough_;
};

}  // namespace tailwise::linear
