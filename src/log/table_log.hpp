// A table with a row for each decision, as a log.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "table/table_reader.hpp"
#include "tailwise/log.hpp"

namespace tailwise {

/// A name that is absent is looked for under its usual spellings.
struct TableLogOptions : LogOptions {
  std::optional<std::string> action, reward, probability, unit, time, position;
  bool even_split = false;  ///< every action had the same chance; there is no probability column
  std::optional<std::vector<std::string>> context;
  bool all_context = false;
  /// What every row offered, with ids. Without it, the ids that occur in the table.
  std::shared_ptr<const Offer> actions;
};

/// Which of a table's columns hold what.
struct LogColumns {
  std::string action, reward;
  std::optional<std::string> probability, unit, time, position;

  LogColumns(const TablePart& part, const TableLogOptions& options);
  /// The action, the reward and any probability, and then `extras`.
  [[nodiscard]] std::vector<ColumnRequest> requests() const;
  /// Those that it has of the unit, the position and the time, in this order.
  [[nodiscard]] std::vector<ColumnRequest> extras() const;
  /// Sorts the other columns into the `context` and the `undeclared` of `facts`.
  void declare_context(const TablePart& part, const TableLogOptions& options,
                       LogFacts& facts) const;
};

/// Whether it has the columns of the Open Bandit Dataset.
bool is_open_bandit(const TablePart& part);
Log read_table_log(TableParts parts, const TableLogOptions& options, const Progress& progress);

/// One action for each row. The ids are in the column `id_column` if there is one, or else in "id".
Offer read_action_table(const TableParts& parts, std::string_view id_column);

}  // namespace tailwise
