#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "tailwise/actions.hpp"

namespace tailwise {

/// Holds the columns that an Actions views. Names and texts stay with whoever gave them.
class ActionTable {
 public:
  /// Makes room for `rows` values in each of at most `columns` columns.
  void reset(std::size_t rows, std::size_t columns) {
    rows_ = rows;
    stride_ = rows + 8;  // so that columns of 512 rows do not all compete for one set of the cache
    columns_.clear();
    columns_.reserve(columns);
    room_ = columns * stride_;
    numbers_.reset();
    texts_.clear();
  }

  /// These add a column, and return its values, to be filled.
  double* add_numbers(std::string_view name) {
    if (!numbers_) numbers_ = std::make_unique_for_overwrite<Numbers>(room_);
    double* const values = &numbers_[columns_.size() * stride_];
    columns_.push_back({.name = name, .numbers = values});
    return values;
  }
  std::string_view* add_texts(std::string_view name) {
    std::string_view* const values = texts_.emplace_back(rows_).data();
    columns_.push_back({.name = name, .texts = values});
    return values;
  }
  /// Adds a column whose values lie elsewhere.
  void add(const ActionColumn& column) { columns_.push_back(column); }

  [[nodiscard]] Actions actions(std::shared_ptr<const Ids> ids) const {
    return {rows_, columns_, std::move(ids)};
  }

 private:
  using Numbers = double[];  // NOLINT(modernize-avoid-c-arrays): a vector would fill it first

  std::size_t rows_ = 0, stride_ = 0, room_ = 0;
  std::vector<ActionColumn> columns_;
  std::unique_ptr<Numbers> numbers_;
  std::vector<std::vector<std::string_view>> texts_;
};

}  // namespace tailwise
