#pragma once

#include <atomic>
#include <cstddef>
#include <utility>

namespace tailwise::server {

/// One connection's part of something that is limited for all of them together, such as memory.
class Share {
 public:
  using Total = std::atomic<std::size_t>;

  explicit Share(Total& total) : total_(&total) {}
  Share(const Share&) = delete;
  Share& operator=(const Share&) = delete;
  ~Share() { set(0); }

  /// Returns the new total.
  std::size_t set(std::size_t amount) {
    const std::size_t change = amount - std::exchange(amount_, amount);
    return change == 0 ? total_->load() : *total_ += change;
  }

 private:
  Total* total_;
  std::size_t amount_ = 0;
};

}  // namespace tailwise::server
