#include <algorithm>
#include <type_traits>
#include <utility>

#include "agent/bandit_state.hpp"
#include "agent/table_order.hpp"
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
  const Glm& model = state_->model;
  if (!model.design().action().columns().empty()) return std::nullopt;
  std::vector<std::string> ids;
  for (const Roster::Member& member : model.roster().members()) {
    if (member.has_id) ids.push_back(member.id);
  }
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
    const auto kind = state_->types.context.kind_of(hash(name));
    options.known.push_back({.name = name, .kind = kind});
  };
  for (const std::string& name : state_->provenance.columns) add(name);
  const Vocabulary& vocabulary = state_->model.vocabulary(false);
  for (const Column& column : state_->model.design().context().columns()) {
    const std::string name(vocabulary.text(column.name));
    if (name.empty()) continue;
    add(name);
    const auto known = std::ranges::find(options.known, name, &ContextColumn::name);
    const std::string_view level = vocabulary.text(column.level);
    if (!level.empty() && known != options.known.end()) known->levels.emplace_back(level);
  }
  return options;
}

// The lock is taken row by row: reading may call into Python, whose threads may be waiting for it.
class Bandit::LogFit {
 public:
  LogFit(Bandit& bandit, const Log& log, const ScanOptions& options, const Progress& progress)
      : bandit_(&bandit), log_(&log), options_(&options), progress_(&progress) {}

  /// Returns the marks of the rows that have no ids.
  Provenance run() && {
    const LogFacts& facts = log_->facts();
    const bool is_shard = with_model([](Glm& model) { return model.is_shard(); });
    if (!facts.is_table || is_shard || (!facts.has_times && bandit_->options().half_life)) {
      scan(*progress_, [&](LogRow& row) { learn(row); });
    } else if (facts.has_times) {
      learn_by_time();
    } else {
      learn_without_order();
    }
    with_model([](Glm& model) {
      model.converge();
      model.set_order(Glm::Order::in_time);
    });
    return std::move(marks_);
  }

 private:
  template <class Work>
  std::invoke_result_t<Work, Glm&> with_model(const Work& work) const {
    const auto guard = bandit_->lock();
    return work(bandit_->state_->model);
  }
  void learn(LogRow& row) const { learn_row(*bandit_, row); }

  // The first pass, which also finds bad rows while the log can still say where they are.
  void scan(const Progress& progress, const LogSource::Visit& visit) {
    RowMarker marker;
    const auto mark = [&](LogRow& row) {
      if (!has_id(row.decision)) marks_.add(marker.next(row));
      visit(row);
    };
    log_->scan(*options_, mark, progress);
  }
  void hold(const LogRow& row, std::uint64_t rank) {
    const auto guard = bandit_->lock();
    bandit_->state_->types.check(row.decision, added_);
    waiting_.add(row, rank);
  }
  void flush() {
    waiting_.flush([&](LogRow& row) { learn(row); });
  }

  void learn_by_time() {
    RowRanks ranks;
    double latest = 0;
    scan(*progress_, [&](LogRow& row) {
      if (log_->facts().times_rise &&
          std::exchange(latest, row.decision.time) != row.decision.time) {
        flush();
        ranks = {};
      }
      hold(row, ranks.next(row));
    });
    flush();
  }

  // A random sample is learnt in random order. Any other rows are then added around that fit.
  void learn_without_order() {
    const double sample_rows =
        std::min(131'072.0, 4e6 / static_cast<double>(1 + log_->facts().context.size()));
    const double share = sample_rows / static_cast<double>(log_->size());
    const auto part_of = [&](std::size_t passes_done) -> Progress {
      if (share >= 1 || !*progress_) return *progress_;
      return
          [=, this](std::size_t rows) { (*progress_)(((passes_done * log_->size()) + rows) / 2); };
    };
    with_model([](Glm& model) { model.set_order(Glm::Order::shuffled); });
    RowRanks ranks;
    scan(part_of(0), [&](LogRow& row) {
      if (const std::uint64_t rank = ranks.next(row); to_unit(rank) < share) hold(row, rank);
    });
    flush();
    if (share >= 1) return;
    with_model([](Glm& model) {
      model.converge();
      if (model.can_shard()) model.set_order(Glm::Order::any);
    });
    ranks = {};
    const auto learn_rest = [&](LogRow& row) {
      if (to_unit(ranks.next(row)) >= share) learn(row);
    };
    log_->scan(*options_, learn_rest, part_of(1));
  }

  Bandit* bandit_;
  const Log* log_;
  const ScanOptions* options_;
  const Progress* progress_;
  Provenance marks_;
  FeatureTypes added_;
  WaitingRows waiting_;
};

void Bandit::fit(const Log& log, const Progress& progress) {
  check_same_goal(*this, log);
  log.require_context();
  ScanOptions options = scan_options();
  options.offers = false;
  State before = snapshot();
  Provenance rows;
  try {
    rows = LogFit(*this, log, options, progress).run();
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
