#pragma once

#include "model/glm/fit.hpp"
#include "model/glm/glm_predictor.hpp"

namespace tailwise {

/// All that a predictor is made from, just after a solve.
struct Solved {
  const Fit& fit;
  const Statistics& statistics;
  const PerPart<Covariances>& covariances;
  const Roster& roster;
  double unit;                ///< of the present epoch
  double sized_share;         ///< of the rewards
  std::uint64_t learned = 0;  ///< how many rewards there have been
};

/// Fills in what depends on the fit. `parts` has its design and its counts.
void publish(const Solved& solved, GlmPredictor::Parts& parts);

}  // namespace tailwise
