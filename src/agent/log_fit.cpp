// In which order a Trainer learns the rows of a log.
#include <algorithm>
#include <utility>

#include "agent/table_order.hpp"
#include "agent/trainer.hpp"
#include "table/table_reader.hpp"
#include "tailwise/log.hpp"

namespace tailwise {
namespace {

class LogFit {
 public:
  LogFit(Trainer& trainer, const Log& log, const Progress& progress)
      : trainer_(&trainer), log_(&log), options_(trainer.scan_options()), progress_(&progress) {
    options_.offers = false;
  }

  void run(bool has_half_life) {
    const LogFacts& facts = log_->facts();
    const bool is_shard = trainer_->model().is_shard();
    trainer_->begin_log(Glm::Order::in_time);
    if (!facts.is_table || is_shard || (!facts.has_times && has_half_life)) {
      scan(*progress_, [&](LogRow& row) { learn(row); });
    } else if (facts.has_times) {
      learn_by_time();
    } else {
      learn_without_order();
    }
    trainer_->end_log();

    std::vector<ColumnRequest> columns;
    request_context(facts.context, options_, columns);
    for (const ColumnRequest& column : columns) marks_.add_column(column.name);
    marks_.add_span({.fingerprint = facts.fingerprint,
                     .first = log_->offset(),
                     .last = log_->offset() + log_->size()});
    trainer_->provenance().merge(marks_);
  }

 private:
  void learn(LogRow& row) {
    row.decision.learned.reset();  // it counted another bandit's rewards
    row.decision.validate();
    check_reward(row.reward);
    trainer_->check(Trainer::vector_sizes(row.decision), std::nullopt, sizes_);
    trainer_->learn(row.decision, row.reward);
  }

  // The first pass, which also finds bad rows while the log can still say where they are.
  void scan(const Progress& progress, const LogSource::Visit& visit) {
    RowMarker marker;
    const auto mark = [&](LogRow& row) {
      if (!has_id(row.decision)) marks_.add(marker.next(row));
      visit(row);
    };
    log_->scan(options_, mark, progress);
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
      waiting_.add(row, ranks.next(row));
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
    trainer_->begin_log(Glm::Order::shuffled);
    RowRanks ranks;
    scan(part_of(0), [&](LogRow& row) {
      if (const std::uint64_t rank = ranks.next(row); to_unit(rank) < share)
        waiting_.add(row, rank);
    });
    flush();
    if (share >= 1) return;
    trainer_->converge();
    if (trainer_->model().can_shard()) trainer_->begin_log(Glm::Order::any);
    ranks = {};
    const auto learn_rest = [&](LogRow& row) {
      if (to_unit(ranks.next(row)) >= share) learn(row);
    };
    log_->scan(options_, learn_rest, part_of(1));
  }

  Trainer* trainer_;
  const Log* log_;
  ScanOptions options_;
  const Progress* progress_;
  Provenance marks_;  // of the rows that have no ids
  Trainer::VectorSizes sizes_{};
  WaitingRows waiting_;
};

}  // namespace

void fit_log(Trainer& trainer, const Log& log, bool has_half_life, const Progress& progress) {
  LogFit(trainer, log, progress).run(has_half_life);
}

}  // namespace tailwise
