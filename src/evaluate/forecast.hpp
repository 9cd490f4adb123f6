// What the models that stay as they are say of each row. No row depends on another, so it is
// worked out on all cores.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "base/hash.hpp"
#include "tailwise/bandit.hpp"
#include "tailwise/log.hpp"

namespace tailwise {

/// Each list has a number for every action on offer, or is empty for want of its model.
struct Forecast {
  std::array<std::vector<double>, 2> chances;  ///< under the policy, and under the baseline
  std::vector<double> expected;                ///< rewards
};

/// Any may be null.
struct FixedModels {
  std::array<const Policy*, 2> policies{};
  /// Each has learnt one `fold_of` the rows, and predicts the rewards of the other.
  std::array<const Policy*, 2> folds{};
};

/// `Log::scan`, with each row's forecast.
void scan_forecasts(const Log& log, const ScanOptions& options, const FixedModels& models,
                    const std::function<void(LogRow&, const Forecast&)>& visit,
                    const Progress& progress);

/// 0 for a row that stands alone.
inline std::uint64_t unit_of(const LogRow& row) {
  return row.decision.unit.empty() ? 0 : hash(row.decision.unit);
}

/// 0 or 1, and the same for all rows of a unit. `number` counts the log's rows from 0.
inline std::size_t fold_of(const LogRow& row, std::size_t number) {
  return (row.decision.unit.empty() ? mix(number + golden_step) : unit_of(row)) & 1U;
}

/// Every action that the row offered. A log that kept only the chosen one's features is refused.
const Offer& offer_of(const LogRow& row);
/// Learns a row that a scan will fill anew.
void learn_row(Bandit& bandit, LogRow& row);

}  // namespace tailwise
