#pragma once

#include <unistd.h>

#include <chrono>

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
    try {
      if (thread_ != nullptr) PyEval_RestoreThread(thread_);
    } catch (...) {  // the interpreter has ended, and is trying to end this daemon thread
      for (;;) pause();
    }
  }

  void release() override {
    if (thread_ == nullptr) thread_ = PyEval_SaveThread();
  }

 private:
  void poll() override {
    const auto now = std::chrono::steady_clock::now();
    if (now < next_poll_) return;
    const bool is_first = next_poll_ == decltype(now)();
    next_poll_ = now + std::chrono::milliseconds(100);
    if (is_first) return;
    const nanobind::gil_scoped_acquire locked;
    if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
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
