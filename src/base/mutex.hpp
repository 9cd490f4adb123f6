#pragma once

#include <cstdint>
#include <mutex>

#include <boost/intrusive/list_hook.hpp>

#include "base/host.hpp"

namespace tailwise {

/// A mutex that a fork takes first, so that the child finds it free, and what it guards whole.
class Mutex : public boost::intrusive::list_base_hook<> {
 public:
  /// A thread may hold one of each, and takes the slow one first. It makes or destroys no Mutex
  /// meanwhile.
  enum class Hold : std::uint8_t { slow, brief };

  explicit Mutex(Hold hold);
  Mutex(const Mutex&) = delete;
  Mutex& operator=(const Mutex&) = delete;
  ~Mutex();

  void lock() {
    if (hold_ == Hold::brief) {
      mutex_.lock();
      return;
    }
    if (!mutex_.try_lock()) {
      Host::before_long_work();
      mutex_.lock();
    }
    ++Host::locks_held;
  }
  void unlock() {
    if (hold_ == Hold::slow) --Host::locks_held;
    mutex_.unlock();
  }

  /// How many forks lie between the first process and this one.
  static std::uint64_t forks();

 private:
  struct Registry;

  std::mutex mutex_;
  Hold hold_;
};

}  // namespace tailwise
