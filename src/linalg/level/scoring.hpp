// Kernels that turn an offer into predictions and variances.
#pragma once

#include "linalg/level/simd.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays, readability-use-std-min-max)
namespace tailwise::TAILWISE_LEVEL {

// 0 in the lanes that hold heads and 1 in the others, for the panel that starts at `column`.
template <class T>
Vector<T> factor_mask(size_t column) {
  Vector<T> position;
  for (size_t lane = 0; lane < lanes<T>; ++lane) position[lane] = static_cast<T>(lane);
  return position + static_cast<T>(column) >= T{head_count} ? Vector<T>{} + 1 : Vector<T>{};
}

// The sums of neighbouring lanes: those of `first`, then those of `second`.
template <class T>
Vector<T> add_neighbours(Vector<T> first, Vector<T> second) {
  return [&]<size_t... lane>(std::index_sequence<lane...>) {
    return __builtin_shufflevector(first, second, (2 * lane)...) +
           __builtin_shufflevector(first, second, (2 * lane + 1)...);
  }(std::make_index_sequence<lanes<T>>());
}

// totals[i] = the sum of the lanes of vectors[i], in which each total still fills `spread` lanes.
template <class T, size_t totals, size_t count = totals, size_t spread = lanes<T>>
[[gnu::always_inline]] inline void store_totals(T* target, Vector<T>* vectors) {
  if constexpr (spread == 1) {
    __builtin_memcpy(target, vectors, totals * sizeof(T));
  } else {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i += 2) {
      vectors[i / 2] = add_neighbours<T>(vectors[i], vectors[count == 1 ? i : i + 1]);
    }
    store_totals<T, totals, (count + 1) / 2, spread / 2>(target, vectors);
  }
}

// Moves the heads of four products, whose panel starts at `column`, to their lines.
template <class T>
[[gnu::always_inline]] inline void store_heads(T* scores, size_t stride, size_t column,
                                               const Vector<T>* sums) {
  static_assert(head_count == 3);
  if constexpr (lanes<T> > head_count) {
    const auto front = __builtin_shufflevector(sums[0], sums[0], 0, 1, 2, 3);
    const auto second = __builtin_shufflevector(sums[1], sums[1], 0, 1, 2, 3);
    const auto third = __builtin_shufflevector(sums[2], sums[2], 0, 1, 2, 3);
    const auto back = __builtin_shufflevector(sums[3], sums[3], 0, 1, 2, 3);
    const auto early = __builtin_shufflevector(front, second, 0, 4, 1, 5);
    const auto late = __builtin_shufflevector(third, back, 0, 4, 1, 5);
    store(scores, __builtin_shufflevector(early, late, 0, 1, 4, 5));
    store(scores + stride, __builtin_shufflevector(early, late, 2, 3, 6, 7));
    store(scores + (2 * stride),
          __builtin_shufflevector(__builtin_shufflevector(front, second, 2, 6, 3, 7),
                                  __builtin_shufflevector(third, back, 2, 6, 3, 7), 0, 1, 4, 5));
  } else {
    for (size_t head = column; head < smaller(column + lanes<T>, head_count); ++head) {
      for (size_t i = 0; i < 4; ++i) scores[(head * stride) + i] = sums[i][head - column];
    }
  }
}

// Scores `block` pairs of a vector and a matrix, starting with pair `first`, one panel of columns
// at a time: `multiply(sums, column, top)` adds up the matrices' rows from `top` on. The sums stay
// in registers, and there are enough of them to hide the latency of a multiply-add. Every pair gets
// the same arithmetic, so equal actions get equal scores.
template <size_t block, class T>
[[gnu::always_inline]] inline void score_block(const ScoreTask<T>& task, size_t first,
                                               auto multiply) {
  Vector<T> squares[block] = {};
  size_t column = 0;
  for (; column < head_count; column += lanes<T>) {
    Vector<T> sums[block] = {};
    multiply(sums, column, 0);
#pragma GCC unroll 2
    for (size_t i = 0; i < block; i += 4) {
      store_heads<T>(task.scores + first + i, task.score_stride, column, sums + i);
    }
    const Vector<T> mask = factor_mask<T>(column);
#pragma GCC unroll 8
    for (size_t i = 0; i < block; ++i) squares[i] += (sums[i] * mask) * (sums[i] * mask);
  }
  for (; column < head_count + task.factor_columns; column += lanes<T>) {
    Vector<T> sums[block] = {};
    multiply(sums, column, task.triangular ? column - head_count : 0);
#pragma GCC unroll 8
    for (size_t i = 0; i < block; ++i) squares[i] += sums[i] * sums[i];
  }
  store_totals<T, block>(task.scores + (head_count * task.score_stride) + first, squares);
}

template <size_t block, class T>
[[gnu::always_inline]] inline void score_rows(const ScoreTask<T>& task, size_t first) {
  const T* vectors[block];
  for (size_t i = 0; i < block; ++i) {
    vectors[i] = task.rows + (smaller(first + i, task.row_count - 1) * task.row_stride);
  }
  // Eight rows of doubles fill one cache line for each feature.
  const double* ahead =
      task.upcoming == nullptr ? nullptr : task.upcoming + (first * task.features);
  score_block<block>(task, first, [&](Vector<T>* sums, size_t column, size_t top) {
    for (size_t j = top; j < task.features; ++j) {
      if (column == 0 && ahead != nullptr) __builtin_prefetch(ahead + (8 * j));
      const Vector<T> weights = load(task.matrix + (j * task.matrix_stride) + column);
#pragma GCC unroll 8
      for (size_t i = 0; i < block; ++i) sums[i] += vectors[i][j] * weights;
    }
  });
}

template <class T>
void score(const ScoreTask<T>& __restrict task) {
  size_t row = 0;
  for (; row + 4 < task.row_count; row += 8) score_rows<8>(task, row);
  if (row < task.row_count) score_rows<4>(task, row);
}

template <size_t block>
[[gnu::always_inline]] inline void score_matrices(const ScoreTask<float>& task,
                                                  const MatrixChoice& choice, size_t first) {
  const float* matrices[block];
#pragma GCC unroll 8
  for (size_t i = 0; i < block; ++i) {
    const size_t number = choice.numbers[smaller(first + i, task.row_count - 1)] + 1;
    matrices[i] = task.matrix + ((number < choice.count ? number : 0) * choice.size);
  }
  size_t start = 0;
  score_block<block>(task, first, [&](Vector<float>* sums, size_t column, size_t top) {
    while (start < task.features && choice.used[start] < top) ++start;
    for (size_t at = start; at < task.features; ++at) {
      const size_t j = choice.used[at];
      const size_t offset = (j * task.matrix_stride) + column;
#pragma GCC unroll 8
      for (size_t i = 0; i < block; ++i) sums[i] += task.rows[j] * load(matrices[i] + offset);
    }
  });
}

inline void score_each(const ScoreTask<float>& __restrict task,
                       const MatrixChoice& __restrict choice) {
  size_t row = 0;
  for (; row + 4 < task.row_count; row += 8) score_matrices<8>(task, choice, row);
  if (row < task.row_count) score_matrices<4>(task, choice, row);
}

inline bool standardize(const StandardizeTask& __restrict task) {
  using Doubles = Vector<double>;
  constexpr size_t width = double_lanes;
  constexpr size_t block = 4;  // rows that share the loading of a panel's scalings
  if (task.features == 0) return true;
  Doubles unusual[block] = {};  // 0 times anything but a finite number is NaN
  const auto map = [&](size_t first, size_t count, size_t j, auto value_of) {
    const Doubles centre = load(task.centre + j);
    const Doubles inverse_scale = load(task.inverse_scale + j);
    const Doubles low = load(task.low + j);
    const Doubles high = load(task.high + j);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) {
      const Doubles value = value_of(task.rows + ((first + i) * task.features) + j);
      unusual[i] += value * 0;
      Doubles scaled = (value - centre) * inverse_scale;
      scaled = scaled == scaled ? scaled : Doubles{};  // NOLINT(misc-redundant-expression): NaN
      store(task.output + ((first + i) * task.output_stride) + j,
            __builtin_convertvector(clamp(scaled, low, high), Vector<float, width>));
    }
  };
  // The last panel overlaps the one before, and ends the row. That of a short row runs on into
  // later rows, which land in the output's spare room.
  const size_t last = task.features - smaller(task.features, width);
  const auto map_rows = [&](size_t first, size_t count) {
    const auto whole = [](const double* values) { return load(values); };
    for (size_t j = 0; j < last; j += width) map(first, count, j, whole);
    map(first, count, last, whole);
  };
  const auto can_load = [&](size_t row) {
    return row < task.row_count && (task.row_count - row) * task.features >= width;
  };
  size_t row = 0;
  for (; can_load(row + block - 1); row += block) map_rows(row, block);
  for (; can_load(row); ++row) map_rows(row, 1);
  for (; row < task.row_count; ++row) {
    map(row, 1, 0, [&](const double* values) {
      return [&]<size_t... lane>(std::index_sequence<lane...>) {
        return Doubles{(lane < task.features ? values[lane] : 0)...};
      }(std::make_index_sequence<width>());
    });
  }
  return sum_lanes<double>((unusual[0] + unusual[1]) + (unusual[2] + unusual[3])) == 0;
}

}  // namespace tailwise::TAILWISE_LEVEL
// NOLINTEND(modernize-avoid-c-arrays, readability-use-std-min-max)
