#include "linalg/cholesky.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "linalg/kernels.hpp"
#include "linalg/vector.hpp"

namespace tailwise {
namespace {

constexpr std::size_t block = ProductTask::most_rows;

void add_blocks(Matrix<double>& sums, const Product& product, bool upper) {
  const Kernels& kernel = kernels();
  for (std::size_t top = 0; top < sums.rows(); top += block) {
    const std::size_t first_column = upper ? top : 0;
    const std::size_t first_term = product.triangular ? first_column : 0;
    kernel.add_product({.sums = sums[top] + first_column,
                        .stride = sums.step(),
                        .rows = std::min(block, sums.rows() - top),
                        .columns = sums.columns() - first_column,
                        .depth = product.depth - first_term,
                        .left = product.left[first_term] + top,
                        .row_step = 1,
                        .depth_step = product.left.step(),
                        .right = product.right[first_term] + first_column,
                        .right_stride = product.right.step(),
                        .subtract = product.subtract,
                        .triangular = product.triangular});
  }
}

}  // namespace

void add_product(Matrix<double>& sums, const Product& product) { add_blocks(sums, product, false); }

void add_upper(Matrix<double>& sums, const Product& product) { add_blocks(sums, product, true); }

bool Cholesky::factor_in_place() {
  const Kernels& kernel = kernels();
  for (std::size_t top = 0; top < size(); top += block) {
    const std::size_t rows = std::min(block, size() - top);
    ProductTask task{.sums = upper_[top] + top,
                     .stride = upper_.step(),
                     .rows = rows,
                     .columns = rows,
                     .depth = top,
                     .left = upper_[0] + top,
                     .row_step = 1,
                     .depth_step = upper_.step(),
                     .right = upper_[0] + top,
                     .right_stride = upper_.step(),
                     .subtract = true};
    if (top > 0) kernel.add_product(task);
    if (!kernel.factor_block(task.sums, upper_.stride(), rows, &inverse_diagonal_[top]))
      return false;
    if (top + rows == size()) break;
    task.sums += block;
    task.right += block;
    task.columns = size() - top - block;
    task.scales = &inverse_diagonal_[top];
    kernel.add_product(task);
  }
  return true;
}

void Cholesky::factor(const Matrix<double>& matrix, std::span<const double> diagonal) {
  upper_.reshape(diagonal.size(), diagonal.size());
  inverse_diagonal_.resize(size());
  double raise = 0;
  for (int attempt = 1; attempt <= 10; ++attempt) {
    for (std::size_t i = 0; i < size(); ++i) {
      const std::size_t first = i / block * block;
      std::copy(matrix[i] + first, matrix[i] + upper_.stride(), upper_[i] + first);
    }
    for (std::size_t i = 0; i < size(); ++i) upper_[i][i] += diagonal[i] + raise;
    if (factor_in_place()) return;
    double largest = 1e-300;
    for (std::size_t i = 0; i < size(); ++i) largest = std::max(largest, std::abs(matrix[i][i]));
    raise = largest * 1e-16 * std::pow(100, attempt);
  }
}

double Cholesky::log_determinant() const { return -2 * log_product(inverse_diagonal_); }

void Cholesky::whiten(Matrix<double>& right, bool triangular) const {
  const Kernels& kernel = kernels();
  for (std::size_t top = 0; top < size(); top += block) {
    const std::size_t rows = std::min(block, size() - top);
    kernel.add_product({.sums = right[top],
                        .stride = right.step(),
                        .rows = rows,
                        .columns = triangular ? top + rows : right.columns(),
                        .depth = top,
                        .left = upper_[0] + top,
                        .row_step = 1,
                        .depth_step = upper_.step(),
                        .right = right[0],
                        .right_stride = right.step(),
                        .subtract = true,
                        .triangular = triangular,
                        .scales = &inverse_diagonal_[top]});
  }
}

void Cholesky::solve(std::span<double> vector) const {
  thread_local Matrix<double> column;
  column.reset(size(), 1);
  for (std::size_t i = 0; i < size(); ++i) column[i][0] = vector[i];
  whiten(column);
  // The same solve for U, whose rows and columns are taken from the last to the first.
  const std::size_t last = size() - 1;
  for (std::size_t done = 0; done < size(); done += block) {
    const std::size_t rows = std::min(block, size() - done);
    std::array<double, block> scales{};
    for (std::size_t i = 0; i < rows; ++i) scales[i] = inverse_diagonal_[last - done - i];
    kernels().add_product({.sums = column[last - done],
                           .stride = -column.step(),
                           .rows = rows,
                           .columns = 1,
                           .depth = done,
                           .left = upper_[last - done] + last,
                           .row_step = -upper_.step(),
                           .depth_step = -1,
                           .right = column[last],
                           .right_stride = -column.step(),
                           .subtract = true,
                           .scales = scales.data()});
  }
  for (std::size_t i = 0; i < size(); ++i) vector[i] = column[i][0];
}

Matrix<double> Cholesky::inverse_root(double scale) const {
  Matrix<double> root(size(), size());
  for (std::size_t i = 0; i < size(); ++i) root[i][i] = scale;
  whiten(root, true);
  return root;
}

}  // namespace tailwise
