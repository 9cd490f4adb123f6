#pragma once

namespace tailwise {

/// An interpreter that has called the library. While this lives, it hears from the long work on its
/// thread.
class Host {
 public:
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  /// What follows may take long, so the host should let its other threads run.
  static void before_long_work() {
    if (current != nullptr) current->release();
  }
  /// Throws if the user wants the call to stop. It does nothing while a lock is held, since the
  /// host may run the user's code, and since work under a lock is never left half done.
  static void check_interrupt() {
    if (current != nullptr && locks_held == 0) current->poll();
  }

  virtual void release() = 0;

 protected:
  Host() { current = this; }
  virtual ~Host() { current = outer_; }

 private:
  friend class Mutex;

  virtual void poll() = 0;

  static inline thread_local Host* current = nullptr;
  static inline thread_local int locks_held = 0;
  Host* outer_ = current;
};

}  // namespace tailwise
