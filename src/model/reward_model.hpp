// The cut between what learns and what decides.
#pragma once

#include <memory>

#include "explore/scores.hpp"
#include "model/observation.hpp"
#include "tailwise/actions.hpp"

namespace tailwise {

/// A fitted model. It never changes, so any number of threads may use it.
class Predictor {
 public:
  virtual ~Predictor() = default;

  /// Each action's mean reward and its error. Throws InputError for values that cannot be used.
  virtual void predict(const Actions& actions, const Features& context, Scores& scores) const = 0;
};

/// Learns what rewards to expect. Higher is better.
class RewardModel {
 public:
  virtual ~RewardModel() = default;

  /// Quick. Predictions do not change until the next `fit`.
  virtual void add(Observation observation) = 0;
  /// Whether enough has been added to repay a `fit`.
  [[nodiscard]] virtual bool is_due() const = 0;
  virtual std::shared_ptr<const Predictor> fit() = 0;
};

}  // namespace tailwise
