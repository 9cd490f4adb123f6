#include "tailwise/bandit.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <utility>

#include "agent/prepare_batch.hpp"
#include "base/check.hpp"
#include "decision.hpp"
#include "module.hpp"
#include "offer.hpp"
#include "tables.hpp"
#include "values.hpp"

namespace tailwise::python {
namespace {

using nb::literals::operator""_a;

// One id, or any number of them.
std::vector<std::string> to_ids(std::string_view name, nb::handle ids) {
  if (ids.is_none()) return {};
  if (PyUnicode_Check(ids.ptr()) || !nb::isinstance<nb::iterable>(ids)) return {to_id(name, ids)};
  std::vector<std::string> list;
  for (const nb::handle id : ids) list.push_back(to_id(name, id));
  return list;
}

void construct(Bandit* bandit, nb::handle seed, nb::handle goal, nb::handle half_life,
               nb::handle categorical, nb::handle explore_floor, nb::handle holdout,
               nb::handle control) {
  BanditOptions options;
  options.seed = optional_count("seed", seed);
  options.goal = parse_goal(to_id("goal", goal));
  if (!half_life.is_none()) options.half_life = to_number("half_life", half_life);
  options.categorical = to_ids("a name in categorical", categorical);
  options.explore_floor = to_number("explore_floor", explore_floor);
  options.holdout = to_number("holdout", holdout);
  if (!control.is_none()) options.control = to_id("control", control);
  new (bandit) Bandit(std::move(options));
}

std::string optional_id(std::string_view name, nb::handle id) {
  return id.is_none() ? std::string() : to_id(name, id);
}

// Making many objects in a row would set off Python's collector again and again, for nothing.
class PausedCollection {
 public:
  PausedCollection() = default;
  PausedCollection(const PausedCollection&) = delete;
  PausedCollection& operator=(const PausedCollection&) = delete;
  ~PausedCollection() {
    if (was_enabled_) PyGC_Enable();
  }

 private:
  bool was_enabled_ = PyGC_Disable() != 0;
};

nb::list hold(std::vector<Decision> decisions, const Offer& offer) {
  const PausedCollection paused;
  nb::list list;
  for (Decision& decision : decisions) {
    nb::object action = offer.item(decision.index);
    list.append(HeldDecision{.record = std::move(decision), .action = std::move(action)});
  }
  return list;
}

HeldDecision choose(Bandit& bandit, nb::handle actions, nb::handle context, nb::handle unit,
                    nb::handle id, bool keep_actions) {
  const Offer offer(actions);
  const std::string unit_text = optional_id("unit", unit);
  const std::string id_text = optional_id("id", id);
  HeldDecision held{
      .record = bandit.choose(offer.actions(), to_context(context),
                              {.unit = unit_text, .id = id_text, .keep_actions = keep_actions}),
      .action = {}};
  held.action = offer.item(held.record.index);
  return held;
}

nb::list rank(Bandit& bandit, nb::handle actions, nb::handle context, nb::handle count,
              nb::handle unit, nb::handle id, bool keep_actions) {
  const Offer offer(actions);
  const std::string unit_text = optional_id("unit", unit);
  const std::string id_text = optional_id("id", id);
  return hold(bandit.rank(offer.actions(), to_context(context),
                          count.is_none() ? offer.actions().size() : to_count("k", count),
                          {.unit = unit_text, .id = id_text, .keep_actions = keep_actions}),
              offer);
}

nb::list choose_many(Bandit& bandit, nb::handle actions, nb::handle contexts, nb::handle units,
                     bool keep_actions) {
  const Offer offer(actions);
  const std::unique_ptr<Table> table = to_table(contexts);
  const std::vector<std::string> unit_texts = to_ids("a unit", units);
  prepare_batch(table->size(), offer.actions());
  // They are filled in place, since most of a large batch's time goes to touching new memory.
  nb::list list;
  std::vector<HeldDecision*> held(table->size());
  std::vector<Decision*> records(held.size());
  for (std::size_t row = 0; row < held.size(); ++row) {
    const PausedCollection paused;
    const nb::object decision = nb::cast(HeldDecision());
    list.append(decision);
    held[row] = nb::inst_ptr<HeldDecision>(decision);
    records[row] = &held[row]->record;
  }
  {
    const nb::gil_scoped_release released;
    bandit.choose_many(offer.actions(), *table, records, unit_texts, keep_actions);
  }
  for (HeldDecision* decision : held) decision->action = offer.item(decision->record.index);
  return list;
}

void learn_many(Bandit& bandit, nb::handle decisions, nb::handle rewards) {
  if (!nb::isinstance<nb::iterable>(decisions)) {
    fail("decisions is ", describe(decisions), "; it must be a list of decisions.");
  }
  const nb::tuple held(decisions);
  std::vector<Decision*> records;
  records.reserve(held.size());
  for (const nb::handle decision : held) records.push_back(&record_of(decision));
  Numbers numbers;
  numbers.open_sequence("rewards", rewards);
  // The GIL stays held: it is what keeps two bandits from marking one decision at the same time.
  bandit.learn_many(records, numbers.values());
}

nb::object probabilities(const Bandit& bandit, nb::handle actions, nb::handle context) {
  return to_array(bandit.probabilities(Offer(actions).actions(), to_context(context)));
}

nb::object summary(const Bandit& bandit) {
  const Summary found = bandit.summary();
  const nb::module_ types = nb::module_::import_("tailwise.summary");
  nb::list actions;
  for (const ActionSummary& a : found.actions) {
    actions.append(
        types.attr("ActionSummary")(a.id, a.learned, a.share, a.recent_share, a.expected));
  }
  nb::list features;
  for (const FeatureSummary& f : found.features) {
    features.append(
        types.attr("FeatureSummary")(f.name, f.of_action, f.effect, f.effect_on_choice));
  }
  nb::list changes;
  for (const ChangeSummary& c : found.changes)
    changes.append(types.attr("ChangeSummary")(c.kind, c.first, c.last));
  const nb::object tail =
      types.attr("TailSummary")(found.tail.index, found.tail.top_share, found.tail.label);
  return types.attr("Summary")(found.learned, found.recent_mean, found.model, tail, actions,
                               features, found.terms, changes);
}

template <auto member>
auto option(const Bandit& bandit) {
  return bandit.options().*member;
}

}  // namespace

void bind_bandit(nb::module_& module) {
  const BanditOptions defaults;
  nb::class_<Bandit, Learner>(
      module, "Bandit", nb::is_weak_referenceable(),
      "Chooses among actions and learns from their rewards, with no tuning.")
      .def("__init__", construct, "seed"_a = nb::none(), nb::kw_only(),
           "goal"_a.none() = to_string(defaults.goal), "half_life"_a = nb::none(),
           "categorical"_a.none() = nb::tuple(), "explore_floor"_a.none() = defaults.explore_floor,
           "holdout"_a.none() = defaults.holdout, "control"_a = nb::none())
      .def("choose", choose, "actions"_a.none(), "context"_a = nb::none(), nb::kw_only(),
           "unit"_a = nb::none(), "id"_a = nb::none(), "keep_actions"_a = false,
           "Pick one of the actions.")
      .def("rank", rank, "actions"_a.none(), "context"_a = nb::none(), "k"_a = nb::none(),
           nb::kw_only(), "unit"_a = nb::none(), "id"_a = nb::none(), "keep_actions"_a = false,
           "Draw k of the actions, or all, without replacement.")
      .def("choose_many", choose_many, "actions"_a.none(), "contexts"_a.none(), nb::kw_only(),
           "units"_a = nb::none(), "keep_actions"_a = false,
           "One decision for each row of a table.")
      .def("learn_many", learn_many, "decisions"_a.none(), "rewards"_a.none(),
           "Learn from each decision's reward: from all of them or, if one is bad, from none.")
      .def("probabilities", probabilities, "actions"_a.none(), "context"_a = nb::none(),
           "The chances that choose would give the actions. Changes nothing.")
      .def(
          "reseed",
          [](Bandit& bandit, nb::handle seed) { bandit.reseed(optional_count("seed", seed)); },
          "seed"_a = nb::none(), "Start a new stream of draws, and keep what has been learnt.")
      .def("summary", summary, "What it has learnt, by name, and how heavy the tail is.")
      .def("shard", &Bandit::shard, "A frozen copy with empty sums, to learn elsewhere and merge.")
      .def("merge", &Bandit::merge, "shard"_a, "Add what a shard has learnt.")
      .def_prop_ro("learned", &Bandit::learned, "How many rewards it has learnt.")
      .def_prop_ro("goal", [](const Bandit& bandit) { return to_string(bandit.options().goal); })
      .def_prop_ro("seed", option<&BanditOptions::seed>)
      .def_prop_ro("half_life", option<&BanditOptions::half_life>)
      .def_prop_ro("categorical", option<&BanditOptions::categorical>)
      .def_prop_ro("explore_floor", option<&BanditOptions::explore_floor>)
      .def_prop_ro("holdout", option<&BanditOptions::holdout>)
      .def_prop_ro("control", option<&BanditOptions::control>)
      .def("__repr__", [](const Bandit& bandit) {
        return join("<tailwise.Bandit: ", to_string(bandit.options().goal), ", ", bandit.learned(),
                    " rewards learnt>");
      });
}

}  // namespace tailwise::python
