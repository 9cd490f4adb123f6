#include "module.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "tailwise/error.hpp"
#include "tailwise/threads.hpp"
#include "tailwise/version.hpp"
#include "values.hpp"

namespace nb = nanobind;

NB_MODULE(_core, module) {
  using namespace tailwise::python;  // NOLINT(google-build-using-namespace)
  nb::set_leak_warnings(false);      // programs may rightly hold a bandit until they exit
  const nb::exception<tailwise::InputError> input_error(module, "InputError", PyExc_ValueError);
  input_error.attr("__doc__") =
      "Input that cannot be used. The call that raised it changed nothing.";
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const std::filesystem::filesystem_error& error) {
      const nb::tuple arguments =
          nb::make_tuple(error.code().value(), error.code().message(), error.path1().string());
      PyErr_SetObject(PyExc_OSError, arguments.ptr());
    }
  });
  module.attr("__version__") = tailwise::version();
  module.def("kernel_level", tailwise::kernel_level, "The instruction set of the kernels in use.");
  module.def("threads", tailwise::threads, "How many threads a long call may use.");
  module.def(
      "set_threads", [](nb::handle count) { tailwise::set_threads(to_count("count", count)); },
      nb::arg("count").none(),
      "Set how many threads a long call may use. No result depends on it.");

  bind_decision(module);
  bind_decisions(module);
  bind_learner(module);
  bind_bandit(module);
  bind_linear(module);
  bind_replay(module);
  bind_simulate(module);
  bind_logs(module);
  bind_evaluate(module);
}
