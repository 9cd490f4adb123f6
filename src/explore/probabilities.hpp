#pragma once

#include <cstddef>
#include <span>

#include "explore/scores.hpp"

namespace tailwise {

/// Gives each of the `open` actions that are not closed a probability above 0, and equal actions
/// equal ones. A share of `floor` is spread evenly. `lag` is how many rewards arrive between a
/// decision and its own.
void explore(const Scores& scores, std::size_t open, double lag, double floor,
             std::span<double> probabilities);

}  // namespace tailwise
