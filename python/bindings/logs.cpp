#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cmath>

#include "base/check.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/key_map.hpp"
#include "decision.hpp"
#include "log/line_log.hpp"
#include "log/table_log.hpp"
#include "long_call.hpp"
#include "module.hpp"
#include "offer.hpp"
#include "table/spelling.hpp"
#include "tables.hpp"
#include "tailwise/bandit.hpp"
#include "tailwise/evaluate.hpp"
#include "tailwise/limits.hpp"
#include "values.hpp"

namespace tailwise::python {
namespace {

using nb::literals::operator""_a;

// A `tailwise._files.File`.
LineFile to_line_file(nb::handle file) {
  const auto held = std::make_shared<nb::object>(nb::borrow(file));
  return {.name = std::string(text_of(file.attr("name"))), .stream = [held](const auto& visit) {
            const nb::gil_scoped_acquire locked;
            for (const nb::handle chunk : nb::object(held->attr("chunks")())) {
              const auto bytes = nb::borrow<nb::bytes>(chunk);
              const std::string_view piece(bytes.c_str(), bytes.size());
              const nb::gil_scoped_release unlocked;
              if (!visit(piece)) return;
            }
          }};
}

void read_options(nb::handle goal, nb::handle missing_reward, LogOptions& options) {
  if (!goal.is_none()) options.goal = parse_goal(to_id("goal", goal));
  if (PyUnicode_Check(missing_reward.ptr())) {
    if (text_of(missing_reward) != "skip") {
      fail("missing_reward is ", describe(missing_reward), "; it must be a number, or \"skip\".");
    }
    options.skip_missing_rewards = true;
  } else if (!missing_reward.is_none()) {
    options.missing_reward = to_number("missing_reward", missing_reward);
  }
}

std::optional<std::string_view> detect(nb::handle file) {
  const auto format = detect_format(to_line_file(file));
  return format ? std::optional(to_string(*format)) : std::nullopt;
}

Log read_lines(nb::handle files, std::string_view format, nb::handle goal,
               nb::handle missing_reward, nb::handle progress) {
  LogOptions options;
  read_options(goal, missing_reward, options);
  std::vector<LineFile> held;
  for (const nb::handle file : files) held.push_back(to_line_file(file));
  const nb::gil_scoped_release unlocked;
  return read_line_log(held, parse_line_format(format), options, to_progress(progress));
}

Log read_rows(nb::handle parts, const nb::kwargs& given) {
  TableLogOptions options;
  read_options(given["goal"], given["missing_reward"], options);
  const auto get = [&]<class T>(const char* name, T& target) { target = nb::cast<T>(given[name]); };
  get("action", options.action);
  get("reward", options.reward);
  get("probability", options.probability);
  get("unit", options.unit);
  get("time", options.time);
  get("position", options.position);
  get("context", options.context);
  get("all_context", options.all_context);
  const TableParts table = to_parts(parts);
  const nb::object actions = given["actions"];
  if (!actions.is_none()) {
    options.actions = std::make_shared<const Offer>(nb::cast<const Offer&>(actions));
  }
  // These two words name a column only if the table has one.
  const std::string word = options.probability.value_or("");
  const bool is_word = (word == "uniform" || word == "estimate") && !table.at(0)->find(word);
  if (is_word) options.probability.reset();
  options.even_split = is_word;
  const nb::object progress = given["progress"];
  const nb::gil_scoped_release unlocked;
  const Log log = read_table_log(table, options, to_progress(progress));
  return is_word && word == "estimate" ? estimate_probabilities(log) : log;
}

nb::tuple log_columns(nb::handle parts, std::optional<std::string> action,
                      std::optional<std::string> reward, std::optional<std::string> unit) {
  TableLogOptions options;
  options.action = std::move(action);
  options.reward = std::move(reward);
  options.unit = std::move(unit);
  const LogColumns columns(*to_parts(parts).at(0), options);
  return nb::make_tuple(columns.action, columns.reward, columns.unit);
}

template <class Value>
nb::object column_of(const Log& log, const auto& value_of) {
  nb::object array = nb::module_::import_("numpy").attr("empty")(
      log.size(), std::is_integral_v<Value> ? "int64" : "float64");
  Value* next = nb::cast<nb::ndarray<Value>>(array).data();
  const nb::gil_scoped_release unlocked;
  log.scan(
      ScanOptions::without_features(), [&](const LogRow& row) { *next++ = value_of(row); },
      to_progress(nb::none()));
  return array;
}

nb::object actions_of(const Log& log) {
  std::vector<std::string> names;
  KeyMap<std::int64_t> codes;
  bool integers = true;
  const nb::object indices = column_of<std::int64_t>(log, [&](const LogRow& row) {
    const Decision& decision = row.decision;
    const auto [code, is_new] = codes.try_emplace(
        decision.ids ? decision.ids->keys()[decision.index] : mix(decision.index), names.size());
    if (is_new)
      names.push_back(decision.ids ? std::string(decision.action()) : to_text(decision.index));
    integers = integers && (!decision.ids || decision.ids->integers());
    return code->second;
  });
  const nb::object ids = nb::module_::import_("numpy").attr("array")(names, "object");
  return (integers ? ids.attr("astype")("int64") : ids)[indices];
}

nb::object probabilities_of(const Log& log) {
  const bool absent = log.facts().probabilities == Probabilities::absent;
  return column_of<double>(
      log, [&](const LogRow& row) { return absent ? std::nan("") : row.decision.probability; });
}

// `compress` is None, or takes and gives bytes.
void append_log(nb::handle decisions, nb::handle rewards, const std::filesystem::path& path,
                nb::handle compress) {
  const nb::tuple held(decisions);
  std::vector<const Decision*> records;
  for (const nb::handle decision : held) records.push_back(&record_of(decision));
  Numbers numbers;
  numbers.open_sequence("rewards", rewards);
  const nb::gil_scoped_release unlocked;
  if (compress.is_none()) {
    write_log(records, numbers.values(), path);
    return;
  }
  check_rewards(records, numbers.values());
  append_file(path, [&](const Append& append) {
    format_log(records, numbers.values(), [&](std::string_view lines) {
      const nb::gil_scoped_acquire locked;
      const auto packed = nb::cast<nb::bytes>(compress(nb::bytes(lines.data(), lines.size())));
      append({packed.c_str(), packed.size()});
    });
  });
}

void fit(Bandit& bandit, nb::handle log, nb::handle progress) {
  const Log& rows = to_log(log);
  without_gil([&] { bandit.fit(rows, to_progress(progress)); });
}

Offer own_actions(nb::handle actions) {
  const GivenOffer offer(actions);
  if (!offer.actions().ids())
    fail("the actions given have no ids. Give ids, or rows with an 'id'.");
  check_finite(offer.actions().table(), 0, offer.actions().table().size());
  return offer.actions().owned();
}

template <auto member>
auto fact(const Log& log) {
  return log.facts().*member;
}

}  // namespace

const Log& to_log(nb::handle log) {
  if (nb::isinstance<Log>(log)) return nb::cast<const Log&>(log);
  fail("log is ", describe(log), "; it must be what tailwise.read_log returned.");
}

void bind_logs(nb::module_& module) {
  nb::class_<Log>(module, "Log", "Past decisions with their rewards, streamed from their source.")
      .def("__len__", &Log::size)
      .def(
          "split",
          [](const Log& log, nb::handle share) { return log.split(to_number("share", share)); },
          "share"_a.none(), "The earlier share of the rows, and the rest.")
      .def_prop_ro("actions", actions_of, "Each row's action: its id, or else its position.")
      .def_prop_ro(
          "rewards",
          [](const Log& log) { return column_of<double>(log, std::mem_fn(&LogRow::reward)); })
      .def_prop_ro(
          "weights",
          [](const Log& log) { return column_of<double>(log, std::mem_fn(&LogRow::weight)); },
          "How many events each row stands for.")
      .def_prop_ro("probabilities", probabilities_of, "Each row's action's chance; NaN if unknown.")
      .def_prop_ro("goal", [](const Log& log) { return to_string(log.facts().goal); })
      .def_prop_ro("name", fact<&LogFacts::name>)
      .def_prop_ro("context", fact<&LogFacts::context>, "The columns of a table that are context.")
      .def_prop_ro("skipped", fact<&LogFacts::skipped>, "How many events had no reward.")
      .def("__repr__", [](const Log& log) {
        return join("<tailwise.Log: ", log.size(), " rows of ", log.facts().name, ">");
      });
  nb::class_<Offer>(module, "Offer", "Actions with ids.")
      .def_static("of", own_actions)
      .def_static("read",
                  [](nb::handle parts, std::string_view id_column) {
                    const TableParts table = to_parts(parts);
                    const nb::gil_scoped_release unlocked;
                    return read_action_table(table, id_column);
                  })
      .def_prop_ro("ids", [](const Offer& actions) { return actions.ids()->names(); });
  nb::borrow<nb::class_<Bandit>>(module.attr("Bandit"))
      .def("fit", fit, "log"_a.none(), nb::kw_only(), "progress"_a = nb::none(),
           "A warm start: learn the log's rows, or none of them if one is bad.");
  module.def("detect_format", detect);
  module.def("read_lines", read_lines, "files"_a, "format"_a, "goal"_a.none(),
             "missing_reward"_a.none(), "progress"_a.none());
  module.def("read_rows", read_rows);
  module.def("spells_missing", &spells_missing);
  module.def("is_open_bandit",
             [](nb::handle parts) { return is_open_bandit(*to_parts(parts).at(0)); });
  module.def("log_columns", log_columns, "parts"_a, "action"_a.none(), "reward"_a.none(),
             "unit"_a.none());
  module.def("continue_from", &Bandit::continue_from, nb::call_guard<LongCall>());
  module.attr("most_actions") = limits::actions;
  module.def("check_width", check_width);
  module.def("append_log", append_log, "decisions"_a.none(), "rewards"_a.none(), "path"_a,
             "compress"_a.none());
}

}  // namespace tailwise::python
