#include "values.hpp"

#include <cmath>
#include <cstring>
#include <memory>

#include <nanobind/ndarray.h>

#include "base/check.hpp"
#include "event/json.hpp"
#include "linalg/vectorized.hpp"

namespace tailwise::python {
namespace {

void for_each_item(nb::handle dict, const auto& visit) {
  PyObject* key = nullptr;
  PyObject* item = nullptr;
  for (Py_ssize_t position = 0; PyDict_Next(dict.ptr(), &position, &key, &item) != 0;) {
    // Both are held, since converting one may run Python code.
    const nb::object held = nb::borrow(item);
    const nb::object name = PyUnicode_Check(key) ? nb::borrow(key) : nb::str(nb::handle(key));
    visit(text_of(name), held);
  }
}

// Recursion is bounded by the Flattener's limit on nesting.
void flatten(nb::handle value, Flattener& out) {
  if (value.is_none()) {
    out.missing();
  } else if (PyUnicode_Check(value.ptr())) {
    out.text(text_of(value));
  } else if (const auto number = as_number(value)) {
    out.number(*number);
  } else if (PyDict_Check(value.ptr())) {
    out.begin_object();
    for_each_item(value, [&](std::string_view name, nb::handle item) {
      out.key(name);
      flatten(item, out);
    });
    out.end_object();
  } else if (PyList_Check(value.ptr()) || PyTuple_CheckExact(value.ptr())) {
    out.begin_list();
    for (const nb::handle item : value) flatten(item, out);
    out.end_list();
  } else if (const nb::object simpler = plain(value); !simpler.is(nb::handle(Py_NotImplemented))) {
    flatten(simpler, out);
  } else {
    fail("feature ", in_quotes(out.name()), " is ", describe(value),
         "; it must be a number, a string, a date or None, or a list or dict of those.");
  }
}

}  // namespace

double integer_as_number(nb::handle value) {
  const double number = PyLong_AsDouble(value.ptr());
  if (number != -1 || PyErr_Occurred() == nullptr) return number;
  PyErr_Clear();
  fail("an integer is too large to be a floating-point number. Scale it down, or give it as text.");
}

nb::object helper(const char* module, const char* name) {
  return nb::module_::import_(join("tailwise.", module).c_str()).attr(name);
}

nb::object plain(nb::handle value) {
  static const nb::handle convert = helper("_plain", "plain").release();
  return convert(value);
}

std::string describe(nb::handle value) {
  return nb::str(nb::module_::import_("reprlib").attr("repr")(value)).c_str();
}

std::string_view text_of(nb::handle text) {
  if (PyUnicode_IS_COMPACT_ASCII(text.ptr())) {
    return {static_cast<const char*>(PyUnicode_DATA(text.ptr())),
            static_cast<std::size_t>(PyUnicode_GET_LENGTH(text.ptr()))};
  }
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (bytes == nullptr) {
    PyErr_Clear();
    fail("the text ", describe(text), " is not valid Unicode. Decode it with its own encoding.");
  }
  return {bytes, static_cast<std::size_t>(size)};
}

double to_number(std::string_view name, nb::handle value) {
  if (const auto number = as_number(value)) return *number;
  if (const auto number = as_number(plain(value))) return *number;
  fail(name, " is ", describe(value), "; it must be a number.");
}

std::uint64_t to_count(std::string_view name, nb::handle value) {
  std::uint64_t count = 0;
  if (PyIndex_Check(value.ptr()) != 0 && nb::try_cast(value, count)) return count;
  fail(name, " is ", describe(value), "; it must be a whole number from 0 to 2**64 - 1.");
}

std::string to_id(std::string_view name, nb::handle value) {
  const bool usual = PyUnicode_Check(value.ptr()) || PyLong_CheckExact(value.ptr());
  const nb::object id = usual ? nb::borrow(value) : plain(value);
  if (PyUnicode_Check(id.ptr())) return std::string(text_of(id));
  if (PyLong_Check(id.ptr())) return nb::str(id).c_str();
  fail(name, " is ", describe(value), "; it must be a string or an integer.");
}

void add_id(nb::handle id, IdsBuilder& builder) {
  std::int64_t integer = 0;
  if (PyUnicode_Check(id.ptr())) {
    builder.add(text_of(id));
  } else if (PyFloat_Check(id.ptr())) {
    builder.add(PyFloat_AS_DOUBLE(id.ptr()));
  } else if (PyIndex_Check(id.ptr()) != 0 && nb::try_cast(id, integer)) {
    builder.add(integer);
  } else {
    builder.add(to_id("an action's id", id));
  }
}

template <class Row>
void add_value(std::string_view name, nb::handle value, Row& row, IdsBuilder* ids) {
  if (ids != nullptr && name == IdsBuilder::key) {
    if (!value.is_none()) add_id(value, *ids);
  } else if (PyUnicode_Check(value.ptr())) {
    row.add(name, text_of(value));
  } else if (const auto number = value.is_none() ? std::nan("") : as_number(value)) {
    row.add(name, *number);
  } else {
    add_nested(row, name, [&](Flattener& out) { flatten(value, out); });
  }
}

template <class Row>
void add_values(nb::handle values, Row& row, IdsBuilder* ids) {
  if (PyDict_Check(values.ptr())) {
    for_each_item(values,
                  [&](std::string_view name, nb::handle item) { add_value(name, item, row, ids); });
  } else if (Numbers numbers; numbers.open(values)) {
    if (numbers.axes() == 2 && numbers.values().size() != numbers.width()) {
      fail("a context has the shape ", describe(nb::getattr(values, "shape", nb::none())),
           "; it must be one vector. For a table of contexts, use choose_many.");
    }
    row.assign(numbers.values());
  } else {
    Flattener out(row);
    flatten(values, out);
  }
}

template void add_value(std::string_view, nb::handle, TableBuilder&, IdsBuilder*);
template void add_values(nb::handle, TableBuilder&, IdsBuilder*);
template void add_values(nb::handle, Features&, IdsBuilder*);

nb::object to_array(std::span<const double> numbers) {
  return nb::ndarray<nb::numpy, double>(const_cast<double*>(numbers.data()), {numbers.size()})
      .cast(nb::rv_policy::copy);
}

nb::object to_python(const Features& features) {
  if (!features.vector().empty()) return to_array(features.vector());
  std::string json;
  write_json(json, features);
  return nb::module_::import_("json").attr("loads")(nb::str(json.data(), json.size()));
}

bool Buffer::open(nb::handle array) {
  close();
  if (PyObject_CheckBuffer(array.ptr()) == 0 || PyBytes_Check(array.ptr())) return false;
  // Its buffer would show what its mask hides.
  if (std::strcmp(Py_TYPE(array.ptr())->tp_name, "MaskedArray") == 0) return false;
  if (PyObject_GetBuffer(array.ptr(), &view_, PyBUF_RECORDS_RO) == 0) return true;
  PyErr_Clear();  // such as an array of dates
  return false;
}

template <class T>
bool Numbers::gather() {
  if (buffer_->itemsize != sizeof(T)) return false;
  const std::size_t rows = axes_ == 2 ? static_cast<std::size_t>(buffer_->shape[0]) : 1;
  copy_ = std::make_unique_for_overwrite<Doubles>(rows * width_);
  values_ = {copy_.get(), rows * width_};
  const auto convert = [source = static_cast<const char*>(buffer_->buf), target = copy_.get()](
                           std::size_t to, Py_ssize_t from) {
    T value;
    std::memcpy(&value, source + from, sizeof value);
    target[to] = static_cast<double>(value);
  };
  if (buffer_.is_contiguous()) {
    vectorized([=, size = values_.size()] {
      for (std::size_t at = 0; at < size; ++at)
        convert(at, static_cast<Py_ssize_t>(at * sizeof(T)));
    });
    return true;
  }
  const Py_ssize_t row_step = buffer_->strides[0];
  const Py_ssize_t step = buffer_->strides[axes_ - 1];
  if (std::is_same_v<T, double> && row_step == sizeof(T) && step % sizeof(T) == 0) {  // by column
    std::vector<StridedColumn> columns(width_);
    for (Py_ssize_t j = 0; StridedColumn& column : columns) {
      column = {.first = static_cast<const double*>(buffer_->buf) + (j++ * step / row_step),
                .step = 1};
    }
    constexpr std::size_t chunk = 32;  // rows that stay in the cache
    for (std::size_t first = 0; first < rows; first += chunk) {
      kernels().interleave(columns.data(), width_, first, std::min(chunk, rows - first),
                           &copy_[first * width_]);
    }
    return true;
  }
  for (std::size_t row = 0, width = width_; row < rows; ++row) {
    Py_ssize_t from = static_cast<Py_ssize_t>(row) * row_step;
#pragma GCC unroll 4
    for (std::size_t j = 0; j < width; ++j, from += step) convert((row * width) + j, from);
  }
  return true;
}

bool Numbers::open(nb::handle array) {
  if (!buffer_.open(array) || (buffer_->ndim != 1 && buffer_->ndim != 2)) return false;
  axes_ = buffer_->ndim;
  width_ = static_cast<std::size_t>(buffer_->shape[axes_ - 1]);
  const std::string_view format = buffer_.format();
  if (format == "d" && buffer_.is_contiguous()) {
    values_ = {static_cast<const double*>(buffer_->buf),
               static_cast<std::size_t>(buffer_->len) / sizeof(double)};
    return true;
  }
  // Other types take the slow way, through tolist().
  return (format == "d" && gather<double>()) || (format == "f" && gather<float>()) ||
         (format == "l" && gather<std::int64_t>()) || (format == "i" && gather<std::int32_t>());
}

void Numbers::open_sequence(std::string_view name, nb::handle sequence) {
  const bool has_array = nb::hasattr(sequence, "__array__");
  const bool opened = open(has_array ? sequence.attr("__array__")() : nb::borrow(sequence));
  if (axes_ != 1 || PyUnicode_Check(sequence.ptr()) || !nb::isinstance<nb::iterable>(sequence)) {
    fail(name, " is ", describe(sequence), "; it must be a flat list of numbers.");
  }
  if (opened) return;
  const std::string item_name = join("one of the ", name);
  const nb::tuple items(sequence);
  width_ = items.size();
  copy_ = std::make_unique_for_overwrite<Doubles>(width_);
  for (std::size_t at = 0; at < width_; ++at) copy_[at] = to_number(item_name, items[at]);
  values_ = {copy_.get(), width_};
}

}  // namespace tailwise::python
