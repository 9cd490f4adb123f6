#include "offer.hpp"

#include <algorithm>
#include <utility>

#include "base/check.hpp"
#include "tables.hpp"
#include "tailwise/limits.hpp"

namespace tailwise::python {
namespace {

// Most programs offer the same ids call after call. Strings and integers are immutable, so the same
// objects are the same ids. The GIL guards this.
struct LastIds {
  nb::handle items;  // an owned tuple, left alone at exit
  std::shared_ptr<const Ids> ids;
};

LastIds& last_ids() {
  static LastIds last;
  return last;
}

bool is_description(nb::handle item) {
  return PyDict_Check(item.ptr()) ||
         (!PyUnicode_Check(item.ptr()) && !PyLong_Check(item.ptr()) &&
          (nb::hasattr(item, "__len__") || nb::hasattr(item, "__dataclass_fields__")));
}

void add_described(nb::handle item, ActionsBuilder& builder) {
  static const nb::handle id_key =
      nb::str(ActionsBuilder::id_key.data(), ActionsBuilder::id_key.size()).release();
  const nb::object described =
      PyDict_Check(item.ptr()) || PyList_Check(item.ptr()) ? nb::borrow(item) : plain(item);
  read_features(described, builder.add(), ActionsBuilder::id_key);
  if (!PyDict_Check(described.ptr())) return;
  PyObject* id = PyDict_GetItem(described.ptr(), id_key.ptr());
  if (id != nullptr && id != Py_None) add_id(id, builder);
}

}  // namespace

Offer::Offer(nb::handle actions) {
  if (PyList_Check(actions.ptr()) || PyTuple_Check(actions.ptr())) {
    read_items(actions);
  } else if (matrix_.open(actions) && matrix_.axes() == 2) {
    actions_.emplace(matrix_.values(), matrix_.width());
  } else if (auto rows = columns_.read_pandas(actions)) {
    actions_ = std::move(rows);
  } else if (auto batches = table_batches(actions)) {
    actions_ = columns_.read_arrow(*std::move(batches));
  } else {
    read_items(
        nb::module_::import_("tailwise._plain").attr("action_list")(actions, limits::actions));
  }
}

void Offer::read_items(nb::handle sequence) {
  LastIds& last = last_ids();
  if (last.ids && std::ranges::equal(items_of(sequence), items_of(last.items))) {
    items_ = nb::borrow(last.items);
    actions_.emplace(last.ids);
    return;
  }
  items_ = nb::tuple(sequence);
  actions_ = columns_.read_dicts(items_of(items_));
  if (actions_) return;
  ActionsBuilder builder;
  for (const nb::handle item : items_of(items_)) {
    if (is_description(item)) {
      add_described(item, builder);
    } else {
      add_id(item, builder);
    }
  }
  actions_ = std::move(builder).build(items_of(items_).size());
  if (std::ranges::all_of(items_of(items_), is_plain_id)) {
    last.ids = actions_->ids();
    std::exchange(last.items, items_.inc_ref()).dec_ref();
  }
}

nb::object Offer::item(std::size_t index) const {
  return items_.is_valid() ? nb::borrow(items_of(items_)[index]) : nb::object();
}

}  // namespace tailwise::python
