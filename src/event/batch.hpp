#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/check.hpp"
#include "tailwise/decisions.hpp"

namespace tailwise {

/// What a batch asks for: a context in each row, and one offer for all rows or one for each.
class Batch {
 public:
  /// Refuses another number of offers, or too many actions.
  Batch(std::vector<Offer> given_offers, FeatureTable given_contexts);

  [[nodiscard]] std::size_t size() const { return contexts.size(); }
  [[nodiscard]] const Offer& offer(std::size_t row) const {
    return offers[starts_.empty() ? 0 : row];
  }
  /// Where a row starts in a column that has an entry for each action of each row.
  [[nodiscard]] std::size_t start(std::size_t row) const {
    return starts_.empty() ? row * offers[0].size() : starts_[row];
  }

  std::vector<Offer> offers;
  FeatureTable contexts;

 private:
  std::vector<std::size_t> starts_;
};

/// Calls `work`, whose InputError gains the number of the row.
void at_row(std::size_t row, const auto& work) try { work(); } catch (const InputError& error) {
  fail("row ", row, ": ", error.what());
}

/// Refuses too many probabilities for one call.
void check_probability_count(std::size_t decisions, std::size_t actions, std::string_view remedy);

struct Decisions::Columns {
  template <class T>
  using Array = std::unique_ptr<T[]>;  // NOLINT(*-avoid-c-arrays): a vector would fill it first

  /// The arrays are left to be filled.
  explicit Columns(Batch asked);
  Columns(const Columns&) = delete;
  Columns& operator=(const Columns&) = delete;
  ~Columns();

  /// Made when they are first needed.
  [[nodiscard]] LearntBy::Mark* marks() const;

  Batch batch;
  std::vector<std::string> units;  ///< empty, or one for each row
  bool keeps_actions = false;
  DecisionId first_id;  ///< the draws of the others follow it
  double time = 0;
  Goal goal = Goal::maximize;
  std::uint64_t learned = 0;

  Array<std::int64_t> indices;
  Array<double> probability, probabilities, expected;
  Array<bool> holdout;

 private:
  mutable std::atomic<LearntBy::Mark*> marks_ = nullptr;
};

}  // namespace tailwise
