// The sums behind an evaluation. The first pass gives the estimates, and the second the influence
// of each row on them, whose mean gets the interval. Both passes merge across parts of a log.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "base/key_map.hpp"
#include "evaluate/player.hpp"
#include "stats/mean_interval.hpp"
#include "tailwise/evaluate.hpp"

namespace tailwise {

/// One row's part in comparing two policies.
struct Term {
  double reward = 0, residual = 0;  ///< the residual is from a model of the reward, or else from 0
  double weight = 1;
  std::array<Play, 2> plays;  ///< the policy's and the baseline's
  std::uint64_t unit = 0;     ///< 0 for a row that stands alone
};

struct Totals {
  struct Side {
    double ratios = 0, squared_ratios = 0, residuals = 0, direct = 0, uncovered = 0;
    void store(auto& archive) { archive(ratios, squared_ratios, residuals, direct, uncovered); }
  };

  std::uint64_t rows = 0;
  double weight = 0, rewards = 0;
  std::array<Side, 2> sides;

  void add(const Term& term);
  void add(std::span<const Term> terms);
  void merge(const Totals& other);
  void store(auto& archive) { archive(rows, weight, rewards, sides); }
};

/// The sizes of a log's rewards.
struct RewardSizes {
  std::uint64_t events = 0;
  double total = 0;
  Largest largest;

  void add(double reward);
  void merge(const RewardSizes& other);
  void store(auto& archive) { archive(events, total, largest); }
};

class Influences {
 public:
  Influences() = default;
  Influences(const Totals& totals, Method estimator);

  void add(const Term& term);
  void add(std::span<const Term> terms);
  /// Call it after the last row. A unit's rows must all have been added to one object.
  void close_units();
  void merge(const Influences& other);

  [[nodiscard]] const RewardSizes& sizes() const { return sizes_; }
  /// How many independent values the intervals rest on: units, and rows that have none.
  [[nodiscard]] std::uint64_t clusters() const { return influences_[0].count(); }
  [[nodiscard]] Comparison compare(Goal goal, double level) const;

  void store(auto& archive) {
    archive(totals_, centres_, influences_, above_, below_, gains_, losses_, sizes_, distances_);
  }

 private:
  // An influence is weight * (direct - this direct + ratio * scale * (residual - this residual)).
  struct Centre {
    double value = 0, direct = 0, residual = 0, scale = 0;
    void store(auto& archive) { archive(value, direct, residual, scale); }
  };
  struct Average {
    double sum = 0, weight = 0;
    void add(double value, double its_weight) {
      sum += its_weight * value;
      weight += its_weight;
    }
    void merge(const Average& other) {
      sum += other.sum;
      weight += other.weight;
    }
    [[nodiscard]] double value() const { return weight > 0 ? sum / weight : 0; }
    void store(auto& archive) { archive(sum, weight); }
  };
  // For the policy, the baseline and the lift.
  struct Cluster {
    std::array<double, 3> influence{};
    std::array<bool, 3> is_event{};
  };

  void add(const Cluster& cluster);
  [[nodiscard]] double typical_range() const;
  [[nodiscard]] double missing_share(std::size_t side) const;

  Totals totals_;
  std::array<Centre, 2> centres_;
  std::array<MeanSummary, 3> influences_;
  Average above_, below_;   // a reward's distance from the log's mean, on each side of it
  Average gains_, losses_;  // how much more, or less, a row counts for the policy than the baseline
  RewardSizes sizes_;
  RewardSizes distances_;  // of the rewards other than 0, from the log's mean
  KeyMap<Cluster> units_;
};

}  // namespace tailwise
