#pragma once

#include <cstddef>

#include "tailwise/features.hpp"

namespace tailwise {

/// Rows of features, read one at a time so that a large table is never copied whole.
class Table {
 public:
  Table() = default;
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  virtual ~Table() = default;

  [[nodiscard]] virtual std::size_t size() const = 0;
  /// Replaces the contents of `row`. Several threads may call it at once.
  virtual void read(std::size_t index, Features& row) const = 0;
};

}  // namespace tailwise
