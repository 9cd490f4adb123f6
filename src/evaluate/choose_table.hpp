#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "table/table_reader.hpp"
#include "tailwise/bandit.hpp"

namespace tailwise {

/// A bandit's decisions for the rows of a table, column by column.
struct Choices {
  std::vector<std::int32_t> index;
  std::vector<double> probability, expected;
  std::vector<std::uint8_t> holdout;
};

/// Reads the columns that the bandit was fitted on, and refuses a table that lacks one. `visit`
/// gets the decisions for each batch of rows.
void choose_table(Bandit& bandit, const Actions& actions, const TableParts& table,
                  const std::optional<std::string>& unit,
                  const std::function<void(const Choices&)>& visit);

/// The table's columns that hold the features which the bandit was fitted on.
std::vector<std::string> fitted_columns(const Bandit& bandit, const TablePart& part);

}  // namespace tailwise
