#include "table/table_reader.hpp"

#include <algorithm>
#include <future>
#include <limits>
#include <set>
#include <utility>

#include "base/check.hpp"
#include "table/spelling.hpp"

namespace tailwise {
namespace {

using Type = ColumnRequest::Type;

constexpr std::size_t sample_cells = 2000;

// Which of a Spelling's two conventions a column follows.
enum class Convention : std::uint8_t { open, first, second };

Convention shown_by(const Spelling& spelling) {
  if (spelling.first.has_value() == spelling.second.has_value()) return Convention::open;
  return spelling.first ? Convention::first : Convention::second;
}

// Judges by the first cells that hold something. A stray word among numbers leaves them numbers, so
// that it is reported; but a few levels such as 1, 2 and "3+" are labels, and so is "007".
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

// Turns one column of one file from text into numbers or times.
class Converter {
 public:
  Converter(Type type, bool required) : type_(type), required_(required) {}

  ArrowColumn convert(const TableRows& rows, const ArrowColumn& column) {
    std::vector<double> values(rows.rows, std::numeric_limits<double>::quiet_NaN());
    for (std::size_t row = 0; row < rows.rows; ++row) {
      const std::string_view cell = column.text(row);
      if (!spells_missing(cell)) values[row] = value(rows, column, row, cell);
    }
    return {column.name(), std::move(values),
            type_ == Type::time ? ArrowColumn::Kind::time : ArrowColumn::Kind::number};
  }

 private:
  [[nodiscard]] Spelling spell(std::string_view cell) const {
    if (type_ != Type::time) return spell_number(cell);
    return serial_dates_ == true ? spell_serial_date(cell) : spell_time(cell);
  }

  double value(const TableRows& rows, const ArrowColumn& column, std::size_t row,
               std::string_view cell) {
    // A mixture is refused: a spreadsheet makes one when it has swapped days and months.
    if (!serial_dates_.has_value()) serial_dates_ = spell_serial_date(cell).fits();
    const Spelling spelling = spell(cell);
    const auto refuse = [&](std::string_view reason) {
      rows.refuse(row, column, join(in_quotes(cell), reason));
    };
    if (!spelling.fits()) {
      refuse(join(type_ == Type::time ? " is not a date" : " is not a number",
                  required_ ? ". Correct it."
                            : ", unlike the rest of the column. Correct it, or name the column "
                              "as categorical."));
    }
    if (spelling.first == spelling.second) return *spelling.first;
    if (convention_ == Convention::open) convention_ = settle(rows, column, spelling);
    if (convention_ == Convention::open) {
      refuse(type_ == Type::time
                 ? " may have the day or the month first. Write dates like 2024-01-31."
                 : " may have a decimal comma or a thousands separator. Write it without one.");
    }
    const auto& chosen = convention_ == Convention::first ? spelling.first : spelling.second;
    if (!chosen) {
      refuse(type_ == Type::time
                 ? " orders day and month unlike other rows. Write dates like 2024-01-31."
                 : " has another decimal mark than other rows. Use one throughout.");
    }
    return *chosen;
  }

  [[nodiscard]] Convention evidence(const ArrowColumn& column, std::size_t rows) const {
    for (std::size_t row = 0; row < rows && column.kind() == ArrowColumn::Kind::text; ++row) {
      const Convention shown = shown_by(spell(column.text(row)));
      if (shown != Convention::open) return shown;
    }
    return Convention::open;
  }

  // Asks the cell, then its column, then for numbers the file's other columns.
  [[nodiscard]] Convention settle(const TableRows& rows, const ArrowColumn& column,
                                  const Spelling& spelling) const {
    if (shown_by(spelling) != Convention::open) return shown_by(spelling);
    const Convention own = evidence(column, rows.rows);
    if (own != Convention::open || type_ == Type::time) return own;
    std::set<Convention> others;
    for (const ArrowColumn& other : rows.columns) others.insert(evidence(other, rows.rows));
    others.erase(Convention::open);
    if (others.size() == 1) return *others.begin();
    const bool has_point = std::abs(*spelling.first) < std::abs(*spelling.second);
    const bool usual = others.empty() && (has_point || rows.part->separator == ",");
    return usual ? Convention::first : Convention::open;
  }

  Type type_;
  bool required_;
  Convention convention_ = Convention::open;
  std::optional<bool> serial_dates_;  // as the first cell shows
};

// A column that is all "PHONE" where a bandit has learnt "phone" would count for nothing.
void check_letter_case(const TableRows& rows, const ArrowColumn& column,
                       std::span<const std::string> levels) {
  if (levels.empty() || column.kind() != ArrowColumn::Kind::text) return;
  const std::size_t sample = std::min(rows.rows, sample_cells);
  for (std::size_t row = 0; row < sample; ++row) {
    if (std::ranges::find(levels, column.text(row)) != levels.end()) return;
  }
  for (std::size_t row = 0; row < sample; ++row) {
    for (const std::string& level : levels) {
      if (!same_name(level, column.text(row))) continue;
      rows.refuse(row, column,
                  join("it has ", in_quotes(column.text(row)), " where the bandit has learnt ",
                       in_quotes(level), ". Spell the column's values as they were learnt."));
    }
  }
}

// Reads one part. `types` carries what earlier parts showed of each column.
class PartReader {
 public:
  PartReader(const TablePart& part, std::span<const ColumnRequest> requests, std::span<Type> types)
      : part_(&part), requests_(requests), types_(types), converters_(requests.size()) {}

  bool read(const std::function<bool(const TableRows&)>& visit, bool ahead) {
    constexpr std::size_t large_batch = 50'000;
    std::vector<std::size_t> positions;
    for (const ColumnRequest& request : requests_)
      positions.push_back(part_->position(request.name));
    ArrowStream stream = part_->open(positions);
    TableRows rows;
    rows.part = part_;
    Coming coming;  // after the stream, so that it ends first
    for (; next(stream, coming, rows); rows.first_row += rows.rows) {
      if (ahead && rows.rows >= large_batch) {
        coming = std::async(std::launch::async, &ArrowStream::next, &stream);
      }
      if (!part_->separator.empty()) check_flags(rows);
      give_types(rows);
      if (!visit(rows)) return false;
    }
    return true;
  }

 private:
  using Coming = std::future<std::optional<ArrowBatch>>;

  bool next(ArrowStream& stream, Coming& coming, TableRows& rows) const {
    rows.columns.clear();  // so that only one batch is in memory
    try {
      auto batch = coming.valid() ? coming.get() : stream.next();
      if (batch) {
        static_cast<ArrowBatch&>(rows) = std::move(*batch);
        return true;
      }
    } catch (const InputError& error) {
      fail(part_->name, ": ", error.what());
    }
    if (last_flag_ == TablePart::labelled_total && totals_ == 1) {
      fail(part_->where(rows.first_row - 1), ": the last row is a total, not data. Remove it.");
    }
    if (last_flag_ == TablePart::holds_rows) {
      fail(part_->where(rows.first_row - 1), ": a quote is never closed. Close or remove it.");
    }
    return false;
  }

  void check_flags(TableRows& rows) {
    for (std::size_t row = 0; row < rows.rows; ++row) {
      last_flag_ = static_cast<int>(rows.columns.back().number(row));
      if (last_flag_ == TablePart::ragged) {
        rows.refuse(row, join("it does not have the header's ", part_->columns.size(),
                              " fields. Complete it, or put quotes around text that holds ",
                              in_quotes(part_->separator), "."));
      }
      totals_ += last_flag_ == TablePart::labelled_total ? 1 : 0;
    }
    rows.columns.pop_back();
    for (ArrowColumn& column : rows.columns) column.trim_text();
  }

  void give_types(TableRows& rows) {
    for (std::size_t i = 0; i < requests_.size(); ++i) rows.columns[i].rename(requests_[i].name);
    std::vector<ArrowColumn> typed = rows.columns;
    for (std::size_t i = 0; i < requests_.size(); ++i) {
      const ArrowColumn& column = rows.columns[i];
      if (rows.first_row == 0) check_letter_case(rows, column, requests_[i].levels);
      const bool required = requests_[i].type != Type::automatic;
      if (column.kind() != ArrowColumn::Kind::text) {
        if (requests_[i].type == Type::number && column.kind() != ArrowColumn::Kind::number) {
          fail(part_->name, ": column ", in_quotes(column.name()), " must hold numbers.");
        }
        continue;
      }
      if (part_->separator.empty() && !required) continue;
      if (types_[i] == Type::automatic) types_[i] = guess_type(column, rows.rows);
      if (types_[i] == Type::text) continue;
      if (types_[i] == Type::automatic) {  // every cell so far is missing
        typed[i] = Converter(Type::number, required).convert(rows, column);
        continue;
      }
      if (!converters_[i]) converters_[i].emplace(types_[i], required);
      typed[i] = converters_[i]->convert(rows, column);
    }
    rows.columns = std::move(typed);
  }

  const TablePart* part_;
  std::span<const ColumnRequest> requests_;
  std::span<Type> types_;
  std::vector<std::optional<Converter>> converters_;
  std::size_t totals_ = 0;
  int last_flag_ = TablePart::plain;
};

}  // namespace

std::string list_names(std::span<const std::string> names) {
  constexpr std::size_t most = 30;
  std::string text;
  for (const std::string& name : names.first(std::min(most, names.size()))) {
    text += join(text.empty() ? "" : ", ", in_quotes(name));
  }
  return names.size() > most ? join(text, " and ", names.size() - most, " more") : text;
}

std::optional<std::size_t> TablePart::find(std::string_view column) const {
  for (const bool exactly : {true, false}) {
    const auto matches = [&](std::string_view each) {
      return exactly ? each == column : same_name(each, column);
    };
    const auto found = std::ranges::find_if(columns, matches);
    if (found == columns.end()) continue;
    if (std::any_of(found + 1, columns.end(), matches)) {
      fail(name, " has several columns named ", in_quotes(column), ". Rename all but one.");
    }
    return found - columns.begin();
  }
  return std::nullopt;
}

std::size_t TablePart::position(std::string_view column) const {
  if (const auto found = find(column)) return *found;
  fail(name, " has no column ", in_quotes(column), ". Its columns are ", list_names(columns), ".");
}

void TableRows::refuse(std::size_t row, std::string_view reason) const {
  fail(part->where(first_row + row), ": ", reason);
}

void TableRows::refuse(std::size_t row, const ArrowColumn& column, std::string_view reason) const {
  fail(part->where(first_row + row), ", column ", in_quotes(column.name()), ": ", reason);
}

void request_context(std::span<const std::string> context, const ScanOptions& options,
                     std::vector<ColumnRequest>& requests) {
  for (const std::string& name : context) {
    ColumnRequest request{.name = name};
    for (const std::string& label : options.categorical) {
      if (same_name(label, name)) request = {.name = label, .type = Type::text};
    }
    auto known = std::ranges::find(options.known, name, &ContextColumn::name);
    if (known == options.known.end()) {
      known = std::ranges::find_if(options.known, [&](auto& k) { return same_name(k.name, name); });
    }
    if (known != options.known.end()) {
      request.name = known->name;
      request.levels = known->levels;
      if (known->kind == Features::Kind::category) request.type = Type::text;
      if (known->kind == Features::Kind::time) request.type = Type::time;
      if (known->kind == Features::Kind::number && request.type != Type::text)
        request.type = Type::number;
    }
    requests.push_back(std::move(request));
  }
}

bool column_holds(std::string_view column, std::string_view feature) {
  return same_name(column, feature) ||
         (feature.size() > column.size() && feature[column.size()] == '.' &&
          feature.starts_with(column));
}

std::vector<std::string> require_columns(std::span<const ContextColumn> known,
                                         std::span<const std::string> columns,
                                         std::string_view where) {
  std::vector<std::string> found;
  std::vector<std::string> lacking;
  for (const ContextColumn& feature : known) {
    auto column = std::ranges::find(columns, feature.name);
    if (column == columns.end()) {
      column =
          std::ranges::find_if(columns, [&](auto& name) { return same_name(name, feature.name); });
    }
    if (column == columns.end()) {
      column = std::ranges::find_if(columns,
                                    [&](auto& name) { return column_holds(name, feature.name); });
    }
    if (column == columns.end()) {
      lacking.push_back(feature.name);
    } else if (std::ranges::find(found, *column) == found.end()) {
      found.push_back(*column);
    }
  }
  if (lacking.empty()) return found;
  fail("the bandit has learnt from ", list_names(lacking), ", which ", where, " lacks. Add ",
       lacking.size() == 1 ? "it." : "them.");
}

void read_table(const TableParts& parts, std::span<const ColumnRequest> requests,
                const std::function<bool(const TableRows&)>& visit, bool ahead) {
  std::vector<Type> types;
  for (const ColumnRequest& request : requests) types.push_back(request.type);
  for (const auto& part : parts) {
    if (!PartReader(*part, requests, types).read(visit, ahead)) return;
  }
}

}  // namespace tailwise
