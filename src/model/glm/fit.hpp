#pragma once

#include <span>
#include <vector>

#include "model/glm/change_detector.hpp"
#include "model/glm/examples.hpp"
#include "model/glm/glm_predictor.hpp"
#include "model/glm/hurdle.hpp"
#include "model/glm/regression.hpp"
#include "model/glm/tail.hpp"

namespace tailwise {

/// One example as a Newton step sees it, around the present fit.
struct Linearized {
  PerPart<double> weights{};    ///< 0 for a part that it says nothing about
  PerPart<double> predicted{};  ///< by the columns alone
  PerPart<double> residuals{};  ///< from the whole linear predictor to the step's target
  Targets targets;              ///< of the size, if it has one
};

/// The model's parameters, and the steps of iteratively reweighted least squares that find them.
struct Fit {
  Hurdle hurdle;
  SizeScale scale;
  PerPart<Regression> regressions;
  PerPart<CategoryEffects> effects;
  Tail tail;
  /// False if the location hardly moves the mean, as with clicks, or beside very long timeouts.
  bool location_matters = true;

  Fit();

  /// Without a hurdle there is no chance.
  [[nodiscard]] std::span<const std::size_t> used_parts() const {
    return std::span(both_parts).subspan(hurdle.exists ? chance : location);
  }
  /// Those of them whose residuals may call for a term or for a change.
  [[nodiscard]] std::span<const std::size_t> telling_parts() const {
    return used_parts().first(used_parts().size() - (location_matters ? 0 : 1));
  }

  /// Gives the examples the random effects of their levels.
  void set_effects(Examples& examples) const;
  [[nodiscard]] Linearized linearize(const Example& example, Row row) const;
  [[nodiscard]] Surprise surprise(const Linearized& linearized, const Statistics& statistics) const;
  /// What each part leaves of each example.
  [[nodiscard]] PerPart<std::vector<Likelihood>> residuals(const Examples& examples) const;
  /// Adds an example to the sums of the columns.
  static void add(const Example& example, Row row, const Linearized& linearized,
                  Statistics& statistics);
  /// And one of its levels to those of its category, if that has effects.
  void add_level(const Examples& examples, const Examples::Level& level, std::size_t part,
                 double weight, double residual, Statistics& statistics) const;

  /// Solves the columns, and with `with_prior` then moves the prior.
  PerPart<Covariances> solve(const Design& design, const Statistics& statistics, bool with_prior);
  /// Solves the levels of the categories for which enough has been added.
  void solve_levels(Statistics& statistics, bool with_variances);
  void solve_tail(const Design& design, const Statistics& statistics);
  [[nodiscard]] double log_evidence(const Design& design, Statistics& statistics) const;

  /// Null if the category has no effects.
  [[nodiscard]] const RandomEffects* find_effects(std::size_t part, std::uint64_t category) const;
  void replace_effects(std::size_t part, RandomEffects next);

  void relayout(const Layout& layout, std::span<const Layout::Move> moves);
  [[nodiscard]] bool fits(const Layout& layout) const;
  /// The effects are stored with the predictor, which shares them.
  void store(auto& archive) {
    archive.fields("hurdle", hurdle, "scale", scale, "regressions", regressions, "tail", tail,
                   "location matters", location_matters);
  }
};

}  // namespace tailwise
