// Forward selection: which thresholds, bands and products the residuals call for.
#pragma once

#include <span>
#include <vector>

#include "model/glm/examples.hpp"
#include "model/glm/variance_components.hpp"

namespace tailwise {

/// The terms of one side whose log Bayes factor beats the logarithm of the number of candidates.
/// `residuals` has an entry for each example, and `signal` is that of their regression. Of many
/// columns, `turn` decides which are looked at.
std::vector<Term> select_terms(const Examples& examples, const Encoder& encoder, bool of_action,
                               std::span<const Likelihood> residuals, double signal,
                               std::uint64_t turn);

/// Radial basis functions for an action that has only a number or two, such as a price, whose best
/// value may well lie in the middle.
std::vector<Term> default_curves(const Encoder& action);

}  // namespace tailwise
