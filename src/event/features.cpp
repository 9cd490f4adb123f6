#include "tailwise/features.hpp"

#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "base/hash.hpp"
#include "event/feature_checks.hpp"

namespace tailwise {

Features::Features(std::initializer_list<std::pair<std::string_view, Value>> values) {
  for (const auto& named : values) {
    std::visit([&](auto value) { add(named.first, value); }, named.second.held);
  }
}

void Features::add(std::string_view name, double number) {
  check_not_infinite(name, number);
  if (!std::isnan(number)) append(name, Kind::number, number, {});
}

void Features::add(std::string_view name, std::string_view text) {
  if (const auto seconds = parse_time(text)) {
    add_time(name, *seconds);
  } else if (!text.empty()) {
    append(name, Kind::category, 0, text);
  }
}

void Features::add_time(std::string_view name, double seconds_since_1970) {
  if (std::isnan(seconds_since_1970)) return;
  append(name, Kind::time, whole_seconds(name, seconds_since_1970), {});
}

void Features::assign(std::span<const double> vector) {
  check_vector_limit(vector.size());
  const auto infinite = std::ranges::find_if(vector, [](double x) { return std::isinf(x); });
  if (infinite != vector.end()) check_not_infinite(to_text(infinite - vector.begin()), *infinite);
  entries_.clear();
  text_.clear();
  vector_.assign(vector.begin(), vector.end());
}

void Features::reserve(std::size_t entries) {
  constexpr std::size_t usual_bytes = 24;
  entries_.reserve(std::min(entries, limits::features));
  text_.reserve(entries_.capacity() * usual_bytes);
}

void Features::clear() {
  vector_.clear();
  entries_.clear();
  text_.clear();
}

void Features::append(std::string_view name, Kind kind, double number, std::string_view text) {
  if (!vector_.empty()) {
    fail("feature ", in_quotes(name), " was added to a vector. Name every feature, or none.");
  }
  check_room(name, text, entries_.size(), text_.size());
  push(hash(name), name, kind, number, kind == Kind::category ? hash(text) : 0, text);
}

void Features::push(std::uint64_t key, std::string_view name, Kind kind, double number,
                    std::uint64_t level, std::string_view text) {
  entries_.push_back({.key = key,
                      .level = level,
                      .number = number,
                      .offset = static_cast<std::uint32_t>(text_.size()),
                      .name_size = static_cast<std::uint32_t>(name.size()),
                      .text_size = static_cast<std::uint32_t>(text.size()),
                      .kind = kind});
  text_.insert(text_.end(), name.begin(), name.end());
  text_.insert(text_.end(), text.begin(), text.end());
}

}  // namespace tailwise
