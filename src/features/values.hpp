// Features as the encoder sees them: each is a number or a level.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/check.hpp"
#include "base/hash.hpp"
#include "event/time.hpp"
#include "tailwise/features.hpp"

namespace tailwise {

struct HashedText {
  std::uint64_t key;
  std::string_view text;
};

/// "0", "1" and so on: the names that a vector's numbers stand for.
std::span<const HashedText> position_names();
/// "Monday" to "Sunday", then "hour 0" to "hour 23".
std::span<const HashedText> time_levels();

/// The place of a name among `position_names`, or their number if it is not one.
std::size_t position_of(std::uint64_t name);

/// A calendar day is a level whose key is its number since the year 1.
constexpr bool is_day(std::uint64_t level) { return level < 1U << 22U; }

/// A time is three levels: its weekday, its hour and its day.
void for_each_level_of_time(HashedText name, double seconds, const auto& on_level) {
  on_level(name, time_levels()[weekday_of(seconds)]);
  on_level(name, time_levels()[7 + hour_of(seconds)]);
  const auto day = static_cast<std::uint64_t>((seconds / 86'400) + 719'163);
  on_level(HashedText{.key = mix(name.key), .text = name.text}, HashedText{.key = day, .text = {}});
}

/// Calls `on_number(name, value)` or `on_level(name, level)` for each value.
void for_each_value(const Features& features, const auto& on_number, const auto& on_level) {
  if (const auto vector = features.vector(); !vector.empty()) {
    const auto names = position_names();
    for (std::size_t j = 0; j < vector.size(); ++j) {
      if (!std::isnan(vector[j])) on_number(names[j], vector[j]);
    }
  }
  for (const Features::Entry& entry : features.entries()) {
    const HashedText name{.key = entry.key, .text = features.name(entry)};
    if (entry.kind == Features::Kind::number) {
      on_number(name, entry.number);
    } else if (entry.kind == Features::Kind::category) {
      on_level(name, HashedText{.key = entry.level, .text = features.text(entry)});
    } else {
      for_each_level_of_time(name, entry.number, on_level);
    }
  }
}

}  // namespace tailwise
