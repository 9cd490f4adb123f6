// The library's threads: one pool, of at most `threads()`, which start when they are first needed.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "tailwise/threads.hpp"

namespace tailwise {

/// Work for the pool. If no thread is free, whoever waits for it does it, so tasks may wait for
/// tasks. One that has not begun is dropped with this object.
class Task {
 public:
  enum class Kind : std::uint8_t {
    part,        ///< of a call, whose variables it may use; the destructor waits for it
    background,  ///< it owns what it uses, and may outlive this object; a fork waits for it
  };
  struct State;

  explicit Task(std::function<void()> work, Kind kind = Kind::part);
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  ~Task();

  /// The first caller gets what the work threw. The user can interrupt a wait for the background.
  void wait() const;
  /// Whether it has ended.
  [[nodiscard]] bool wait_for(std::chrono::milliseconds time) const;

 private:
  std::shared_ptr<State> state_;
};

/// Calls `job(part)` for each part, on this thread and the pool's. The user can interrupt it
/// between parts. If several throw, the earliest part's error wins.
void in_parallel(std::size_t parts, const std::function<void(std::size_t)>& job);

/// Before and after a fork.
void pause_executor();
void resume_executor(bool in_child);

}  // namespace tailwise
