#include "explore/probabilities.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/tuning.hpp"
#include "linalg/vectorized.hpp"

namespace tailwise {
namespace {

constexpr double least_share = 1e-4;  // spread evenly, which bounds a log's importance weights
constexpr float tiny = 1e-30F;        // lets 0 / 0 be a tie

// scale / (scale + gap): 1 for a tie. It is kept so far from 0 that its powers stay normal numbers.
float nearness(float gap, float scale) {
  return greater((scale + tiny) / (scale + tiny + gap), 1e-4F);
}

float eighth_power(float x) {
  x *= x;
  x *= x;
  return x * x;
}

// How far the choice is spread, and how much of it goes by the means and not by the bounds.
struct Hedge {
  double softness, greedy_share;
};

// Stale estimates are acted on many times before they are corrected, so they are trusted less. So
// are the first ones, since nothing shows yet whether a large batch will be drawn from them.
// Actions that come and go spread a batch by themselves, and need a third of the usual hedge.
Hedge hedge_of(const Scores& scores, double lag) {
  const double for_lag = tuning::caution * lag / (lag + scores.rewards + 1);
  if (!scores.has_lasting_actions)
    return {.softness = (tuning::reach / 3) + for_lag, .greedy_share = tuning::greedy_share / 3};
  const double youth = tuning::few_rows / (tuning::few_rows + scores.events);
  return {.softness = tuning::reach + for_lag + (2 * tuning::caution * youth * youth),
          .greedy_share = tuning::greedy_share};
}

struct Totals {
  double greedy, hopeful;
  float best;  // of the means
};

// Weighs each action by its nearness to the best estimate, and to the best upper confidence bound.
Totals weigh(const Scores& scores, float softness, float* greedy, float* hopeful) {
  const float* const means = scores.means.data();
  const float* const errors = scores.errors.data();
  const auto optimism = static_cast<float>(tuning::optimism);
  Lanes<float> bests;
  bests.fill(Scores::closed);
  Lanes<float> best_bounds = bests;
  for_padded(scores.count, [&](std::size_t k, std::size_t lane) {
    hopeful[k] = means[k] + (optimism * errors[k]);
    bests[lane] = greater(means[k], bests[lane]);
    best_bounds[lane] = greater(hopeful[k], best_bounds[lane]);
  });
  const float best = reduce_lanes(bests, greater);
  const float best_bound = reduce_lanes(best_bounds, greater);
  Lanes<float> leader_errors{};
  Lanes<float> hope_errors{};
  for_padded(scores.count, [&](std::size_t k, std::size_t lane) {
    const float error = errors[k];
    leader_errors[lane] = greater(means[k] == best ? error : 0, leader_errors[lane]);
    hope_errors[lane] = greater(hopeful[k] == best_bound ? error : 0, hope_errors[lane]);
  });
  const float leader_error = reduce_lanes(leader_errors, greater);
  const float hope_error = reduce_lanes(hope_errors, greater);

  Lanes<double> greedy_sums{};
  Lanes<double> hopeful_sums{};
  for_padded(scores.count, [&](std::size_t k, std::size_t lane) {
    const float is_open = means[k] == Scores::closed ? 0 : 1;
    const float gap = best - means[k];
    greedy[k] = is_open * eighth_power(nearness(gap, softness * (errors[k] + leader_error)));
    hopeful[k] = is_open * eighth_power(nearness(best_bound - hopeful[k],
                                                 softness * (errors[k] + hope_error)));
    greedy_sums[lane] += greedy[k];
    hopeful_sums[lane] += hopeful[k];
  });
  return {.greedy = reduce_lanes(greedy_sums, std::plus()),
          .hopeful = reduce_lanes(hopeful_sums, std::plus()),
          .best = best};
}

// The doubts' share goes to the actions that they could lift above the best. What none needs is
// not spent. Returns how much is.
double weigh_doubts(const Scores& scores, float best, float* weights) {
  Lanes<double> sums{};
  for_padded(scores.count, [&, means = scores.means.data(), doubts = scores.doubts.data()](
                               std::size_t k, std::size_t lane) {
    const float gap = best - means[k];
    const float reach = lesser(doubts[k] / (gap + tiny), 1.0F);
    weights[k] =
        gap > 0 && means[k] != Scores::closed && reach > 1e-4F ? reach * reach * reach * reach : 0;
    sums[lane] += weights[k];
  });
  return reduce_lanes(sums, std::plus());
}

}  // namespace

// Some of the traffic goes to the actions near the best estimate, and most to those near the best
// upper confidence bound. Optimism still tries what it must, and no batch can stake all on it.
void explore(const Scores& scores, std::size_t open, double lag, double floor,
             std::span<double> probabilities) {
  thread_local Matrix<float> weights;
  weights.reshape(3, scores.count);
  thread_local Matrix<double> padded_shares;
  padded_shares.reshape(1, weights.stride());
  const double even =
      open == 1 ? 1 : 1 - ((1 - floor) * (1 - std::max(least_share, scores.even_share)));
  vectorized([&, greedy = weights[0], hopeful = weights[1], doubted = weights[2],
              shares = padded_shares[0]] {
    const Hedge hedge = hedge_of(scores, lag);
    const Totals totals = weigh(scores, static_cast<float>(hedge.softness), greedy, hopeful);
    const double doubts = scores.doubt_share > 0 ? weigh_doubts(scores, totals.best, doubted) : 0;
    const double doubt_scale = (1 - even) * scores.doubt_share / std::max(doubts, 1.0);
    const double rest = 1 - even - (doubt_scale * doubts);
    for_padded(scores.count, [=, greedy_scale = rest * hedge.greedy_share / totals.greedy,
                              hopeful_scale = rest * (1 - hedge.greedy_share) / totals.hopeful,
                              each = even / static_cast<double>(open)](std::size_t k, std::size_t) {
      const float is_open = greedy[k] > 0 ? 1 : 0;
      shares[k] = (greedy_scale * greedy[k]) + (hopeful_scale * hopeful[k]) + (each * is_open);
    });
    if (doubts > 0)
      for_padded(scores.count,
                 [=](std::size_t k, std::size_t) { shares[k] += doubt_scale * doubted[k]; });
  });
  std::copy_n(padded_shares[0], scores.count, probabilities.begin());
}

}  // namespace tailwise
