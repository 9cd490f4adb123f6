#include "base/executor.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "base/check.hpp"
#include "base/mutex.hpp"
#include "base/text.hpp"

namespace tailwise {

struct Task::State {
  std::function<void()> work;
  Kind kind;
  bool has_begun = false, has_ended = false;
  std::exception_ptr error;
};

namespace {

using Lock = std::unique_lock<std::mutex>;

constexpr double most_threads = 1024;

struct Pool {
  // Never destroyed, since its threads outlive `main`.
  static Pool& get() {
    static Pool& pool = *new Pool;
    return pool;
  }

  void run(Task::State& task, Lock& lock) {
    const int background = task.kind == Task::Kind::background ? 1 : 0;
    task.has_begun = true;
    in_background += background;
    lock.unlock();
    std::exception_ptr error;
    try {
      std::exchange(task.work, nullptr)();
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    task.error = std::move(error);
    task.has_ended = true;
    in_background -= background;
    ended.notify_all();
  }

  void serve() {
    is_worker = true;
    Lock lock(mutex);
    while (workers <= limit) {
      if (queue.empty() || is_paused) {
        ++idle;
        queued.wait(lock);
        --idle;
        continue;
      }
      const auto task = std::move(queue.front());
      queue.pop_front();
      if (!task->has_begun) run(*task, lock);
    }
    --workers;
  }

  static inline thread_local bool is_worker = false;

  std::mutex mutex;
  std::condition_variable queued, ended;
  std::deque<std::shared_ptr<Task::State>> queue;
  std::atomic<std::size_t> limit = 0;  // until it is first asked for
  std::size_t workers = 0, idle = 0;
  int in_background = 0;
  bool is_paused = false;
};

// This also has forks watched from the start.
[[maybe_unused]] const std::uint64_t forks_at_start = (Pool::get(), Mutex::forks());

}  // namespace

std::size_t threads() {
  if (Pool::get().limit == 0) {
    const char* const given = std::getenv("TAILWISE_THREADS");  // NOLINT(concurrency-mt-unsafe)
    double count = std::clamp<double>(std::thread::hardware_concurrency(), 1, most_threads);
    if (given != nullptr && *given != 0) count = parse_number(given).value_or(0);
    if (!(count >= 1 && count <= most_threads)) {
      fail("TAILWISE_THREADS is ", in_quotes(given), "; it must be from 1 to ", most_threads, ".");
    }
    set_threads(static_cast<std::size_t>(count));
  }
  return Pool::get().limit;
}

void set_threads(std::size_t count) {
  check_between("the number of threads", static_cast<double>(count), 1, most_threads);
  const Lock lock(Pool::get().mutex);
  Pool::get().limit = count;
  Pool::get().queued.notify_all();
}

Task::Task(std::function<void()> work, Kind kind) : state_(std::make_shared<State>()) {
  state_->work = std::move(work);
  state_->kind = kind;
  Pool& pool = Pool::get();
  const std::size_t limit = threads();
  const Lock lock(pool.mutex);
  if (pool.queue.size() >= pool.idle && pool.workers < limit) {
    std::thread([&pool] { pool.serve(); }).detach();
    ++pool.workers;
  }
  pool.queue.push_back(state_);
  pool.queued.notify_one();
}

Task::~Task() {
  Lock lock(Pool::get().mutex);
  if (!std::exchange(state_->has_begun, true)) state_->has_ended = true;
  std::erase(Pool::get().queue, state_);
  if (state_->kind == Kind::part) Pool::get().ended.wait(lock, [&] { return state_->has_ended; });
}

bool Task::wait_for(std::chrono::milliseconds time) const {
  Lock lock(Pool::get().mutex);
  if (Pool::is_worker && !state_->has_begun) Pool::get().run(*state_, lock);
  return Pool::get().ended.wait_for(lock, time, [&] { return state_->has_ended; });
}

void Task::wait() const {
  constexpr std::chrono::milliseconds turn{50};
  // Work in the background is left to the pool for a turn, since here it could not be interrupted.
  for (bool may_help = state_->kind == Kind::part;; may_help = true) {
    {
      Lock lock(Pool::get().mutex);
      if (may_help && !state_->has_begun) Pool::get().run(*state_, lock);
      if (state_->error) std::rethrow_exception(std::exchange(state_->error, nullptr));
      if (state_->has_ended) return;
    }
    Host::before_long_work();
    if (!wait_for(turn) && state_->kind == Kind::background) Host::check_interrupt();
  }
}

void in_parallel(std::size_t parts, const std::function<void(std::size_t)>& job) {
  std::vector<std::exception_ptr> errors(parts);
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t part = next++; part < parts; part = next++) {
      try {
        Host::check_interrupt();
        job(part);
      } catch (...) {
        errors[part] = std::current_exception();
        next = parts;
      }
    }
  };
  if (parts > 1) {
    Host::before_long_work();
    std::deque<Task> helpers;
    while (helpers.size() + 1 < std::min(parts, threads())) helpers.emplace_back(work);
    work();
  } else {
    work();
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

void pause_executor() {
  Pool& pool = Pool::get();
  Lock lock(pool.mutex);
  pool.is_paused = true;
  pool.ended.wait(lock, [&] { return pool.in_background == 0; });
  lock.release();
}

void resume_executor(bool in_child) {
  Pool& pool = Pool::get();
  if (in_child) {
    // The threads are gone, with those that waited and the calls that their parts belonged to.
    std::construct_at(&pool.queued);
    std::construct_at(&pool.ended);
    pool.queue.clear();
    pool.workers = pool.idle = 0;
  }
  pool.is_paused = false;
  pool.queued.notify_all();
  pool.mutex.unlock();
}

}  // namespace tailwise
