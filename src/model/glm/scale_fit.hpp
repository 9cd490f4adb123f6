// Fitting the link and the thresholds of a SizeScale, to the sized examples from `first` on.
#pragma once

#include <cstddef>

#include "model/glm/fit.hpp"

namespace tailwise {

/// Whether some id's amounts often have the other sign than `direction`. That rules a log link out.
bool has_contrary_id(const Examples& examples, std::size_t first, double direction);
/// Chooses between adding and multiplying, by which tells more about the amounts. Returns whether
/// the link changed, which voids the location.
bool choose_link(Fit& fit, const Design& design, const Examples& examples, std::size_t first);
/// Places Huber's window and the tail's edges around the residuals, and measures their noise.
void place_thresholds(Fit& fit, const Examples& examples, std::size_t first);
/// The spread of the location's residuals, or 0 if they are few.
double residual_spread(const Fit& fit, const Examples& examples, std::size_t first);

}  // namespace tailwise
