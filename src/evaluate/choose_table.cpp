#include "evaluate/choose_table.hpp"

#include "table/batch_table.hpp"

namespace tailwise {

std::vector<std::string> fitted_columns(const Bandit& bandit, const TablePart& part) {
  return require_columns(bandit.scan_options().known, part.columns, part.name);
}

void choose_table(Bandit& bandit, const Actions& actions, const TableParts& table,
                  const std::optional<std::string>& unit,
                  const std::function<void(const Choices&)>& visit) {
  std::vector<ColumnRequest> requests;
  request_context(fitted_columns(bandit, *table.at(0)), bandit.scan_options(), requests);
  const std::size_t features = requests.size();
  // A stream without columns would have no rows either.
  if (unit || features == 0) {
    requests.push_back(
        {.name = unit.value_or(table[0]->columns.at(0)), .type = ColumnRequest::Type::text});
  }
  Features context;
  std::string digits;
  read_table(table, requests, [&](const TableRows& rows) {
    Choices choices;
    for (std::size_t row = 0; row < rows.rows; ++row) {
      const Decision decision = rows.at(row, [&] {
        read_row(std::span(rows.columns).first(features), row, context);
        return bandit.choose(
            actions, context,
            {.unit = unit ? rows.columns.back().label(row, digits) : "", .id = {}});
      });
      choices.index.push_back(decision.index);
      choices.probability.push_back(decision.probability);
      choices.expected.push_back(decision.expected[decision.index]);
      choices.holdout.push_back(decision.holdout);
    }
    visit(choices);
    return true;
  });
}

}  // namespace tailwise
