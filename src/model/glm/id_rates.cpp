#include "model/glm/id_rates.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace tailwise {
namespace {

// The log marginal likelihood of Poisson counts whose rates are exponential with this mean.
double log_evidence(std::span<const IdRates::Tally> ids, double mean) {
  double sum = 0;
  for (const auto [events, trials] : ids) {
    if (events > 0) {
      int sign = 0;
      sum += lgamma_r(events + 1, &sign) + (events * std::log(mean));
    }
    sum -= (events + 1) * std::log1p(trials * mean);
  }
  return sum;
}

struct Averaged {
  double log_evidence, mean;
};

// Over means from a quarter of the pooled rate to 256 times it, with a flat prior on the logarithm.
Averaged average(std::span<const IdRates::Tally> ids, double pooled) {
  constexpr std::array multiples = {0.25, 1.0, 4.0, 16.0, 64.0, 256.0};
  std::array<double, multiples.size()> logs{};
  std::ranges::transform(multiples, logs.begin(),
                         [&](double m) { return log_evidence(ids, std::min(m * pooled, 1.0)); });
  const double most = std::ranges::max(logs);
  double total = 0;
  double log_multiple = 0;
  for (std::size_t i = 0; i < logs.size(); ++i) {
    total += std::exp(logs[i] - most);
    log_multiple += std::exp(logs[i] - most) * std::log(multiples[i]);
  }
  return {.log_evidence = most + std::log(total), .mean = pooled * std::exp(log_multiple / total)};
}

}  // namespace

IdRates::IdRates(std::span<const Tally> ids) {
  Tally all;
  for (const Tally id : ids)
    all = {.events = all.events + id.events, .trials = all.trials + id.trials};
  trials = all.trials;
  pooled = (all.events + 1e-9) / (all.trials + 1);
  const Averaged apart = average(ids, pooled);
  log_bayes_factor = apart.log_evidence - average({&all, 1}, pooled).log_evidence;
  typical = apart.mean;
}

}  // namespace tailwise
