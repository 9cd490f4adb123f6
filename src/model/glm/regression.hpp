#pragma once

#include <span>
#include <vector>

#include "model/glm/design.hpp"
#include "model/glm/ridge.hpp"
#include "model/glm/sums.hpp"

namespace tailwise {

/// For each posterior covariance, the lower triangular R that makes it R'R: of the shared columns,
/// and of each id's given those.
struct Covariances {
  Matrix<double> shared;
  std::vector<Matrix<double>> own;  ///< missing or empty for an id with no data
  Coefficients variances;           ///< their diagonals
  double usual_variance = 0;        ///< of the prediction for a row like those learnt
};

/// Where a regression's noise is not the same normal one for all rows.
struct Caveats {
  double event_size = 0;  ///< if the response is made of rare events, a few of which prove little
  bool is_logistic = false;  ///< so one event where none was expected is a long Newton step
  /// The blocks of ids that are unlike the others, and no guide to them.
  std::vector<bool> quiet{};  // NOLINT(readability-redundant-member-init): so it can be left out
};

/// A Bayesian linear regression, whose prior variances it learns (automatic relevance
/// determination). The rows are in Sums, which several may share.
struct Regression {
  double signal = 1;  ///< the guess at the variance that one group of columns causes
  double noise = 1;   ///< the variance of a row of weight 1
  /// Each prior variance over the guess at it. A column past the end, or with 0, has 1.
  PerColumn strengths;
  Coefficients coefficients;
  double determined = 0;  ///< the effective number of coefficients

  [[nodiscard]] PerColumn prior_variances(const Design& design) const;
  /// noise / prior variance, but never so small that rounding in the sums shows.
  [[nodiscard]] PerColumn ridge(const Design& design, const Sums& sums) const;
  /// The log marginal likelihood, but for terms that do not depend on the fit.
  [[nodiscard]] double log_evidence(const Design& design, const Sums& sums) const;
  /// The variance that the columns which tell actions apart cause together; at least the guess.
  [[nodiscard]] double choice_variance(const Design& design, bool has_ids) const;

  /// Solves for the coefficients.
  Covariances fit(const Design& design, const Sums& sums, const Response& response = {});
  /// Moves the prior towards what the last fit found.
  void update_prior(const Design& design, const Sums& sums, const Covariances& covariances,
                    const Caveats& caveats = {});

  void relayout(const Layout& layout, std::span<const Layout::Move> moves);
  [[nodiscard]] bool fits(const Layout& layout) const;
  void store(auto& archive) {
    archive.fields("signal", signal, "noise", noise, "strengths", strengths, "coefficients",
                   coefficients, "determined", determined);
    archive.require(signal > 0 && noise > 0);
  }
};

}  // namespace tailwise
