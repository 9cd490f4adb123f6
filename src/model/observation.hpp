#pragma once

#include <cmath>
#include <cstdint>

#include "features/hashed_features.hpp"

namespace tailwise {

/// A decision with its reward. Its features are raw, so it can be encoded again for other columns.
struct Observation {
  /// Rewards are clipped to this, so that their differences stay finite.
  static constexpr double greatest_reward = 1e300;

  /// The longest offer whose actions may be known by their features, as if they had ids.
  static constexpr std::size_t longest_catalogue = 64;

  HashedFeatures context, action;
  std::uint64_t id = 0;  ///< the hash of the action's id, or 0 if it had none
  double reward = 0;
  std::uint64_t number = 0;    ///< among all rewards, from 1; the model gives it
  float weight = 1;            ///< how many rewards it stands for
  std::uint32_t position = 0;  ///< in a ranking
  /// It had no id, and its place in the offer shows that to have been longer than a catalogue.
  bool from_long_offer = false;

  void store(auto& archive) {
    archive(context, action, id, reward, number, weight, position, from_long_offer);
    archive.require(std::abs(reward) <= greatest_reward && weight >= 0 && weight < 1e30F);
  }
};

/// The rewards from the one numbered `first` up to, but without, `last`.
struct RewardSpan {
  std::uint64_t first = 0, last = 0;
  void store(auto& archive) { archive.fields("first", first, "last", last); }
};

}  // namespace tailwise
