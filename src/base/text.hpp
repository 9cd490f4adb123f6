#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tailwise {

/// Without outer spaces, tabs and line ends.
inline std::string_view trim(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

/// A plain number such as "-1.5e3", and nothing else.
inline std::optional<double> parse_number(std::string_view text) {
  double value = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && stop == text.end() ? std::optional(value) : std::nullopt;
}

/// The number that a feature's text spells. A code with a leading zero or plus, or with more digits
/// than a double holds, spells none.
inline std::optional<double> parse_numeral(std::string_view text) {
  if (text.empty() || text[0] > '9') return std::nullopt;
  text = trim(text);
  const std::string_view size = text.substr(text.starts_with('-') ? 1 : 0);
  const std::size_t digits = std::min(size.find_first_not_of("0123456789"), size.size());
  if (digits == 0 ? !size.starts_with('.') : digits > 15 || (digits > 1 && size[0] == '0'))
    return std::nullopt;
  return parse_number(text);
}

bool is_utf8(std::string_view text);

/// "'a', 'b' and 3 more", for messages.
std::string list_names(std::span<const std::string> names);

}  // namespace tailwise
