#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "base/executor.hpp"

namespace tailwise {

/// Work in slots, each of which is filled on this thread, prepared on another, and then used on
/// this one, in order. An exception from preparing a slot is thrown where it would have been used.
template <class Slot>
class Pipeline {
 public:
  using Step = std::function<void(Slot&)>;

  Pipeline(Step prepare, Step use) : prepare_(std::move(prepare)), use_(std::move(use)) {}
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() = default;

  /// The slot to fill next. It holds what its last use left, so that its memory serves again.
  Slot& open() { return ring_[sent_ % ring_.size()].slot; }

  /// Sends the open slot on its way. If no other is free, it uses the oldest.
  void send() {
    // The first is prepared on this thread, so that a small job starts no other.
    const bool here = sent_ == 0 || ring_.size() == 1;
    Entry& entry = ring_[sent_++ % ring_.size()];
    if (!here) entry.preparing.emplace([this, &entry] { prepare_(entry.slot); });
    if (sent_ - used_ == ring_.size()) use_oldest();
  }

  /// Uses every slot that has been sent.
  void finish() {
    while (used_ < sent_) use_oldest();
  }

 private:
  struct alignas(64) Entry {
    Slot slot;
    std::optional<Task> preparing;  // after the slot, so that it ends first
  };

  static std::size_t slots() { return threads() > 1 ? std::min<std::size_t>(threads(), 8) + 1 : 1; }

  void use_oldest() {
    Entry& entry = ring_[used_++ % ring_.size()];
    entry.preparing ? entry.preparing->wait() : prepare_(entry.slot);
    entry.preparing.reset();
    use_(entry.slot);
  }

  Step prepare_, use_;
  std::size_t sent_ = 0, used_ = 0;
  std::vector<Entry> ring_ = std::vector<Entry>(slots());
};

}  // namespace tailwise
