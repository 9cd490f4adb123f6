#include "decisions.hpp"

#include <nanobind/ndarray.h>

#include <array>
#include <utility>

#include "decision.hpp"
#include "module.hpp"
#include "values.hpp"

namespace tailwise::python {
namespace {

// The rows of a Decisions. Each becomes an object once, so it is the same in every slice.
struct Rows {
  Decisions decisions;
  std::size_t first = 0;  // in the whole batch
  nb::object items, made;
};

int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  if (!nb::inst_ready(self)) return 0;
  Py_VISIT(nb::inst_ptr<Rows>(self)->items.ptr());
  Py_VISIT(nb::inst_ptr<Rows>(self)->made.ptr());
  return 0;
}

nb::object row_at(const Rows& rows, std::size_t row) {
  if (row >= rows.decisions.size()) throw nb::index_error();
  const nb::int_ key(rows.first + row);
  if (PyObject* known = PyDict_GetItem(rows.made.ptr(), key.ptr())) return nb::borrow(known);
  HeldDecision held{.record = rows.decisions[row], .action = {}};
  const std::span<PyObject*> offers = items_of(rows.items);
  if (const nb::handle items = offers[offers.size() == 1 ? 0 : rows.first + row]; !items.is_none())
    held.action = nb::borrow(items_of(items)[held.record.index]);
  return rows.made.attr("setdefault")(key, std::move(held));
}

// It keeps `owner` alive, and cannot be written to.
template <class T>
nb::object view(std::span<const T> values, nb::handle owner) {
  return nb::ndarray<nb::numpy, const T>(values.data(), {values.size()}, owner).cast();
}

// Each row's id, or if there are none, its position.
nb::list actions_of(const Rows& rows) {
  nb::list actions;
  const Ids* last = nullptr;
  std::vector<nb::object> made;
  for (std::size_t row = 0; const auto index : rows.decisions.indices()) {
    const Ids* ids = rows.decisions.offer(row++).ids().get();
    if (ids == nullptr) {
      actions.append(index);
      continue;
    }
    if (std::exchange(last, ids) != ids) made.assign(ids->size(), {});
    nb::object& id = made[static_cast<std::size_t>(index)];
    actions.append(id.is_valid() ? id : id = id_at(*ids, static_cast<std::size_t>(index)));
  }
  return actions;
}

}  // namespace

nb::object to_python(Decisions decisions, const nb::list& items) {
  nb::list sizes;
  for (std::size_t row = 0; row < items.size(); ++row) sizes.append(decisions.offer(row).size());
  const nb::object rows = nb::cast(
      Rows{.decisions = std::move(decisions), .first = 0, .items = items, .made = nb::dict()});
  // Not `rows`, whose cycles could not be collected through an array.
  const auto* const all = new Decisions(nb::inst_ptr<Rows>(rows)->decisions);
  const nb::capsule owner(all, [](void* held) noexcept { delete static_cast<Decisions*>(held); });
  return helper("decisions", "from_columns")(
      rows, sizes, view(all->indices(), owner), view(all->probability(), owner),
      view(all->holdout(), owner), view(all->probabilities(), owner), view(all->expected(), owner));
}

const Decisions* columns_of(nb::handle decisions) {
  const nb::object rows = nb::getattr(decisions, "_rows", nb::none());
  return nb::isinstance<Rows>(rows) ? &nb::inst_ptr<Rows>(rows)->decisions : nullptr;
}

void bind_decisions(nb::module_& module) {
  static const std::array<PyType_Slot, 2> slots = {
      {{.slot = Py_tp_traverse, .pfunc = reinterpret_cast<void*>(traverse)},
       {.slot = 0, .pfunc = nullptr}}};
  nb::class_<Rows>(module, "Rows", nb::type_slots(slots.data()), nb::is_final())
      .def("__len__", [](const Rows& rows) { return rows.decisions.size(); })
      .def("__getitem__", row_at)
      .def("part",
           [](const Rows& rows, std::size_t first, std::size_t last) {
             return Rows{.decisions = rows.decisions.slice(first, last),
                         .first = rows.first + first,
                         .items = rows.items,
                         .made = rows.made};
           })
      .def("actions", actions_of);
}

}  // namespace tailwise::python
