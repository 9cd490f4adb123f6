#pragma once

#include <nanobind/stl/filesystem.h>

#include "long_call.hpp"
#include "values.hpp"

namespace tailwise::python {

/// Gives a Learner or a Policy its model file, and pickles.
template <class Model>
nb::class_<Model>& bind_saving(nb::class_<Model>& type) {
  static constexpr auto to_bytes = [](const Model& model) {
    const std::string bytes = maybe_long([&] { return model.serialize(); });
    return nb::bytes(bytes.data(), bytes.size());
  };
  return type
      .def(
          "save",
          [](const Model& model, const std::filesystem::path& path) {
            without_gil([&] { model.save(path); });
          },
          nb::arg("path"),
          "Write a model file for tailwise.load, replacing any earlier one atomically.")
      .def("to_bytes", to_bytes, "The contents of a model file, for tailwise.from_bytes.")
      .def("__reduce__", [](const Model& model) {
        return nb::make_tuple(helper("_plain", "unpickle"), nb::make_tuple(to_bytes(model)));
      });
}

}  // namespace tailwise::python
