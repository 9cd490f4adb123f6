#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "features/column.hpp"
#include "features/hashed_features.hpp"

namespace tailwise {

/// The caps on one side's columns. Each number has up to three; what earns no column is left out,
/// or for a level, shares its category's column for others.
inline constexpr std::size_t most_numbers = 1024;
inline constexpr std::size_t most_levels = 256;
inline constexpr std::size_t most_levels_of_one = 64;

struct SurveyOptions {
  /// The rows are chosen actions. A favourite then repeats, which must not shrink the scales, and
  /// a level may be rare only because it has not been tried.
  bool chosen = false;
  /// A category with more levels than this gets columns only for those that are common.
  std::size_t few_levels = std::numeric_limits<std::size_t>::max();
};

/// The columns that `rows` call for, in their order. A name or a level earns one by recurring. The
/// `existing` ones stay as they are, unless a number has left its range or room is needed.
std::vector<Column> survey(std::span<const HashedFeatures* const> rows,
                           std::span<const Column> existing, const SurveyOptions& options);

}  // namespace tailwise
