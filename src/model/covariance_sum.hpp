#pragma once

#include <cstdint>
#include <span>

#include "base/random.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/kernels.hpp"

namespace tailwise {

/// Adds up covariances, and gives the F for which the sum is F F'.
///
/// A narrow sum gets its triangular factor. That of a wide one would make every score cost the
/// square of the width, so F is then a random projection of it onto a few columns. A variance from
/// that is right on average, and its root is off by about a fifth, afresh after every refit.
class CovarianceSum {
 public:
  static constexpr std::size_t most_exact = 48;
  /// With the heads, these fill the widest register.
  static constexpr std::size_t projections = padded<float>(1) - head_count;

  [[nodiscard]] static std::size_t factor_columns(std::size_t size) {
    return size > most_exact ? projections : size;
  }

  /// Starts again from 0. The projection follows from `seed`.
  void reset(std::size_t size, std::uint64_t seed);
  /// Adds weight R'R, for a lower triangular R.
  void add(double weight, const Matrix<double>& root);
  /// Adds independent variances to the leading columns.
  void add_independent(double weight, std::span<const double> variances);
  /// Writes F into rows that hold zeros.
  void write_factor(float* rows, std::size_t stride);

 private:
  [[nodiscard]] bool exact() const { return sum_.columns() <= most_exact; }
  /// `projections` numbers whose squares add up to `variance`, with random signs.
  void draw_signs(double variance, double* values);

  Matrix<double> sum_;  // the upper triangle, or F'
  Matrix<double> left_;
  Cholesky factor_;
  Random random_{0};
};

}  // namespace tailwise
