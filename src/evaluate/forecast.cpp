#include "evaluate/forecast.hpp"

#include <stdexcept>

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
  if (Bandit* model = models.folds[1 - fold_of(row, number)]) {
    result.expected = model->choose(offer_of(row), context).expected;
  }
}

// Not an InputError, which the log would blame on the row that it is reading by then.
struct RefusedRow : std::runtime_error {
  RefusedRow(const InputError& error, std::size_t its_number)
      : runtime_error(error.what()), number(its_number) {}
  std::size_t number;
};

// Rows for one thread, which has copies of the models because each takes one call at a time.
struct Chunk {
  std::vector<LogRow> rows;
  std::vector<Forecast> forecasts;
  std::size_t first = 0, size = 0;
  std::vector<std::unique_ptr<Bandit>> copies;
  FixedModels models;

  void copy_models(const FixedModels& originals) {
    const auto copy = [&](const Bandit* model) {
      return model == nullptr ? nullptr : copies.emplace_back(copy_of(*model)).get();
    };
    models = {.policies = {copy(originals.policies[0]), copy(originals.policies[1])},
              .folds = {copy(originals.folds[0]), copy(originals.folds[1])}};
  }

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
    if (chunk.copies.empty()) chunk.copy_models(models);
    chunk.visit_each([&](const LogRow& row, std::size_t number, Forecast& result) {
      forecast(chunk.models, row, number, result);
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
  constexpr std::size_t least_rows = 10'000;  // that repay the copies
  if (log.size() < least_rows) {
    Forecast result;
    std::size_t number = 0;
    const auto visit_row = [&](LogRow& row) {
      forecast(models, row, number++, result);
      visit(row, result);
    };
    log.scan(options, visit_row, progress);
    return;
  }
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

const Actions& offer_of(const LogRow& row) {
  if (row.actions) return *row.actions;
  fail("the log has the features of the chosen action only, and a model needs those of all. ",
       "Pass keep_actions=True to choose when you write the log.");
}

std::unique_ptr<Bandit> copy_of(const Bandit& bandit) {
  return std::unique_ptr<Bandit>(static_cast<Bandit*>(deserialize(bandit.serialize()).release()));
}

}  // namespace tailwise
