#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "base/key_map.hpp"
#include "features/column.hpp"
#include "features/hashed_features.hpp"
#include "features/term.hpp"
#include "linalg/kernels.hpp"
#include "linalg/matrix.hpp"
#include "tailwise/table.hpp"

namespace tailwise {

/// An Encoder's output, and the space that it works in. Using one again saves allocations.
class Encoded {
 public:
  /// A level that has no column of its own.
  struct RareLevel {
    std::size_t row;
    std::uint64_t category, level;
  };

  Matrix<float> rows;
  std::vector<RareLevel> rare_levels;

 private:
  friend class Encoder;
  struct Cell {
    std::size_t row, column;
  };
  std::vector<double> numbers_;
  Matrix<float> logs_;
  std::vector<Cell> ones_;
  // The plan for a table: the column that each number comes from, any further ones of the same
  // name, and for each of the table's names the number that it is.
  std::vector<StridedColumn> sources_;
  std::vector<std::pair<std::size_t, StridedColumn>> repeated_;
  std::vector<std::size_t> numbers_of_names_;
};

/// Turns one side's features, contexts or actions, into rows: a 1, then a number for each column,
/// then one for each term.
class Encoder {
 public:
  Encoder() = default;
  /// `columns` are in the order that `survey` gives. A term whose columns are gone is left out.
  explicit Encoder(std::vector<Column> columns, std::vector<Term> terms = {});

  [[nodiscard]] std::span<const Column> columns() const { return columns_; }
  [[nodiscard]] std::span<const Term> terms() const { return terms_; }
  /// Where the terms start in a row, and its length.
  [[nodiscard]] std::size_t first_term() const { return 1 + columns_.size(); }
  [[nodiscard]] std::size_t width() const { return first_term() + terms_.size(); }
  /// Where in a row the column with this identity is, or 0 if there is none.
  [[nodiscard]] std::size_t place_of(std::uint64_t identity) const;

  /// The names of the features that a place in a row is made of; 0 for none.
  [[nodiscard]] std::array<std::uint64_t, 2> names_at(std::size_t place) const;
  /// False if its columns or terms make no sense, as in a damaged file.
  [[nodiscard]] bool is_sound() const { return is_sound_; }
  /// Whether every value has a column of its own and lies in its range, and every absence is
  /// marked.
  [[nodiscard]] bool covers(const HashedFeatures& features) const;

  void encode(const Features& features, Encoded& out) const;
  /// The same for learning. A number that is absurdly far out, as a placeholder is, counts as
  /// missing: at the end of the range, a few such rows would outweigh all the others.
  void encode(std::span<const HashedFeatures* const> features, Encoded& out) const;
  /// The same for a table, by column. `plan` checks some of its rows, and matches its names once;
  /// any of those rows may then be encoded.
  void plan(const FeatureTable& table, std::size_t first, std::size_t count, Encoded& out) const;
  void encode(const FeatureTable& table, std::size_t first, std::size_t count, Encoded& out) const;

  void store(auto& archive) {
    archive.fields("columns", columns_, "terms", terms_);
    if (archive.reading) archive.require(is_sound_ = index());
  }

 private:
  struct Derived {
    std::size_t column, number;
  };
  /// Builds all that follows from the columns. False if they make no sense.
  bool index();
  [[nodiscard]] bool takes_vectors_of(std::size_t size) const;
  [[nodiscard]] bool takes_as_it_is(const FeatureTable& table) const;
  /// `numbers` has a row of `number_count_` values for each of the output. False if any is not
  /// finite.
  bool encode_numbers(const double* numbers, Encoded& out) const;

  void begin_rows(std::size_t count, Encoded& out) const;
  void add_number(std::uint64_t name, double value, std::size_t row, Encoded& out) const;
  void add_level(std::uint64_t name, std::uint64_t level, std::size_t row, Encoded& out) const;
  void finish_cells(Encoded& out) const;
  void drop_absurd(Encoded& out) const;
  void encode_terms(Encoded& out) const;
  void encode_logarithms(const double* numbers, Encoded& out) const;

  std::vector<Column> columns_;
  std::vector<Term> terms_;

  bool is_sound_ = true;
  std::size_t number_count_ = 0;  // the linear columns, which come first
  bool positional_ = false;       // they are named "0", "1" and so on
  Matrix<double> linear_;         // the four parts of their scalings, a row each
  std::vector<double> reaches_;   // beyond which each is absurd
  std::vector<Derived> logarithms_, indicators_;
  std::vector<std::array<std::size_t, 2>> parents_;  // of each term, in a row
  std::vector<bool> marked_;                         // for each number, whether it has an indicator
  KeyMap<std::size_t> number_of_, level_column_, other_column_;
};

}  // namespace tailwise
