#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "linalg/cholesky.hpp"
#include "linalg/kernels.hpp"

namespace tailwise {

/// Adds up covariances, and gives the lower triangular F for which the sum is F F'.
class CovarianceSum {
 public:
  /// With the heads, these fill the widest register.
  static constexpr std::size_t projections = padded<float>(1) - head_count;

  /// Starts again from 0.
  void reset(std::size_t size) { sum_.reset(size, size); }
  /// Adds weight R'R, for a lower triangular R.
  void add(double weight, const Matrix<double>& root);
  /// Adds independent variances to the leading columns.
  void add_independent(double weight, std::span<const double> variances);
  /// Writes F into rows that hold zeros.
  void write_factor(float* rows, std::size_t stride);
  /// After that, writes a random projection of F onto a few columns. A variance from it is right on
  /// average, and its root is off by about a fifth.
  void write_projection(std::uint64_t seed, float* rows, std::size_t stride);

 private:
  Matrix<double> sum_;  // its upper triangle
  Matrix<double> scratch_;
  std::vector<double> zeros_;
  Cholesky factor_;
};

}  // namespace tailwise
