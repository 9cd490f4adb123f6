#pragma once

#include "model/glm/glm.hpp"
#include "tailwise/summary.hpp"

namespace tailwise {

/// `sign` turns the model's rewards back into the user's.
Summary summarize(const Glm& model, double sign);

}  // namespace tailwise
