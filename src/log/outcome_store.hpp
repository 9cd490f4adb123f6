#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "base/spool.hpp"
#include "tailwise/log.hpp"

namespace tailwise {

/// A table's outcomes, in 12 bytes a row for as long as each action keeps one probability, as in an
/// A/B test, and in 20 from then on.
class OutcomeStore {
 public:
  /// Until `settle`, an index is any small number that stands for the action.
  void add(const Outcome& outcome) {
    if (outcome.index >= usual_.size()) usual_.resize(outcome.index + 1);
    double& usual = usual_[outcome.index];
    if (usual == 0) usual = outcome.probability;
    if (usual != outcome.probability || varied_.size() > 0) varied_.add(outcome.probability);
    played_.add({.reward = outcome.reward, .action = outcome.index});
  }

  /// `indices` has the index that each of those numbers stands for.
  void settle(std::vector<std::uint32_t> indices) { indices_ = std::move(indices); }
  /// For rows that were all added with the same probability.
  void set_probability(double probability) { std::ranges::fill(usual_, probability); }

  /// Visits spans of them. Several threads may read at once.
  void scan(std::size_t first, std::size_t last, const auto& visit) const {
    const std::size_t steady = played_.size() - varied_.size();
    std::array<Outcome, 1024> few;
    for (; first < last; first += few.size()) {
      const std::size_t end = std::min(first + few.size(), last);
      Outcome* next = few.data();
      played_.for_each(first, end, [&](const Played& played) {
        *next++ = {.reward = played.reward,
                   .probability = usual_[played.action],
                   .index = indices_[played.action]};
      });
      if (const std::size_t from = std::max(first, steady); from < end) {
        next = &few[from - first];
        varied_.for_each(from - steady, end - steady,
                         [&](double chance) { next++->probability = chance; });
      }
      visit(std::span<const Outcome>(few.data(), end - first));
    }
  }

 private:
  struct [[gnu::packed]] Played {
    double reward;
    std::uint32_t action;
  };

  Spool<Played, std::size_t{160} << 20U> played_;
  Spool<double, std::size_t{96} << 20U> varied_;  // of the last rows
  std::vector<double> usual_;                     // each action's first probability
  std::vector<std::uint32_t> indices_;
};

}  // namespace tailwise
