#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tailwise {

struct ActionSummary {
  std::string id;
  std::uint64_t learned = 0;  ///< rewards learnt for it
  double share = 0;           ///< of all rewards learnt
  double recent_share = 0;    ///< of the recent ones
  double expected = 0;        ///< its expected reward, averaged over recent contexts
};

struct FeatureSummary {
  std::string name;
  bool of_action = false;  ///< it describes the actions, not the context
  /// The standard deviation, in reward units, that it causes in the expected reward.
  double effect = 0;
  /// The part of that which differs between actions, and so can change a decision.
  double effect_on_choice = 0;
};

/// A feature that has had numbers written as text, or both numbers and other texts. The first count
/// as those numbers, and each other text as a level of its own.
struct MixedSummary {
  std::string name;
  bool of_action = false;
  std::uint64_t numbers = 0, numbers_as_text = 0, other_texts = 0;  ///< how many were learnt
};

struct TailSummary {
  /// Hill's estimate from recent rewards: moments of this order and above are infinite, so below 2
  /// the variance is. Absent while there are too few distinct rewards.
  std::optional<double> index;
  /// The share of the total distance from the median that the farthest 1% of rewards hold.
  double top_share = 0;
  std::string label;  ///< "unknown", "light", "heavy" or "very heavy"
};

/// Something that happened to the rewards.
struct ChangeSummary {
  /// "shift": their level moved, for all actions or for some. "switch": so much changed that the
  /// earlier rewards now count for little. "unit": they come in another unit. "outage": they were
  /// all equal, whatever was played, and were left out.
  std::string kind;
  std::uint64_t first = 0;            ///< the number of the first reward that it touched, from 1
  std::optional<std::uint64_t> last;  ///< of an outage that is over
};

/// What a Bandit has learnt. "Recent" means its last 1,024 rewards.
struct Summary {
  std::uint64_t learned = 0;
  double recent_mean = 0;  ///< of the rewards
  std::string model;       ///< the form that it found the rewards to have, in words
  TailSummary tail;
  std::vector<ActionSummary> actions;    ///< the 1,000 ids with most traffic, in that order
  std::vector<FeatureSummary> features;  ///< by falling effect
  std::vector<std::string> terms;        ///< admitted by evidence, such as "age from 30 to 45"
  std::vector<ChangeSummary> changes;    ///< the latest 32, oldest first
  std::vector<MixedSummary> mixed;
};

}  // namespace tailwise
