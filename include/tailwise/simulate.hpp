#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "tailwise/environment.hpp"
#include "tailwise/learner.hpp"

namespace tailwise {

// Each is called once for a run, from any thread, with a seed below 2^32.
using MakeLearner = std::function<std::unique_ptr<Learner>(std::uint64_t seed)>;
using MakeEnvironment = std::function<std::unique_ptr<Environment>(std::uint64_t seed)>;

struct SimulateOptions {
  std::uint64_t horizon = 10'000;  ///< pulls in a run
  std::size_t runs = 10;           ///< for each learner; all learners meet the same seeds
  std::uint64_t seed = 0;
  /// At most `tailwise::threads()`, which is also the default. It changes no result but the times.
  std::optional<std::size_t> threads = std::nullopt;
  std::size_t checkpoints = 200;  ///< evenly spaced points on each curve
  bool track_confidence = false;  ///< fills `distance_ratio`, at O(d^2) a step
  /// Called on the caller's thread, about 20 times a second and at the end, with the pulls made and
  /// their total. If it throws, the runs stop and the exception passes on.
  std::function<void(std::uint64_t done, std::uint64_t total)> progress = nullptr;

  void validate() const;
};

/// A run's totals up to one point.
struct Checkpoint {
  double regret = 0;           ///< the best action's expected reward, less that of the chosen one
  double random_regret = 0;    ///< what an even split would have had, in the same rounds
  double expected_reward = 0;  ///< of the chosen actions
  double reward = 0;           ///< what they paid
  double seconds = 0;          ///< of processor time, the environment's included
  /// The largest distance from the estimate to the true parameter, as a share of the radius, after
  /// any step since the last checkpoint. Above 1, the confidence region has lost the parameter.
  /// NaN if there was no such step, or nothing to track.
  double distance_ratio = 0;
};

struct Outcome {
  std::vector<std::vector<Checkpoint>> runs;
  std::vector<double> mean_regret;     ///< over the runs, at each checkpoint
  std::vector<double> standard_error;  ///< of that mean; NaN for a single run
};

struct Simulation {
  std::vector<std::uint64_t> pulls;  ///< made by each checkpoint
  std::vector<Outcome> outcomes;     ///< one for each learner
};

/// Plays every learner in the environment. A decision that wants several pulls makes them all in
/// its round, and each counts; one that the horizon cuts short is not learnt.
Simulation simulate(std::span<const MakeLearner> learners, const MakeEnvironment& environment,
                    const SimulateOptions& options = {});

}  // namespace tailwise
