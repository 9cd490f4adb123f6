#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "agent/provenance.hpp"
#include "base/key_map.hpp"
#include "evaluate/reward_order.hpp"
#include "tailwise/evaluate.hpp"

namespace tailwise {

/// What a policy does on one logged row.
struct Play {
  double ratio = 1;      ///< its chance of the logged action, over the log's
  double direct = 0;     ///< its expected reward under a model of the reward; 0 without one
  double uncovered = 0;  ///< its chance of actions that the log could not have played
};

/// Whether it treats all rows with the same offer alike.
inline bool is_fixed(const Candidate& policy) {
  return std::holds_alternative<Always>(policy) || std::holds_alternative<Uniform>(policy);
}

/// Holds a policy to the actions that each row of one log offered.
class Player {
 public:
  /// With a `learner`, whose policy it is, that plays each row and then learns it.
  Player(const Candidate& policy, const Log& log, Bandit* learner = nullptr);

  /// Null unless the policy is a bandit's.
  [[nodiscard]] const Policy* model() const { return std::get_if<Policy>(policy_); }
  /// `number` counts the log's rows from 0. `chances` and `expected` are a `Forecast`'s.
  /// The result is written in place: copying it straight after would stall the processor.
  void play(LogRow& row, std::size_t number, std::span<const double> chances,
            std::span<const double> expected, Play& result) {
    const Decision& decision = row.decision;
    // The usual case, in time that does not grow with the number of actions.
    if (is_fixed_ && decision.probabilities.empty() && expected.empty() && has_located(row)) {
      play_again(decision.index, decision.probability, result);
    } else {
      result = play_in_full(row, number, chances, expected);
    }
  }
  /// For a fixed policy, on a row that offers what the last one played did, and says no more of its
  /// probabilities than the logged action's.
  void play_again(std::size_t index, double probability, Play& result) const {
    const double chance = chances_[index];
    result = {.ratio = chance / probability, .uncovered = probability == 1 ? 1 - chance : outside_};
  }
  /// Call it after the last row.
  void finish() const;

 private:
  Play play_in_full(LogRow& row, std::size_t number, std::span<const double> chances,
                    std::span<const double> expected);
  [[nodiscard]] bool has_located(const LogRow& row) const {
    return located_ == row.decision.ids && chances_.size() == row.choices;
  }
  void locate(const LogRow& row);
  /// These two set `chances_` and `outside_`.
  void choose(const LogRow& row, std::size_t number);
  void choose_from_table(const ProbabilityTable& table, std::size_t number);

  const Candidate* policy_;
  Bandit* learner_;
  std::optional<FreshnessCheck> freshness_;
  bool is_fixed_;
  RewardOrder order_;  // of the rows learnt

  // For each id that the policy names: its position in the latest offer, and if any row offers it.
  KeyMap<std::size_t> column_of_;
  std::vector<std::optional<std::size_t>> positions_;
  std::vector<bool> ever_offered_;
  std::shared_ptr<const Ids> located_;
  std::vector<double> chances_;  // of each action in that offer
  double outside_ = 0;           // the chance of what is outside it
};

}  // namespace tailwise
