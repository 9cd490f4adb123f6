#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "event/feature_bytes.hpp"
#include "tailwise/features.hpp"

namespace tailwise {

/// A learnt decision with its raw features, which can be encoded again when the columns change.
struct Observation {
  Features context, action;
  bool has_id = false;
  std::string id;
  double reward = 0;
  std::uint64_t number = 0;  ///< among all rewards, from 1

  /// Rewards are clipped to this, so that their differences stay finite.
  static constexpr double greatest_reward = 1e300;

  void store(auto& archive) {
    archive(context, action, has_id, id, reward, number);
    archive.require(std::abs(reward) <= greatest_reward);
  }
};

/// The latest observations.
class History {
 public:
  static constexpr std::size_t capacity = 1024;

  /// The place for the next one. It still holds the oldest, whose memory it can reuse.
  Observation& next() {
    if (rows_.size() < capacity) return rows_.emplace_back();
    Observation& oldest = rows_[oldest_];
    oldest_ = (oldest_ + 1) % capacity;
    return oldest;
  }
  /// Oldest first.
  [[nodiscard]] std::vector<const Observation*> rows() const {
    std::vector<const Observation*> ordered(rows_.size());
    for (std::size_t i = 0; i < rows_.size(); ++i) ordered[i] = &rows_[(oldest_ + i) % capacity];
    return ordered;
  }
  [[nodiscard]] std::size_t size() const { return rows_.size(); }

  void drop_through(std::uint64_t number) {
    // NOLINTNEXTLINE(modernize-use-ranges): clang 14 cannot compile a subrange
    std::rotate(rows_.begin(), rows_.begin() + static_cast<std::ptrdiff_t>(oldest_), rows_.end());
    oldest_ = 0;
    std::erase_if(rows_, [&](const Observation& row) { return row.number <= number; });
  }

  void store(auto& archive) {
    archive(rows_, oldest_);
    archive.require(rows_.size() == capacity ? oldest_ < capacity
                                             : rows_.size() < capacity && oldest_ == 0);
  }

 private:
  std::vector<Observation> rows_;
  std::size_t oldest_ = 0;
};

}  // namespace tailwise
