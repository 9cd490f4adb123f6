#include "table/text_column.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "base/check.hpp"
#include "base/text.hpp"

namespace tailwise {
namespace {

using Type = ColumnRequest::Type;

constexpr std::size_t sample_cells = 2000;

Convention shown_by(const Spelling& spelling) {
  if (spelling.first.has_value() == spelling.second.has_value()) return Convention::open;
  return spelling.first ? Convention::first : Convention::second;
}

Convention shown_by(const ArrowColumn& column, std::size_t rows, const auto& spell) {
  for (std::size_t row = 0; row < rows && column.kind() == ArrowColumn::Kind::text; ++row) {
    const Convention shown = shown_by(spell(column.text(row)));
    if (shown != Convention::open) return shown;
  }
  return Convention::open;
}

}  // namespace

const std::set<Convention>& TextBatch::decimal_marks() {
  if (!decimal_marks_) {
    decimal_marks_.emplace();
    for (const ArrowColumn& column : rows->columns) {
      decimal_marks_->insert(shown_by(column, rows->rows, spell_number));
    }
    decimal_marks_->erase(Convention::open);
  }
  return *decimal_marks_;
}

ArrowColumn Converter::convert(TextBatch& batch, const ArrowColumn& column) {
  std::vector<double> values(batch.rows->rows, std::numeric_limits<double>::quiet_NaN());
  for (std::size_t row = 0; row < values.size(); ++row) {
    const std::string_view cell = column.text(row);
    // Nearly every cell is a plain number that needs no second opinion.
    const bool may_be_plain =
        !times_ && (convention_ == Convention::first || std::ranges::find(cell, '.') == cell.end());
    if (const auto plain = may_be_plain ? parse_number(cell) : std::nullopt) {
      values[row] = *plain;
    } else if (!spells_missing(cell)) {
      values[row] = value(batch, column, row);
    }
  }
  return {column.name(), std::move(values),
          times_ ? ArrowColumn::Kind::time : ArrowColumn::Kind::number};
}

Spelling Converter::spell(std::string_view cell) const {
  if (!times_) return spell_number(cell);
  return serial_dates_ == true ? spell_serial_date(cell) : spell_time(cell);
}

double Converter::value(TextBatch& batch, const ArrowColumn& column, std::size_t row) {
  const std::string_view cell = column.text(row);
  // A mixture is refused: a spreadsheet makes one when it has swapped days and months.
  if (!serial_dates_.has_value()) serial_dates_ = spell_serial_date(cell).fits();
  const Spelling spelling = spell(cell);
  const auto refuse = [&](std::string_view reason) {
    batch.rows->refuse(row, column, join(in_quotes(cell), reason));
  };
  if (!spelling.fits()) {
    refuse(join(times_ ? " is not a date" : " is not a number",
                required_ ? ". Correct it."
                          : ", unlike the rest of the column. Correct it, or name the column "
                            "as categorical."));
  }
  if (spelling.first == spelling.second) return *spelling.first;
  if (convention_ == Convention::open) convention_ = settle(batch, column, spelling);
  if (convention_ == Convention::open) {
    refuse(times_ ? " may have the day or the month first. Write dates like 2024-01-31."
                  : " may have a decimal comma or a thousands separator. Write it without one.");
  }
  const auto& chosen = convention_ == Convention::first ? spelling.first : spelling.second;
  if (!chosen) {
    refuse(times_ ? " orders day and month unlike other rows. Write dates like 2024-01-31."
                  : " has another decimal mark than other rows. Use one throughout.");
  }
  return *chosen;
}

// Asks the cell, then its column, then for numbers the file's other columns.
Convention Converter::settle(TextBatch& batch, const ArrowColumn& column,
                             const Spelling& spelling) const {
  if (shown_by(spelling) != Convention::open) return shown_by(spelling);
  const Convention own =
      shown_by(column, batch.rows->rows, [&](std::string_view cell) { return spell(cell); });
  if (own != Convention::open || times_) return own;
  const std::set<Convention>& others = batch.decimal_marks();
  if (others.size() == 1) return *others.begin();
  const bool has_point = std::abs(*spelling.first) < std::abs(*spelling.second);
  const bool usual = others.empty() && (has_point || batch.rows->part->separator == ",");
  return usual ? Convention::first : Convention::open;
}

// A stray word among numbers leaves them numbers, so that it is reported; but a few levels such as
// 1, 2 and "3+" are labels, and so is "007".
// Numbers are a spreadsheet's dates only if both the column's name and all of their values say so.
Type guess_type(const ArrowColumn& column, std::size_t rows) {
  constexpr std::size_t few_levels = 20;
  std::size_t cells = 0;
  std::size_t numbers = 0;
  std::size_t times = 0;
  bool serial_dates = names_dates(column.name());
  std::set<std::string_view> levels;
  for (std::size_t row = 0; row < rows && cells < sample_cells; ++row) {
    const std::string_view cell = column.text(row);
    if (spells_missing(cell)) continue;
    ++cells;
    serial_dates = serial_dates && spell_serial_date(cell).fits();
    if (spell_number(cell).fits()) {
      const bool digits = cell.find_first_not_of("0123456789") == std::string_view::npos;
      if (digits && cell.size() > 2 && cell[0] == '0') return Type::text;
      ++numbers;
      if (levels.size() <= few_levels) levels.insert(cell);
    } else if (spell_time(cell).fits()) {
      ++times;
    }
  }
  if (cells == 0) return Type::automatic;
  if (serial_dates || 2 * times > cells) return Type::time;
  const bool strays = levels.size() > few_levels || cells - numbers <= 1;
  return 2 * numbers > cells && strays ? Type::number : Type::text;
}

void check_letter_case(const TableRows& rows, const ArrowColumn& column,
                       std::span<const std::string> levels) {
  if (levels.empty() || column.kind() != ArrowColumn::Kind::text) return;
  const std::size_t sample = std::min(rows.rows, sample_cells);
  for (std::size_t row = 0; row < sample; ++row) {
    if (std::ranges::find(levels, column.text(row)) != levels.end()) return;
  }
  NameIndex learnt;
  for (const std::string& level : levels) learnt.add(level);
  for (std::size_t row = 0; row < sample; ++row) {
    const auto level = learnt.find(column.text(row));
    if (!level) continue;
    rows.refuse(row, column,
                join("it has ", in_quotes(column.text(row)), " where the bandit has learnt ",
                     in_quotes(levels[level->position]),
                     ". Spell the column's values as they were learnt."));
  }
}

}  // namespace tailwise
