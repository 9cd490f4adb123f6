#include "tailwise/bandit.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <utility>

#include "base/check.hpp"
#include "decision.hpp"
#include "decisions.hpp"
#include "module.hpp"
#include "offer.hpp"
#include "saving.hpp"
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

// What follows serves a Bandit and a Policy alike.

template <class Model>
HeldDecision choose(Model& bandit, nb::handle actions, nb::handle context, nb::handle unit,
                    nb::handle id, bool keep_actions) {
  const GivenOffer offer(actions);
  const std::string unit_text = optional_id("unit", unit);
  const std::string id_text = optional_id("id", id);
  HeldDecision held{
      .record = bandit.choose(offer.actions(), to_context(context),
                              {.unit = unit_text, .id = id_text, .keep_actions = keep_actions}),
      .action = {}};
  held.action = offer.item(held.record.index);
  return held;
}

template <class Model>
nb::list rank(Model& bandit, nb::handle actions, nb::handle context, nb::handle count,
              nb::handle unit, nb::handle id, bool keep_actions) {
  const GivenOffer offer(actions);
  const std::string unit_text = optional_id("unit", unit);
  const std::string id_text = optional_id("id", id);
  const Features features = to_context(context);
  const std::size_t places = count.is_none() ? offer.actions().size() : to_count("k", count);
  const auto work = [&] {
    return bandit.rank(offer.actions(), features, places,
                       {.unit = unit_text, .id = id_text, .keep_actions = keep_actions});
  };
  nb::list ranking;
  for (Decision& decision : maybe_long(work)) {
    nb::object action = offer.item(decision.index);
    ranking.append(HeldDecision{.record = std::move(decision), .action = std::move(action)});
  }
  return ranking;
}

template <class Model>
nb::object choose_many(Model& bandit, nb::handle actions, nb::handle contexts, nb::handle units,
                       bool keep_actions) {
  const GivenBatch batch(actions, contexts);
  const std::vector<std::string> unit_texts = to_ids("a unit", units);
  const auto work = [&] {
    return bandit.choose_many(batch.offers, batch.contexts, unit_texts, keep_actions);
  };
  return to_python(maybe_long(work), batch.items);
}

template <class Model>
nb::object predict(const Model& bandit, nb::handle actions, nb::handle contexts) {
  if (contexts.is_none() || PyDict_Check(contexts.ptr()))
    return predict(bandit, actions, nb::make_tuple(contexts))[0];
  const GivenBatch batch(actions, contexts);
  nb::list sizes;
  for (const Offer& offer : batch.offers) sizes.append(offer.size());
  const auto* const rewards =
      new std::vector(maybe_long([&] { return bandit.predict(batch.offers, batch.contexts); }));
  const nb::capsule owner(
      rewards, [](void* held) noexcept { delete static_cast<std::vector<double>*>(held); });
  const nb::ndarray<nb::numpy, double> array(const_cast<double*>(rewards->data()),
                                             {rewards->size()}, owner);
  return helper("decisions", "by_row")(array, sizes, std::nan(""));
}

template <class Model>
nb::object probabilities(const Model& bandit, nb::handle actions, nb::handle context) {
  return to_array(bandit.probabilities(GivenOffer(actions).actions(), to_context(context)));
}

void learn_many(Bandit& bandit, nb::handle decisions, nb::handle rewards) {
  if (!nb::isinstance<nb::iterable>(decisions)) {
    fail("decisions is ", describe(decisions), "; it must be a list of decisions.");
  }
  Numbers numbers;
  numbers.open_sequence("rewards", rewards);
  if (const Decisions* batch = columns_of(decisions)) {
    maybe_long([&] { bandit.learn_many(*batch, numbers.values()); });
    return;
  }
  const nb::tuple held(decisions);
  std::vector<Decision*> records;
  records.reserve(held.size());
  for (const nb::handle decision : held) records.push_back(&record_of(decision));
  maybe_long([&] { bandit.learn_many(records, numbers.values()); });
}

nb::object summary(const Bandit& bandit) {
  const Summary found = maybe_long([&] { return bandit.summary(); });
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
  nb::list mixed;
  for (const MixedSummary& m : found.mixed) {
    mixed.append(types.attr("MixedSummary")(m.name, m.of_action, m.numbers, m.numbers_as_text,
                                            m.other_texts));
  }
  const nb::object tail =
      types.attr("TailSummary")(found.tail.index, found.tail.top_share, found.tail.label);
  return types.attr("Summary")(found.learned, found.recent_mean, found.model, tail, actions,
                               features, found.terms, changes, mixed);
}

template <class Model, class... Bases>
nb::class_<Model, Bases...>& bind_deciding(nb::class_<Model, Bases...>& type) {
  const auto option = [](auto member) {
    return [member](const Model& model) { return model.options().*member; };
  };
  return type
      .def("choose", choose<Model>, "actions"_a.none(), "context"_a = nb::none(), nb::kw_only(),
           "unit"_a = nb::none(), "id"_a = nb::none(), "keep_actions"_a = false,
           "Pick one of the actions.")
      .def("rank", rank<Model>, "actions"_a.none(), "context"_a = nb::none(), "k"_a = nb::none(),
           nb::kw_only(), "unit"_a = nb::none(), "id"_a = nb::none(), "keep_actions"_a = false,
           "Draw k of the actions, or all, without replacement.")
      .def("choose_many", choose_many<Model>, "actions"_a.none(), "contexts"_a.none(),
           nb::kw_only(), "units"_a = nb::none(), "keep_actions"_a = false,
           "One decision for each row of a table.")
      .def("probabilities", probabilities<Model>, "actions"_a.none(), "context"_a = nb::none(),
           "The chances that choose would give the actions. Changes nothing.")
      .def("predict", predict<Model>, "actions"_a.none(), "contexts"_a = nb::none(),
           "The expected rewards, rows x actions. Changes nothing.")
      .def_prop_ro("learned", &Model::learned, "How many rewards it has learnt.")
      .def_prop_ro("goal", [](const Model& model) { return to_string(model.options().goal); })
      .def_prop_ro("seed", option(&BanditOptions::seed))
      .def_prop_ro("half_life", option(&BanditOptions::half_life))
      .def_prop_ro("categorical", option(&BanditOptions::categorical))
      .def_prop_ro("explore_floor", option(&BanditOptions::explore_floor))
      .def_prop_ro("holdout", option(&BanditOptions::holdout))
      .def_prop_ro("control", option(&BanditOptions::control))
      .def("__repr__", [](const Model& model) {
        return join("<tailwise.", std::is_same_v<Model, Bandit> ? "Bandit" : "Policy", ": ",
                    to_string(model.options().goal), ", ", model.learned(), " rewards learnt>");
      });
}

}  // namespace

void bind_bandit(nb::module_& module) {
  nb::class_<Policy> policy(module, "Policy", nb::is_final(),
                            "What a Bandit decides by, at one moment. It never changes.");
  bind_deciding(bind_saving(policy));

  const BanditOptions defaults;
  nb::class_<Bandit, Learner> type(
      module, "Bandit", nb::is_weak_referenceable(),
      "Chooses among actions and learns from their rewards, with no tuning.");
  bind_deciding(type)
      .def("__init__", construct, "seed"_a = nb::none(), nb::kw_only(),
           "goal"_a.none() = to_string(defaults.goal), "half_life"_a = nb::none(),
           "categorical"_a.none() = nb::tuple(), "explore_floor"_a.none() = defaults.explore_floor,
           "holdout"_a.none() = defaults.holdout, "control"_a = nb::none())
      .def("learn_many", learn_many, "decisions"_a.none(), "rewards"_a.none(),
           "Learn from each decision's reward: from all of them or, if one is bad, from none.")
      .def(
          "reseed",
          [](Bandit& bandit, nb::handle seed) {
            maybe_long([&, number = optional_count("seed", seed)] { bandit.reseed(number); });
          },
          "seed"_a = nb::none(), "Start a new stream of draws, and keep what has been learnt.")
      .def("summary", summary, "What it has learnt, by name, and how heavy the tail is.")
      .def("policy", &Bandit::policy, nb::call_guard<LongCall>(),
           "What it decides by now, for any thread or process to decide from.")
      .def("shard", &Bandit::shard, nb::call_guard<LongCall>(),
           "A frozen copy with empty sums, to learn elsewhere and merge.")
      .def("merge", &Bandit::merge, "shard"_a, nb::call_guard<LongCall>(),
           "Add what a shard has learnt.");
}

}  // namespace tailwise::python
