#include "evaluate/player.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "agent/decider.hpp"
#include "base/check.hpp"
#include "base/hash.hpp"
#include "evaluate/forecast.hpp"
#include "table/table_reader.hpp"

namespace tailwise {
namespace {

void check_table(const ProbabilityTable& table, std::size_t rows) {
  const std::size_t width = table.ids.size();
  if (width == 0 || table.values.size() != width * rows) {
    fail("the table of probabilities has ", width == 0 ? 0 : table.values.size() / width,
         " rows and ", width, " columns; it needs a column for each id and the log's ", rows,
         " rows.");
  }
  for (std::size_t row = 0; row < rows; ++row) {
    const auto chances = std::span(table.values).subspan(row * width, width);
    const double total = std::reduce(chances.begin(), chances.end());
    if (!(std::abs(total - 1) <= 0.011) || std::ranges::min(chances) < 0) {
      fail("row ", row + 1, " of the table of probabilities sums to ", total,
           "; its values must be from 0 to 1, and sum to 1.");
    }
  }
}

// Calls `visit(key, position)` for each action on offer. Without ids, positions stand for them.
void for_each_offered(const LogRow& row, const auto& visit) {
  for (std::size_t k = 0; k < row.choices; ++k) {
    visit(row.decision.ids ? row.decision.ids->keys()[k] : hash(to_text(k)), k);
  }
}

}  // namespace

Player::Player(const Candidate& policy, const Log& log, Bandit* learner)
    : policy_(&policy), learner_(learner), is_fixed_(is_fixed(policy)) {
  if (model() != nullptr) {
    check_same_goal(model()->options().goal, log);
    freshness_.emplace(model()->state().provenance, log);
    if (learner != nullptr) log.require_context();
    if (log.facts().is_table) {
      require_columns(model()->scan_options().known, log.facts().context,
                      join("the context declared for ", log.facts().name));
    }
  } else if (const auto* always = std::get_if<Always>(&policy)) {
    column_of_[hash(always->id)] = 0;
  } else if (const auto* table = std::get_if<ProbabilityTable>(&policy)) {
    check_table(*table, log.size());
    const Ids ids(table->ids);
    for (std::size_t column = 0; column < ids.size(); ++column)
      column_of_[ids.keys()[column]] = column;
    ever_offered_.resize(ids.size());
    const auto note_offer = [&](const LogRow& row) {
      locate(row);
      for (std::size_t column = 0; column < ids.size(); ++column) {
        if (positions_[column]) ever_offered_[column] = true;
      }
    };
    (log.facts().ids ? log.slice(0, 1) : log).scan(ScanOptions::without_features(), note_offer);
  }
}

void Player::locate(const LogRow& row) {
  if (has_located(row)) return;
  located_ = row.decision.ids;
  positions_.assign(column_of_.size(), std::nullopt);
  for_each_offered(row, [&](std::uint64_t key, std::size_t position) {
    if (const auto found = column_of_.find(key); found != column_of_.end()) {
      positions_[found->second] = position;
    }
  });
  const bool uniform = std::holds_alternative<Uniform>(*policy_);
  chances_.assign(row.choices, uniform ? 1 / static_cast<double>(row.choices) : 0);
  if (std::holds_alternative<Always>(*policy_)) {
    if (positions_[0]) chances_[*positions_[0]] = 1;
    outside_ = positions_[0] ? 0 : 1;
  }
}

// What goes to an action that other rows offer is spread over this row's; an unknown one's is not.
void Player::choose_from_table(const ProbabilityTable& table, std::size_t number) {
  double inside = 0;
  double unknown = 0;
  for (std::size_t column = 0; column < positions_.size(); ++column) {
    const double chance = table.values[(number * positions_.size()) + column];
    if (positions_[column]) inside += chances_[*positions_[column]] = chance;
    if (!ever_offered_[column]) unknown += chance;
  }
  outside_ = inside == 0 ? 1 : unknown / (inside + unknown);
  if (inside == 0) return;
  for (double& chance : chances_) chance /= inside + unknown;
}

void Player::choose(const LogRow& row, std::size_t number) {
  if (learner_ != nullptr) {
    chances_ = learner_->probabilities(offer_of(row), row.decision.context);
    return;
  }
  locate(row);
  if (const auto* table = std::get_if<ProbabilityTable>(policy_)) choose_from_table(*table, number);
}

Play Player::play_in_full(LogRow& row, std::size_t number, std::span<const double> chances,
                          std::span<const double> expected) {
  Decision& decision = row.decision;
  const std::vector<double>& logged = decision.probabilities;
  if (chances.empty()) {
    choose(row, number);
    chances = chances_;
  }
  double impossible = 0;
  if (logged.empty() && decision.probability == 1)
    impossible = 1 - outside_ - chances[decision.index];
  for (std::size_t k = 0; k < logged.size(); ++k) impossible += logged[k] > 0 ? 0 : chances[k];
  Play play{.ratio = chances[decision.index] / decision.probability,
            .direct = std::inner_product(expected.begin(), expected.end(), chances.begin(), 0.0),
            .uncovered = outside_ + impossible};
  if (decision.position > 0 && !logged.empty() && impossible < 1) {
    // Below a ranking's top, the actions that were picked above are no longer on offer.
    for (std::size_t k = 0; k < expected.size(); ++k) {
      play.direct -= logged[k] > 0 ? 0 : expected[k] * chances[k];
    }
    const double left = 1 - impossible;
    play = {.ratio = play.ratio / left, .direct = play.direct / left, .uncovered = outside_ / left};
  }
  if (freshness_) freshness_->add(row);
  if (learner_ != nullptr) {
    learn_row(*learner_, row);
    order_.add(row.reward);
  }
  return play;
}

void Player::finish() const {
  if (freshness_) freshness_->finish();
  order_.check("the log");
}

}  // namespace tailwise
