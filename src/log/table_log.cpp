#include "log/table_log.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <numeric>
#include <utility>

#include "base/check.hpp"
#include "base/pipeline.hpp"
#include "event/row_marks.hpp"
#include "event/time.hpp"
#include "log/id_index.hpp"
#include "log/outcome.hpp"
#include "log/outcome_store.hpp"
#include "table/batch_table.hpp"
#include "tailwise/limits.hpp"

namespace tailwise {
namespace {

using Type = ColumnRequest::Type;

double time_at(const ArrowColumn& column, std::size_t row) {
  std::optional<double> time;
  if (column.kind() <= ArrowColumn::Kind::time) time = column.number(row);
  if (column.kind() == ArrowColumn::Kind::text) time = parse_time(column.text(row));
  if (time && std::isfinite(*time)) return *time;
  fail(
      "the time must be a date, such as 2024-05-31, or a number. Give one in every row, or leave "
      "time out.");
}

// The first pass keeps each row's outcome, so that a pass without features reads no file.
class TableLog final : public LogSource {
 public:
  TableLog(TableParts parts, const TableLogOptions& options, const Progress& progress)
      : parts_(std::move(parts)),
        options_(options),
        roles_(*parts_.at(0), options),
        actions_(options.actions) {
    facts.name = parts_[0]->name;
    facts.is_table = true;
    facts.has_units = roles_.unit.has_value();
    facts.has_times = facts.times_rise = roles_.time.has_value();
    facts.keeps_outcomes = !facts.has_units;
    facts.goal = options.goal.value_or(Goal::maximize);
    if (!roles_.probability) {
      facts.probabilities = options.even_split ? Probabilities::even_split : Probabilities::absent;
    }
    roles_.declare_context(*parts_[0], options, facts);
    for (std::size_t i = 0; roles_.time && i < facts.context.size(); ++i) {
      if (parts_[0]->position(facts.context[i]) == parts_[0]->position(*roles_.time))
        time_in_context_ = i;
    }
    if (actions_ && !actions_->ids()) fail("the actions given have no ids. Add an 'id' column.");

    IdIndex ids(actions_ ? actions_->ids().get() : nullptr);
    bool may_be_integers = true;
    const auto read_batch = [&](const TableRows& rows) {
      may_be_integers =
          !rows.part->separator.empty() || rows.columns[0].kind() != ArrowColumn::Kind::text;
      read_outcomes(rows, ids);
      if (progress) progress(facts.rows);
      return true;
    };
    read_table(parts_, roles_.requests(), read_batch);
    if (facts.rows == 0) fail(facts.name, " has no rows with a reward.");
    std::vector<std::uint32_t> ranks;
    if (actions_) {
      ranks.resize(actions_->size());
      std::iota(ranks.begin(), ranks.end(), 0);
    } else {
      if (!parts_[0]->separator.empty()) ids.check_spelling(facts.name);
      actions_ = std::make_shared<const Offer>(ids.sorted(ranks, may_be_integers));
    }
    outcomes_.settle(std::move(ranks));
    facts.ids = actions_->ids();
    if (!roles_.probability) outcomes_.set_probability(1 / static_cast<double>(actions_->size()));
  }

  void scan(const ScanOptions& options, std::size_t first, std::size_t last,
            const Visit& visit) const override {
    const std::vector<ColumnRequest> requests = later_requests(options);
    if (requests.size() > 1) {
      scan_table(requests, options.features, first, last, visit);
      return;
    }
    LogRow row = blank_row();
    outcomes_.scan(first, last, [&](std::span<const Outcome> few) {
      for (const Outcome& outcome : few) {
        fill(outcome, options.features, row);
        visit(row);
      }
    });
  }

  void scan_outcomes(std::size_t first, std::size_t last,
                     const VisitOutcomes& visit) const override {
    outcomes_.scan(first, last, visit);
  }

 private:
  // Some rows of a batch, which one thread reads.
  struct Chunk {
    std::shared_ptr<const TableRows> batch;
    std::vector<std::size_t> positions;  // in the batch
    std::size_t first = 0;               // in the log
    std::vector<LogRow> rows;
  };

  [[nodiscard]] LogRow blank_row() const {
    LogRow row;
    row.actions = actions_;
    row.choices = actions_->size();
    row.decision.ids = facts.ids;
    row.decision.goal = facts.goal;
    return row;
  }

  void fill(const Outcome& outcome, bool features, LogRow& row) const {
    row.decision.index = outcome.index;
    row.decision.probability = outcome.probability;
    row.reward = outcome.reward;
    if (features) row.decision.take_features(*actions_, false);
  }

  void read_chunk(Chunk& chunk, bool features) const {
    const std::size_t count = chunk.positions.size();
    if (chunk.rows.size() < count) chunk.rows.resize(count, blank_row());
    std::size_t i = 0;
    outcomes_.scan(chunk.first, chunk.first + count, [&](std::span<const Outcome> few) {
      for (const Outcome& outcome : few) {
        const std::size_t position = chunk.positions[i];
        LogRow& row = chunk.rows[i++];
        fill(outcome, features, row);
        chunk.batch->at(
            position, [&] { read_rest(*chunk.batch, position, outcome, features, row.decision); });
      }
    });
  }

  void scan_table(std::span<const ColumnRequest> requests, bool features, std::size_t first,
                  std::size_t last, const Visit& visit) const {
    constexpr std::size_t chunk_cells = 65'536;
    const std::size_t chunk_rows = 1 + (chunk_cells / (16 + requests.size()));
    const auto deliver = [&](Chunk& chunk) {
      for (std::size_t i = 0; i < chunk.positions.size(); ++i) {
        chunk.batch->at(chunk.positions[i], [&] { visit(chunk.rows[i]); });
      }
      chunk.batch.reset();
      chunk.positions.clear();
    };
    Pipeline<Chunk> chunks([&](Chunk& chunk) { read_chunk(chunk, features); }, deliver);
    std::size_t next = 0;
    read_table(parts_, requests, [&](const TableRows& rows) {
      const auto batch = std::make_shared<const TableRows>(rows);
      for (std::size_t position = 0; position < rows.rows && next < last;) {
        Chunk& chunk = chunks.open();
        for (; position < rows.rows && next < last && chunk.positions.size() < chunk_rows;
             ++position) {
          if (facts.skipped > 0 && std::isnan(rows.columns[0].number(position))) continue;
          if (next++ >= first) chunk.positions.push_back(position);
        }
        if (chunk.positions.empty()) continue;
        chunk.batch = batch;
        chunk.first = next - chunk.positions.size();
        chunks.send();
      }
      if (requests.size() > chunk_rows) chunks.finish();  // one wide batch at a time is enough
      return next < last;
    });
    chunks.finish();
    if (next < last) refuse_changed(facts.name);
  }

  void read_outcomes(const TableRows& rows, IdIndex& ids) {
    constexpr std::size_t block = 1024;
    std::vector<double> codes(block, std::numeric_limits<double>::quiet_NaN());
    std::vector<double> rewards(block);
    std::vector<double> probabilities(block, 1);
    const ArrowColumn& actions = rows.columns[0];
    const ArrowColumn* column = nullptr;
    std::size_t row = 0;
    try {
      for (; row < rows.rows; ++row) {
        const std::size_t i = row % block;
        if (i == 0) {
          const std::size_t count = std::min(block, rows.rows - row);
          if (actions.kind() == ArrowColumn::Kind::number) {
            actions.numbers(row, {codes.data(), count});
          }
          rows.columns[1].numbers(row, {rewards.data(), count});
          if (roles_.probability) rows.columns[2].numbers(row, {probabilities.data(), count});
        }
        column = &rows.columns[1];
        if (!settle_reward(options_, rewards[i])) {
          ++facts.skipped;
          continue;
        }
        column = &actions;
        const IdIndex::Entry action = ids.find(actions, row, codes[i]);
        if (roles_.probability) {
          column = &rows.columns[2];
          check_probability(probabilities[i]);
        }
        // The position and the time come last.
        column = &rows.columns.back();
        if (roles_.time) note_time(*column, row);
        column -= roles_.time ? 1 : 0;
        if (roles_.position) note_position(column->number(row));
        outcomes_.add(
            {.reward = rewards[i], .probability = probabilities[i], .index = action.number});
        facts.fingerprint = extend_mark(facts.fingerprint, outcome_mark(action.key, rewards[i]));
        ++facts.rows;
      }
    } catch (const InputError& error) {
      rows.refuse(row, *column, error.what());
    }
  }

  void note_time(const ArrowColumn& column, std::size_t row) {
    const double time = time_at(column, row);
    if (std::exchange(latest_time_, time) > time) facts.times_rise = false;
  }

  void note_position(double position) {
    if (!(position >= 0 && position <= limits::actions && position == std::floor(position))) {
      fail("the position is ", position, "; it must be a whole number, from 0 or from 1.");
    }
    top_position_ = std::min(top_position_, position);
  }

  // The reward, which shows skipped rows and a changed file; the extras; and the context.
  [[nodiscard]] std::vector<ColumnRequest> later_requests(const ScanOptions& options) const {
    std::vector<ColumnRequest> requests = {{.name = roles_.reward, .type = Type::number}};
    std::ranges::move(roles_.extras(), std::back_inserter(requests));
    if (!options.features) return requests;
    if (time_in_context_) requests.pop_back();  // a column can be asked for only once
    request_context(facts.context, options, requests);
    return requests;
  }

  void read_rest(const TableRows& rows, std::size_t row, const Outcome& outcome, bool features,
                 Decision& decision) const {
    const double reward = rows.columns[0].number(row);
    if (reward != outcome.reward && !std::isnan(reward)) {
      fail("the reward has changed since the log was read. Read it again.");
    }
    std::size_t next = 1;
    if (roles_.unit) {
      std::string digits;
      decision.unit = rows.columns[next++].label(row, digits);
    }
    if (roles_.position) {
      const double position = rows.columns[next++].number(row) - top_position_;
      decision.position =
          position > 0 && position <= limits::actions ? static_cast<std::size_t>(position) : 0;
    }
    if (roles_.time) {
      const bool is_in_context = features && time_in_context_;
      decision.time = time_at(rows.columns[is_in_context ? next + *time_in_context_ : next], row);
      next += is_in_context ? 0 : 1;
    }
    read_row(std::span(rows.columns).subspan(next), row, decision.context);
  }

  TableParts parts_;
  LogOptions options_;
  LogColumns roles_;
  std::shared_ptr<const Offer> actions_;
  OutcomeStore outcomes_;
  std::optional<std::size_t> time_in_context_;  // its place there
  double latest_time_ = std::numeric_limits<double>::lowest();
  double top_position_ = 1;  // or 0, if the table counts from there
};

}  // namespace

Log read_table_log(TableParts parts, const TableLogOptions& options, const Progress& progress) {
  options.validate();
  return Log(std::make_shared<const TableLog>(std::move(parts), options, progress));
}

}  // namespace tailwise
