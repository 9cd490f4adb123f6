// The one way in which dicts, JSON, pandas and Arrow become a FeatureTable or an Offer.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/key_map.hpp"
#include "event/feature_checks.hpp"
#include "tailwise/offer.hpp"

namespace tailwise {

/// A row's values are its vector, or else its entries in the columns of numbers, and its cells.
struct FeatureTable::Layout {
  struct Name {
    std::uint64_t key;
    std::string text;
  };
  struct Column {
    std::size_t name;
    const double* values;
    std::size_t step;
  };
  static constexpr std::uint64_t text_step = 2 * limits::text_bytes;
  struct Cell {
    std::uint64_t bits;  ///< of a number or a time, or the hash of a category's text
    std::uint64_t text;  ///< its offset times `text_step`, plus its length
    std::uint32_t name;
    Features::Kind kind;

    [[nodiscard]] double number() const { return std::bit_cast<double>(bits); }
  };

  [[nodiscard]] std::span<const Cell> cells_of(std::size_t row) const {
    if (cells.empty()) return {};
    return {cells.data() + (row == 0 ? 0 : row_ends[row - 1]), cells.data() + row_ends[row]};
  }
  [[nodiscard]] std::string_view text(const Cell& cell) const {
    return {texts.data() + (cell.text / text_step), cell.text % text_step};
  }
  static FeatureTable share(Layout layout, std::size_t rows, std::size_t width);

  std::vector<Name> names;
  std::vector<Column> columns;
  std::vector<Cell> cells;
  std::vector<std::size_t> row_ends;
  std::string texts;
  bool may_hold_numerals = false;

  std::vector<double> vectors;  ///< NaN in a row that has none
  bool has_other_rows = false;  ///< beside those with vectors
  // NOLINTNEXTLINE(*-avoid-c-arrays): a vector would fill it first
  std::vector<std::shared_ptr<double[]>> own_columns;
};

/// Takes any whole columns of numbers, and then any other values row by row, as `Features` does.
class TableBuilder {
 public:
  /// The values are viewed.
  void add_column(std::string_view name, const double* values, std::size_t step);
  /// Returns the values, to be filled.
  double* add_column(std::string_view name, std::size_t rows);

  /// Makes room for rows that are like those so far.
  void reserve(std::size_t rows);
  void add(std::string_view name, double number) {
    const std::uint32_t its_name = number_of(name);
    if (!std::isfinite(number)) {
      check_not_infinite(name, number);
      return;
    }
    check_room(name, {}, row_values_, row_bytes_);
    append(its_name, name.size(), Features::Kind::number, std::bit_cast<std::uint64_t>(number));
  }
  void add(std::string_view name, std::string_view text);
  void add_time(std::string_view name, double seconds_since_1970);
  void assign(std::span<const double> vector);
  void end_row();
  void add_row(const Features& row);

  /// How many have ended.
  [[nodiscard]] std::size_t rows() const { return layout_.row_ends.size(); }
  /// A table of whole columns alone needs no row to have ended.
  FeatureTable build(std::size_t rows) &&;

 private:
  std::uint32_t number_of(std::string_view name) {
    if (next_name_ == layout_.names.size() || layout_.names[next_name_].text != name)
      find_or_add(name);
    return static_cast<std::uint32_t>(next_name_++);
  }
  void find_or_add(std::string_view name);
  FeatureTable::Layout::Cell& append(std::uint32_t name, std::size_t bytes, Features::Kind kind,
                                     std::uint64_t bits) {
    ++row_values_;
    row_bytes_ += bytes;
    return layout_.cells.emplace_back() = {.bits = bits, .text = 0, .name = name, .kind = kind};
  }

  FeatureTable::Layout layout_;
  KeyMap<std::uint32_t> numbers_;  // of the names, once there are many
  std::size_t next_name_ = 0;      // rows mostly have the same names in the same order
  std::size_t width_ = 0, expected_rows_ = 0;
  std::size_t column_bytes_ = 0, row_values_ = 0, row_bytes_ = 0;
};

/// The same ids as this thread built last give the same object, by whose address learners know a
/// list that they have seen.
class IdsBuilder {
 public:
  /// The key or column that holds an action's id. It is not a feature.
  static constexpr std::string_view key = "id";

  IdsBuilder();

  void add(std::string_view id);
  void add(std::int64_t id);
  /// For an integer that a table stored as a float.
  void add(double id);

  [[nodiscard]] bool is_known() const;
  /// Null if none were added.
  std::shared_ptr<const Ids> build() &&;

 private:
  void append(std::string_view id);
  void copy_matched();

  std::shared_ptr<const Ids> last_;
  std::size_t matched_ = 0;
  std::vector<std::string> names_;  // empty while all match
  bool integers_ = true;
};

struct OfferBuilder {
  /// For `count` actions that were given one at a time. A bare id ends no row of the features.
  Offer build(std::size_t count) &&;

  TableBuilder features;
  IdsBuilder ids;
};

/// Refuses an infinite number in these rows' vectors and columns, which are checked when they are
/// used and not when they are viewed.
void check_finite(const FeatureTable& table, std::size_t first, std::size_t count);

}  // namespace tailwise
