// Fitting from the rows themselves, where a round only adds one Newton step to the sums.
#pragma once

#include <cstddef>
#include <optional>

#include "model/glm/fit.hpp"

namespace tailwise {

struct RefitOptions {
  /// The examples from here on go to the present's sums, and the earlier ones to the past's.
  std::size_t first_present = 0;
  /// The location may be far off, so the first step is least squares on winsorised amounts.
  bool from_afar = false;
  /// Where the examples start that place the thresholds, if those may move.
  std::optional<std::size_t> thresholds_from;
  int steps = 1;
};

struct Refitted {
  Statistics past, present;
  Statistics total;  ///< the two together
};

/// Iterates on the examples and on `base`, which holds the rows before them.
Refitted refit(Fit& fit, const Design& design, Examples& examples, const Statistics& base,
               const RefitOptions& options);
/// Adds the examples to `statistics`, around the fit as it is.
void absorb(const Fit& fit, const Examples& examples, Statistics& statistics);

}  // namespace tailwise
