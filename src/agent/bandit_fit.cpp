#include <algorithm>

#include "agent/bandit_state.hpp"
#include "agent/reward_order.hpp"
#include "base/check.hpp"
#include "table/table_reader.hpp"
#include "tailwise/bandit.hpp"
#include "tailwise/log.hpp"

namespace tailwise {

void check_same_goal(const Bandit& bandit, const Log& log) {
  const Goal goal = bandit.options().goal;
  if (goal == log.facts().goal) return;
  fail("the bandit's goal is to ", to_string(goal), ", but that of ", log.facts().name, " is to ",
       to_string(log.facts().goal), ". Give both the same goal.");
}

void learn_row(Bandit& bandit, LogRow& row) {
  row.decision.learned.reset();  // it counted another bandit's rewards
  row.decision.learnt_by = {};
  row.decision.pulls = 1;
  bandit.learn(row.decision, row.reward);
}

Provenance Bandit::provenance() const {
  const auto guard = lock();
  return state_->provenance;
}

std::optional<std::vector<std::string>> Bandit::bare_ids() const {
  const auto guard = lock();
  const Estimator& estimator = state_->estimator;
  if (!estimator.action_encoder().columns().empty()) return std::nullopt;
  std::vector<std::string> ids;
  ids.reserve(estimator.roster().size());
  for (const Roster::Member& member : estimator.roster().members()) ids.push_back(member.id);
  return ids;
}

ScanOptions Bandit::scan_options() const {
  const auto guard = lock();
  ScanOptions options{.known = {}, .categorical = state_->options.categorical};
  const auto add = [&](const std::string& name) {
    const auto holds = [&](const ContextColumn& known) {
      return known.name == name || (!known.kind && column_holds(known.name, name));
    };
    if (std::ranges::any_of(options.known, holds)) return;
    const auto kind = state_->estimator.context_schema().kind_of(hash(name));
    options.known.push_back({.name = name, .kind = kind});
  };
  for (const std::string& name : state_->provenance.columns) add(name);
  for (const Column& column : state_->estimator.context_encoder().columns()) {
    add(column.name);
    const auto known = std::ranges::find(options.known, column.name, &ContextColumn::name);
    if (column.kind == Column::Kind::level && known != options.known.end()) {
      known->levels.push_back(column.level);
    }
  }
  return options;
}

// The lock is taken row by row: reading may call into Python, whose threads may be waiting for it.
void Bandit::fit(const Log& log, const Progress& progress) {
  check_same_goal(*this, log);
  log.require_context();
  ScanOptions options = scan_options();
  options.offers = false;
  State before = snapshot();
  RowMarker marker;
  RewardOrder order;
  Provenance rows;
  try {
    const auto visit = [&](LogRow& row) {
      learn_row(*this, row);
      order.add(row.reward);
      if (!has_id(row.decision)) rows.add(marker.next(row));
    };
    log.scan(options, visit, progress);
    order.check(log.facts().name);
  } catch (...) {
    const auto guard = lock();
    *state_ = std::move(before);
    throw;
  }
  std::vector<ColumnRequest> columns;
  request_context(log.facts().context, options, columns);
  for (const ColumnRequest& column : columns) rows.add_column(column.name);
  rows.add_span({.fingerprint = log.facts().fingerprint,
                 .first = log.offset(),
                 .last = log.offset() + log.size()});
  const auto guard = lock();
  state_->provenance.merge(rows);
}

}  // namespace tailwise
