#include "decision.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <array>

#include "base/check.hpp"
#include "module.hpp"
#include "values.hpp"

namespace tailwise::python {
namespace {

nb::object action_of(const HeldDecision& held) {
  const Decision& record = held.record;
  if (held.action.is_valid()) return held.action;
  if (!record.ids) return to_python(record.action_features);
  if (record.action_features.entries().empty()) return id_at(*record.ids, record.index);
  nb::object row = to_python(record.action_features);
  row["id"] = id_at(*record.ids, record.index);
  return row;
}

nb::object ids_of(const HeldDecision& held) {
  const auto& ids = held.record.ids;
  if (!ids) return nb::none();
  nb::list list;
  for (std::size_t index = 0; index < ids->size(); ++index) list.append(id_at(*ids, index));
  return list;
}

// The action may be a dict that is later made to hold its decision, a cycle for Python to collect.
int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  if (nb::inst_ready(self)) Py_VISIT(nb::inst_ptr<HeldDecision>(self)->action.ptr());
  return 0;
}

int clear(PyObject* self) {
  if (nb::inst_ready(self)) nb::inst_ptr<HeldDecision>(self)->action.reset();
  return 0;
}

template <auto member>
auto field(const HeldDecision& held) {
  return held.record.*member;
}

template <auto member>
nb::object array(const HeldDecision& held) {
  return to_array(held.record.*member);
}

}  // namespace

nb::object id_at(const Ids& ids, std::size_t index) {
  const nb::object name = nb::cast(ids.names()[index]);
  return ids.integers() ? nb::int_(name) : name;
}

Decision& record_of(nb::handle decision) {
  static const nb::handle type = nb::type<HeldDecision>();
  if (!decision.type().is(type) || !nb::inst_ready(decision)) {
    fail("decision is ", describe(decision), "; it must be a Decision that choose() returned.");
  }
  return nb::inst_ptr<HeldDecision>(decision)->record;
}

void bind_decision(nb::module_& module) {
  static const std::array<PyType_Slot, 3> slots = {
      {{.slot = Py_tp_traverse, .pfunc = reinterpret_cast<void*>(traverse)},
       {.slot = Py_tp_clear, .pfunc = reinterpret_cast<void*>(clear)},
       {.slot = 0, .pfunc = nullptr}}};
  nb::class_<HeldDecision>(module, "Decision", nb::type_slots(slots.data()), nb::is_final(),
                           "One choice, with all that is needed to learn from its reward later.")
      .def_prop_ro("index", field<&Decision::index>, "The chosen action's position in the offer.")
      .def_prop_ro("action", action_of, "The chosen action.")
      .def_prop_ro("probability", field<&Decision::probability>, "The exact chance that it had.")
      .def_prop_ro("probabilities", array<&Decision::probabilities>, "Of every action offered.")
      .def_prop_ro("expected", array<&Decision::expected>, "Every action's expected reward.")
      .def_prop_ro("position", field<&Decision::position>, "Its place in a ranking, from 0.")
      .def_prop_ro("holdout", field<&Decision::holdout>, "Whether it is in the holdout branch.")
      .def_prop_ro("pulls", field<&Decision::pulls>, "How many rewards learn() wants for it.")
      .def_prop_ro("time", field<&Decision::time>, "When it was made, in seconds since 1970.")
      .def_prop_ro("ids", ids_of, "The ids of the actions offered, if they had any.")
      .def_prop_ro("id", [](const HeldDecision& held) { return held.record.id.text(); })
      .def_prop_ro("unit",
                   [](const HeldDecision& held) {
                     return held.record.unit.empty() ? nb::none() : nb::cast(held.record.unit);
                   })
      .def_prop_ro("context",
                   [](const HeldDecision& held) { return to_python(held.record.context); })
      .def("to_json", [](const HeldDecision& held) { return held.record.to_json(); })
      .def_static("from_json",
                  [](std::string_view json) {
                    return HeldDecision{.record = Decision::from_json(json), .action = {}};
                  })
      .def("__getstate__",
           [](const HeldDecision& held) {
             return nb::make_tuple(held.record.to_json(),
                                   held.action.is_valid() ? held.action : nb::none());
           })
      .def("__setstate__",
           [](HeldDecision* held, const nb::tuple& state) {
             const nb::object action = state[1];
             new (held)
                 HeldDecision{.record = Decision::from_json(nb::cast<std::string_view>(state[0])),
                              .action = action.is_none() ? nb::object() : action};
           })
      .def("__repr__", [](const HeldDecision& held) {
        return nb::str("Decision(index={}, action={}, probability={:.4g})")
            .format(held.record.index, describe(action_of(held)), held.record.probability);
      });
}

}  // namespace tailwise::python
