// The loops that run in every round. The folder `level` is compiled once for each instruction set,
// so this header holds only plain data: an inline function here could be emitted with AVX-512 and
// then be picked by the linker for everyone.
//
// "Padded" means readable, and for outputs writable, up to a multiple of 64 bytes, as a Matrix row.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tailwise {

/// A scoring matrix has a row for each feature. Its first columns, the heads, are the coefficients
/// of linear predictors. The others hold R, where R R' is a covariance, so that one product x' M
/// gives both the predictions and, as the squared length of the rest, the variance x' R R' x.
inline constexpr std::size_t head_count = 3;

template <class T>
struct ScoreTask {
  const T* rows;  ///< the vectors x
  std::size_t row_count, row_stride, features;
  const T* matrix;  ///< padded with zeros
  std::size_t matrix_stride, factor_columns;
  bool triangular;  ///< R is lower triangular, which halves the work
  /// Output. Line h < head_count takes the predictions of head h, and the next line the variances.
  T* scores;  ///< padded
  std::size_t score_stride;
  /// As many doubles as the vectors have numbers, to bring into the cache meanwhile; or null.
  const double* upcoming = nullptr;
};

/// Which of several scoring matrices, laid end to end, each pair of a ScoreTask uses.
struct MatrixChoice {
  /// Pair k uses matrix numbers[k] + 1, or matrix 0 if there is no such.
  const std::size_t* numbers;
  std::size_t count, size;  ///< of the matrices, and of each in numbers
  /// The positions, in rising order, at which the vector is not 0. `features` counts them.
  const std::uint32_t* used;
};

/// Maps each number to clamp((x - centre) * inverse_scale, low, high), and NaN to 0.
struct StandardizeTask {
  const double* rows;  ///< not padded
  std::size_t row_count, features;
  const double *centre, *inverse_scale, *low, *high;  ///< one for each feature, padded
  float* output;                                      ///< with room for 16 more after each row
  std::size_t output_stride;
};

struct StridedColumn {
  const double* first;
  std::ptrdiff_t step;
};

/// Rows that are padded with zeros.
struct PaddedRows {
  const double* values;
  std::size_t count, stride, columns;
  bool triangular;  ///< they are a scoring matrix whose R is lower triangular
};

/// sums[i][j] += left(i, k) * right[k][j], for each k < depth in turn. It rounds the same however
/// the depth is divided among calls. Steps and strides may be negative.
struct ProductTask {
  static constexpr std::size_t most_rows = 8;

  double* sums;  ///< padded
  std::ptrdiff_t stride;
  std::size_t rows, columns, depth;
  const double* left;  ///< left(i, k) is left[i * row_step + k * depth_step]
  std::ptrdiff_t row_step, depth_step;
  const double* right;  ///< padded
  std::ptrdiff_t right_stride;
  bool subtract = false;
  bool triangular = false;  ///< right[k][j] is 0 for j > k
  /// With `subtract`, these make it a triangular solve. Each row i also loses left(i, depth + k)
  /// times each finished row k above it, and is then multiplied by scales[i].
  const double* scales = nullptr;
};

struct Kernels {
  const char* level;
  std::size_t vector_bytes;
  void (*score_double)(const ScoreTask<double>& task);
  void (*score_float)(const ScoreTask<float>& task);
  /// Scores the single vector `task.rows` against each of `task.row_count` matrices.
  void (*score_each)(const ScoreTask<float>& task, const MatrixChoice& choice);
  /// sum = the rows, each times its weight, added up. `sum` is padded.
  void (*weigh_rows)(const PaddedRows& rows, const double* weights, double* sum);
  /// products[i] = rows[i] . vector, which is padded with finite numbers.
  void (*dot_rows)(const PaddedRows& rows, const double* vector, double* products);
  /// The squared length of each of `count` rows that are not padded.
  void (*squared_lengths)(const double* rows, std::size_t count, std::size_t columns,
                          double* squares);
  /// Multiplies each of `count` rows that are not padded by its scale.
  void (*scale_rows)(double* rows, std::size_t count, std::size_t columns, const double* scales);
  /// Copies `count` rows, from row `first` on, out of `width` columns into rows that are not
  /// padded.
  void (*interleave)(const StridedColumn* columns, std::size_t width, std::size_t first,
                     std::size_t count, double* rows);
  /// Fills two padded arrays with draws that follow from `key` alone: uniform on (0, 1), or
  /// standard normal to about six digits.
  void (*draw)(std::uint64_t key, bool normal, double* first, double* second, std::size_t count);
  /// In place, on a padded array, to about 15 digits. It saturates at exp(-700) and exp(700).
  void (*exp_double)(double* values, std::size_t count);
  /// Returns false if any input was NaN or infinite.
  bool (*standardize)(const StandardizeTask& task);
  /// sums[i][j] += weight * left[i] * right[j] for i < rows and j < columns. `sums` and `right` are
  /// padded.
  void (*add_outer)(double* sums, std::size_t stride, double weight, const double* left,
                    std::size_t rows, const double* right, std::size_t columns);
  void (*add_product)(const ProductTask& task);
  /// Turns the upper triangle of a padded square A of at most 8 rows into that of U, where A = U'U,
  /// and gives the inverses of U's diagonal. False if A is not positive definite.
  bool (*factor_block)(double* block, std::size_t stride, std::size_t size, double* inverse_roots);
  /// In place, on padded arrays, to about six digits. exp saturates near 1e-35 and 1e35.
  void (*exp)(float* values, std::size_t count);
  /// sign(x) log(1 + |x|).
  void (*signed_log)(float* values, std::size_t count);
};

/// The kernels in use: see `kernel_level`.
const Kernels& kernels();

/// The levels that this processor runs, best first, ending with a null pointer.
const Kernels* const* supported_kernels();

}  // namespace tailwise
