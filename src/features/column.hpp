#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "base/hash.hpp"

namespace tailwise {

/// x becomes clamp((x - centre) * inverse_scale, low, high).
struct Scaling {
  double centre = 0, inverse_scale = 0, low = 0, high = 0;

  [[nodiscard]] double unclipped(double x) const { return (x - centre) * inverse_scale; }
  /// With an inverse_scale of 0, only the centre is covered.
  [[nodiscard]] bool covers(double x) const {
    return inverse_scale == 0 ? x == centre : unclipped(x) >= low && unclipped(x) <= high;
  }
  void store(auto& archive) { archive(centre, inverse_scale, low, high); }
};

/// One coordinate of an encoded row.
struct Column {
  /// Columns are laid out in this order.
  enum class Kind : std::uint8_t {
    linear,     ///< a number, standardised and clipped; 0 if it is missing
    logarithm,  ///< a skewed number's logarithm, standardised
    missing,    ///< 1 if a number is missing
    present,    ///< 1 if a number is there; the rows from before its column count as without
    level,      ///< 1 if a category has this level
    other,      ///< 1 if a category has a level that lacks a column
  };

  static constexpr std::uint64_t no_level = hash_of_empty_text;

  Kind kind = Kind::linear;
  std::uint64_t name = 0, level = no_level;  ///< hashes; a `Vocabulary` has their texts
  Scaling scaling;
  double shift = 0, stretch = 1;  ///< a logarithm is (signed_log(scaled x) - shift) * stretch
  double variance = 0;            ///< in the rows that it was made from
  std::uint64_t generation = 0;   ///< how often the number's columns have been made anew

  /// Equal for two columns that mean the same, so that what was learnt about one holds for both.
  [[nodiscard]] std::uint64_t identity() const;
  /// The number that is encoded as `value`, for a linear or a logarithmic column.
  [[nodiscard]] double raw_value(double value) const;
  void store(auto& archive) {
    archive(kind, name, level, scaling, shift, stretch, variance, generation);
    archive.require(kind <= Kind::other);
  }
};

struct NumberColumns {
  Column linear;
  std::optional<Column> logarithm;
};

/// The columns for a number that has taken these values. They do not depend on its unit or its
/// offset, nor on an absurd value or two.
NumberColumns number_columns(std::uint64_t name, std::span<const double> values);

}  // namespace tailwise
