#pragma once

#include <memory>
#include <vector>

#include "agent/provenance.hpp"
#include "base/random.hpp"
#include "features/schema.hpp"
#include "model/glm/glm.hpp"
#include "tailwise/bandit.hpp"

namespace tailwise {

void store(auto& archive, BanditOptions& options) {
  archive.fields("seed", options.seed, "goal", options.goal, "half life", options.half_life,
                 "categorical", options.categorical, "explore floor", options.explore_floor,
                 "holdout", options.holdout, "control", options.control);
}

/// The types of the context's features and of the actions'.
struct FeatureTypes {
  Schema context, action;

  /// Throws InputError if the decision's types contradict these or `added`, which gets the new
  /// ones.
  void check(const Decision& decision, FeatureTypes& added) const {
    context.check(decision.context, added.context);
    action.check(decision.action_features, added.action);
  }
  void merge(const FeatureTypes& added) {
    context.merge(added.context);
    action.merge(added.action);
  }
};

struct Bandit::State {
  BanditOptions options;
  DrawStream draws;
  std::uint64_t unit_salt = 0;  // decides which units are held out; outlives loads and reseeding
  FeatureTypes types;
  Glm model;
  Provenance provenance;
  double lag = 0;  // the recent mean number of rewards between a decision and its own

  mutable Scores scores;  // scratch space

  /// 1 when maximising and -1 when minimising. The model always maximises.
  [[nodiscard]] double sign() const { return options.goal == Goal::maximize ? 1 : -1; }

  /// Checks the types of the features, and then scores the offer.
  void score(const Actions& actions, const Features& context, Scores& found) const;
  /// The bandit's own probabilities for the `open` actions that are not closed.
  void explore(const Scores& found, std::size_t open, std::vector<double>& probabilities) const;
  /// Checks and scores the offer in the decision's context. The decision gets the bandit's own
  /// probabilities, and no choice.
  void begin(Decision& decision, const Actions& actions, const ChooseOptions& choice,
             Scores& found) const;
  DrawStream::Draw next_draw(const ChooseOptions& choice);
  /// Gives the decision its id and its branch, and returns the generator for its choice.
  Random start_draw(Decision& decision, DrawStream::Draw drawn, const ChooseOptions& choice) const;
  Decision choose(const Actions& actions, Features&& context, const ChooseOptions& choice);
  /// For a decision whose types have been accepted.
  void learn(const Decision& decision, double reward);

  void store(auto& archive) {
    archive.fields("options", options, "draws", draws, "unit salt", unit_salt, "context types",
                   types.context, "action types", types.action, "model", model, "provenance",
                   provenance, "lag", lag);
  }
  void read_format1(Reader& reader);
};

}  // namespace tailwise
