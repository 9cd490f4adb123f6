#include "offer.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "event/batch.hpp"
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
    at_row(row, [&] { read(row); });
  }
}

// `cells` holds the rows one after another. Columns of plain numbers are taken whole, which is
// twice as fast.
FeatureTable read_cells(std::span<PyObject* const> names, std::span<PyObject* const> cells,
                        IdsBuilder* ids) {
  const std::size_t width = names.size();
  const std::size_t rows = cells.size() / width;
  TableBuilder builder;
  std::vector<std::size_t> by_row;
  for (std::size_t j = 0; j < width; ++j) {
    bool is_plain = ids == nullptr || text_of(names[j]) != IdsBuilder::key;
    for (std::size_t at = j; is_plain && at < cells.size(); at += width)
      is_plain = PyFloat_CheckExact(cells[at]) || PyLong_Check(cells[at]) || cells[at] == Py_None;
    if (!is_plain) {
      by_row.push_back(j);
      continue;
    }
    double* number = builder.add_column(text_of(names[j]), rows);
    for (std::size_t at = j; at < cells.size(); at += width)
      *number++ = as_number(cells[at]).value_or(std::nan(""));
  }
  if (by_row.empty()) return std::move(builder).build(rows);
  std::vector<nb::object> held;  // converting one may run Python code, which could free another
  held.reserve(by_row.size() * (1 + rows));
  for (const std::size_t j : by_row) held.push_back(nb::borrow(names[j]));
  for (std::size_t first = 0; first < cells.size(); first += width) {
    for (const std::size_t j : by_row) held.push_back(nb::borrow(cells[first + j]));
  }
  builder.reserve(rows);
  for_each_row(rows, [&](std::size_t row) {
    for (std::size_t i = 0; i < by_row.size(); ++i)
      add_value(text_of(held[i]), held[((1 + row) * by_row.size()) + i], builder, ids);
    builder.end_row();
  });
  return std::move(builder).build(rows);
}

// Nothing unless they are dicts with the same keys in the same order, as they mostly are.
std::optional<FeatureTable> read_alike(std::span<PyObject* const> dicts, IdsBuilder* ids) {
  const auto width_of = [](PyObject* row) { return PyDict_Check(row) ? PyDict_GET_SIZE(row) : 0; };
  const Py_ssize_t width = dicts.empty() ? 0 : width_of(dicts[0]);
  if (width == 0 || std::ranges::count(dicts, width, width_of) < std::ssize(dicts))
    return std::nullopt;
  std::vector<PyObject*> names(static_cast<std::size_t>(width));
  std::vector<PyObject*> cells(dicts.size() * names.size());
  PyObject** cell = cells.data();
  for (PyObject* const dict : dicts) {
    Py_ssize_t position = 0;
    for (PyObject*& name : names) {
      PyObject* key = nullptr;
      PyDict_Next(dict, &position, &key, cell++);
      if (key == name) continue;
      if (!PyUnicode_Check(key) || (name != nullptr && text_of(key) != text_of(name)))
        return std::nullopt;
      name = key;
    }
  }
  return read_cells(names, cells, ids);
}

FeatureTable read_contexts(const nb::tuple& rows) {
  if (auto table = read_alike(items_of(rows), nullptr)) return *std::move(table);
  TableBuilder builder;
  builder.reserve(rows.size());
  for_each_row(rows.size(), [&](std::size_t row) {
    add_values(items_of(rows)[row], builder, nullptr);
    builder.end_row();
  });
  return std::move(builder).build(rows.size());
}

}  // namespace

std::optional<FeatureTable> GivenTable::read_pandas(nb::handle frame, IdsBuilder* ids) {
  static const nb::handle split = helper("_plain", "pandas_cells").release();
  const nb::object parts = split(frame);
  if (parts.is_none()) return std::nullopt;
  const nb::object names = parts[0];
  values_ = parts[1];
  if (PyList_Check(values_.ptr())) return read_cells(items_of(names), items_of(values_), ids);
  TableBuilder builder;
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
  if (auto table = read_alike(items, &builder.ids)) {
    actions_.emplace(*std::move(table), std::move(builder.ids).build());
    return;
  }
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
  const std::optional<FeatureTable> table = read_table(given_contexts, nullptr);
  contexts =
      table ? *table : read_contexts(nb::tuple(helper("_plain", "context_list")(given_contexts)));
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
