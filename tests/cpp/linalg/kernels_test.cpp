// Every kernel, at every level that this processor has, against its plain definition.
#include "linalg/kernels.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

#include "base/random.hpp"
#include "linalg/matrix.hpp"

namespace tailwise {
namespace {

std::vector<const Kernels*> levels() {
  std::vector<const Kernels*> found;
  for (const auto* level = supported_kernels(); *level != nullptr; ++level) found.push_back(*level);
  return found;
}

class KernelsTest : public testing::TestWithParam<const Kernels*> {
 protected:
  double draw() { return (2 * random_.uniform()) - 1; }

  template <class T>
  Matrix<T> filled(std::size_t rows, std::size_t columns, bool triangular = false) {
    Matrix<T> matrix(rows, columns);
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < (triangular ? head_count + i + 1 : columns); ++j) {
        matrix[i][j] = static_cast<T>(draw());
      }
    }
    return matrix;
  }

  template <class T>
  static ScoreTask<T> task_for(const Matrix<T>& rows, const Matrix<T>& matrix, bool triangular,
                               Matrix<T>& scores) {
    return {.rows = rows[0],
            .row_count = scores.columns(),
            .row_stride = rows.stride(),
            .features = matrix.rows(),
            .matrix = matrix[0],
            .matrix_stride = matrix.stride(),
            .factor_columns = matrix.columns() - head_count,
            .triangular = triangular,
            .scores = scores[0],
            .score_stride = scores.stride()};
  }

  // Each sum has at most 70 terms of size 1, so 200 rounding errors is a safe bound.
  template <class T>
  static void expect_scores(const T* x, const Matrix<T>& matrix, const Matrix<T>& scores,
                            std::size_t k) {
    const double tolerance = 200 * std::numeric_limits<T>::epsilon();
    double variance = 0;
    for (std::size_t column = 0; column < matrix.columns(); ++column) {
      double sum = 0;
      for (std::size_t j = 0; j < matrix.rows(); ++j) sum += double{x[j]} * matrix[j][column];
      if (column < head_count) {
        EXPECT_NEAR(scores[column][k], sum, tolerance);
      } else {
        variance += sum * sum;
      }
    }
    EXPECT_NEAR(scores[head_count][k], variance, tolerance * (1 + variance));
  }

  template <class T>
  void check_score(void (*score)(const ScoreTask<T>&)) {
    for (const std::size_t features : {1, 2, 5, 13, 14, 33, 70}) {
      for (const std::size_t count : {1, 4, 5, 8, 21}) {
        for (const bool triangular : {false, true}) {
          const auto rows = filled<T>(count, features);
          const auto matrix =
              filled<T>(features, head_count + features + (triangular ? 0 : 9), triangular);
          Matrix<T> scores(head_count + 1, count);
          score(task_for(rows, matrix, triangular, scores));
          for (std::size_t k = 0; k < count; ++k) expect_scores(rows[k], matrix, scores, k);
        }
      }
    }
  }

 private:
  Random random_{1};
};

TEST_P(KernelsTest, ScoresDoubles) { check_score(GetParam()->score_double); }
TEST_P(KernelsTest, ScoresFloats) { check_score(GetParam()->score_float); }

TEST_P(KernelsTest, ScoresOneVectorAgainstEachMatrix) {
  constexpr std::size_t none = std::numeric_limits<std::size_t>::max();
  const std::vector<std::size_t> numbers = {2, none, 0, 1, 3, 2, 0, 1, 1, 2, 0};
  for (const std::size_t features : {1, 13, 40}) {
    auto x = filled<float>(1, features);
    std::vector<std::uint32_t> used;
    for (std::uint32_t j = 0; j < features; ++j) {
      if (j % 3 == 1) {
        x[0][j] = 0;
      } else {
        used.push_back(j);
      }
    }
    std::vector<Matrix<float>> matrices(4);
    std::vector<float> all;
    for (auto& matrix : matrices) {
      matrix = filled<float>(features, head_count + features, true);
      all.insert(all.end(), matrix.flat().begin(), matrix.flat().end());
    }
    Matrix<float> scores(head_count + 1, numbers.size());
    ScoreTask<float> task = task_for(x, matrices[0], true, scores);
    task.matrix = all.data();
    task.features = used.size();
    GetParam()->score_each(
        task, {.numbers = numbers.data(), .count = 4, .size = all.size() / 4, .used = used.data()});
    for (std::size_t k = 0; k < numbers.size(); ++k) {
      expect_scores(x[0], matrices[numbers[k] < 3 ? numbers[k] + 1 : 0], scores, k);
    }
  }
}

TEST_P(KernelsTest, MultipliesByRowsFromEitherSide) {
  for (const std::size_t count : {1, 2, 5, 13, 14, 33}) {
    for (const bool triangular : {false, true}) {
      const std::size_t columns = head_count + count;
      const auto matrix = filled<double>(count, columns, triangular);
      const auto vector = filled<double>(1, columns);
      const PaddedRows rows{.values = matrix[0],
                            .count = count,
                            .stride = matrix.stride(),
                            .columns = columns,
                            .triangular = triangular};
      Matrix<double> found(2, columns);
      Matrix<double> wanted(2, columns);
      GetParam()->weigh_rows(rows, vector[0], found[0]);
      GetParam()->dot_rows(rows, vector[0], found[1]);
      for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t j = 0; j < columns; ++j) {
          wanted[0][j] += vector[0][i] * matrix[i][j];
          wanted[1][i] += vector[0][j] * matrix[i][j];
        }
      }
      for (std::size_t at = 0; at < found.flat().size(); ++at) {
        EXPECT_NEAR(found.flat()[at], wanted.flat()[at], 1e-14);
      }
    }
  }
}

TEST_P(KernelsTest, MeasuresRowsThatAreNotPadded) {
  constexpr std::size_t count = 3;
  for (std::size_t columns = 1; columns < 20; ++columns) {
    std::vector<double> rows(count * columns);
    std::ranges::generate(rows, [&] { return draw(); });
    std::vector<double> wanted(count);
    for (std::size_t at = 0; at < rows.size(); ++at) wanted[at / columns] += rows[at] * rows[at];
    rows[(2 * columns) - 1] = std::nan("");
    std::vector<double> found(count);
    GetParam()->squared_lengths(rows.data(), count, columns, found.data());
    EXPECT_NEAR(found[0], wanted[0], 1e-14);
    EXPECT_TRUE(std::isnan(found[1]));
    EXPECT_NEAR(found[2], wanted[2], 1e-14);
  }
}

TEST_P(KernelsTest, ScalesRowsThatAreNotPadded) {
  const std::vector<double> scales = {2, -3, 0.5};
  for (std::size_t columns = 1; columns < 20; ++columns) {
    std::vector<double> rows(scales.size() * columns);
    std::ranges::generate(rows, [&] { return draw(); });
    std::vector<double> wanted = rows;
    for (std::size_t at = 0; at < rows.size(); ++at) wanted[at] *= scales[at / columns];
    GetParam()->scale_rows(rows.data(), scales.size(), columns, scales.data());
    EXPECT_EQ(rows, wanted);
  }
}

TEST_P(KernelsTest, InterleavesColumns) {
  constexpr std::size_t first = 2;
  constexpr std::size_t count = 11;
  for (std::size_t width = 1; width < 15; ++width) {
    const auto source = filled<double>(width, 2 * (first + count));
    std::vector<StridedColumn> columns(width);
    for (std::size_t j = 0; j < width; ++j)
      columns[j] = {.first = source[j], .step = j == 9 ? 2 : 1};
    std::vector<double> rows(count * width);
    GetParam()->interleave(columns.data(), width, first, count, rows.data());
    for (std::size_t at = 0; at < rows.size(); ++at) {
      EXPECT_EQ(rows[at], source[at % width][(first + (at / width)) * columns[at % width].step]);
    }
  }
}

TEST_P(KernelsTest, DrawsUniformAndNormalNumbers) {
  constexpr std::size_t size = 1001;
  constexpr std::uint64_t key = 12345;
  Matrix<double> drawn(4, size);
  GetParam()->draw(key, false, drawn[0], drawn[1], size);
  GetParam()->draw(key, true, drawn[2], drawn[3], size);
  for (std::size_t j = 0; j < size; ++j) {
    const std::uint64_t bits = mix(key + (j * golden_step));
    const double u = (static_cast<double>(bits >> 32U) + 0.5) * 0x1p-32;
    const double v = (static_cast<std::uint32_t>(bits) + 0.5) * 0x1p-32;
    EXPECT_EQ(drawn[0][j], u);
    EXPECT_EQ(drawn[1][j], v);
    const double length = std::sqrt(-2 * std::log(u));
    const double angle = 2 * std::numbers::pi * (v - 0.5);
    EXPECT_NEAR(drawn[2][j], length * std::cos(angle), 2e-6);
    EXPECT_NEAR(drawn[3][j], length * std::sin(angle), 4e-6);
  }
}

TEST_P(KernelsTest, ExponentiatesDoubles) {
  constexpr std::size_t size = 1001;
  auto input = filled<double>(1, size);
  for (double& value : input.flat()) value *= 700 * value * value;
  auto exps = input;
  GetParam()->exp_double(exps[0], size);
  for (std::size_t j = 0; j < size; ++j) EXPECT_NEAR(exps[0][j] / std::exp(input[0][j]), 1, 2e-15);
}

TEST_P(KernelsTest, StandardizesAndNoticesUnusualValues) {
  constexpr std::size_t count = 11;
  for (const std::size_t features : {1, 3, 8, 19}) {
    auto settings = filled<double>(4, features);
    std::fill_n(settings[2], features, -0.3);
    std::fill_n(settings[3], features, 0.4);
    std::vector<double> rows(count * features);
    std::ranges::generate(rows, [&] { return draw(); });
    Matrix<float> output(count, features + 16);
    const StandardizeTask task{.rows = rows.data(),
                               .row_count = count,
                               .features = features,
                               .centre = settings[0],
                               .inverse_scale = settings[1],
                               .low = settings[2],
                               .high = settings[3],
                               .output = output[0],
                               .output_stride = output.stride()};
    EXPECT_TRUE(GetParam()->standardize(task));
    for (std::size_t at = 0; at < rows.size(); ++at) {
      const std::size_t j = at % features;
      const double wanted = std::clamp((rows[at] - settings[0][j]) * settings[1][j], -0.3, 0.4);
      EXPECT_FLOAT_EQ(output[at / features][j], static_cast<float>(wanted));
    }
    rows.back() = std::numeric_limits<double>::infinity();
    EXPECT_FALSE(GetParam()->standardize(task));
    rows.back() = std::nan("");
    EXPECT_FALSE(GetParam()->standardize(task));
    EXPECT_EQ(output[count - 1][features - 1], 0);
  }
}

TEST_P(KernelsTest, AddsOuterProducts) {
  constexpr std::size_t size = 19;
  const auto vectors = filled<double>(2, size);
  const auto before = filled<double>(size, size);
  auto sums = before;
  GetParam()->add_outer(sums[0], sums.stride(), 0.7, vectors[0], size, vectors[1], size);
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < size; ++j) {
      EXPECT_NEAR(sums[i][j], before[i][j] + (0.7 * vectors[0][i] * vectors[1][j]), 1e-15);
    }
  }
}

TEST_P(KernelsTest, AddsAProductAlikeHoweverItsDepthIsDivided) {
  constexpr std::size_t size = 35;
  const auto left = filled<double>(size, size);
  auto right = filled<double>(size, size);
  for (std::size_t k = 0; k < size; ++k) std::fill(right[k] + k + 1, right[k] + right.stride(), 0);
  for (std::size_t rows = 1; rows <= ProductTask::most_rows; ++rows) {
    const auto before = filled<double>(rows, size);
    const auto add = [&](Matrix<double>& sums, std::size_t first, std::size_t depth) {
      GetParam()->add_product({.sums = sums[0],
                               .stride = sums.step(),
                               .rows = rows,
                               .columns = size,
                               .depth = depth,
                               .left = left[first],
                               .row_step = 1,
                               .depth_step = left.step(),
                               .right = right[first],
                               .right_stride = right.step(),
                               .subtract = rows > 4,
                               .triangular = depth > 1 && rows % 2 == 0});
    };
    auto at_once = before;
    auto in_turn = before;
    add(at_once, 0, size);
    for (std::size_t k = 0; k < size; ++k) add(in_turn, k, 1);
    EXPECT_TRUE(std::ranges::equal(at_once.flat(), in_turn.flat())) << rows;
    for (std::size_t at = 0; at < rows * size; ++at) {
      double product = 0;
      for (std::size_t k = 0; k < size; ++k) product += left[k][at / size] * right[k][at % size];
      EXPECT_NEAR(at_once[at / size][at % size] - before[at / size][at % size],
                  rows > 4 ? -product : product, 1e-13);
    }
  }
}

TEST_P(KernelsTest, FactorsABlockAndSolvesWithIt) {
  for (std::size_t size = 1; size <= ProductTask::most_rows; ++size) {
    auto upper = filled<double>(size, size);
    Matrix<double> square(size, size);
    for (std::size_t k = 0; k < size; ++k) {
      std::fill_n(upper[k], k, 0);
      upper[k][k] += 3;
      GetParam()->add_outer(square[0], square.stride(), 1, upper[k], size, upper[k], size);
    }
    auto factor = square;
    std::vector<double> inverses(size);
    ASSERT_TRUE(GetParam()->factor_block(factor[0], factor.stride(), size, inverses.data()));
    // inverse(U') U'U is U.
    GetParam()->add_product({.sums = square[0],
                             .stride = square.step(),
                             .rows = size,
                             .columns = size,
                             .depth = 0,
                             .left = factor[0],
                             .row_step = 1,
                             .depth_step = factor.step(),
                             .right = square[0],
                             .right_stride = square.step(),
                             .subtract = true,
                             .scales = inverses.data()});
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j < size; ++j) {
        EXPECT_NEAR(j < i ? 0 : factor[i][j], upper[i][j], 1e-14);
        EXPECT_NEAR(square[i][j], upper[i][j], 1e-14);
      }
    }
    factor[size - 1][size - 1] = -1;
    EXPECT_FALSE(GetParam()->factor_block(factor[0], factor.stride(), size, inverses.data()));
  }
}

TEST_P(KernelsTest, ElementwiseKernels) {
  constexpr std::size_t size = 1001;
  auto input = filled<float>(1, size);
  for (float& value : input.flat()) value *= 70 * value * value;
  auto exps = input;
  auto logs = input;
  GetParam()->exp(exps[0], size);
  GetParam()->signed_log(logs[0], size);

  for (std::size_t j = 0; j < size; ++j) {
    const double x = input[0][j];
    EXPECT_NEAR(exps[0][j] / std::exp(x), 1, 1e-5);
    EXPECT_NEAR(logs[0][j], std::copysign(std::log1p(std::abs(x)), x), 2e-6);
  }
}

INSTANTIATE_TEST_SUITE_P(Levels, KernelsTest, testing::ValuesIn(levels()),
                         [](const auto& level) { return level.param->level; });

}  // namespace
}  // namespace tailwise
