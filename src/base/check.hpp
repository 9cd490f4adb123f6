// Errors that name the argument, the value and the remedy. Every check fails on NaN.
#pragma once

#include <concepts>
#include <string>
#include <string_view>

#include "tailwise/error.hpp"

namespace tailwise {

/// The shortest text that reads back as the same number.
std::string to_text(double number);
void append_text(std::string& out, double number);
inline std::string to_text(std::integral auto number) { return std::to_string(number); }
inline std::string_view to_text(std::string_view text) { return text; }

/// Users' text in quotes, cut short if it is long.
std::string in_quotes(std::string_view text);

template <class... Parts>
std::string join(const Parts&... parts) {
  std::string text;
  ((text += to_text(parts)), ...);
  return text;
}

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  throw InputError(join(parts...));
}

void check_reward(double reward);
void check_positive(std::string_view name, double value);
/// Both ends are allowed.
void check_between(std::string_view name, double value, double low, double high);

}  // namespace tailwise
