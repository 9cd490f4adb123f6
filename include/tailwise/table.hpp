#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "tailwise/features.hpp"

namespace tailwise {

/// Rows of features from a source of the caller's own.
class Table {
 public:
  Table() = default;
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  virtual ~Table() = default;

  [[nodiscard]] virtual std::size_t size() const = 0;
  /// Replaces the contents of `row`.
  virtual void read(std::size_t index, Features& row) const = 0;
};

/// One named feature of every row: numbers, or else texts. It means what `Features::add` makes of
/// each value.
struct FeatureColumn {
  std::string_view name;
  const double* numbers = nullptr;
  const std::string_view* texts = nullptr;
  std::size_t step = 1;  ///< from one row's value to the next
};

/// The features of many actions or contexts, laid out to be encoded by column. It never changes,
/// and is cheap to copy.
class FeatureTable {
 public:
  FeatureTable() = default;
  /// A row-major matrix with a vector of `width` numbers in each row. It is viewed, not copied.
  FeatureTable(std::span<const double> matrix, std::size_t width);
  /// The columns' numbers are viewed, not copied.
  FeatureTable(std::size_t rows, std::span<const FeatureColumn> columns);
  // NOLINTBEGIN(misc-explicit-constructor)
  FeatureTable(const std::vector<Features>& rows);
  FeatureTable(const Table& rows);
  // NOLINTEND(misc-explicit-constructor)

  [[nodiscard]] std::size_t size() const { return size_; }
  /// The rows' vectors, end to end, and the length of one; that is 0 if there are none.
  [[nodiscard]] std::span<const double> matrix() const { return {matrix_, size_ * width_}; }
  [[nodiscard]] std::size_t width() const { return width_; }
  /// Replaces the contents of `row`.
  void read(std::size_t index, Features& row) const;
  /// A copy that views nothing.
  [[nodiscard]] FeatureTable owned() const;

  struct Layout;  // opaque
  [[nodiscard]] const Layout& layout() const;

 private:
  friend struct Layout;

  std::shared_ptr<const Layout> layout_;  // null for a matrix that is viewed
  const double* matrix_ = nullptr;
  std::size_t size_ = 0, width_ = 0;
};

}  // namespace tailwise
