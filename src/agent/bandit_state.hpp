#pragma once

#include <vector>

#include "agent/provenance.hpp"
#include "base/random.hpp"
#include "model/estimator.hpp"
#include "tailwise/bandit.hpp"

namespace tailwise {

void store(auto& archive, BanditOptions& options) {
  archive(options.seed, options.goal, options.half_life, options.categorical, options.explore_floor,
          options.holdout, options.control);
  archive.require(options.goal <= Goal::minimize);
}

struct Bandit::State {
  BanditOptions options;
  DrawStream draws;
  std::uint64_t unit_salt = 0;  // decides which units are held out; outlives loads and reseeding
  Estimator estimator;
  Provenance provenance;
  double lag = 0;  // the recent mean number of rewards between a decision and its own

  mutable Workspace work;

  /// 1 when maximising and -1 when minimising. The estimator always maximises.
  [[nodiscard]] double sign() const { return options.goal == Goal::maximize ? 1 : -1; }

  /// The bandit's own probabilities for the `open` actions that are not closed.
  void explore(const Scores& scores, std::size_t open, std::vector<double>& probabilities) const;
  /// Checks and scores the offer in the decision's context. The decision gets the bandit's own
  /// probabilities, and no choice.
  void begin(Decision& decision, const Actions& actions, const ChooseOptions& choice,
             Workspace& space) const;
  DrawStream::Draw next_draw(const ChooseOptions& choice);
  /// Gives the decision its id and its branch, and returns the generator for its choice.
  Random start_draw(Decision& decision, DrawStream::Draw drawn, const ChooseOptions& choice) const;
  Decision choose(const Actions& actions, Features&& context, const ChooseOptions& choice);
  void learn(const Decision& decision, double reward);

  void store(auto& archive) { archive(options, draws, unit_salt, estimator, provenance, lag); }
};

}  // namespace tailwise
