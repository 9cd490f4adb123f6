#include "model/glm/covariance_sum.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <optional>
#include <vector>

#include "base/random.hpp"
#include "linalg/vector.hpp"

namespace tailwise {
namespace {

// x'F F'x over the true variance, for a sum of one dense covariance and one diagonal.
double variance_ratio(std::size_t size, std::optional<std::uint64_t> projection) {
  Random random(size);
  Matrix<double> root(size, size);
  std::vector<double> x(size);
  std::vector<double> variances(size);
  double wanted = 0;
  for (std::size_t i = 0; i < size; ++i) {
    x[i] = random.uniform() - 0.5;
    variances[i] = random.uniform();
    for (std::size_t j = 0; j <= i; ++j) root[i][j] = random.uniform() - 0.5;
    wanted += (0.3 * square(dot(x, root[i]))) + (2 * variances[i] * square(x[i]));
  }
  CovarianceSum sum;
  sum.reset(size);
  sum.add(0.3, root);
  sum.add_independent(2, variances);
  Matrix<float> factor(size, size);
  sum.write_factor(factor[0], factor.stride());
  if (projection) {
    factor.reset(size, CovarianceSum::projections);
    sum.write_projection(*projection, factor[0], factor.stride());
  }
  double found = 0;
  for (std::size_t c = 0; c < factor.columns(); ++c) {
    double product = 0;
    for (std::size_t i = 0; i < size; ++i) product += x[i] * factor[i][c];
    found += square(product);
  }
  return found / wanted;
}

TEST(CovarianceSumTest, ItsFactorIsExact) {
  for (const std::size_t size : {1, 9, 50}) {
    EXPECT_NEAR(variance_ratio(size, std::nullopt), 1, 1e-5);
  }
}

TEST(CovarianceSumTest, ItsProjectionIsRightOnAverage) {
  constexpr int seeds = 400;
  double mean = 0;
  double misses = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    const double ratio = variance_ratio(49, seed);
    mean += ratio / seeds;
    misses += square(std::sqrt(ratio) - 1) / seeds;
  }
  EXPECT_NEAR(mean, 1, 0.06);  // three standard errors
  EXPECT_NEAR(std::sqrt(misses), 0.2, 0.03);
}

}  // namespace
}  // namespace tailwise
