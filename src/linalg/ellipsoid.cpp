#include "linalg/ellipsoid.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

namespace tailwise {
namespace {

enum ScratchRow : std::uint8_t { probed, product, totals, roots, keep, drop, gain, scratch_rows };

}  // namespace

Ellipsoid::Ellipsoid(std::size_t dimension, double ridge)
    : centre_(dimension),
      matrix_(dimension, head_count + dimension),
      scratch_(scratch_rows, head_count + dimension) {
  for (std::size_t i = 0; i < dimension; ++i) matrix_[i][head_count + i] = 1 / std::sqrt(ridge);
}

PaddedRows Ellipsoid::rows() const {
  return {.values = matrix_[0],
          .count = dimension(),
          .stride = matrix_.stride(),
          .columns = matrix_.columns(),
          .triangular = true};
}

ScoreTask<double> Ellipsoid::task_for(std::span<const double> vectors,
                                      Matrix<double>& scores) const {
  const std::size_t count = vectors.size() / dimension();
  scores.reshape(head_count + 1, count);
  return {.rows = vectors.data(),
          .row_count = count,
          .row_stride = dimension(),
          .features = dimension(),
          .matrix = matrix_[0],
          .matrix_stride = matrix_.stride(),
          .factor_columns = dimension(),
          .triangular = true,
          .scores = scores[0],
          .score_stride = scores.stride()};
}

void Ellipsoid::score(std::span<const double> vectors, Matrix<double>& scores) const {
  kernels_->score_double(task_for(vectors, scores));
}

void Ellipsoid::predict(std::span<const double> vectors, Matrix<double>& scores,
                        double* squared_lengths) const {
  constexpr std::size_t block = 16;
  ScoreTask<double> task = task_for(vectors, scores);
  const std::size_t count = task.row_count;
  task.factor_columns = 0;
  for (std::size_t first = 0; first < count; first += block) {
    task.rows = &vectors[first * dimension()];
    task.row_count = std::min(block, count - first);
    task.scores = scores[0] + first;
    task.upcoming = first + (2 * block) <= count ? task.rows + (block * dimension()) : nullptr;
    kernels_->score_double(task);
    kernels_->squared_lengths(task.rows, task.row_count, dimension(), squared_lengths + first);
  }
}

Ellipsoid::Probe Ellipsoid::probe(std::span<const double> x) {
  kernels_->weigh_rows(rows(), x.data(), scratch_[probed]);
  const double* u = scratch_[probed] + head_count;
  double* total = scratch_[totals];  // total[j] is the sum of u[k]^2 over k >= j
  double sum = 0;
  for (std::size_t j = dimension(); j-- > 0;) total[j] = sum += u[j] * u[j];
  return {.mean = scratch_[probed][0], .variance = sum};
}

// With u = R' x, the new R is R L, where L L' = inverse(I + weight u u'). Writing a[j] for
// 1 + weight total[j], L has sqrt(a[j+1] / a[j]) on its diagonal, and
// -weight u[k] u[j] / sqrt(a[j] a[j+1]) at (k, j) below it, so a row needs one running sum.
std::span<const double> Ellipsoid::add_probed(double weight) {
  const std::size_t size = dimension();
  const double* __restrict u = scratch_[probed] + head_count;
  const double* __restrict total = scratch_[totals];
  double* __restrict root = scratch_[roots];
  double* __restrict kept = scratch_[keep];
  double* __restrict dropped = scratch_[drop];
  double* __restrict direction = scratch_[gain];
  for (std::size_t j = 0; j < size; ++j) root[j] = std::sqrt(1 + (weight * total[j]));
  root[size] = 1;
  for (std::size_t j = 0; j < size; ++j) {
    const double inverse = 1 / (root[j] * root[j + 1]);
    kept[j] = root[j + 1] * root[j + 1] * inverse;
    dropped[j] = weight * u[j] * inverse;
  }
  const double shrink = 1 / (1 + (weight * total[0]));
  for (std::size_t i = 0; i < size; ++i) {
    double* __restrict row = matrix_[i] + head_count;
    double sum = 0;
    for (std::size_t j = i + 1; j-- > 0;) {
      const double old = row[j];
      row[j] = (old * kept[j]) - (sum * dropped[j]);
      sum += old * u[j];
    }
    direction[i] = sum * shrink;
  }
  return {direction, size};
}

void Ellipsoid::solve(const double* vector, double* result) const {
  kernels_->weigh_rows(rows(), vector, scratch_[product]);
  std::fill_n(scratch_[product], head_count, 0);
  kernels_->dot_rows(rows(), scratch_[product], result);
}

void Ellipsoid::colour(const double* vector, double* result) const {
  std::copy_n(vector, dimension(), scratch_[product] + head_count);
  kernels_->dot_rows(rows(), scratch_[product], result);
}

void Ellipsoid::whiten(const double* vector, double* result) const {
  for (std::size_t i = 0; i < dimension(); ++i) {
    const double* row = matrix_[i] + head_count;
    result[i] = (vector[i] - std::inner_product(row, row + i, result, 0.0)) / row[i];
  }
}

}  // namespace tailwise
