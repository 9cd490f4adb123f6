#include "model/covariance_sum.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace tailwise {

void CovarianceSum::reset(std::size_t size, std::uint64_t seed) {
  sum_.reset(factor_columns(size), size);
  random_ = Random(seed);
}

void CovarianceSum::draw_signs(double variance, double* values) {
  const double size = std::sqrt(variance / projections);
  const std::array both{size, -size};
  const std::uint64_t bits = random_();
  for (std::size_t c = 0; c < projections; ++c) values[c] = both[(bits >> c) & 1U];
}

void CovarianceSum::add(double weight, const Matrix<double>& root) {
  const std::size_t size = sum_.columns();
  if (exact()) {
    left_ = root;
    for (double& value : left_.flat()) value *= weight;
    add_upper(sum_, {.left = left_, .right = root, .depth = size, .triangular = true});
    return;
  }
  left_.reshape(size, projections);
  for (std::size_t k = 0; k < size; ++k) draw_signs(weight, left_[k]);
  add_product(sum_, {.left = left_, .right = root, .depth = size, .triangular = true});
}

void CovarianceSum::add_independent(double weight, std::span<const double> variances) {
  std::array<double, projections> terms{};
  for (std::size_t j = 0; j < variances.size(); ++j) {
    if (exact()) {
      sum_[j][j] += weight * variances[j];
      continue;
    }
    draw_signs(weight * variances[j], terms.data());
    for (std::size_t c = 0; c < projections; ++c) sum_[c][j] += terms[c];
  }
}

void CovarianceSum::write_factor(float* rows, std::size_t stride) {
  static constexpr std::array<double, most_exact> zeros{};
  const std::size_t size = sum_.columns();
  if (exact()) factor_.factor(sum_, std::span(zeros).first(size));
  const Matrix<double>& transposed = exact() ? factor_.upper() : sum_;
  for (std::size_t c = 0; c < transposed.rows(); ++c) {
    const double* const column = transposed[c];
    for (std::size_t j = exact() ? c : 0; j < size; ++j) {
      // No subnormal number may come of squaring it.
      rows[(j * stride) + c] = std::abs(column[j]) < 1e-16 ? 0 : static_cast<float>(column[j]);
    }
  }
}

}  // namespace tailwise
