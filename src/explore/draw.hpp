// The draw of one action, in the bandit's own branch or in the holdout.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

namespace tailwise {

/// A branch that plays the control, or if that is closed or there is none, the open actions evenly.
struct Holdout {
  double share = 0;  ///< the chance of being in it
  std::optional<std::size_t> control;

  /// Turns the bandit's own probabilities into those of both branches together.
  void mix_into(std::span<double> probabilities) const;
  /// Picks by a uniform number in [0, 1), in the one branch or the other, and then mixes. `share`
  /// becomes the chance for someone who has seen the pick, as the next place of a ranking needs.
  std::size_t draw(std::span<double> probabilities, bool is_inside, double uniform);
};

/// The action on which a uniform number in [0, 1) falls. It never has probability 0.
std::size_t pick(std::span<const double> probabilities, double uniform);

}  // namespace tailwise
