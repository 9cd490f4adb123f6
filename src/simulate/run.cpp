#include "simulate/run.hpp"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <limits>
#include <numeric>

#include "base/check.hpp"
#include "tailwise/limits.hpp"

namespace tailwise {
namespace {

constexpr double not_tracked = std::numeric_limits<double>::quiet_NaN();

double thread_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + (1e-9 * static_cast<double>(time.tv_nsec));
}

double sum(std::span<const double> values) { return std::reduce(values.begin(), values.end()); }

// Learners and environments may be a user's own.
void check_round(std::size_t actions, std::size_t means, double mean, const Decision& decision) {
  if (means != actions) {
    fail("the environment gave ", means, " means for ", actions, " actions; give one for each.");
  }
  if (!std::isfinite(mean)) fail("one of the environment's means is ", mean, "; give finite ones.");
  if (decision.index >= actions) {
    fail("the learner chose index ", decision.index, "; it must be below the ", actions,
         " actions.");
  }
  if (decision.pulls < 1 || decision.pulls > limits::pulls) {
    fail("the learner wants ", decision.pulls, " pulls; it must want from 1 to ", limits::pulls,
         ".");
  }
}

}  // namespace

std::vector<Checkpoint> play_run(Learner& learner, Environment& environment,
                                 std::span<const std::uint64_t> marks, bool track_confidence,
                                 PullCount& count, const std::stop_token& stop) {
  const auto* linear = dynamic_cast<const LinearLearner*>(&learner);
  const bool tracking = track_confidence && linear != nullptr && !environment.theta().empty();
  const Features no_context;
  const double started = thread_seconds();
  const std::uint64_t earlier_pulls = count.pulls;
  std::vector<Checkpoint> curve;
  std::vector<double> rewards;
  Checkpoint totals{.distance_ratio = not_tracked};
  std::uint64_t pulls = 0;
  while (pulls < marks.back() && !stop.stop_requested()) {
    const Round round = environment.next_round();
    const bool as_arms = linear != nullptr && round.arms != nullptr;
    const Offer& actions = as_arms ? *round.arms : *round.actions;
    Decision decision =
        learner.choose(actions, as_arms || round.context == nullptr ? no_context : *round.context);
    const double average = sum(round.means) / static_cast<double>(round.means.size());
    check_round(actions.size(), round.means.size(), average, decision);
    const double best = std::ranges::max(round.means);
    const double chosen = round.means[decision.index];

    rewards.resize(std::min<std::uint64_t>(decision.pulls, marks.back() - pulls));
    environment.pull(decision.index, rewards);
    double ratio = not_tracked;
    if (rewards.size() == decision.pulls) {
      learner.learn(decision, rewards);
      if (tracking) ratio = linear->distance(environment.theta()) / linear->radius();
    }
    // One decision's pulls may span several checkpoints.
    for (std::span<const double> left = rewards; !left.empty();) {
      const std::size_t part = std::min<std::uint64_t>(left.size(), marks[curve.size()] - pulls);
      const auto times = static_cast<double>(part);
      totals.regret += times * (best - chosen);
      totals.random_regret += times * (best - average);
      totals.expected_reward += times * chosen;
      totals.reward += sum(left.first(part));
      left = left.subspan(part);
      if (tracking && left.empty()) totals.distance_ratio = std::fmax(totals.distance_ratio, ratio);
      pulls += part;
      if (pulls < marks[curve.size()]) continue;
      totals.seconds = thread_seconds() - started;
      curve.push_back(totals);
      totals.distance_ratio = not_tracked;
    }
    count.pulls.store(earlier_pulls + pulls, std::memory_order_relaxed);
  }
  return curve;
}

}  // namespace tailwise
