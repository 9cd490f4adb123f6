// Kernels that add up products of rows, from which sums, factors and their inverses are built.
#pragma once

#include "linalg/level/simd.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays, readability-use-std-min-max)
namespace tailwise::TAILWISE_LEVEL {

inline void add_outer(double* sums, size_t stride, double weight, const double* left, size_t rows,
                      const double* right, size_t columns) {
  for (size_t i = 0; i < rows; ++i, sums += stride) {
    if (left[i] == 0) continue;
    const double factor = weight * left[i];
    for (size_t j = 0; j < columns; j += double_lanes) {
      store(sums + j, load(sums + j) + (factor * load(right + j)));
    }
  }
}

inline constexpr std::ptrdiff_t product_rows = ProductTask::most_rows;

// The product's `width` registers of columns from `first` on.
template <std::ptrdiff_t width, bool subtract>
void add_product_panel(const ProductTask& __restrict task, std::ptrdiff_t first) {
  using Index = std::ptrdiff_t;
  constexpr Index step = double_lanes;
  const auto rows = static_cast<Index>(task.rows);
  const auto depth = static_cast<Index>(task.depth);
  const auto row = [&](Index i) { return i < rows ? i : rows - 1; };  // spares repeat the last
  const auto place = [&](Index n) {
    return task.sums + (row(n / width) * task.stride) + first + (n % width * step);
  };
  const auto left = [&](Index i, Index k) {
    const double value = task.left[(row(i) * task.row_step) + (k * task.depth_step)];
    return subtract ? -value : value;
  };
  Vector<double> sums[product_rows * width];
#pragma GCC unroll 24
  for (Index n = 0; n < product_rows * width; ++n) sums[n] = load(place(n));
  for (Index k = task.triangular ? first : 0; k < depth; ++k) {
    const double* right = task.right + (k * task.right_stride) + first;
#pragma GCC unroll 24
    for (Index n = 0; n < product_rows * width; ++n) {
      sums[n] += left(n / width, k) * load(right + (n % width * step));
    }
  }
#pragma GCC unroll 8
  for (Index i = 0; i < product_rows; ++i) {
    if (i == rows) break;
    Vector<double>* const own = sums + (i * width);
    if (subtract && task.scales != nullptr) {
#pragma GCC unroll 24
      for (Index n = 0; n < i * width; ++n)
        own[n % width] += left(i, depth + (n / width)) * sums[n];
#pragma GCC unroll 3
      for (Index n = 0; n < width; ++n) own[n] *= task.scales[i];
    }
#pragma GCC unroll 3
    for (Index n = 0; n < width; ++n) store(place((i * width) + n), own[n]);
  }
}

template <bool subtract>
void add_signed_product(const ProductTask& task) {
  constexpr std::ptrdiff_t step = double_lanes;
  constexpr std::ptrdiff_t widest = step == 8 ? 3 : 1;  // AVX-512 has twice the registers
  const auto columns = static_cast<std::ptrdiff_t>(task.columns);
  std::ptrdiff_t j = 0;
  for (; j + ((widest - 1) * step) < columns; j += widest * step) {
    add_product_panel<widest, subtract>(task, j);
  }
  for (; j < columns; j += step) add_product_panel<1, subtract>(task, j);
}

inline void add_product(const ProductTask& __restrict task) {
  task.subtract ? add_signed_product<true>(task) : add_signed_product<false>(task);
}

// The roots stay off the chain from one pivot to the next, which holds just one division.
inline bool factor_block(double* block, size_t stride, size_t size, double* inverse_roots) {
  constexpr size_t most = ProductTask::most_rows;
  Vector<double, most> rows[most];
#pragma GCC unroll 8
  for (size_t i = 0; i < most; ++i) {
    __builtin_memcpy(rows + i, block + (smaller(i, size - 1) * stride), sizeof rows[i]);
  }
#pragma GCC unroll 8
  for (size_t j = 0; j < most; ++j) {
    if (j == size) break;
    const double pivot = rows[j][j];
    if (!(pivot > 0)) return false;
    const double inverse = 1 / pivot;
#pragma GCC unroll 8
    for (size_t i = j + 1; i < most; ++i) rows[i] -= (rows[j][i] * inverse) * rows[j];
    inverse_roots[j] = __builtin_sqrt(pivot) * inverse;
    rows[j] *= inverse_roots[j];
    __builtin_memcpy(block + (j * stride), rows + j, sizeof rows[j]);
  }
  return true;
}

}  // namespace tailwise::TAILWISE_LEVEL
// NOLINTEND(modernize-avoid-c-arrays, readability-use-std-min-max)
