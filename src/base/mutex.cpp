#include "base/mutex.hpp"

#include <pthread.h>

#include <atomic>

#include <boost/intrusive/list.hpp>

#include "base/executor.hpp"

namespace tailwise {

struct Mutex::Registry {
  // Never destroyed, since other threads may outlive `main`.
  static Registry& get() {
    static Registry& registry = *new Registry;
    return registry;
  }

  Registry() {
    pthread_atfork(prepare, [] { resume(false); }, [] { resume(true); });
  }

  // The executor comes last, since a lock's holder may be waiting for a task.
  static void prepare() {
    get().mutex.lock();
    for (const Hold hold : {Hold::slow, Hold::brief}) {
      for (Mutex& each : get().all) {
        if (each.hold_ == hold) each.mutex_.lock();
      }
    }
    pause_executor();
  }

  static void resume(bool in_child) {
    resume_executor(in_child);
    if (in_child) ++get().forks;
    for (Mutex& each : get().all) each.mutex_.unlock();
    get().mutex.unlock();
  }

  std::mutex mutex;
  boost::intrusive::list<Mutex> all;
  std::atomic<std::uint64_t> forks = 0;
};

Mutex::Mutex(Hold hold) : hold_(hold) {
  const std::scoped_lock lock(Registry::get().mutex);
  Registry::get().all.push_back(*this);
}

Mutex::~Mutex() {
  const std::scoped_lock lock(Registry::get().mutex);
  Registry::get().all.erase(Registry::get().all.iterator_to(*this));
}

std::uint64_t Mutex::forks() { return Registry::get().forks.load(std::memory_order_relaxed); }

}  // namespace tailwise
