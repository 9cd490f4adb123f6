// Numbers and dates as people and spreadsheets write them. Each cell is judged alone, and what it
// leaves open is reported, for the column to settle.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace tailwise {

/// A cell's value under two rival conventions: a decimal point or a decimal comma; the day first
/// or the month first. A convention that cannot have written it has no value.
struct Spelling {
  std::optional<double> first, second;

  [[nodiscard]] bool fits() const { return first || second; }
};

/// `first` is with a decimal point, and `second` with a decimal comma. Thousands may be grouped,
/// and true and false are 1 and 0.
Spelling spell_number(std::string_view cell);
/// In seconds since 1970. `first` is with the day first, and `second` with the month first.
Spelling spell_time(std::string_view cell);
/// A spreadsheet's count of days, such as 45292 for 2024-01-01, in the years 2000 to 2049.
Spelling spell_serial_date(std::string_view cell);
/// Whether a column's name says that it holds dates: "day", "Order date", "created_at".
bool names_dates(std::string_view name);
/// Whether it is empty, or a usual mark for a missing number, such as NA.
bool spells_missing(std::string_view cell);

/// Equal but for outer spaces and the case of letters.
bool same_name(std::string_view first, std::string_view second);

/// Finds a name as it is spelt, or else as `same_name` would.
class NameIndex {
 public:
  struct Match {
    std::size_t position;
    bool repeated;  ///< later names match as well
  };

  void add(std::string_view name);
  [[nodiscard]] std::optional<Match> find(std::string_view name) const;

 private:
  std::unordered_map<std::string, Match> exact_, folded_;
  std::size_t size_ = 0;
};

}  // namespace tailwise
