// The block solver against one dense regression with a set of columns for each id.
#include "model/glm/ridge.hpp"

#include <gtest/gtest.h>

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <vector>

#include "base/archive.hpp"
#include "base/random.hpp"

namespace tailwise {
namespace {

Encoder numbers(const std::vector<std::string>& names) {
  std::vector<Column> columns(names.size());
  for (std::size_t j = 0; j < names.size(); ++j) columns[j].name = hash(names[j]);
  return Encoder(columns);
}

std::vector<std::string> letters(char first, Eigen::Index count) {
  std::vector<std::string> names(count);
  for (std::string& name : names) name = first++;
  return names;
}

// With `sparse`, every other row is nearly all zeros.
struct Problem {
  static constexpr Eigen::Index rows = 200, ids = 4;
  Eigen::Index own, described, shared = (1 + described) * own;
  Layout layout{numbers(letters('a', own - 1)), numbers(letters('x', described))};
  Sums sums{layout, 1};
  Eigen::MatrixXd dense = Eigen::MatrixXd::Zero(rows, shared + (ids * own));
  Eigen::VectorXd weights{rows}, targets{rows};

  explicit Problem(Eigen::Index own_width = 3, bool sparse = false, Eigen::Index read_every = rows,
                   Eigen::Index action_features = 3)
      : own(own_width), described(action_features) {
    Random random(1);
    const auto draw = [&] { return static_cast<float>(random.uniform() - 0.3); };
    Matrix<double> row(1, layout.width());
    for (Eigen::Index i = 0; i < rows; ++i) {
      std::vector context(own, 1.0F);
      for (Eigen::Index j = 1; j < own; ++j)
        context[j] = sparse && i % 2 == 0 && j != i % own ? 0 : draw();
      const std::array action{1.0F, draw(), draw(), draw()};
      layout.expand(context.data(), action.data(), row[0]);
      const Eigen::Index id = i % (ids + 1);  // the last stands for a row without one
      weights[i] = random.uniform();
      targets[i] = draw();
      const Row added{.values = row[0],
                      .block = id < ids ? static_cast<std::size_t>(id) : no_block};
      sums.add_regressors(added, weights[i]);
      sums.add_targets(added, weights[i], {&targets[i], 1});
      if (i % read_every == 0) {
        const double unsettled = sums.weight();
        EXPECT_EQ(sums.shared().weight(), unsettled);
      }
      for (Eigen::Index j = 0; j < shared; ++j) dense(i, j) = row[0][j];
      for (Eigen::Index j = 0; id < ids && j < own; ++j)
        dense(i, shared + (id * own) + j) = row[0][j];
    }
  }
};

// The matrices are well conditioned, so the two differ by rounding alone.
constexpr double tolerance = 1e-10;

void expect_dense_solution(const Problem& problem) {
  Eigen::VectorXd ridge = Eigen::VectorXd::Constant(problem.dense.cols(), 2);
  ridge.head(problem.shared).setConstant(0.5);
  const Eigen::MatrixXd weighted = problem.weights.asDiagonal() * problem.dense;
  Eigen::MatrixXd precision = weighted.transpose().lazyProduct(problem.dense);
  precision.diagonal() += ridge;
  const Eigen::LLT<Eigen::MatrixXd> factor(precision);
  const Eigen::VectorXd moment =
      weighted.transpose().lazyProduct((problem.targets.array() - 0.1).matrix());
  const Eigen::VectorXd wanted = factor.solve(moment);

  const PerColumn ridges{.shared = std::vector(problem.shared, 0.5),
                         .own = std::vector(problem.own, 2.0)};
  const Ridge solver(problem.sums, ridges, {.offset = 0.1});
  const Coefficients& coefficients = solver.coefficients;
  std::vector<double> found = coefficients.shared;
  for (const auto& own : coefficients.own) found.insert(found.end(), own.begin(), own.end());
  ASSERT_EQ(std::ssize(found), wanted.size());
  for (Eigen::Index j = 0; j < wanted.size(); ++j) EXPECT_NEAR(found[j], wanted[j], tolerance);
  EXPECT_NEAR(solver.explained, moment.dot(wanted), tolerance);
  EXPECT_NEAR(solver.complexity(ridges),
              (2 * factor.matrixLLT().diagonal().array().log().sum()) - ridge.array().log().sum(),
              tolerance);

  const Matrix<double> root = solver.shared.inverse_root(2);
  Matrix<double> covariance(root.rows(), root.rows());
  add_upper(covariance, {.left = root, .right = root, .depth = root.rows(), .triangular = true});
  for (Eigen::Index j = 0; j < problem.shared; ++j) {
    const Eigen::VectorXd column = factor.solve(Eigen::VectorXd::Unit(wanted.size(), j).eval());
    for (Eigen::Index i = 0; i <= j; ++i) EXPECT_NEAR(covariance[i][j], 4 * column[i], tolerance);
  }
}

TEST(RidgeTest, EqualsTheDenseSolution) {
  for (const Eigen::Index own : {1, 3, 8, 19}) expect_dense_solution(Problem(own));
  expect_dense_solution(Problem(19, true));
  expect_dense_solution(Problem(26, false, Problem::rows, 0));
}

TEST(RidgeTest, ReadingTheSumsChangesNoBitOfThem) {
  const auto bytes = [](const Problem& problem) {
    Writer writer;
    writer(problem.sums);
    return writer.bytes();
  };
  for (const bool sparse : {false, true})
    EXPECT_EQ(bytes(Problem(19, sparse)), bytes(Problem(19, sparse, 7)));
}

TEST(RidgeTest, NewColumnsLeaveTheOldOnesAsTheyWere) {
  Problem problem;
  const auto solve = [&](const Layout& layout) {
    return Ridge(problem.sums,
                 {.shared = std::vector(layout.width(), 1.0),
                  .own = std::vector(layout.context_width(), 1.0)},
                 {})
        .coefficients;
  };
  const Coefficients before = solve(problem.layout);
  const Layout wider(numbers({"a", "aa", "b"}), numbers({"w", "x", "y", "z"}));
  const std::vector<Layout::Move> next = wider.moves_from(problem.layout);
  problem.sums.relayout(wider, next);
  const Coefficients after = solve(wider);
  EXPECT_EQ(next.size(), before.shared.size());
  for (const auto [from, to] : next) EXPECT_NEAR(after.shared[to], before.shared[from], tolerance);
  EXPECT_NEAR(after.own[1][3], before.own[1][2], tolerance);
  EXPECT_EQ(after.own[1][2], 0);
}

}  // namespace
}  // namespace tailwise
