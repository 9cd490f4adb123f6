// Python values as C++ ones, and back. Whatever cannot be converted is an InputError.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <nanobind/nanobind.h>

#include "event/flatten.hpp"
#include "tailwise/features.hpp"

namespace tailwise::python {

namespace nb = nanobind;

/// A name in one of the package's modules.
nb::object helper(const char* module, const char* name);
/// A built-in stand-in for a rarer type, such as a date or a NumPy scalar; else NotImplemented.
nb::object plain(nb::handle value);
/// A short repr, for error messages.
std::string describe(nb::handle value);

/// Of a list or a tuple.
inline std::span<PyObject*> items_of(nb::handle sequence) {
  return {PySequence_Fast_ITEMS(sequence.ptr()),
          static_cast<std::size_t>(PySequence_Fast_GET_SIZE(sequence.ptr()))};
}

inline bool is_plain_id(PyObject* item) {
  return PyUnicode_CheckExact(item) || PyLong_CheckExact(item);
}

double integer_as_number(nb::handle value);
/// Nothing unless it is a float or an int.
inline std::optional<double> as_number(nb::handle value) {
  if (PyFloat_CheckExact(value.ptr())) return PyFloat_AS_DOUBLE(value.ptr());
  if (PyLong_Check(value.ptr())) return integer_as_number(value);
  return PyFloat_Check(value.ptr()) ? std::optional(PyFloat_AS_DOUBLE(value.ptr())) : std::nullopt;
}

/// The text of a str, valid while the str lives.
std::string_view text_of(nb::handle text);
double to_number(std::string_view name, nb::handle value);
std::uint64_t to_count(std::string_view name, nb::handle value);
/// The same two, where None is absent.
inline std::optional<double> optional_number(std::string_view name, nb::handle value) {
  return value.is_none() ? std::nullopt : std::optional(to_number(name, value));
}
inline std::optional<std::uint64_t> optional_count(std::string_view name, nb::handle value) {
  return value.is_none() ? std::nullopt : std::optional(to_count(name, value));
}
/// A string, or an integer's digits.
std::string to_id(std::string_view name, nb::handle value);
/// Reports a string or an integer as an action's id.
void add_id(nb::handle id, IdsBuilder& builder);

/// Adds one named value, however nested, to a Features or a TableBuilder. With `ids`, the value
/// named "id" goes there.
template <class Row>
void add_value(std::string_view name, nb::handle value, Row& row, IdsBuilder* ids);
/// The same for all of None, a dict, a table's row or a vector.
template <class Row>
void add_values(nb::handle values, Row& row, IdsBuilder* ids);

/// The `context` argument of a call, which is often None.
inline Features to_context(nb::handle context) {
  Features features;
  if (PyDict_Check(context.ptr())) features.reserve(PyDict_GET_SIZE(context.ptr()));
  if (!context.is_none()) add_values(context, features, nullptr);
  return features;
}

/// A new NumPy array.
nb::object to_array(std::span<const double> numbers);
/// A dict, or an array for a vector.
nb::object to_python(const Features& features);

/// An array's memory, through Python's buffer protocol.
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { close(); }

  /// False if `array` has none to show.
  bool open(nb::handle array);

  const Py_buffer* operator->() const { return &view_; }
  [[nodiscard]] std::string_view format() const { return view_.format; }
  [[nodiscard]] bool is_contiguous() const { return PyBuffer_IsContiguous(&view_, 'C') != 0; }

 private:
  void close() {
    if (view_.obj != nullptr) PyBuffer_Release(&view_);
  }

  Py_buffer view_{};
};

/// The numbers of an array with one or two axes, as row-major doubles; a view if they already are.
class Numbers {
 public:
  /// False if `array` is no such array. Call it until it succeeds, and no more.
  bool open(nb::handle array);
  /// Takes any sequence of numbers, called `name` in errors.
  void open_sequence(std::string_view name, nb::handle sequence);

  [[nodiscard]] std::span<const double> values() const { return values_; }
  [[nodiscard]] int axes() const { return axes_; }
  /// The length of the last axis.
  [[nodiscard]] std::size_t width() const { return width_; }

 private:
  template <class T>
  bool gather();

  using Doubles = double[];  // NOLINT(modernize-avoid-c-arrays): a vector would fill it first

  Buffer buffer_;
  std::unique_ptr<Doubles> copy_;
  std::span<const double> values_;
  int axes_ = 1;
  std::size_t width_ = 0;
};

}  // namespace tailwise::python
