#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "features/values.hpp"
#include "tailwise/table.hpp"

namespace tailwise {

/// Features with a hash in place of each text: all that learning needs, and all that a model keeps.
struct HashedFeatures {
  struct Number {
    std::uint64_t name = 0;
    double value = 0;
    void store(auto& archive) { archive(name, value); }
  };
  struct Level {
    std::uint64_t name = 0, level = 0;
    void store(auto& archive) { archive(name, level); }
  };

  std::vector<double> vector;  ///< if it has numbers, the other two are empty
  std::vector<Number> numbers;
  std::vector<Level> levels;

  HashedFeatures() = default;
  explicit HashedFeatures(const Features& features);

  /// Calls `on_number(name, value)` or `on_level(name, level)` for each value.
  void for_each(const auto& on_number, const auto& on_level) const {
    if (!vector.empty()) {
      const auto names = position_names();
      for (std::size_t j = 0; j < vector.size(); ++j) {
        if (!std::isnan(vector[j])) on_number(names[j].key, vector[j]);
      }
    }
    for (const Number& number : numbers) on_number(number.name, number.value);
    for (const Level& level : levels) on_level(level.name, level.level);
  }

  [[nodiscard]] bool empty() const { return vector.empty() && numbers.empty() && levels.empty(); }
  /// How many numbers and levels it has.
  [[nodiscard]] std::size_t size() const { return vector.size() + numbers.size() + levels.size(); }
  /// A hash of all values, whatever their order or their form.
  [[nodiscard]] std::uint64_t fingerprint() const;

  void store(auto& archive) {
    archive(vector, numbers, levels);
    archive.require(vector.size() <= position_names().size());
  }
};

/// The fingerprint that each row's HashedFeatures would have.
void fingerprint_each(const FeatureTable& table, std::vector<std::uint64_t>& fingerprints);

}  // namespace tailwise
