// Kernels that take a matrix row by row.
#pragma once

#include "linalg/level/simd.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays, readability-use-std-min-max)
namespace tailwise::TAILWISE_LEVEL {

inline void weigh_rows(const PaddedRows& given, const double* weights, double* sum) {
  const PaddedRows rows = given;  // a copy, which the stores below cannot alias
  for (size_t column = 0; column < rows.columns; column += double_lanes) {
    const double* panel = rows.values + column;
    Vector<double> even = {};
    Vector<double> odd = {};
    size_t i = rows.triangular && column > head_count ? column - head_count : 0;
    for (; i + 1 < rows.count; i += 2) {
      even += weights[i] * load(panel + (i * rows.stride));
      odd += weights[i + 1] * load(panel + ((i + 1) * rows.stride));
    }
    if (i < rows.count) even += weights[i] * load(panel + (i * rows.stride));
    store(sum + column, even + odd);
  }
}

inline void dot_rows(const PaddedRows& given, const double* vector, double* products) {
  const PaddedRows rows = given;
  for (size_t i = 0; i < rows.count; ++i) {
    const double* row = rows.values + (i * rows.stride);
    const size_t end = rows.triangular ? head_count + i + 1 : rows.columns;
    Vector<double> sum = {};
    for (size_t j = 0; j < end; j += double_lanes) sum += load(row + j) * load(vector + j);
    products[i] = sum_lanes<double>(sum);
  }
}

inline void squared_lengths(const double* rows, size_t count, size_t columns, double* squares) {
  if (columns < double_lanes) {
    for (size_t i = 0; i < count; ++i, rows += columns) {
      double sum = 0;
      for (size_t j = 0; j < columns; ++j) sum += rows[j] * rows[j];
      squares[i] = sum;
    }
    return;
  }
  // A row's last load ends with the row, and the lanes that earlier loads covered are dropped.
  const size_t last = columns - double_lanes;
  Vector<double> position;
  for (size_t lane = 0; lane < double_lanes; ++lane) position[lane] = static_cast<double>(lane);
  const auto fresh =
      position >= static_cast<double>(double_lanes - 1 - ((columns - 1) % double_lanes));
  for (size_t i = 0; i < count; ++i, rows += columns) {
    const Vector<double> tail = fresh ? load(rows + last) : Vector<double>{};
    Vector<double> sum = tail * tail;
    for (size_t j = 0; j < last; j += double_lanes) sum += load(rows + j) * load(rows + j);
    squares[i] = sum_lanes<double>(sum);
  }
}

// Transposes a square of 2 or 4 rows.
template <class Part, size_t size>
void turn(Part (&rows)[size]) {
  if constexpr (size == 2) {
    const Part first = __builtin_shufflevector(rows[0], rows[1], 0, 2);
    rows[1] = __builtin_shufflevector(rows[0], rows[1], 1, 3);
    rows[0] = first;
  } else {
    const Part pairs[] = {__builtin_shufflevector(rows[0], rows[1], 0, 4, 2, 6),
                          __builtin_shufflevector(rows[0], rows[1], 1, 5, 3, 7),
                          __builtin_shufflevector(rows[2], rows[3], 0, 4, 2, 6),
                          __builtin_shufflevector(rows[2], rows[3], 1, 5, 3, 7)};
    for (size_t i = 0; i < 2; ++i) {
      rows[i] = __builtin_shufflevector(pairs[i], pairs[i + 2], 0, 1, 4, 5);
      rows[i + 2] = __builtin_shufflevector(pairs[i], pairs[i + 2], 2, 3, 6, 7);
    }
  }
}

// Columns that lie in one piece are turned in square tiles.
inline void interleave(const StridedColumn* columns, size_t width, size_t first, size_t count,
                       double* rows) {
  constexpr size_t tile = double_lanes < 4 ? 2 : 4;
  using Part = Vector<double, tile>;
  for (size_t next = 0; next < width; next += tile) {
    // The last tile overlaps the one before.
    const size_t left = width < tile ? 0 : smaller(next, width - tile);
    const size_t right = smaller(left + tile, width);
    bool in_one_piece = width >= tile;
    for (size_t j = left; j < right; ++j) in_one_piece = in_one_piece && columns[j].step == 1;
    size_t row = 0;
    for (; in_one_piece && row + tile <= count; row += tile) {
      Part parts[tile];
#pragma GCC unroll 4
      for (size_t j = 0; j < tile; ++j)
        __builtin_memcpy(parts + j, columns[left + j].first + first + row, sizeof(Part));
      turn(parts);
#pragma GCC unroll 4
      for (size_t i = 0; i < tile; ++i) store(rows + ((row + i) * width) + left, parts[i]);
    }
    for (size_t j = left; j < right; ++j) {
      const StridedColumn column = columns[j];
      for (size_t i = row; i < count; ++i) {
        rows[(i * width) + j] = column.first[static_cast<std::ptrdiff_t>(first + i) * column.step];
      }
    }
  }
}

inline void scale_rows(double* rows, size_t count, size_t columns, const double* scales) {
  for (size_t i = 0; i < count; ++i, rows += columns) {
    const double scale = scales[i];
    if (columns < double_lanes) {
      for (size_t j = 0; j < columns; ++j) rows[j] *= scale;
      continue;
    }
    // The last vector may overlap the one before it, so it is read first.
    const size_t last = columns - double_lanes;
    const Vector<double> tail = load(rows + last);
    for (size_t j = 0; j < last; j += double_lanes) store(rows + j, scale * load(rows + j));
    store(rows + last, scale * tail);
  }
}

}  // namespace tailwise::TAILWISE_LEVEL
// NOLINTEND(modernize-avoid-c-arrays, readability-use-std-min-max)
