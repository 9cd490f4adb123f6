#include "evaluate/replay.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/check.hpp"
#include "base/host.hpp"
#include "table/batch_table.hpp"

namespace tailwise {
namespace {

void read_rewards(const TableRows& rows, std::size_t row, std::span<double> rewards) {
  for (std::size_t i = 0; i < rewards.size(); ++i) {
    rewards[i] = rows.columns[i].number(row);
    if (std::isfinite(rewards[i])) continue;
    rows.refuse(row, rows.columns[i],
                join("the reward is ", std::isnan(rewards[i]) ? "empty" : "infinite",
                     ". A replay needs a number for every action."));
  }
}

}  // namespace

ReplayResult replay(Bandit& bandit, const TableParts& table, std::vector<std::string> rewards,
                    std::span<const std::string> context, const Progress& progress) {
  constexpr std::size_t progress_step = 4096;
  const BanditOptions options = bandit.options();
  const auto better = [&](double a, double b) {
    return options.goal == Goal::maximize ? a > b : a < b;
  };
  ReplayResult result;
  std::vector<ColumnRequest> requests;
  for (const std::string& name : rewards) {
    requests.push_back({.name = name, .type = ColumnRequest::Type::number});
    result.actions.push_back({.id = name});
  }
  request_context(context, {.known = {}, .categorical = options.categorical}, requests);
  const Offer actions(std::move(rewards));

  std::vector<double> outcomes(actions.size());
  Features features;
  read_table(table, requests, [&](const TableRows& rows) {
    for (std::size_t row = 0; row < rows.rows; ++row) {
      read_rewards(rows, row, outcomes);
      Decision decision = rows.at(row, [&] {
        read_row(std::span(rows.columns).subspan(actions.size()), row, features);
        return bandit.choose(actions, features);
      });
      const double reward = outcomes[decision.index];
      bandit.learn(decision, reward);

      result.total += reward;
      result.actions[decision.index].earned += reward;
      ++result.actions[decision.index].chosen;
      for (std::size_t i = 0; i < outcomes.size(); ++i)
        result.actions[i].fixed_total += outcomes[i];
      result.random_total += std::reduce(outcomes.begin(), outcomes.end());
      result.oracle_total += std::ranges::min(outcomes, better);
      if (result.rounds % 64 == 0) Host::check_interrupt();
      if (++result.rounds % progress_step == 0) progress(result.rounds);
    }
    return true;
  });
  if (result.rounds == 0) fail(table.front()->name, " has a header but no rows.");
  result.random_total /= static_cast<double>(actions.size());
  const auto best = std::ranges::min_element(result.actions, better, &ReplayedAction::fixed_total);
  result.best_fixed = best - result.actions.begin();
  return result;
}

}  // namespace tailwise
