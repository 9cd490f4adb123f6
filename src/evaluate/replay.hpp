#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "table/table_reader.hpp"
#include "tailwise/bandit.hpp"

namespace tailwise {

struct ReplayedAction {
  std::string id;
  std::size_t chosen = 0;
  double earned = 0;       ///< in the rounds in which it was chosen
  double fixed_total = 0;  ///< had it been chosen in every round
};

struct ReplayResult {
  std::size_t rounds = 0;
  double total = 0;
  double random_total = 0;  ///< the sum of the rows' means
  double oracle_total = 0;  ///< the sum of the rows' best rewards
  std::size_t best_fixed = 0;
  std::vector<ReplayedAction> actions;
};

/// Plays a table that holds every action's reward, in order, and shows the bandit only the reward
/// that it chose. Each of the columns `rewards` is an action.
ReplayResult replay(Bandit& bandit, const TableParts& table, std::vector<std::string> rewards,
                    std::span<const std::string> context, const Progress& progress);

}  // namespace tailwise
