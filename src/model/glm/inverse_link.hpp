#pragma once

#include <cstddef>

#include "explore/scores.hpp"
#include "linalg/kernels.hpp"
#include "linalg/matrix.hpp"

namespace tailwise {

/// The lines that the scoring kernels fill: after the chance's and the location's, the tail's
/// linear predictor, and one variance for all three.
inline constexpr std::size_t tail_line = 2;
inline constexpr std::size_t variance_line = head_count;

/// How the linear predictors become a mean reward and its error. With p the chance, m the location
/// and u the tail, the mean is p (offset + slope size), where the size is m + level + u, or with
/// the logarithmic link, exp(m) (1 + level + u).
struct InverseLink {
  double base = 0, unit = 1;  ///< as in Scores
  bool has_hurdle = false, logarithmic = false;
  double offset = 0, slope = 1, level = 0;
  double ceiling = 0;  ///< the highest m that a reward has had
  /// The usual ratio of the size's variance to the chance's, which shares out their sum again.
  double balance = 1;
  double usual_variance = 1;  ///< of the variance's line, for a row like those learnt
  double usual_mean = 0;      ///< the size of a usual mean, if contexts multiply it; else 0

  /// Fills the means and the errors, and scales the doubts as it does the errors. Uses `lines` up.
  void apply(Matrix<float>& lines, Scores& scores) const;

  void store(auto& archive) {
    archive.fields("base", base, "unit", unit, "has hurdle", has_hurdle, "logarithmic", logarithmic,
                   "offset", offset, "slope", slope, "level", level, "ceiling", ceiling, "balance",
                   balance, "usual variance", usual_variance, "usual mean", usual_mean);
  }
};

}  // namespace tailwise
