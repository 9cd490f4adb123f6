#include "explore/policy.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "linalg/vectorized.hpp"

namespace tailwise {
namespace {

constexpr double least_share = 1e-4;  // spread evenly, which bounds a log's importance weights
// The gaps, in errors, at which an action's weight has fallen 256-fold.
constexpr double greedy_reach = 0.7;
constexpr double hopeful_reach = 0.2;
constexpr float tiny = 1e-30F;  // lets 0 / 0 be a tie

// scale / (scale + gap): 1 for a tie. It is kept so far from 0 that its powers stay normal numbers.
float nearness(float gap, float scale) {
  return greater((scale + tiny) / (scale + tiny + gap), 1e-4F);
}

float eighth_power(float x) {
  x *= x;
  x *= x;
  return x * x;
}

// Stale estimates are acted on many times before they are corrected, so they are trusted less. So
// are the first ones, since nothing shows yet whether a large batch will be drawn from them.
double caution_of(const Experience& experience) {
  const double staleness = experience.lag / (experience.lag + experience.rewards + 1);
  // Youth lasts longer with more to learn, and with rarer rewards to learn it from.
  const double childhood = std::min(30 + (1.5 * experience.unknowns), 100.0);
  const double youth =
      childhood / (childhood + std::min(experience.rewards, 4 * experience.events));
  return (2 * staleness) + (8 * youth * youth);
}

// Weighs each action by its nearness to the best estimate, and to the best upper confidence bound.
// Returns the sums of the two.
std::pair<double, double> weigh(const Scores& scores, std::size_t open, double caution,
                                float* greedy, float* hopeful) {
  const float* const merits = scores.merits.data();
  const float* const errors = scores.errors.data();
  // A reward teaches as much in a context where little is at stake, and costs less there.
  const auto optimism = static_cast<float>(2 / std::sqrt(std::clamp(scores.stakes, 0.4, 16.0)));
  Lanes<float> bests;
  bests.fill(Scores::closed);
  Lanes<float> best_bounds = bests;
  for_padded(scores.count, [&](std::size_t k, std::size_t lane) {
    hopeful[k] = merits[k] + (optimism * errors[k]);
    bests[lane] = greater(merits[k], bests[lane]);
    best_bounds[lane] = greater(hopeful[k], best_bounds[lane]);
  });
  const float best = reduce_lanes(bests, greater);
  const float best_bound = reduce_lanes(best_bounds, greater);
  Lanes<float> leader_errors{};
  Lanes<float> hope_errors{};
  for_padded(scores.count, [&](std::size_t k, std::size_t lane) {
    const float error = errors[k];
    leader_errors[lane] = greater(merits[k] == best ? error : 0, leader_errors[lane]);
    hope_errors[lane] = greater(hopeful[k] == best_bound ? error : 0, hope_errors[lane]);
  });
  const float leader_error = reduce_lanes(leader_errors, greater);
  const float hope_error = reduce_lanes(hope_errors, greater);

  const auto softness = static_cast<float>(greedy_reach + caution);
  const auto hope_softness = static_cast<float>(hopeful_reach + caution);
  // This share falls only as 1 / (an action's rewards), so a close rival is never given up.
  const float insurance = 0.03F / static_cast<float>(open);
  Lanes<double> greedy_sums{};
  Lanes<double> hopeful_sums{};
  for_padded(scores.count, [&](std::size_t k, std::size_t lane) {
    const float is_open = merits[k] == Scores::closed ? 0 : 1;
    const float gap = best - merits[k];
    const float near = nearness(gap, errors[k]);
    greedy[k] = is_open * (eighth_power(nearness(gap, softness * (errors[k] + leader_error))) +
                           (insurance * near * near));
    hopeful[k] = is_open * eighth_power(nearness(best_bound - hopeful[k],
                                                 hope_softness * (errors[k] + hope_error)));
    greedy_sums[lane] += greedy[k];
    hopeful_sums[lane] += hopeful[k];
  });
  return {reduce_lanes(greedy_sums, std::plus()), reduce_lanes(hopeful_sums, std::plus())};
}

// No error bar warns of a jackpot that has not been seen yet. So however poor an id looks, it is
// owed trials that grow as the root of the rewards, and gets them from a small share of the
// traffic.
void pay_owed_trials(const Scores& scores, std::size_t open, double rewards,
                     double* probabilities) {
  if (scores.blocks.empty()) return;
  const double owed = (1.5 * std::sqrt(rewards) / static_cast<double>(open)) - 1;
  if (owed <= 0) return;
  const auto is_behind = [&](std::size_t k) {
    const std::size_t block = scores.blocks[k];
    return (block == no_block || scores.trials[block] < owed) && scores.merits[k] != Scores::closed;
  };
  std::size_t behind = 0;
  for (std::size_t k = 0; k < scores.count; ++k) behind += is_behind(k) ? 1 : 0;
  if (behind == 0) return;
  constexpr double share = 0.04;
  const double each = share / static_cast<double>(behind);
  for (std::size_t k = 0; k < scores.count; ++k) {
    probabilities[k] = ((1 - share) * probabilities[k]) + (is_behind(k) ? each : 0);
  }
}

}  // namespace

// Half of the traffic goes to the actions near the best estimate, and half to those near the best
// upper confidence bound. Optimism still tries what it must, and no batch can stake all on it.
void explore(const Scores& scores, std::size_t open, const Experience& experience, double floor,
             std::vector<double>& probabilities) {
  thread_local Matrix<float> weights;
  weights.reshape(2, scores.count);
  thread_local Matrix<double> padded_shares;
  padded_shares.reshape(1, weights.stride());
  vectorized([&, greedy = weights[0], hopeful = weights[1], shares = padded_shares[0]] {
    const auto [greedy_sum, hopeful_sum] =
        weigh(scores, open, caution_of(experience), greedy, hopeful);
    const double greedy_scale = (1 - least_share) / 2 / greedy_sum;
    const double hopeful_scale = (1 - least_share) / 2 / hopeful_sum;
    const double even = 1 / static_cast<double>(open);
    for_padded(scores.count, [=](std::size_t k, std::size_t) {
      const float is_open = greedy[k] > 0 ? 1 : 0;
      shares[k] = (greedy_scale * greedy[k]) + (hopeful_scale * hopeful[k]) +
                  (least_share * even * is_open);
    });
    pay_owed_trials(scores, open, experience.rewards, shares);
    if (floor == 0 && open > 1) return;
    const double spread = open == 1 ? 1 : floor;  // so that a lone action gets exactly 1
    for_padded(scores.count, [=](std::size_t k, std::size_t) {
      const float is_open = greedy[k] > 0 ? 1 : 0;
      shares[k] = ((1 - spread) * shares[k]) + (spread * even * is_open);
    });
  });
  probabilities.assign(padded_shares[0], padded_shares[0] + scores.count);
}

std::size_t pick(std::span<const double> probabilities, double uniform) {
  constexpr std::size_t stretch = 32;  // skipped as a whole, since its terms add up side by side
  std::size_t k = 0;
  for (; k + stretch < probabilities.size(); k += stretch) {
    const double sum = std::reduce(&probabilities[k], &probabilities[k + stretch]);
    if (uniform < sum) break;
    uniform -= sum;
  }
  for (; k + 1 < probabilities.size(); ++k) {
    uniform -= probabilities[k];
    if (uniform < 0) break;
  }
  while (k > 0 && probabilities[k] == 0) --k;  // rounding ran past the last open action
  return k;
}

}  // namespace tailwise
