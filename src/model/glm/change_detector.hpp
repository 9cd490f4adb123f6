#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "linalg/vectorized.hpp"

namespace tailwise {

/// What one reward says against the fit: the gradient of its log likelihood, and the curvature. The
/// streams are the chance, the location, and the rates of the upper and of the lower tail.
struct Surprise {
  static constexpr std::size_t stream_count = 4;
  std::array<float, stream_count> score{}, information{};
};

/// A generalised likelihood ratio test, of the latest rewards against the earlier ones of the same
/// ids. It looks back over every length, to within a quarter, in logarithmic time and space.
class ChangeDetector {
 public:
  struct Alarm {
    std::uint64_t start = 0;  ///< about where the change lies
    std::uint32_t stream = 0;
    std::optional<std::uint32_t> lane;  ///< of the ids that changed, unless all did
    void store(auto& archive) { archive.fields("start", start, "stream", stream, "lane", lane); }
  };

  /// Ids share the lanes of a vector register.
  static std::size_t lane_of(std::size_t block) { return block % lane_count; }

  std::optional<Alarm> add(std::uint64_t number, std::size_t block, const Surprise& surprise);

  void store(auto& archive) {
    archive.fields("buckets", buckets_, "open", open_, "total", total_);
    archive.require(buckets_.size() < 1000);
  }

 private:
  struct Bucket {
    std::uint64_t start = 0, rows = 0;
    std::array<Lanes<float>, Surprise::stream_count> scores{}, informations{};

    void add(const Bucket& other);
    void store(auto& archive) { archive(start, rows, scores, informations); }
  };

  void close_bucket();
  [[nodiscard]] std::optional<Alarm> scan() const;

  std::vector<Bucket> buckets_;  // oldest and longest first
  Bucket open_, total_;
};

}  // namespace tailwise
