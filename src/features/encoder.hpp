#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "base/key_map.hpp"
#include "features/column.hpp"
#include "linalg/kernels.hpp"
#include "linalg/matrix.hpp"
#include "tailwise/actions.hpp"

namespace tailwise {

/// An Encoder's output, and the space that it works in. Using one again saves allocations.
class Encoded {
 public:
  Matrix<float> rows;

 private:
  friend class Encoder;
  struct Cell {
    std::size_t row, column;
  };
  std::vector<double> numbers_;
  Matrix<float> logs_;
  std::vector<Cell> ones_;
  // The plan for a table: where each number comes from, and each text column with its name's hash.
  std::vector<StridedColumn> sources_;
  std::vector<std::pair<std::uint64_t, const ActionColumn*>> texts_;
};

/// Turns one side's features, contexts or actions, into rows: a 1, then a number for each column.
class Encoder {
 public:
  Encoder() = default;
  /// `columns` are in the order that `survey` gives.
  Encoder(std::vector<Column> columns, std::span<const std::uint64_t> categorical);

  [[nodiscard]] std::span<const Column> columns() const { return columns_; }
  /// The length of a row.
  [[nodiscard]] std::size_t width() const { return 1 + columns_.size(); }

  /// Whether every value has a column of its own and lies in its range, and every absence is
  /// marked.
  [[nodiscard]] bool covers(const Features& features) const;

  void encode(std::span<const Features> features, Encoded& out) const;
  /// The same for the rows of a matrix with `size` numbers in each.
  void encode(std::span<const double> matrix, std::size_t size, Encoded& out) const;
  /// Matches a table's columns, none of whose numbers may be levels, for `encode_planned`.
  void plan(std::span<const ActionColumn> table, Encoded& out) const;
  void encode_planned(std::size_t first, std::size_t count, Encoded& out) const;

  void store(auto& archive) {
    archive(columns_, categorical_);
    if (archive.reading) archive.require(index());
  }

 private:
  struct Derived {
    std::size_t column, number;
  };
  /// Builds all that follows from the columns. False if they make no sense.
  bool index();
  [[nodiscard]] bool takes_vectors_of(std::size_t size) const;
  /// `numbers` has a row of `number_count_` values for each of the output. False if any is not
  /// finite.
  bool encode_numbers(const double* numbers, Encoded& out) const;

  void add_level(std::uint64_t name, std::uint64_t level, std::size_t row, Encoded& out) const;
  void finish_cells(Encoded& out) const;
  void encode_logarithms(const double* numbers, Encoded& out) const;

  std::vector<Column> columns_;
  std::vector<std::uint64_t> categorical_;

  std::size_t number_count_ = 0;  // the linear columns, which come first
  bool positional_ = false;       // they are named "0", "1" and so on
  Matrix<double> linear_;         // the four parts of their scalings, a row each
  std::vector<Derived> logarithms_, indicators_;
  std::vector<bool> marked_;  // for each number, whether it has an indicator
  KeyMap<std::size_t> number_of_, level_column_, other_column_;
};

}  // namespace tailwise
