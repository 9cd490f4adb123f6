#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "model/observation.hpp"

namespace tailwise {

/// A bounded sample of the observations, oldest first. The latest are all there. Of earlier ones,
/// those with a rare reward are there, and the others are thinned and weighted to make up for it.
class RowSample {
 public:
  /// How many of the latest rows are never thinned or dropped.
  static constexpr std::size_t recent_rows = 1024;

  const Observation& add(Observation observation);
  [[nodiscard]] bool is_full() const { return load() >= 1; }

  [[nodiscard]] std::span<const Observation> rows() const { return rows_; }
  [[nodiscard]] std::span<const Observation> recent() const {
    return rows().last(std::min(rows_.size(), recent_rows));
  }
  [[nodiscard]] std::vector<const HashedFeatures*> recent_features(bool of_action) const;
  /// Those from reward `number` on, and from `first` up to `last`.
  [[nodiscard]] std::span<const Observation> since(std::uint64_t number) const;
  [[nodiscard]] std::span<const Observation> between(std::uint64_t first,
                                                     std::uint64_t last) const {
    return since(first).first(since(first).size() - since(std::max(first, last)).size());
  }

  /// Gives no weight to the rewards from `first` up to `last`.
  void discard(std::uint64_t first, std::uint64_t last);
  /// Case-control sampling: of two neighbours with the same id and the same common reward, one is
  /// kept for both. `kind_of` is 0 for a rare reward, and else equal for rows that may be paired.
  void thin(const std::function<std::uint64_t(const Observation&)>& kind_of);
  /// The number of the first reward that stays if the sample is cut to half of its capacity.
  [[nodiscard]] std::uint64_t halfway() const;
  void drop_before(std::uint64_t number);

  void store(auto& archive) {
    archive.fields("rows", rows_);
    archive.require(std::ranges::is_sorted(rows_, {}, &Observation::number));
    if (archive.reading) count_values();
  }

 private:
  /// The share of its capacity that is used.
  [[nodiscard]] double load() const;
  void count_values();

  std::vector<Observation> rows_;
  std::size_t values_ = 0;  // numbers and levels in all rows
};

}  // namespace tailwise
