#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "model/blend.hpp"

namespace tailwise {

/// What lies behind the scores.
struct Experience {
  double rewards = 0;  ///< how many they rest on
  double events = 0;   ///< how many of them told something: for rare rewards, those that were not 0
  double unknowns = 0;  ///< how many coefficients the model has
  double lag = 0;       ///< how many of them arrive between a decision and its own reward
};

/// Gives each of the `open` actions that are not closed a probability above 0, and equal actions
/// equal ones. A share of `floor` is spread evenly.
void explore(const Scores& scores, std::size_t open, const Experience& experience, double floor,
             std::vector<double>& probabilities);

/// The action on which a uniform number in [0, 1) falls. It never has probability 0.
std::size_t pick(std::span<const double> probabilities, double uniform);

}  // namespace tailwise
