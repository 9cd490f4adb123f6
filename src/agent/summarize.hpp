#pragma once

#include "features/schema.hpp"
#include "model/glm/glm.hpp"
#include "tailwise/summary.hpp"

namespace tailwise {

/// `sign` turns the model's rewards back into the user's.
Summary summarize(const Glm& model, std::span<const Schema, 2> schemas,
                  const Vocabularies& vocabularies, double sign);

}  // namespace tailwise
