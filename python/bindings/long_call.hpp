#pragma once

#include <unistd.h>

#include <chrono>
#include <exception>

#include <nanobind/nanobind.h>

#include "base/host.hpp"

namespace tailwise::python {

/// Around a call that touches no Python object. It gives up the GIL once the work turns out to be
/// long, which most rounds are not, and lets Ctrl-C through.
class LongCall final : public Host {
 public:
  LongCall() = default;
  LongCall(const LongCall&) = delete;
  LongCall& operator=(const LongCall&) = delete;
  ~LongCall() override {
    if (thread_ != nullptr) take_gil();
  }

  void release() override {
    if (thread_ == nullptr) thread_ = PyEval_SaveThread();
  }

 private:
  // Not nanobind's way, which aborts the process if the interpreter has ended meanwhile.
  void take_gil() const {
    try {
      PyEval_RestoreThread(thread_);
    } catch (...) {  // it is trying to end this daemon thread
      for (;;) pause();
    }
  }

  void poll() override {
    const auto now = std::chrono::steady_clock::now();
    if (now < next_poll_) return;
    const bool is_first = next_poll_ == decltype(now)();
    next_poll_ = now + std::chrono::milliseconds(100);
    if (is_first) return;
    // A callback may have taken it back.
    const bool lacks_gil = thread_ != nullptr && _PyThreadState_UncheckedGet() != thread_;
    if (lacks_gil) take_gil();
    const std::exception_ptr error =
        PyErr_CheckSignals() == 0 ? nullptr : std::make_exception_ptr(nanobind::python_error());
    if (lacks_gil) PyEval_SaveThread();
    if (error) std::rethrow_exception(error);
  }

  PyThreadState* thread_ = nullptr;
  std::chrono::steady_clock::time_point next_poll_;
};

auto maybe_long(const auto& work) {
  const LongCall call;
  return work();
}

auto without_gil(const auto& work) {
  LongCall call;
  call.release();
  return work();
}

}  // namespace tailwise::python
