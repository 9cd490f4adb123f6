#pragma once

#include <cstdint>
#include <optional>

#include "base/hash.hpp"

namespace tailwise {

/// 64 random bits as a number in [0, 1).
constexpr double to_unit(std::uint64_t bits) { return static_cast<double>(bits >> 11U) * 0x1p-53; }

/// SplitMix64. It also drives Boost's distributions, which unlike std's are alike everywhere.
class Random {
 public:
  using result_type = std::uint64_t;
  explicit Random(std::uint64_t seed) : state_(mix(seed + golden_step)) {}

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return ~result_type{0}; }
  result_type operator()() { return mix(state_ += golden_step); }
  double uniform() { return to_unit((*this)()); }

 private:
  std::uint64_t state_;
};

/// Numbers a learner's decisions, and gives each its own generator. With a seed it repeats, also
/// across save and load. Without one, every load, copy and fork goes its own way.
class DrawStream {
 public:
  struct Draw {
    std::uint64_t stream, number;
    [[nodiscard]] Random random() const { return Random(combine(stream, number)); }
  };

  explicit DrawStream(std::optional<std::uint64_t> seed = std::nullopt);

  /// The first of the next `count` draws, whose numbers follow each other.
  Draw next(std::uint64_t count = 1);
  /// Undoes that, unless there has been a draw since.
  void give_back(std::uint64_t first, std::uint64_t count) {
    if (draws_ == first + count) draws_ = first;
  }
  [[nodiscard]] std::uint64_t stream() const { return stream_; }

  void store(auto& archive) {
    archive(seed_, draws_);
    if (archive.reading) choose_stream();
  }

 private:
  void choose_stream();

  std::optional<std::uint64_t> seed_;
  std::uint64_t draws_ = 0;
  std::uint64_t stream_ = 0;
  std::uint64_t forks_seen_ = 0;
};

/// 64 bits from the operating system.
std::uint64_t entropy();

}  // namespace tailwise
