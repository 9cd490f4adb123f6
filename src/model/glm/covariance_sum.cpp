#include "model/glm/covariance_sum.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/random.hpp"

namespace tailwise {
namespace {

// No subnormal number may come of squaring it.
float to_single(double value) { return std::abs(value) < 1e-16 ? 0 : static_cast<float>(value); }

}  // namespace

void CovarianceSum::add(double weight, const Matrix<double>& root) {
  scratch_ = root;
  for (double& value : scratch_.flat()) value *= weight;
  add_upper(sum_, {.left = scratch_, .right = root, .depth = root.rows(), .triangular = true});
}

void CovarianceSum::add_independent(double weight, std::span<const double> variances) {
  for (std::size_t j = 0; j < variances.size(); ++j) sum_[j][j] += weight * variances[j];
}

void CovarianceSum::write_factor(float* rows, std::size_t stride) {
  const std::size_t size = sum_.rows();
  zeros_.resize(size);
  factor_.factor(sum_, zeros_);
  const Matrix<double>& upper = factor_.upper();
  constexpr std::size_t tile = 16;  // columns, so that neither side leaves the cache
  for (std::size_t left = 0; left < size; left += tile) {
    for (std::size_t j = left; j < size; ++j) {
      const std::size_t right = std::min(left + tile, j + 1);
      for (std::size_t c = left; c < right; ++c) rows[(j * stride) + c] = to_single(upper[c][j]);
    }
  }
}

void CovarianceSum::write_projection(std::uint64_t seed, float* rows, std::size_t stride) {
  const std::size_t size = sum_.rows();
  const double length = std::sqrt(1.0 / projections);
  const std::array lengths{length, -length};
  Random random(seed);
  Matrix<double> signs(size, projections);
  scratch_ = factor_.upper();
  for (std::size_t k = 0; k < size; ++k) {
    std::fill_n(scratch_[k], k, 0);
    const std::uint64_t bits = random();
    for (std::size_t c = 0; c < projections; ++c) signs[k][c] = lengths[(bits >> c) & 1U];
  }
  Matrix<double> projected(size, projections);
  add_product(projected, {.left = scratch_, .right = signs, .depth = size});
  for (std::size_t j = 0; j < size; ++j)
    std::transform(projected[j], projected[j] + projections, rows + (j * stride), to_single);
}

}  // namespace tailwise
