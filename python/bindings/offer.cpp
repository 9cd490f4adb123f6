#include "offer.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/check.hpp"
#include "long_call.hpp"
#include "table/batch_table.hpp"
#include "tables.hpp"
#include "tailwise/limits.hpp"

namespace tailwise::python {
namespace {

// Strings and integers are immutable, so the same objects are the same ids, and a long list is
// known without reading it. The GIL guards this.
struct LastItems {
  nb::handle items;  // an owned tuple, left alone at exit
  std::shared_ptr<const Ids> ids;
};

bool is_description(nb::handle item) {
  return PyDict_Check(item.ptr()) ||
         (!PyUnicode_Check(item.ptr()) && !PyLong_Check(item.ptr()) &&
          (nb::hasattr(item, "__len__") || nb::hasattr(item, "__dataclass_fields__")));
}

// Calls `read(row)` for each row. Errors gain its number.
void for_each_row(std::size_t rows, const auto& read) {
  for (std::size_t row = 0; row < rows; ++row) {
    if (row % 1024 == 1023 && PyErr_CheckSignals() != 0) throw nb::python_error();
    try {
      read(row);
    } catch (const InputError& error) {
      fail("row ", row, ": ", error.what());
    }
  }
}

}  // namespace

std::optional<FeatureTable> GivenTable::read_pandas(nb::handle frame, IdsBuilder* ids) {
  static const nb::handle split = helper("_plain", "pandas_cells").release();
  const nb::object parts = split(frame);
  if (parts.is_none()) return std::nullopt;
  const nb::object names = parts[0];
  values_ = parts[1];
  TableBuilder builder;
  if (PyList_Check(values_.ptr())) {
    const std::size_t rows = items_of(values_).size() / items_of(names).size();
    builder.reserve(rows);
    for (const auto* cell = items_of(values_).data(); builder.rows() < rows; builder.end_row()) {
      for (PyObject* const name : items_of(names)) add_value(text_of(name), *cell++, builder, ids);
    }
    return std::move(builder).build(rows);
  }
  Buffer buffer;
  if (!buffer.open(values_) || buffer->strides[0] < 0 || buffer->strides[0] % sizeof(double) != 0)
    return std::nullopt;
  const auto rows = static_cast<std::size_t>(buffer->shape[0]);
  const std::size_t step = static_cast<std::size_t>(buffer->strides[0]) / sizeof(double);
  const char* first = static_cast<const char*>(buffer->buf);
  for (PyObject* const name : items_of(names)) {
    const auto* numbers =
        reinterpret_cast<const double*>(std::exchange(first, first + buffer->strides[1]));
    if (ids == nullptr || text_of(name) != IdsBuilder::key) {
      builder.add_column(text_of(name), numbers, step);
      continue;
    }
    for (std::size_t row = 0; row < rows; ++row) {
      if (!(std::abs(numbers[row * step]) < 0x1p53)) return std::nullopt;  // it may be rounded
    }
    for (std::size_t row = 0; row < rows; ++row) ids->add(numbers[row * step]);
  }
  return std::move(builder).build(rows);
}

std::optional<FeatureTable> GivenTable::read_table(nb::handle table, IdsBuilder* ids) {
  if (PyList_Check(table.ptr())) return std::nullopt;
  if (matrix_.open(table) && matrix_.axes() == 2 && matrix_.width() > 0)
    return FeatureTable(matrix_.values(), matrix_.width());
  if (auto rows = read_pandas(table, ids)) return rows;
  const auto batches = table_batches(table);
  if (!batches) return std::nullopt;
  return maybe_long([&] { return read_features(all_rows(*batches), ids); });
}

GivenOffer::GivenOffer(nb::handle actions) {
  if (PyList_Check(actions.ptr()) || PyTuple_Check(actions.ptr())) {
    read_items(actions);
    return;
  }
  IdsBuilder ids;
  if (auto table = read_table(actions, &ids)) {
    actions_.emplace(*std::move(table), std::move(ids).build());
  } else {
    read_items(helper("_plain", "action_list")(actions, limits::actions));
  }
}

void GivenOffer::read_items(nb::handle sequence) {
  static LastItems last;
  if (last.ids && std::ranges::equal(items_of(sequence), items_of(last.items))) {
    items_ = nb::borrow(last.items);
    actions_.emplace(last.ids);
    return;
  }
  items_ = nb::tuple(sequence);
  const std::span<PyObject*> items = items_of(items_);
  OfferBuilder builder;
  for (const nb::handle item : items) {
    if (!is_description(item)) {
      add_id(item, builder.ids);
      continue;
    }
    if (builder.features.rows() == 0) builder.features.reserve(items.size());
    const bool is_plain = PyDict_Check(item.ptr()) || PyList_Check(item.ptr());
    add_values(is_plain ? nb::borrow(item) : plain(item), builder.features, &builder.ids);
    builder.features.end_row();
  }
  actions_ = std::move(builder).build(items.size());
  if (std::ranges::all_of(items, is_plain_id)) {
    last.ids = actions_->ids();
    std::exchange(last.items, items_.inc_ref()).dec_ref();
  }
}

GivenBatch::GivenBatch(nb::handle actions, nb::handle given_contexts) {
  if (auto table = read_table(given_contexts, nullptr)) {
    contexts = *std::move(table);
  } else {
    const nb::tuple rows(helper("_plain", "context_list")(given_contexts));
    TableBuilder builder;
    builder.reserve(rows.size());
    for_each_row(rows.size(), [&](std::size_t row) {
      add_values(items_of(rows)[row], builder, nullptr);
      builder.end_row();
    });
    contexts = std::move(builder).build(rows.size());
  }
  const auto add = [&](const GivenOffer& offer) {
    offers.push_back(offer.actions());
    items.append(offer.items().is_valid() ? offer.items() : nb::none());
  };
  const nb::object lists = helper("_plain", "own_offers")(actions, contexts.size());
  if (lists.is_none()) {
    add(shared_.emplace(actions));
  } else {  // a list's offer views nothing
    for_each_row(contexts.size(), [&](std::size_t row) { add(GivenOffer(items_of(lists)[row])); });
  }
}

}  // namespace tailwise::python
