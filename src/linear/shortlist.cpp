#include "linear/shortlist.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include <Eigen/Eigenvalues>

#include "linalg/vector.hpp"
#include "linalg/vectorized.hpp"

namespace tailwise::linear {
namespace {

constexpr std::size_t block = 64;  // arms that are gathered at once, and stay in the nearest cache

}  // namespace

std::size_t Shortlist::best(const Ellipsoid& region, std::uint64_t steps, const Arms& arms) {
  // Measuring costs as much as narrowing about 100 d arms, and helps only once V has grown.
  const std::size_t dimension = region.dimension();
  if (narrowed_since_ >= 1000 * dimension &&
      steps >= dimension + measured_at_ + (measured_at_ / 8)) {
    measure_longest_axis(region);
    measured_at_ = steps;
    narrowed_since_ = 0;
  }
  listed_ = {argmax(arms.means)};
  score_exactly(region, arms);
  const double floor = scores_[0];

  const std::size_t count = arms.means.size();
  const double axis = longest_axis_ * (1 + 1e-6);  // far more than rounding can have added
  listed_.resize(count);
  std::iota(listed_.begin(), listed_.end(), 0);
  scores_.resize(count);
  for (std::size_t k = 0; k < count; ++k) {
    scores_[k] = arms.score(k, axis * std::sqrt(arms.squared_lengths[k] + 1e-300));
  }
  keep_from(floor);
  if (listed_.size() > 32) narrow_in_single_precision(region, arms);
  score_exactly(region, arms);
  return listed_.empty() ? 0 : listed_[argmax(scores_)];  // empty only if the model is damaged
}

void Shortlist::measure_longest_axis(const Ellipsoid& region) {
  const auto size = static_cast<Eigen::Index>(region.dimension());
  Eigen::MatrixXd inverse = Eigen::MatrixXd::Identity(size, size);
  for (auto column : inverse.colwise()) region.solve(column.data(), column.data());
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(inverse, Eigen::EigenvaluesOnly);
  if (solver.info() == Eigen::Success) longest_axis_ = std::sqrt(solver.eigenvalues().maxCoeff());
}

void Shortlist::narrow_in_single_precision(const Ellipsoid& region, const Arms& arms) {
  const std::size_t dimension = region.dimension();
  const Matrix<double>& exact = region.scoring_matrix();
  if (factor_.rows() == 0) {
    factor_.reset(dimension, exact.columns());
    rows_.reset(block, dimension);
    rough_.reset(head_count + 1, block);
  }
  vectorized([&] {
    for (std::size_t i = 0; i < dimension; ++i) {
      std::copy_n(exact[i] + head_count, i + 1, factor_[i] + head_count);
    }
  });
  // Rounding x and R, the sums x'R and their length each move a width by at most d / 2 epsilons of
  // |x| times R's Frobenius norm, which is at most sqrt(d) longest axes. The last term is
  // underflow.
  const auto size = static_cast<double>(dimension);
  const double error =
      ((size + 8) * std::numeric_limits<float>::epsilon() * std::sqrt(size) * longest_axis_) +
      1e-17;

  double floor = std::numeric_limits<double>::lowest();
  for (std::size_t first = 0; first < listed_.size(); first += block) {
    const std::size_t count = std::min(block, listed_.size() - first);
    vectorized([&] {
      for (std::size_t i = 0; i < count; ++i) {
        std::copy_n(&arms.matrix[listed_[first + i] * dimension], dimension, rows_[i]);
      }
    });
    kernels().score_float({.rows = rows_[0],
                           .row_count = count,
                           .row_stride = rows_.stride(),
                           .features = dimension,
                           .matrix = factor_[0],
                           .matrix_stride = factor_.stride(),
                           .factor_columns = dimension,
                           .triangular = true,
                           .scores = rough_[0],
                           .score_stride = rough_.stride()});
    for (std::size_t i = 0; i < count; ++i) {
      const double width = std::sqrt(rough_[head_count][i]);
      scores_[first + i] = arms.score(listed_[first + i], width + error);
      floor = std::max(floor, arms.score(listed_[first + i], width - error));
    }
  }
  narrowed_since_ += listed_.size();
  keep_from(floor);
}

void Shortlist::score_exactly(const Ellipsoid& region, const Arms& arms) {
  const std::size_t dimension = region.dimension();
  scores_.resize(listed_.size());
  for (std::size_t first = 0; first < listed_.size(); first += block) {
    const auto part = std::span(listed_).subspan(first, std::min(block, listed_.size() - first));
    exact_rows_.clear();
    for (const std::size_t k : part) {
      const auto arm = arms.matrix.subspan(k * dimension, dimension);
      exact_rows_.insert(exact_rows_.end(), arm.begin(), arm.end());
    }
    region.score(exact_rows_, exact_);
    for (std::size_t i = 0; i < part.size(); ++i) {
      scores_[first + i] = arms.score(part[i], std::sqrt(exact_[head_count][i]));
    }
  }
}

void Shortlist::keep_from(double floor) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < listed_.size(); ++i) {
    listed_[kept] = listed_[i];
    kept += static_cast<std::size_t>(scores_[i] >= floor);
  }
  listed_.resize(kept);
}

}  // namespace tailwise::linear
