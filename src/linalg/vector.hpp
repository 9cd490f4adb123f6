#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <span>

#include "linalg/kernels.hpp"
#include "linalg/matrix.hpp"

namespace tailwise {

inline double square(double x) { return x * x; }

inline double dot(std::span<const double> left, const double* right) {
  return std::transform_reduce(left.begin(), left.end(), right, 0.0);
}

inline double squared_length(std::span<const double> vector) { return dot(vector, vector.data()); }

/// The logarithm of the product of positive numbers.
inline double log_product(std::span<const double> values) {
  double sum = 0;
  double product = 1;
  for (const double value : values) {
    const double next = product * value;
    if (next > 1e-250 && next < 1e250) {
      product = next;
    } else {
      sum += std::log(product);
      product = value;
    }
  }
  return sum + std::log(product);
}

/// sum += weight * values
inline void add_multiple(std::span<double> sum, double weight, const double* values) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += weight * values[i];
}

/// The position of the first largest value.
inline std::size_t argmax(std::span<const double> values) {
  return static_cast<std::size_t>(std::ranges::max_element(values) - values.begin());
}

inline PaddedRows first_rows(const Matrix<double>& matrix, std::size_t count) {
  return {.values = matrix[0],
          .count = count,
          .stride = matrix.stride(),
          .columns = matrix.columns(),
          .triangular = false};
}

}  // namespace tailwise
