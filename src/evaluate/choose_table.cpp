#include "evaluate/choose_table.hpp"

#include <algorithm>

#include "table/batch_table.hpp"

namespace tailwise {
namespace {

// Some rows of a batch's first columns.
struct Contexts final : Table {
  [[nodiscard]] std::size_t size() const override { return last - first; }
  void read(std::size_t index, Features& row) const override {
    read_row(columns, first + index, row);
  }

  std::span<const ArrowColumn> columns;
  std::size_t first = 0, last = 0;
};

std::vector<Decision> choose_rows(Bandit& bandit, const Actions& actions, const TableRows& rows,
                                  const Contexts& contexts, bool has_units) {
  std::vector<std::string> units;
  std::string digits;
  for (std::size_t row = contexts.first; has_units && row < contexts.last; ++row) {
    units.emplace_back(rows.at(row, [&] { return rows.columns.back().label(row, digits); }));
  }
  try {
    return bandit.choose_many(actions, contexts, units);
  } catch (const InputError&) {  // find the row again, to name its file and its line
    Features context;
    for (std::size_t i = 0; i < contexts.size(); ++i) {
      rows.at(contexts.first + i, [&] {
        contexts.read(i, context);
        return bandit.probabilities(actions, context);
      });
    }
    throw;
  }
}

}  // namespace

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
  const std::size_t step = 1 + (500'000 / (16 + actions.size() + features));
  read_table(table, requests, [&](const TableRows& rows) {
    Choices choices;
    Contexts contexts;
    contexts.columns = std::span(rows.columns).first(features);
    for (; contexts.first < rows.rows; contexts.first = contexts.last) {
      contexts.last = std::min(contexts.first + step, rows.rows);
      for (const Decision& decision :
           choose_rows(bandit, actions, rows, contexts, unit.has_value())) {
        choices.index.push_back(static_cast<std::int32_t>(decision.index));
        choices.probability.push_back(decision.probability);
        choices.expected.push_back(decision.expected[decision.index]);
        choices.holdout.push_back(decision.holdout ? 1 : 0);
      }
    }
    visit(choices);
    return true;
  });
}

}  // namespace tailwise
