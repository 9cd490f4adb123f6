// What decides: one action, a ranking, or an action for each row of a table.
#pragma once

#include <memory>
#include <vector>

#include "agent/provenance.hpp"
#include "base/mutex.hpp"
#include "base/random.hpp"
#include "features/feature_types.hpp"
#include "tailwise/policy.hpp"

namespace tailwise {

class GlmPredictor;

void store(auto& archive, BanditOptions& options) {
  archive.fields("seed", options.seed, "goal", options.goal, "half life", options.half_life,
                 "categorical", options.categorical, "explore floor", options.explore_floor,
                 "holdout", options.holdout, "control", options.control);
}

/// 1 when maximising and -1 when minimising. The model always maximises.
inline double sign_of(Goal goal) { return goal == Goal::maximize ? 1 : -1; }

/// What no reward changes.
struct BanditSettings {
  BanditOptions options;
  std::uint64_t unit_salt = 0;  ///< decides which units are held out; outlives loads and reseeding

  void store(auto& archive) {
    archive.fields("options", options, "unit salt", unit_salt);
    if (archive.reading) validate();
  }
  void validate() const;
};

/// What a Trainer publishes.
struct Fitted {
  FeatureTypes context, action;
  std::shared_ptr<const GlmPredictor> predictor;

  void store(auto& archive) {
    archive.fields("context", context, "action", action, "predictor", predictor);
    archive.require(predictor != nullptr);
  }
};

/// A stream of draws that threads share.
struct Draws {
  DrawStream::Draw next(std::uint64_t count) {
    const std::scoped_lock lock(mutex);
    return stream.next(count);
  }
  void give_back(std::uint64_t first, std::uint64_t count) {
    const std::scoped_lock lock(mutex);
    stream.give_back(first, count);
  }
  DrawStream copy() {
    const std::scoped_lock lock(mutex);
    return stream;
  }

  Mutex mutex{Mutex::Hold::brief};
  DrawStream stream;
};

/// All that a decision depends on but its draw.
struct Decider {
  struct Parts {
    BanditSettings settings;
    std::shared_ptr<const Fitted> fitted;
  };

  Decision choose(Draws& draws, const Offer& actions, Features&& context,
                  const ChooseOptions& choice) const;
  std::vector<Decision> rank(Draws& draws, const Offer& actions, const Features& context,
                             std::size_t count, const ChooseOptions& choice) const;
  Decisions choose_many(Draws& draws, Offers actions, const FeatureTable& contexts,
                        std::span<const std::string> units, bool keep_actions) const;
  [[nodiscard]] std::vector<double> probabilities(const Offer& actions,
                                                  const Features& context) const;
  [[nodiscard]] std::vector<double> expected(const Offer& actions, const Features& context) const;
  [[nodiscard]] std::vector<double> predict(Offers actions, const FeatureTable& contexts) const;

  [[nodiscard]] const BanditOptions& options() const { return parts->settings.options; }

  std::shared_ptr<const Parts> parts;  ///< most rewards change only the two below
  std::uint64_t learned = 0;
  double lag = 0;  ///< the recent mean number of rewards between a decision and its own
};

struct Policy::State {
  Decider decider;
  Provenance provenance;
  ScanOptions scan_options;
  std::optional<std::vector<std::string>> bare_ids;
};

}  // namespace tailwise
