#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace tailwise {

/// What a model says of the actions on offer. The arrays are padded to whole vector registers.
struct Scores {
  /// The mean of an action that cannot be chosen, and of the padding.
  static constexpr float closed = -1e25F;

  std::size_t count = 0;
  /// An action's expected reward is `base + unit * mean`.
  double base = 0, unit = 1;
  std::vector<float> means;
  std::vector<float> errors;  ///< the standard error that trying the action would lower
  /// By how much it would be better if a doubt about the model came true, and the share of the
  /// traffic that settling this deserves. They are not set if that share is 0.
  std::vector<float> doubts;
  double doubt_share = 0;
  /// The share of the traffic that the model needs to see spread evenly.
  double even_share = 0;

  /// Whether the same actions come again and again, so that a batch could all go to one of them.
  bool has_lasting_actions = true;
  double rewards = 0;  ///< how many the model has had since the last change
  double events = 0;   ///< how many rewards in all differed from the usual one

  /// Makes room for this many actions.
  void resize(std::size_t actions);
  void close(std::size_t action) {
    means[action] = closed;
    errors[action] = 1;
    doubts[action] = 0;
  }
  void close_padding();
  /// The expected rewards, times `sign`.
  void expected(double sign, std::span<double> expectations) const;
};

}  // namespace tailwise
