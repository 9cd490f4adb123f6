#include "table/spelling.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "base/check.hpp"
#include "base/text.hpp"
#include "event/time.hpp"

namespace tailwise {
namespace {

constexpr std::string_view digits = "0123456789";

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Lowers the capitals of ASCII, Latin-1, Greek and Cyrillic, whatever the locale.
std::string lower(std::string_view text) {
  std::string out(text);
  for (std::size_t i = 0; i < out.size(); ++i) {
    const auto lead = static_cast<unsigned char>(out[i]);
    if (lead >= 'A' && lead <= 'Z') out[i] = static_cast<char>(lead + 32);
    if (lead < 0xC3 || lead > 0xD0 || i + 1 == out.size()) continue;
    unsigned code = ((lead & 31U) << 6U) | (static_cast<unsigned char>(out[i + 1]) & 63U);
    if (code >= 0x400 && code < 0x410) {
      code += 80;
    } else if ((code >= 0xC0 && code <= 0xDE) || (code >= 0x391 && code <= 0x3A9) ||
               (code >= 0x410 && code < 0x430)) {
      code += 32;
    }
    out[i] = static_cast<char>(0xC0U | (code >> 6U));
    out[++i] = static_cast<char>(0x80U | (code & 63U));
  }
  return out;
}

bool skip(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view take(std::string_view& text, std::string_view allowed) {
  const std::string_view run = text.substr(0, text.find_first_not_of(allowed));
  text.remove_prefix(run.size());
  return run;
}

std::optional<double> grouped_number(std::string_view text, char decimal, std::string_view group) {
  std::string plain(skip(text, "-") || skip(text, "\u2212") ? "-" : "");
  if (plain.empty()) skip(text, "+");
  const std::string_view head = take(text, digits);
  plain += head;
  while (skip(text, group) || skip(text, " ") || skip(text, "'") || skip(text, "\u00a0") ||
         skip(text, "\u202f")) {
    const std::string_view three = take(text, digits);
    if (three.size() != 3 || head.empty() || head.size() > 3 || head[0] == '0') return std::nullopt;
    plain += three;
  }
  if (skip(text, {&decimal, 1})) plain += join(".", take(text, digits));
  if (!text.empty() && text[0] != 'e' && text[0] != 'E') return std::nullopt;
  return parse_number(plain += text);
}

// One part of a date: its digits, or a month's name as its number.
struct DatePart {
  std::string digits;
  bool named = false;
};

std::optional<DatePart> take_date_part(std::string_view& text) {
  static constexpr std::array<std::string_view, 12> months = {
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  if (const auto run = take(text, digits); !run.empty())
    return DatePart{.digits = std::string(run)};
  const std::string_view word = take(text, "abcdefghijklmnopqrstuvwxyz");
  for (std::size_t month = 0; month < months.size() && word.size() >= 3; ++month) {
    if (months[month].starts_with(word))
      return DatePart{.digits = to_text(month + 1), .named = true};
  }
  return std::nullopt;
}

std::string padded(std::string_view number) { return join(number.size() == 1 ? "0" : "", number); }

// What follows a date, such as "3:05 pm", as ISO 8601 writes it.
std::string iso_clock(std::string_view text) {
  if (text.empty()) return {};
  std::string hour(take(text, digits));
  if ((text.ends_with("am") || text.ends_with("pm")) && !hour.empty() && hour.size() <= 2) {
    hour = to_text((std::stoi(hour) % 12) + (text.ends_with("pm") ? 12 : 0));
    text.remove_suffix(2);
  }
  if (text.ends_with("utc")) text.remove_suffix(3);
  return join(" ", padded(hour), trim(text));
}

}  // namespace

bool same_name(std::string_view first, std::string_view second) {
  first = trim(first);
  second = trim(second);
  return first.size() == second.size() && lower(first) == lower(second);
}

void NameIndex::add(std::string_view name) {
  const auto note = [&](auto& index, std::string key) {
    const auto placed =
        index.try_emplace(std::move(key), Match{.position = size_, .repeated = false});
    placed.first->second.repeated = !placed.second;
  };
  note(exact_, std::string(name));
  note(folded_, lower(trim(name)));
  ++size_;
}

std::optional<NameIndex::Match> NameIndex::find(std::string_view name) const {
  if (const auto found = exact_.find(std::string(name)); found != exact_.end())
    return found->second;
  const auto found = folded_.find(lower(trim(name)));
  return found == folded_.end() ? std::nullopt : std::optional(found->second);
}

bool spells_missing(std::string_view cell) {
  static constexpr std::array<std::string_view, 9> marks = {"na",   "n/a",  "#n/a", "nan", "null",
                                                            "none", "<na>", "\\n",  "-"};
  if (cell.empty()) return true;
  if (is_digit(cell.back()) || trim(cell).size() > 4) return false;
  return std::ranges::any_of(marks, [&](std::string_view mark) { return same_name(cell, mark); });
}

Spelling spell_number(std::string_view cell) {
  if (const auto plain = parse_number(cell)) {
    const std::size_t point = cell.find('.');
    if (point == std::string_view::npos) return {.first = plain, .second = plain};
    const bool may_group = cell.size() - point == 4 && std::abs(*plain) >= 1;
    return {.first = plain, .second = may_group ? grouped_number(cell, ',', ".") : std::nullopt};
  }
  if (same_name(cell, "true")) return {.first = 1, .second = 1};
  if (same_name(cell, "false")) return {.first = 0, .second = 0};
  return {.first = grouped_number(cell, '.', ","), .second = grouped_number(cell, ',', ".")};
}

Spelling spell_time(std::string_view cell) {
  if (const auto iso = parse_time(cell)) return {.first = iso, .second = iso};
  if (cell.size() < 6 || cell.size() > 48) return {};
  const std::string lowered = lower(cell);
  std::string_view text = lowered;
  std::array<DatePart, 3> parts;
  std::string_view separator;
  for (DatePart& part : parts) {
    const auto taken = take_date_part(text);
    if (!taken) return {};
    part = *taken;
    const std::string_view after = take(text, "/-., ");
    if (&part == parts.data()) separator = after;
  }
  const std::string clock = iso_clock(text);
  const auto time = [&](const DatePart& year, const DatePart& month, const DatePart& day) {
    // Two digits are a year only where the rest could be nothing but a date.
    const bool short_year = year.digits.size() == 2 && (separator == "/" || month.named);
    const char* century = year.digits < "69" ? "20" : "19";
    if (year.named || day.named) return std::optional<double>();
    return parse_time(join(short_year ? century : "", year.digits, "-", padded(month.digits), "-",
                           padded(day.digits), clock));
  };
  const auto& [a, b, c] = parts;
  const auto only = [](std::optional<double> value) {
    return Spelling{.first = value, .second = value};
  };
  if (a.digits.size() == 4) return only(time(a, b, c));
  if (a.named) return only(time(c, a, b));
  if (b.named || separator == ".") return only(time(c, b, a));
  return {.first = time(c, b, a), .second = time(c, a, b)};
}

Spelling spell_serial_date(std::string_view cell) {
  const Spelling number = spell_number(cell);
  for (const auto& days : {number.first, number.second}) {
    if (!days) continue;
    const double seconds = midnight(1899, 12, 30) + std::round(*days * 86'400);
    if (seconds >= midnight(2000, 1, 1) && seconds < midnight(2050, 1, 1)) {
      return {.first = seconds, .second = seconds};
    }
  }
  return {};
}

bool names_dates(std::string_view name) {
  std::string words = " ";
  char before = ' ';
  for (const char c : trim(name)) {
    if (c >= 'A' && c <= 'Z' && before >= 'a' && before <= 'z') words += ' ';  // orderDate
    words += before = c == '_' || c == '-' || c == '.' ? ' ' : c;
  }
  words = lower(words);
  const auto ends_it = [&](std::string_view end) { return words.ends_with(end); };
  if (ends_it(" to date")) return false;
  return words == " day" || words.starts_with(" date ") ||
         std::ranges::any_of(std::array{" date", " datetime", " timestamp", "ed at", "ed on"},
                             ends_it);
}

}  // namespace tailwise
