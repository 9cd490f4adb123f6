#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <vector>

#include "tailwise/decision.hpp"

namespace tailwise {

/// A batch of decisions, by column. It never changes, and is cheap to copy. A row becomes a
/// `Decision` only when it is asked for, and is learnt once, whether alone or with the batch.
class Decisions {
 public:
  struct Columns;  // opaque
  explicit Decisions(std::shared_ptr<const Columns> columns);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  /// An entry for each row: the chosen action's position in its offer, the chance that it had, and
  /// whether the row is in the holdout.
  [[nodiscard]] std::span<const std::int64_t> indices() const;
  [[nodiscard]] std::span<const double> probability() const;
  [[nodiscard]] std::span<const bool> holdout() const;
  /// An entry for each action of each row, row after row.
  [[nodiscard]] std::span<const double> probabilities() const;
  [[nodiscard]] std::span<const double> expected() const;
  [[nodiscard]] const Offer& offer(std::size_t row) const;
  /// The length of the contexts, if they are vectors; else 0.
  [[nodiscard]] std::size_t context_width() const;

  /// The rows from `first` up to `last`.
  [[nodiscard]] Decisions slice(std::size_t first, std::size_t last) const;
  /// Replaces `decision`, and reuses its memory.
  void read(std::size_t row, Decision& decision) const;
  Decision operator[](std::size_t row) const;
  operator std::vector<Decision>() const;  // NOLINT(misc-explicit-constructor)
  [[nodiscard]] LearntBy learnt_by(std::size_t row) const;

  struct Iterator {
    using difference_type = std::ptrdiff_t;
    using value_type = Decision;

    Decision operator*() const { return (*batch)[row]; }
    Iterator& operator++() { return ++row, *this; }
    Iterator operator++(int) { return {.batch = batch, .row = row++}; }
    bool operator==(const Iterator&) const = default;

    const Decisions* batch = nullptr;
    std::size_t row = 0;
  };
  [[nodiscard]] Iterator begin() const { return {.batch = this, .row = 0}; }
  [[nodiscard]] Iterator end() const { return {.batch = this, .row = size_}; }

 private:
  std::shared_ptr<const Columns> columns_;
  std::size_t first_ = 0, size_;
};

}  // namespace tailwise
