#include "tailwise/features.hpp"

#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "base/hash.hpp"
#include "event/time.hpp"
#include "tailwise/limits.hpp"

namespace tailwise {
namespace {

[[noreturn]] void refuse_infinite(std::string_view name, double number) {
  fail("feature ", in_quotes(name), " is ", number,
       "; it must be finite. Use NaN or None for a missing value.");
}

}  // namespace

Features::Features(std::initializer_list<std::pair<std::string_view, Value>> values) {
  for (const auto& named : values) {
    std::visit([&](auto value) { add(named.first, value); }, named.second.held);
  }
}

void Features::add(std::string_view name, double number) {
  if (std::isinf(number)) refuse_infinite(name, number);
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
  if (!is_valid_time(seconds_since_1970)) {
    fail("feature ", in_quotes(name), " is a time ", seconds_since_1970,
         " seconds from 1970; it must lie in the years 1 to 9999. Check its unit.");
  }
  append(name, Kind::time, std::floor(seconds_since_1970), {});
}

void Features::assign(std::span<const double> vector) {
  if (vector.size() > limits::vector_size) {
    fail("a vector has ", vector.size(), " features; the limit is ", limits::vector_size,
         ". Reduce its dimension first.");
  }
  const auto infinite = std::ranges::find_if(vector, [](double x) { return std::isinf(x); });
  if (infinite != vector.end()) refuse_infinite(to_text(infinite - vector.begin()), *infinite);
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
  if (entries_.size() >= limits::features ||
      text_.size() + name.size() + text.size() > limits::row_bytes) {
    fail("feature ", in_quotes(name), " passes the limit of ", limits::features, " values or ",
         limits::row_bytes, " bytes in one context or action. Leave some out.");
  }
  if (std::max(name.size(), text.size()) > limits::text_bytes) {
    fail("feature ", in_quotes(name), " has a name or a value of more than ", limits::text_bytes,
         " bytes. Shorten it.");
  }
  entries_.push_back({.key = hash(name),
                      .level = kind == Kind::category ? hash(text) : 0,
                      .number = number,
                      .offset = static_cast<std::uint32_t>(text_.size()),
                      .name_size = static_cast<std::uint32_t>(name.size()),
                      .text_size = static_cast<std::uint32_t>(text.size()),
                      .kind = kind});
  text_.insert(text_.end(), name.begin(), name.end());
  text_.insert(text_.end(), text.begin(), text.end());
}

}  // namespace tailwise
