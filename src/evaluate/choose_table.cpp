#include "evaluate/choose_table.hpp"

#include <algorithm>

#include "table/batch_table.hpp"

namespace tailwise {
namespace {

Decisions choose_rows(Bandit& bandit, const Offer& actions, const TableRows& rows,
                      const ArrowRows& contexts, bool has_units) {
  const std::size_t last = contexts.first + contexts.count;
  std::vector<std::string> units;
  std::string digits;
  for (std::size_t row = contexts.first; has_units && row < last; ++row) {
    units.emplace_back(rows.at(row, [&] { return rows.columns.back().label(row, digits); }));
  }
  try {
    return bandit.choose_many(actions, read_features({&contexts, 1}), units);
  } catch (const InputError&) {  // find the row again, to name its file and its line
    Features context;
    for (std::size_t row = contexts.first; row < last; ++row) {
      rows.at(row, [&] {
        read_row(contexts.columns, row, context);
        return bandit.probabilities(actions, context);
      });
    }
    throw;
  }
}

}  // namespace

std::vector<std::string> fitted_columns(const Policy& policy, const TablePart& part) {
  return require_columns(policy.scan_options().known, part.columns, part.name);
}

void choose_table(Bandit& bandit, const Offer& actions, const TableParts& table,
                  const std::optional<std::string>& unit,
                  const std::function<void(const Decisions&)>& visit) {
  const Policy policy = bandit.policy();
  std::vector<ColumnRequest> requests;
  request_context(fitted_columns(policy, *table.at(0)), policy.scan_options(), requests);
  const std::size_t features = requests.size();
  // A stream without columns would have no rows either.
  if (unit || features == 0) {
    requests.push_back(
        {.name = unit.value_or(table[0]->columns.at(0)), .type = ColumnRequest::Type::text});
  }
  const std::size_t step = 1 + (4'000'000 / (16 + actions.size() + features));
  read_table(table, requests, [&](const TableRows& rows) {
    for (std::size_t first = 0; first < rows.rows; first += step) {
      const ArrowRows contexts{.columns = std::span(rows.columns).first(features),
                               .first = first,
                               .count = std::min(step, rows.rows - first)};
      visit(choose_rows(bandit, actions, rows, contexts, unit.has_value()));
    }
    return true;
  });
}

}  // namespace tailwise
