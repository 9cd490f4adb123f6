#include "base/check.hpp"

#include <array>
#include <charconv>
#include <cmath>

namespace tailwise {

std::string to_text(double number) {
  if (std::isnan(number)) return "NaN";
  std::string text;
  append_text(text, number);
  return text;
}

void append_text(std::string& out, double number) {
  std::array<char, 32> digits{};
  // Whole numbers are spelt as integers, so that 100000.0 and "100000" are one category or id.
  const bool whole = std::abs(number) < 1e18 && number == std::trunc(number);
  char* const first = digits.data();
  char* const last = first + digits.size();
  const char* const end = whole ? std::to_chars(first, last, static_cast<long long>(number)).ptr
                                : std::to_chars(first, last, number).ptr;
  out.append(first, static_cast<std::size_t>(end - first));
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 80;
  if (text.size() <= longest) return join("'", text, "'");
  std::size_t end = longest;
  const auto inside_character = [&] { return (static_cast<unsigned char>(text[end]) >> 6U) == 2; };
  while (end > 0 && inside_character()) --end;
  return join("'", text.substr(0, end), "...'");
}

void check_reward(double reward) {
  if (std::isfinite(reward)) return;
  fail("reward is ", reward, "; it must be a finite number. Skip a decision that has none.");
}

void check_positive(std::string_view name, double value) {
  if (std::isfinite(value) && value > 0) return;
  fail(name, " is ", value, "; it must be finite and above 0.");
}

void check_between(std::string_view name, double value, double low, double high) {
  if (value >= low && value <= high) return;
  fail(name, " is ", value, "; it must be from ", low, " to ", high, ".");
}

}  // namespace tailwise
