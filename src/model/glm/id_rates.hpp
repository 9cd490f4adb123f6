#pragma once

#include <span>

namespace tailwise {

/// Whether rare events come at a rate of each id's own, by the gamma-Poisson model. A regression
/// cannot tell: it takes the noise to be the same for all, and so misses that three jackpots in one
/// id's hundred rewards, and none in another's ten thousand, are no coincidence.
struct IdRates {
  struct Tally {
    double events = 0, trials = 0;
  };

  /// Of rates that are drawn from one exponential distribution, against one rate for all.
  double log_bayes_factor = 0;
  double typical = 0;             ///< that distribution's mean, if so
  double pooled = 0, trials = 0;  ///< the rate of all ids together, and their trials

  explicit IdRates(std::span<const Tally> ids);

  /// The posterior of one id's rate, if so.
  [[nodiscard]] double mean(Tally id) const {
    return (id.events + 1) / (id.trials + (1 / typical));
  }
  [[nodiscard]] double variance(Tally id) const { return mean(id) / (id.trials + (1 / typical)); }
};

}  // namespace tailwise
