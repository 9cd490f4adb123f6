#pragma once

#include <memory>
#include <span>
#include <vector>

#include "model/glm/design.hpp"
#include "model/glm/inverse_link.hpp"
#include "model/glm/random_effects.hpp"
#include "model/glm/roster.hpp"
#include "model/glm/statistics.hpp"
#include "model/reward_model.hpp"

namespace tailwise {

using CategoryEffects = std::vector<std::shared_ptr<const RandomEffects>>;

/// A fitted Glm in the form that a round needs: single precision, and one covariance for all its
/// regressions, so that a single product scores an action. Versions share what did not change.
class GlmPredictor final : public Predictor {
 public:
  /// Below this many columns, a triangular product costs little more than a projection.
  static constexpr std::size_t least_sketched_width = 48;

  struct Parts {
    std::shared_ptr<const Design> design;
    std::shared_ptr<const BlockIndex> index;
    bool is_catalogue = false;  ///< actions without ids are known by their fingerprints
    InverseLink inverse_link;
    /// Scoring matrices: of the shared columns; and end to end, of an id with no data and of each
    /// block. They are empty while all rewards are equal.
    Matrix<float> shared, own;
    /// `shared` with its factor projected, if the actions have many features and there is no
    /// context.
    Matrix<float> sketch;
    PerPart<CategoryEffects> effects;
    PerPart<double> variance_weights{};  ///< with which each part's variance counts in the line
    /// For an id without data, and then for each block. They are empty if all would be 0.
    std::vector<float> usual_rewards, doubts;
    double doubt_share = 0, even_share = 0, rewards = 0, events = 0;  ///< as in Scores
  };

  GlmPredictor() = default;
  explicit GlmPredictor(Parts parts) : parts_(std::move(parts)) {}

  void predict(const Offer& actions, const Features& context, Scores& scores) const override;
  void predict(std::span<const Offer> offers, const FeatureTable& contexts, std::size_t first,
               std::size_t last, const Visit& visit) const override;
  /// The means alone, of rows that are already encoded. `blocks` is empty without ids.
  void predict_means(const Encoded& contexts, std::size_t row, const Encoded& actions,
                     std::span<const std::size_t> blocks, Scores& scores) const;

  [[nodiscard]] const Parts& parts() const { return parts_; }
  [[nodiscard]] bool is_consistent() const;

  void store(auto& archive) {
    Parts& p = parts_;
    archive.fields("design", p.design, "index", p.index, "is catalogue", p.is_catalogue,
                   "inverse link", p.inverse_link, "shared", Unpadded(p.shared), "own",
                   Unpadded(p.own), "sketch", Unpadded(p.sketch), "effects", p.effects,
                   "variance weights", p.variance_weights, "usual rewards", p.usual_rewards,
                   "doubts", p.doubts, "doubt share", p.doubt_share, "even share", p.even_share,
                   "rewards", p.rewards, "events", p.events);
    archive.require(is_consistent());
  }

 private:
  Parts parts_;
};

}  // namespace tailwise
