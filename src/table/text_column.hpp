// Gives a column of text, as all in a CSV file are, its type.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "table/spelling.hpp"
#include "table/table_reader.hpp"

namespace tailwise {

/// Which of a Spelling's two conventions a column follows.
enum class Convention : std::uint8_t { open, first, second };

/// A batch whose columns are still text.
class TextBatch {
 public:
  explicit TextBatch(const TableRows& its_rows) : rows(&its_rows) {}

  /// The decimal marks that its columns show.
  const std::set<Convention>& decimal_marks();

  const TableRows* rows;

 private:
  std::optional<std::set<Convention>> decimal_marks_;
};

/// Turns one column of one file from text into numbers or times.
class Converter {
 public:
  /// A column is `required` to have its type if that was not guessed.
  Converter(ColumnRequest::Type type, bool required)
      : times_(type == ColumnRequest::Type::time), required_(required) {}

  ArrowColumn convert(TextBatch& batch, const ArrowColumn& column);

 private:
  [[nodiscard]] Spelling spell(std::string_view cell) const;
  double value(TextBatch& batch, const ArrowColumn& column, std::size_t row);
  Convention settle(TextBatch& batch, const ArrowColumn& column, const Spelling& spelling) const;

  bool times_, required_;
  Convention convention_ = Convention::open;
  std::optional<bool> serial_dates_;  // as the first cell shows
};

/// By the first cells that hold something; `automatic` if none does.
ColumnRequest::Type guess_type(const ArrowColumn& column, std::size_t rows);

/// Refuses a column that is all "PHONE" where a bandit has learnt "phone": it would count for
/// nothing.
void check_letter_case(const TableRows& rows, const ArrowColumn& column,
                       std::span<const std::string> levels);

}  // namespace tailwise
