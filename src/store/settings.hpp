#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/boost_json.hpp"
#include "tailwise/bandit.hpp"

namespace tailwise::storage {

/// What becomes of several rewards for one decision.
enum class Aggregation : std::uint8_t { sum, earliest };

struct Settings {
  BanditOptions options;
  double reward_wait_seconds = 600;
  /// The reward of a decision that got none. Without it, such a decision is not learnt.
  std::optional<double> default_reward = 0;
  /// Without it, each route that takes rewards has its own rule.
  std::optional<Aggregation> reward_aggregation;

  bool operator==(const Settings&) const = default;

  static Settings from_json(const boost::json::value& json);
  /// A copy with new values for the few settings that may change.
  [[nodiscard]] Settings patched(const boost::json::value& json) const;
  [[nodiscard]] std::string to_json() const;
};

}  // namespace tailwise::storage
