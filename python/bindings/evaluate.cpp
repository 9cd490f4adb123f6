#include "tailwise/evaluate.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <array>

#include "base/archive.hpp"
#include "base/check.hpp"
#include "decisions.hpp"
#include "evaluate/choose_table.hpp"
#include "evaluate/partial.hpp"
#include "long_call.hpp"
#include "module.hpp"
#include "tables.hpp"
#include "values.hpp"

namespace tailwise::python {
namespace {

using nb::literals::operator""_a;

ProbabilityTable to_probabilities(nb::handle parts) {
  const TableParts table = to_parts(parts);
  const nb::gil_scoped_release unlocked;
  ProbabilityTable result;
  std::vector<ColumnRequest> requests;
  for (const std::string& name : table.at(0)->columns) {
    if (name.empty()) continue;
    result.ids.push_back(name);
    requests.push_back({.name = name, .type = ColumnRequest::Type::number});
  }
  read_table(table, requests, [&](const TableRows& rows) {
    for (std::size_t row = 0; row < rows.rows; ++row) {
      for (const ArrowColumn& column : rows.columns) result.values.push_back(column.number(row));
    }
    return true;
  });
  return result;
}

// A Bandit, a Policy, a `tailwise.evaluation.FixedPolicy`, or the parts of a table.
Candidate to_policy(nb::handle policy) {
  if (nb::isinstance<Bandit>(policy))
    return maybe_long([&bandit = nb::cast<const Bandit&>(policy)] { return bandit.policy(); });
  if (nb::isinstance<Policy>(policy)) return nb::cast<Policy>(policy);
  if (PyList_Check(policy.ptr())) return to_probabilities(policy);
  const nb::object id = policy.attr("id");
  return id.is_none() ? Candidate(Uniform{}) : Candidate(Always{.id = to_id("an action's id", id)});
}

EvaluateOptions to_options(const nb::dict& given) {
  EvaluateOptions options;
  if (!given["baseline"].is_none()) options.baseline = to_policy(given["baseline"]);
  if (!given["estimator"].is_none()) {
    options.estimator = parse_method(to_id("estimator", given["estimator"]));
  }
  if (!given["level"].is_none()) options.level = to_number("level", given["level"]);
  options.segments = nb::cast<bool>(given["segments"]);
  options.progress = to_progress(given["progress"]);
  return options;
}

nb::dict fields_of(const Comparison& comparison) {
  nb::dict fields;
  const auto put = [&](const char* value, const char* interval, const Estimate& estimate) {
    fields[value] = estimate.value;
    fields[interval] = nb::make_tuple(estimate.low, estimate.high);
  };
  fields["rows"] = comparison.rows;
  put("value", "interval", comparison.value);
  put("baseline_value", "baseline_interval", comparison.baseline);
  put("lift", "lift_interval", comparison.lift);
  fields["verdict"] = to_string(comparison.verdict);
  fields["effective_rows"] = comparison.effective_rows;
  fields["uncovered"] = comparison.uncovered;
  return fields;
}

nb::dict fields_of(const Evaluation& result) {
  constexpr std::array<const char*, 4> sources = {"absent", "logged", "uniform", "estimated"};
  nb::dict fields = fields_of(static_cast<const Comparison&>(result));
  fields["goal"] = to_string(result.goal);
  fields["estimator"] = to_string(result.estimator);
  fields["probabilities"] = sources.at(static_cast<std::size_t>(result.probabilities));
  fields["level"] = result.level;
  fields["more_rows"] =
      result.more_rows ? nb::object(nb::int_(nb::float_(*result.more_rows))) : nb::none();
  fields["events"] = result.events;
  fields["largest"] = result.largest;
  fields["top_rows"] = result.top_rows;
  fields["top_share"] = result.top_share;
  fields["tail_index"] = result.tail_index;
  fields["cautions"] = result.cautions;
  nb::list segments;
  for (const Segment& segment : result.segments) {
    nb::dict its = fields_of(segment);
    its["feature"] = segment.feature;
    its["level"] = segment.level;
    segments.append(its);
  }
  fields["segments"] = segments;
  return fields;
}

nb::dict run(nb::handle log, nb::handle policy, bool learns, const nb::dict& given) {
  const Log& rows = to_log(log);
  const Candidate played = to_policy(policy);
  const EvaluateOptions options = to_options(given);
  const Bandit* learner = learns ? nb::cast<const Bandit*>(policy) : nullptr;
  return fields_of(without_gil([&] {
    return learns ? backtest(rows, *learner, options) : evaluate(rows, played, options);
  }));
}

nb::bytes to_bytes(const PartialEvaluation& part) {
  Writer writer;
  writer(part);
  return nb::bytes(writer.bytes().data(), writer.bytes().size());
}

PartialEvaluation to_part(nb::handle held) {
  const auto bytes = nb::cast<nb::bytes>(held);
  PartialEvaluation part;
  Reader({bytes.c_str(), bytes.size()})(part);
  return part;
}

nb::bytes run_part(const Log& log, nb::handle policy, const nb::dict& given,
                   nb::handle first_round) {
  const Candidate played = to_policy(policy);
  const EvaluateOptions options = to_options(given);
  std::optional<Totals> whole;
  if (!first_round.is_none()) whole = to_part(first_round).totals;
  return to_bytes(
      without_gil([&] { return evaluate_part(log, played, options, whole ? &*whole : nullptr); }));
}

nb::bytes merge_parts(nb::handle parts) {
  PartialEvaluation merged;
  for (const nb::handle part : parts) merged.merge(to_part(part));
  return to_bytes(merged);
}

nb::dict conclude_parts(nb::handle merged, const Log& any_part, std::size_t skipped,
                        nb::handle policy, const nb::dict& given) {
  LogFacts facts = any_part.facts();
  facts.skipped = skipped;
  return fields_of(conclude(to_part(merged), facts, to_policy(policy), to_options(given)));
}

void choose_rows(Bandit& bandit, const Offer& actions, nb::handle parts,
                 const std::optional<std::string>& unit, nb::handle visit) {
  const TableParts table = to_parts(parts);
  const auto pass_on = [&](const Decisions& decisions) {
    const nb::gil_scoped_acquire locked;
    visit(to_python(decisions, nb::list(nb::make_tuple(nb::none()))));
  };
  without_gil([&] { choose_table(bandit, actions, table, unit, pass_on); });
}

}  // namespace

void bind_evaluate(nb::module_& module) {
  module.def("evaluate", run, "log"_a.none(), "policy"_a, "learns"_a, "options"_a);
  module.def("evaluate_part", run_part, "log"_a, "policy"_a, "options"_a, "first_round"_a.none());
  module.def("merge_parts", merge_parts);
  module.def("conclude", conclude_parts);
  module.def("choose_rows", choose_rows, "bandit"_a, "actions"_a, "parts"_a, "unit"_a.none(),
             "visit"_a);
  module.def("bare_ids", &Policy::bare_ids);
  module.def("fitted_columns", [](const Policy& policy, nb::handle parts) {
    return fitted_columns(policy, *to_parts(parts).at(0));
  });
}

}  // namespace tailwise::python
