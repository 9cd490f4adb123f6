#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "table/table_reader.hpp"
#include "tailwise/bandit.hpp"

namespace tailwise {

/// Reads the columns that the bandit was fitted on, and refuses a table that lacks one. `visit`
/// gets the decisions a few rows at a time.
void choose_table(Bandit& bandit, const Offer& actions, const TableParts& table,
                  const std::optional<std::string>& unit,
                  const std::function<void(const Decisions&)>& visit);

/// The table's columns that hold the features which the bandit was fitted on.
std::vector<std::string> fitted_columns(const Policy& policy, const TablePart& part);

}  // namespace tailwise
