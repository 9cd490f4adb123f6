#include "evaluate/forecast.hpp"

#include <stdexcept>

#include "agent/decider.hpp"
#include "base/check.hpp"
#include "base/pipeline.hpp"

namespace tailwise {
namespace {

void forecast(const FixedModels& models, const LogRow& row, std::size_t number, Forecast& result) {
  const Features& context = row.decision.context;
  for (std::size_t side = 0; side < 2; ++side) {
    if (models.policies[side] == nullptr) continue;
    result.chances[side] = models.policies[side]->probabilities(offer_of(row), context);
  }
  if (const Policy* model = models.folds[1 - fold_of(row, number)]) {
    result.expected = model->state().decider.expected(offer_of(row), context);
  }
}

// Not an InputError, which the log would blame on the row that it is reading by then.
struct RefusedRow : std::runtime_error {
  RefusedRow(const InputError& error, std::size_t its_number)
      : runtime_error(error.what()), number(its_number) {}
  std::size_t number;
};

// Rows for one thread.
struct Chunk {
  std::vector<LogRow> rows;
  std::vector<Forecast> forecasts;
  std::size_t first = 0, size = 0;

  void visit_each(const auto& visit) {
    forecasts.resize(rows.size());
    for (std::size_t i = 0; i < size; ++i) {
      try {
        visit(rows[i], first + i, forecasts[i]);
      } catch (const InputError& error) {
        throw RefusedRow(error, first + i);
      }
    }
  }
};

void scan_in_chunks(const Log& log, const ScanOptions& options, const FixedModels& models,
                    const std::function<void(LogRow&, const Forecast&)>& visit,
                    const Progress& progress) {
  constexpr std::size_t chunk_values = 131'072;
  const auto prepare = [&](Chunk& chunk) {
    chunk.visit_each([&](const LogRow& row, std::size_t number, Forecast& result) {
      forecast(models, row, number, result);
    });
  };
  Pipeline<Chunk> chunks(prepare, [&](Chunk& chunk) {
    chunk.visit_each([&](LogRow& row, std::size_t, const Forecast& result) { visit(row, result); });
    chunk.size = 0;
  });
  std::size_t number = 0;
  std::size_t values = 0;
  const auto add = [&](const LogRow& row) {
    Chunk& chunk = chunks.open();
    if (chunk.size == 0) chunk.first = number;
    if (chunk.size == chunk.rows.size()) chunk.rows.emplace_back();
    chunk.rows[chunk.size++] = row;
    const Features& context = row.decision.context;
    values += 16 + row.choices + context.entries().size() + context.vector().size();
    if (++number < log.size() && values < chunk_values) return;
    values = 0;
    chunks.send();
  };
  log.scan(options, add, progress);
  chunks.finish();
}

}  // namespace

void scan_forecasts(const Log& log, const ScanOptions& options, const FixedModels& models,
                    const std::function<void(LogRow&, const Forecast&)>& visit,
                    const Progress& progress) {
  try {
    scan_in_chunks(log, options, models, visit, progress);
  } catch (const RefusedRow& refused) {
    // Reading that row again lets the log say where it is.
    log.slice(refused.number, refused.number + 1).scan(options, [&](const LogRow&) {
      throw InputError(refused.what());
    });
    throw InputError(refused.what());
  }
}

const Offer& offer_of(const LogRow& row) {
  if (row.actions) return *row.actions;
  fail("the log has the features of the chosen action only, and a model needs those of all. ",
       "Pass keep_actions=True to choose when you write the log.");
}

void learn_row(Bandit& bandit, LogRow& row) {
  row.decision.learned.reset();  // it counted another bandit's rewards
  row.decision.learnt_by = {};
  row.decision.pulls = 1;
  bandit.learn(row.decision, row.reward);
}

}  // namespace tailwise
