#include "tailwise/simulate.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <deque>

#include "base/check.hpp"
#include "base/executor.hpp"
#include "base/hash.hpp"
#include "simulate/run.hpp"

namespace tailwise {
namespace {

std::vector<std::uint64_t> spread_marks(std::uint64_t horizon, std::uint64_t wanted) {
  const std::uint64_t count = std::min(horizon, wanted);
  std::vector<std::uint64_t> marks;
  for (std::uint64_t mark = 1; mark <= count; ++mark) {
    marks.push_back((horizon / count * mark) + (horizon % count * mark / count));
  }
  return marks;
}

// Some generators that a plug-in may use take only 32 bits.
std::uint64_t run_seed(std::uint64_t seed, std::uint64_t stream) {
  return combine(seed, stream) >> 32U;
}

void average_runs(Outcome& outcome) {
  const auto runs = static_cast<double>(outcome.runs.size());
  for (std::size_t mark = 0; mark < outcome.runs.front().size(); ++mark) {
    double mean = 0;
    double squares = 0;
    for (const auto& run : outcome.runs) mean += run[mark].regret / runs;
    for (const auto& run : outcome.runs) squares += std::pow(run[mark].regret - mean, 2);
    outcome.mean_regret.push_back(mean);
    outcome.standard_error.push_back(runs > 1 ? std::sqrt(squares / (runs - 1) / runs)
                                              : std::nan(""));
  }
}

}  // namespace

void SimulateOptions::validate() const {
  check_between("horizon", static_cast<double>(horizon), 1, 1e12);
  check_between("runs", static_cast<double>(runs), 1, 1e6);
  check_between("checkpoints", static_cast<double>(checkpoints), 1, 1e6);
  if (threads) check_between("threads", static_cast<double>(*threads), 1, 1024);
}

Simulation simulate(std::span<const MakeLearner> learners, const MakeEnvironment& environment,
                    const SimulateOptions& options) {
  options.validate();
  if (learners.empty()) fail("there are no learners; give at least one.");
  Simulation result{.pulls = spread_marks(options.horizon, options.checkpoints), .outcomes = {}};
  const std::size_t jobs = learners.size() * options.runs;
  check_between("learners times runs times checkpoints",
                static_cast<double>(jobs * result.pulls.size()), 1, 1e7);
  result.outcomes.resize(learners.size());
  for (Outcome& outcome : result.outcomes) outcome.runs.resize(options.runs);

  // A job's seeds and its place in the result follow from its number, not from who takes it.
  std::atomic<std::size_t> next_job = 0;
  std::stop_source stop;
  const auto work = [&](PullCount* count) {
    try {
      for (std::size_t job = next_job++; job < jobs && !stop.stop_requested(); job = next_job++) {
        const std::size_t run = job / learners.size();
        const std::size_t entrant = job % learners.size();
        const auto world = environment(run_seed(options.seed, 2 * run));
        const auto learner = learners[entrant](run_seed(options.seed, (2 * run) + 1));
        result.outcomes[entrant].runs[run] = play_run(
            *learner, *world, result.pulls, options.track_confidence, *count, stop.get_token());
      }
    } catch (...) {
      stop.request_stop();
      throw;
    }
  };
  std::vector<PullCount> counts(std::min({jobs, options.threads.value_or(jobs), threads()}));
  const auto report = [&] {
    std::uint64_t done = 0;
    for (const PullCount& count : counts) done += count.pulls;
    if (options.progress) options.progress(done, jobs * options.horizon);
  };
  std::deque<Task> workers;
  try {
    for (PullCount& count : counts) workers.emplace_back([&work, &count] { work(&count); });
    for (const Task& worker : workers) {
      while (!worker.wait_for(std::chrono::milliseconds(50))) report();
    }
  } catch (...) {
    stop.request_stop();
    throw;
  }
  for (const Task& worker : workers) worker.wait();
  report();
  std::ranges::for_each(result.outcomes, average_runs);
  return result;
}

}  // namespace tailwise
