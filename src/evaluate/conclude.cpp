// From an evaluation's sums to its diagnostics and cautions.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/check.hpp"
#include "base/text.hpp"
#include "evaluate/partial.hpp"

namespace tailwise {
namespace {

std::string percent(double share) {
  return share < 0.005 ? "under 1%" : join(std::round(100 * share), "%");
}

double two_digits(double value) {
  const double unit = std::pow(10.0, std::max(0.0, std::floor(std::log10(value)) - 1));
  return std::ceil(value / unit) * unit;
}

void describe_tail(const RewardSizes& sizes, Evaluation& result) {
  std::vector<double> largest = sizes.largest.sorted();
  std::erase(largest, 0.0);
  result.events = sizes.events;
  if (largest.empty()) return;
  result.top_rows = std::clamp<std::size_t>(sizes.events / 100, 1, Largest::kept - 1);
  const auto top = std::span(largest).first(result.top_rows);
  result.top_share = std::min(1.0, std::reduce(top.begin(), top.end()) / sizes.total);
  result.tail_index = sizes.largest.tail_index(sizes.events);
  if (result.tail_index && std::isinf(*result.tail_index)) result.tail_index.reset();
  result.largest = std::move(largest);
}

// The interval shrinks as one over the root of the rows. To be cleared four times in five, it must
// be 1.96 / (1.96 + 0.84) of the lift.
std::optional<double> rows_to_decide(const Evaluation& result) {
  const Estimate& lift = result.lift;
  if (result.verdict != Verdict::undecided || result.uncovered > 0) return std::nullopt;
  const double reach = lift.value > 0 ? lift.value - lift.low : lift.high - lift.value;
  const double factor = std::max(2.0, std::pow(reach / (0.7 * lift.value), 2));
  if (lift.value == 0 || !std::isfinite(factor) || !std::isfinite(reach)) return std::nullopt;
  return two_digits((factor - 1) * static_cast<double>(result.rows));
}

void add_cautions(const PartialEvaluation& merged, const LogFacts& facts, Evaluation& result) {
  const auto caution = [&](const auto&... parts) { result.cautions.push_back(join(parts...)); };
  if (result.uncovered > 0) {
    caution("The log never played, or hardly ever, the actions that get ",
            percent(result.uncovered),
            " of a policy's traffic. It cannot say what they earn, so there is no verdict.");
  }
  if (result.effective_rows < 100) {
    caution("The log tells only as much as ", std::round(result.effective_rows),
            " rows of the policy's own would.");
  }
  if (facts.probabilities == Probabilities::even_split) {
    caution("The log has no probabilities. It was taken to be an even split.");
  } else if (facts.probabilities == Probabilities::estimated) {
    caution(
        "The probabilities were estimated from the context. The result is biased if anything "
        "else steered the logged choices, and the interval does not allow for that.");
  }
  const Totals& totals = merged.totals;
  const auto exceeds = [&](const Totals::Side& side) {
    return side.ratios > (1.05 * totals.weight) + (4 * std::sqrt(side.squared_ratios));
  };
  if (std::ranges::any_of(totals.sides, exceeds)) {
    caution(
        "Some action was played more often than its probabilities say. Check that they are "
        "right, and that no rows were filtered out.");
  }
  if (result.tail_index && *result.tail_index < 2) {
    caution("The tail is very heavy: the ",
            result.top_rows == 1 ? "largest reward holds "
                                 : join(result.top_rows, " largest rewards hold "),
            percent(result.top_share), " of the total. The intervals allow for large rewards that ",
            "have not been seen yet.");
  }
  if (result.events < 30)
    caution("Few rewards differ from 0: ", result.events, " of ", result.rows, ".");
  if (facts.skipped > 0) {
    caution(
        facts.skipped, facts.skipped == 1 ? " event was" : " events were",
        " left out for want of a reward. The result is biased if that depended on the outcome.");
  }
}

}  // namespace

Evaluation conclude(const PartialEvaluation& merged, const LogFacts& facts, const Candidate& policy,
                    const EvaluateOptions& options) {
  Evaluation result;
  static_cast<Comparison&>(result) = merged.influences.compare(facts.goal, options.level);
  result.goal = facts.goal;
  result.estimator = options.estimator;
  result.probabilities = facts.probabilities;
  result.level = options.level;
  result.more_rows = rows_to_decide(result);
  describe_tail(merged.influences.sizes(), result);
  for (const Candidate* each : {&policy, options.baseline ? &*options.baseline : nullptr}) {
    const auto* always = std::get_if<Always>(each);
    if (always == nullptr || !facts.ids) continue;
    const std::vector<std::string>& names = facts.ids->names();
    if (std::ranges::find(names, always->id) != names.end()) continue;
    result.cautions.push_back(join("The log has no action ", in_quotes(always->id),
                                   ". Its actions are ", list_names(names), "."));
  }
  add_cautions(merged, facts, result);
  return result;
}

}  // namespace tailwise
