#include "table/table_reader.hpp"

#include <algorithm>
#include <utility>

#include "base/check.hpp"
#include "base/executor.hpp"
#include "base/text.hpp"
#include "table/text_column.hpp"
#include "tailwise/limits.hpp"

namespace tailwise {
namespace {

using Type = ColumnRequest::Type;

constexpr auto npos = std::string_view::npos;

// Reads one part. `types` carries what earlier parts showed of each column.
class PartReader {
 public:
  PartReader(const TablePart& part, std::span<const ColumnRequest> requests, std::span<Type> types)
      : part_(&part), requests_(requests), types_(types), converters_(requests.size()) {}

  bool read(const std::function<bool(const TableRows&)>& visit) {
    // Reading ahead pays for large batches, unless two of them would take too much memory.
    constexpr std::size_t least_rows = 50'000;
    constexpr std::size_t most_cells = 8'000'000;
    std::vector<std::size_t> positions;
    for (const ColumnRequest& request : requests_) {
      positions.push_back(part_->position(request.name));
    }
    ArrowStream stream = part_->open(positions);
    for (std::optional<TableRows> rows = next(stream), coming; rows;
         rows = std::exchange(coming, {})) {
      const auto read_next = [&] { coming = next(stream); };
      std::optional<Task> ahead;
      if (threads() > 1 && rows->rows >= least_rows && rows->rows * requests_.size() <= most_cells)
        ahead.emplace(read_next);
      if (!visit(*rows)) return false;
      ahead ? ahead->wait() : read_next();
    }
    return true;
  }

 private:
  std::optional<TableRows> next(ArrowStream& stream) {
    std::optional<ArrowBatch> batch;
    try {
      batch = stream.next();
    } catch (const InputError& error) {
      fail(part_->name, ": ", error.what());
    }
    if (!batch) {
      check_last_row();
      return std::nullopt;
    }
    TableRows rows{std::move(*batch), part_, rows_read_};
    rows_read_ += rows.rows;
    if (!part_->separator.empty()) check_flags(rows);
    give_types(rows);
    return rows;
  }

  void check_last_row() const {
    if (last_flag_ == TablePart::labelled_total && totals_ == 1) {
      fail(part_->where(rows_read_ - 1), ": the last row is a total, not data. Remove it.");
    }
    if (last_flag_ == TablePart::holds_rows) {
      fail(part_->where(rows_read_ - 1), ": a quote is never closed. Close or remove it.");
    }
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
    TextBatch text(rows);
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
        typed[i] = Converter(Type::number, required).convert(text, column);
        continue;
      }
      if (!converters_[i]) converters_[i].emplace(types_[i], required);
      typed[i] = converters_[i]->convert(text, column);
    }
    rows.columns = std::move(typed);
  }

  const TablePart* part_;
  std::span<const ColumnRequest> requests_;
  std::span<Type> types_;
  std::vector<std::optional<Converter>> converters_;
  std::size_t rows_read_ = 0, totals_ = 0;
  int last_flag_ = TablePart::plain;
};

}  // namespace

TablePart::TablePart(std::string its_name, std::vector<std::string> its_columns,
                     std::string its_separator)
    : name(std::move(its_name)),
      columns(std::move(its_columns)),
      separator(std::move(its_separator)) {
  check_width(name, columns.size());
  for (const std::string& column : columns) index_.add(column);
}

void check_width(std::string_view table, std::size_t columns) {
  if (columns <= limits::columns) return;
  fail(table, " has ", columns, " columns; the limit is ", limits::columns, ". Leave some out.");
}

std::optional<std::size_t> TablePart::find(std::string_view column) const {
  const auto found = index_.find(column);
  if (!found) return std::nullopt;
  if (found->repeated) {
    fail(name, " has several columns named ", in_quotes(column), ". Rename all but one.");
  }
  return found->position;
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
  NameIndex labels;
  for (const std::string& label : options.categorical) labels.add(label);
  NameIndex learnt;
  for (const ContextColumn& known : options.known) learnt.add(known.name);
  for (const std::string& name : context) {
    ColumnRequest request{.name = name};
    if (const auto label = labels.find(name)) {
      request = {.name = options.categorical[label->position], .type = Type::text};
    }
    if (const auto found = learnt.find(name)) {
      const ContextColumn& known = options.known[found->position];
      request.name = known.name;
      request.levels = known.levels;
      if (known.kind == Features::Kind::category) request.type = Type::text;
      if (known.kind == Features::Kind::time) request.type = Type::time;
      if (known.kind == Features::Kind::number && request.type != Type::text) {
        request.type = Type::number;
      }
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
  NameIndex index;
  for (const std::string& column : columns) index.add(column);
  std::vector<bool> taken(columns.size());
  std::vector<std::string> found;
  std::vector<std::string> lacking;
  for (const ContextColumn& feature : known) {
    const std::string_view name = feature.name;
    auto match = index.find(name);
    for (auto dot = name.find('.'); !match && dot != npos; dot = name.find('.', dot + 1)) {
      match = index.find(name.substr(0, dot));
      if (match && !column_holds(columns[match->position], name)) match.reset();
    }
    if (!match) {
      lacking.push_back(feature.name);
    } else if (!taken[match->position]) {
      taken[match->position] = true;
      found.push_back(columns[match->position]);
    }
  }
  if (lacking.empty()) return found;
  fail("the bandit has learnt from ", list_names(lacking), ", which ", where, " lacks. Add ",
       lacking.size() == 1 ? "it." : "them.");
}

void read_table(const TableParts& parts, std::span<const ColumnRequest> requests,
                const std::function<bool(const TableRows&)>& visit) {
  std::vector<Type> types;
  for (const ColumnRequest& request : requests) types.push_back(request.type);
  for (const auto& part : parts) {
    if (!PartReader(*part, requests, types).read(visit)) return;
  }
}

}  // namespace tailwise
