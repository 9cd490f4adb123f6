#include "action_columns.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "table/batch_table.hpp"
#include "tailwise/limits.hpp"

namespace tailwise::python {
namespace {

constexpr double missing = std::numeric_limits<double>::quiet_NaN();

bool is_missing(PyObject* cell) {
  return cell == Py_None || (PyFloat_Check(cell) && std::isnan(PyFloat_AS_DOUBLE(cell)));
}

bool is_same_name(PyObject* first, PyObject* second) {
  return first == second ||
         (PyUnicode_Check(first) && PyUnicode_Check(second) && text_of(first) == text_of(second));
}

}  // namespace

std::string_view ActionColumns::hold(PyObject* text) {
  return text_of(texts_.emplace_back(nb::borrow(text)));
}

bool ActionColumns::read_column(std::string_view name, std::span<PyObject* const> cells,
                                std::size_t step) {
  std::size_t at = 0;
  while (at < cells.size() && is_missing(cells[at])) at += step;
  if (at >= cells.size()) return true;
  if (PyUnicode_Check(cells[at])) {
    std::string_view* texts = table_.add_texts(name);
    for (at = 0; at < cells.size(); at += step, ++texts) {
      if (PyUnicode_Check(cells[at])) {
        *texts = hold(cells[at]);
      } else if (!is_missing(cells[at])) {
        return false;
      }
    }
    return true;
  }
  double* numbers = table_.add_numbers(name);
  for (at = 0; at < cells.size(); at += step) {
    const auto number = cells[at] == Py_None ? missing : as_number(cells[at]);
    if (!number) return false;
    *numbers++ = *number;
  }
  return true;
}

std::optional<Actions> ActionColumns::read_cells(std::span<PyObject* const> names,
                                                 std::span<PyObject* const> cells) {
  const std::size_t width = names.size();
  table_.reset(cells.size() / width, width);
  ActionsBuilder ids;
  for (std::size_t j = 0; j < width; ++j) {
    if (!PyUnicode_Check(names[j])) return std::nullopt;
    const std::string_view name = hold(names[j]);
    if (name != ActionsBuilder::id_key) {
      if (!read_column(name, cells.subspan(j), width)) return std::nullopt;
      continue;
    }
    ids.reserve_ids(cells.size() / width);
    for (std::size_t at = j; at < cells.size(); at += width) {
      if (!is_plain_id(cells[at])) return std::nullopt;
      add_id(cells[at], ids);
    }
  }
  return table_.actions(std::move(ids).build_ids());
}

std::optional<Actions> ActionColumns::read_dicts(std::span<PyObject* const> dicts) {
  if (dicts.empty() || !PyDict_Check(dicts[0])) return std::nullopt;
  const Py_ssize_t width = PyDict_GET_SIZE(dicts[0]);
  const auto is_alike = [&](PyObject* dict) {
    return PyDict_Check(dict) && PyDict_GET_SIZE(dict) == width;
  };
  if (width == 0 || !std::ranges::all_of(dicts, is_alike)) return std::nullopt;
  std::vector<PyObject*> names(static_cast<std::size_t>(width));
  std::vector<PyObject*> cells(dicts.size() * names.size());
  PyObject** cell = cells.data();
  for (PyObject* const dict : dicts) {
    Py_ssize_t position = 0;
    for (PyObject*& name : names) {
      PyObject* key = nullptr;
      PyDict_Next(dict, &position, &key, cell++);
      if (name == nullptr) name = key;
      if (!is_same_name(key, name)) return std::nullopt;
    }
  }
  return read_cells(names, cells);
}

std::optional<Actions> ActionColumns::read_doubles(std::span<PyObject* const> names,
                                                   nb::handle array) {
  Buffer buffer;
  if (!buffer.open(array) || buffer.format() != "d") return std::nullopt;
  const auto rows = static_cast<std::size_t>(buffer->shape[0]);
  const Py_ssize_t stride = buffer->strides[0];
  if (stride < 0 || stride % sizeof(double) != 0) return std::nullopt;
  const std::size_t step = static_cast<std::size_t>(stride) / sizeof(double);
  table_.reset(rows, names.size());
  ActionsBuilder ids;
  const char* first = static_cast<const char*>(buffer->buf);
  for (PyObject* const name : names) {
    const auto* numbers =
        reinterpret_cast<const double*>(std::exchange(first, first + buffer->strides[1]));
    if (text_of(name) != ActionsBuilder::id_key) {
      table_.add({.name = text_of(name), .numbers = numbers, .step = step});
      continue;
    }
    for (std::size_t row = 0; row < rows; ++row) {
      if (!(std::abs(numbers[row * step]) < 0x1p53))
        return std::nullopt;  // it may have been rounded
      ids.add_id(numbers[row * step]);
    }
  }
  return table_.actions(std::move(ids).build_ids());
}

std::optional<Actions> ActionColumns::read_pandas(nb::handle frame) {
  static const nb::handle split =
      nb::object(nb::module_::import_("tailwise._plain").attr("pandas_cells")).release();
  const nb::object parts = split(frame);
  if (parts.is_none()) return std::nullopt;
  names_ = parts[0];
  values_ = parts[1];
  if (PyList_Check(values_.ptr())) return read_cells(items_of(names_), items_of(values_));
  return read_doubles(items_of(names_), values_);
}

Actions ActionColumns::read_arrow(std::vector<ArrowBatch> batches) {
  batches_ = std::move(batches);
  if (auto actions = view_actions(batches_, table_)) return *std::move(actions);
  return read_actions(std::move(batches_));
}

}  // namespace tailwise::python
