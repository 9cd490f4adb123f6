// The levels of a category that has too many for columns. Each level has an effect on all actions,
// and one on each id, as random effects around 0 with learnt variances.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/key_map.hpp"

namespace tailwise {

/// Weighted sums of the residuals, for each level and id that have met.
class LevelSums {
 public:
  static constexpr std::size_t most_cells = 1U << 20U;

  struct Cell {
    std::uint64_t level = 0;
    std::uint32_t block = 0;  ///< one more than the id's, so that 0 is for none
    double weight = 0, total = 0;
    void store(auto& archive) { archive(level, block, weight, total); }
  };

  void add(std::uint64_t level, std::size_t block, double weight, double residual);
  void scale(double factor);
  /// As for Sums.
  void merge(const LevelSums& other, std::span<const std::size_t> blocks = {});
  void keep_blocks(std::span<const std::size_t> blocks);

  /// Sorts the cells by level and id, and joins equal ones. Past the limit, the lightest go.
  std::span<const Cell> settle();
  [[nodiscard]] std::size_t settled() const { return settled_; }
  [[nodiscard]] std::size_t waiting() const { return cells_.size() - settled_; }

  void store(auto& archive) {
    archive.fields("cells", cells_, "settled", settled_);
    archive.require(settled_ <= cells_.size());
  }

 private:
  std::vector<Cell> cells_;
  std::size_t settled_ = 0;
};

class RandomEffects {
 public:
  /// Of a level's effect on all actions, and of that on one id.
  struct Variances {
    double common = 0, own = 0;
  };
  struct Effect {
    float mean = 0;
    float common_variance = 0, own_variance = 0;  ///< what is left of each
  };

  /// The variances that suit the cells. `signal` and `noise` are those of their regression.
  static Variances find_variances(std::span<const LevelSums::Cell> cells, double signal,
                                  double noise);
  static double log_evidence(std::span<const LevelSums::Cell> cells, Variances variances,
                             double noise);

  RandomEffects() = default;
  RandomEffects(std::uint64_t category, std::span<const LevelSums::Cell> cells, Variances variances,
                double noise);

  [[nodiscard]] std::uint64_t category() const { return category_; }
  [[nodiscard]] Variances variances() const { return variances_; }
  [[nodiscard]] std::size_t level_count() const { return levels_.size(); }

  /// A level's place, for `effect`. It need not be known.
  [[nodiscard]] std::size_t find(std::uint64_t level) const;
  [[nodiscard]] Effect effect(std::size_t place, std::size_t block) const;

  void store(auto& archive) {
    archive.fields("category", category_, "common variance", variances_.common, "own variance",
                   variances_.own, "levels", levels_, "cells", cells_);
    if (archive.reading) archive.require(index());
  }

 private:
  struct Level {
    std::uint64_t key = 0;
    std::uint32_t end = 0;  // of its cells
    float mean = 0, variance = 0;
    void store(auto& archive) { archive(key, end, mean, variance); }
  };
  struct Cell {
    std::uint32_t block = 0;
    float mean = 0, variance = 0;
    void store(auto& archive) { archive(block, mean, variance); }
  };

  bool index();

  std::uint64_t category_ = 0;
  Variances variances_;
  std::vector<Level> levels_;
  std::vector<Cell> cells_;
  KeyMap<std::uint32_t> places_;
};

}  // namespace tailwise
