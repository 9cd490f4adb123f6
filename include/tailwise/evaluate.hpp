// What a policy would have earned, from a log that another policy made. See docs/evaluation.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tailwise/bandit.hpp"
#include "tailwise/log.hpp"

namespace tailwise {

/// Plays one action: by its id or, if a log's actions have none, by its position from 0.
struct Always {
  std::string id;
};
struct Uniform {};
/// A column for each id and a row for each logged row, row-major.
struct ProbabilityTable {
  std::vector<std::string> ids;
  std::vector<double> values;
};
/// What is evaluated. A Bandit stands for its Policy at that moment.
struct Candidate : std::variant<Always, Uniform, ProbabilityTable, Policy> {
  using variant::variant;
  // NOLINTBEGIN(misc-explicit-constructor)
  Candidate(const Bandit& bandit) : variant(bandit.policy()) {}
  Candidate(std::reference_wrapper<const Bandit> bandit) : Candidate(bandit.get()) {}
  // NOLINTEND(misc-explicit-constructor)
};

enum class Method : std::uint8_t { snips, ips, dr };
Method parse_method(std::string_view name);
std::string_view to_string(Method method);

struct EvaluateOptions {
  std::optional<Candidate> baseline;  ///< without it, the policy that made the log
  Method estimator = Method::snips;
  double level = 0.95;
  bool segments = false;  ///< also split the lift by the context's features
  Progress progress;

  void validate() const;
};

/// NaN, between infinite bounds, if the log says nothing about it.
struct Estimate {
  double value, low, high;
};

enum class Verdict : std::uint8_t { undecided, better, worse };
std::string_view to_string(Verdict verdict);

struct Comparison {
  std::size_t rows = 0;
  Estimate value{}, baseline{};  ///< reward per row
  Estimate lift{};               ///< their difference, whatever the goal
  Verdict verdict = Verdict::undecided;
  /// How many rows of its own would tell as much about the less well covered of the two policies.
  double effective_rows = 0;
  /// The share of its traffic that goes to actions which the log did not play.
  double uncovered = 0;
};

struct Segment : Comparison {
  std::string feature, level;
};

struct Evaluation : Comparison {
  Goal goal = Goal::maximize;
  Method estimator = Method::snips;
  Probabilities probabilities = Probabilities::logged;
  double level = 0.95;
  /// If undecided: roughly how many more rows would decide it, should the lift stay as it is.
  std::optional<double> more_rows;

  std::size_t events = 0;            ///< rewards that are not 0
  std::vector<double> largest;       ///< the sizes of the largest of them, falling
  std::size_t top_rows = 0;          ///< 1% of the events, from 1 to 500
  double top_share = 0;              ///< what that many of the largest hold of all sizes together
  std::optional<double> tail_index;  ///< Hill's estimate; below 2 the variance is infinite

  std::vector<std::string> cautions;  ///< whole sentences
  std::vector<Segment> segments;
};

/// Changes no bandit. The same call gives the same result.
Evaluation evaluate(const Log& log, const Candidate& policy, const EvaluateOptions& options = {});
/// A copy of `bandit` gives its probabilities for each row, and then learns that row.
Evaluation backtest(const Log& log, const Bandit& bandit, const EvaluateOptions& options = {});

/// The same rows, with probabilities from a multinomial regression of the action on the context.
Log estimate_probabilities(const Log& log);

}  // namespace tailwise
