// The cut between what learns and what decides.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "explore/scores.hpp"
#include "model/observation.hpp"
#include "tailwise/offer.hpp"

namespace tailwise {

/// A fitted model. It never changes, so any number of threads may use it.
class Predictor {
 public:
  virtual ~Predictor() = default;

  /// Each action's mean reward and its error. Throws InputError for values that cannot be used.
  virtual void predict(const Offer& actions, const Features& context, Scores& scores) const = 0;
  /// The same for the contexts from `first` up to `last`, with one offer for all or one for each.
  using Visit = std::function<void(std::size_t row, const Scores&)>;
  virtual void predict(std::span<const Offer> offers, const FeatureTable& contexts,
                       std::size_t first, std::size_t last, const Visit& visit) const = 0;
};

/// Learns what rewards to expect. Higher is better.
class RewardModel {
 public:
  virtual ~RewardModel() = default;

  /// Quick. Predictions do not change until the next `fit`. `id` spells the action's, if it has
  /// one.
  virtual void add(Observation observation, std::string_view id) = 0;
  /// Whether enough has been added to repay a `fit`.
  [[nodiscard]] virtual bool is_due() const = 0;
  /// About how many multiplications that would take. It follows from the data alone.
  [[nodiscard]] virtual double fit_cost() const = 0;
  virtual std::shared_ptr<const Predictor> fit() = 0;
};

}  // namespace tailwise
