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

/// Calls `on_number(name, value)` or `on_level(name, kind, level)` for each value. A time is three
/// levels, its weekday, hour and day, and a number whose name's hash is in `categorical` is one.
void for_each_value(const Features& features, std::span<const std::uint64_t> categorical,
                    const auto& on_number, const auto& on_level) {
  const auto number = [&](HashedText name, double value) {
    for (const std::uint64_t key : categorical) {
      if (key != name.key) continue;
      const std::string text = to_text(value);
      on_level(name, Features::Kind::category, HashedText{.key = hash(text), .text = text});
      return;
    }
    on_number(name, value);
  };
  if (const auto vector = features.vector(); !vector.empty()) {
    const auto names = position_names();
    for (std::size_t j = 0; j < vector.size(); ++j) {
      if (!std::isnan(vector[j])) number(names[j], vector[j]);
    }
  }
  for (const Features::Entry& entry : features.entries()) {
    const HashedText name{.key = entry.key, .text = features.name(entry)};
    if (entry.kind == Features::Kind::number) {
      number(name, entry.number);
    } else if (entry.kind == Features::Kind::category) {
      on_level(name, entry.kind, HashedText{.key = entry.level, .text = features.text(entry)});
    } else {
      on_level(name, entry.kind, time_levels()[weekday_of(entry.number)]);
      on_level(name, entry.kind, time_levels()[7 + hour_of(entry.number)]);
      const auto day = static_cast<std::uint64_t>((entry.number / 86'400) + 719'163);
      on_level(HashedText{.key = mix(name.key), .text = name.text}, entry.kind,
               HashedText{.key = day, .text = {}});
    }
  }
}

}  // namespace tailwise
