#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "base/hash.hpp"

namespace tailwise {

/// A coordinate of an encoded row that does not come straight from a feature.
struct Term {
  /// Terms are laid out in this order. The last three are 0 when choosing, and only learning sets
  /// them.
  enum class Kind : std::uint8_t {
    bump,      ///< a Gaussian radial basis function of a column, around `low` and `high` wide
    interval,  ///< 1 if a column is above `low` and at most `high`: a threshold or a band
    product,   ///< of two columns, or a square
    epoch,     ///< 1 for the rewards numbered below `low`, where something changed
    knot,      ///< the same at regular times, for what drifts
    position,  ///< 1 for the places in a ranking from `low` on
  };

  Kind kind = Kind::interval;
  std::uint64_t first = 0, second = 0;  ///< its columns' identities; equal if it has only one
  double low = 0, high = 0;
  double centre = 0, inverse_scale = 1;  ///< they standardise its value

  [[nodiscard]] bool has_columns() const { return kind <= Kind::product; }
  [[nodiscard]] bool was_selected() const {
    return kind == Kind::interval || kind == Kind::product;
  }

  /// From the values of its columns.
  [[nodiscard]] float value(float x, float y) const {
    double raw = 0;
    if (kind == Kind::bump) {
      const auto distance = static_cast<float>((x - low) / high);
      raw = std::exp(-distance * distance / 2);
    } else if (kind == Kind::interval) {
      raw = x > low && x <= high ? 1 : 0;
    } else if (kind == Kind::product) {
      raw = x * y;
    }
    return static_cast<float>((raw - centre) * inverse_scale);
  }

  /// As a Column's.
  [[nodiscard]] std::uint64_t identity() const {
    return combine(combine(first, second + static_cast<unsigned>(kind)),
                   combine(std::bit_cast<std::uint64_t>(low), std::bit_cast<std::uint64_t>(high)));
  }
  bool operator==(const Term&) const = default;

  void store(auto& archive) {
    archive.fields("kind", kind, "first", first, "second", second, "low", low, "high", high,
                   "centre", centre, "inverse scale", inverse_scale);
    archive.require(kind <= Kind::position);
  }
};

}  // namespace tailwise
