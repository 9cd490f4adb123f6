// The one reader of tables, for logs and for every command. It finds columns by name, and gives
// text from CSV files its type.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "table/arrow.hpp"
#include "table/spelling.hpp"
#include "tailwise/error.hpp"
#include "tailwise/scan.hpp"

namespace tailwise {

/// A file or a table in memory. It can be read any number of times.
class TablePart {
 public:
  /// What a CSV file's stream says of each row, in one more column after those asked for.
  enum Flag : std::uint8_t { plain = 0, ragged = 1, labelled_total = 2, holds_rows = 3 };

  TablePart(std::string name, std::vector<std::string> columns, std::string separator);
  TablePart(const TablePart&) = delete;
  TablePart& operator=(const TablePart&) = delete;
  virtual ~TablePart() = default;

  /// A stream of the columns at these positions, in this order.
  [[nodiscard]] virtual ArrowStream open(const std::vector<std::size_t>& positions) const = 0;
  /// A row, counted from 0, as an error names it: "log.csv, row 7 (line 9)".
  [[nodiscard]] virtual std::string where(std::size_t row) const = 0;

  /// The column with this name, or else the one that has it in another case or with outer spaces.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view column) const;
  /// The same, but with an error that lists the columns.
  [[nodiscard]] std::size_t position(std::string_view column) const;

  const std::string name;
  const std::vector<std::string> columns;
  const std::string separator;  ///< of a CSV file, whose cells are all text; otherwise empty

 private:
  NameIndex index_;
};

/// Refuses a table with too many columns.
void check_width(std::string_view table, std::size_t columns);

/// One after the other, they make one table.
using TableParts = std::vector<std::shared_ptr<const TablePart>>;

struct ColumnRequest {
  enum class Type : std::uint8_t { automatic, number, time, text };

  std::string name;  ///< the batches' column gets this very spelling
  Type type = Type::automatic;
  // NOLINTNEXTLINE(readability-redundant-member-init): without it, GCC wants it given every time
  std::vector<std::string> levels{};  ///< that a bandit has learnt for it
};

/// A batch, and where it comes from.
struct TableRows : ArrowBatch {
  const TablePart* part = nullptr;
  std::size_t first_row = 0;  ///< within the part

  /// Throws an InputError that names the file and the row, and then gives the reason.
  [[noreturn]] void refuse(std::size_t row, std::string_view reason) const;
  /// The same, with the column.
  [[noreturn]] void refuse(std::size_t row, const ArrowColumn& column,
                           std::string_view reason) const;
  /// Calls `work`, and puts the file and the row before any InputError of its.
  auto at(std::size_t row, const auto& work) const {
    try {
      return work();
    } catch (const InputError& error) {
      refuse(row, error.what());
    }
  }
};

/// Appends a request for each context column, spelt and typed as `options` says.
void request_context(std::span<const std::string> context, const ScanOptions& options,
                     std::vector<ColumnRequest>& requests);

/// Whether the column is the feature, or is nested and has it inside.
bool column_holds(std::string_view column, std::string_view feature);
/// Those of `columns` that hold the `known` features. It is an error if `where` lacks one.
std::vector<std::string> require_columns(std::span<const ContextColumn> known,
                                         std::span<const std::string> columns,
                                         std::string_view where);

/// Streams the requested columns to `visit` until that returns false. A column requested as
/// numbers holds numbers. Another thread fetches the next large batch meanwhile.
void read_table(const TableParts& parts, std::span<const ColumnRequest> requests,
                const std::function<bool(const TableRows&)>& visit);

}  // namespace tailwise
