// The checks on a row's reward and probability, whatever the log's format.
#pragma once

#include <cmath>

#include "base/check.hpp"
#include "tailwise/log.hpp"

namespace tailwise {

/// Replaces or refuses a reward that is NaN or infinite. Returns whether its row counts.
inline bool settle_reward(const LogOptions& options, double& reward) {
  if (std::isfinite(reward)) return true;
  if (std::isinf(reward)) fail("the reward is infinite. Correct it.");
  if (!options.missing_reward && !options.skip_missing_rewards) {
    fail("the reward is empty. Set missing_reward to a number, such as 0, or to \"skip\".");
  }
  reward = options.missing_reward.value_or(0);
  return !options.skip_missing_rewards;
}

inline void check_probability(double probability) {
  constexpr double least = 1e-100;  // the square of a row's weight must be finite
  if (probability >= least && probability <= 1) return;
  if (probability > 0 && probability < least) {
    fail("the probability is ", probability,
         ", too small for an action that was played. Correct it.");
  }
  fail("the probability is ", std::isnan(probability) ? "empty" : to_text(probability),
       "; it must be above 0 and at most 1.",
       probability > 1 && probability <= 100 ? " Divide percentages by 100." : "");
}

[[noreturn]] inline void refuse_changed(std::string_view name) {
  fail(name, " has changed since it was read. Read it again.");
}

}  // namespace tailwise
