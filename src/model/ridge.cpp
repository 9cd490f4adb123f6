#include "model/ridge.hpp"

#include <algorithm>

#include "linalg/vector.hpp"

namespace tailwise {
namespace {

// The sum of x times the response. Column 0 of x is 1, so the Gram matrix holds the sum of x.
void find_moment(const Sums::Part& part, const Response& response, std::span<double> sum) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] = -response.offset * part.gram[0][i];
  for (std::size_t t = 0; t < response.mix.size(); ++t) {
    if (response.mix[t] != 0) add_multiple(sum, response.mix[t], part.moments[t]);
  }
}

// A Gram matrix with the moment as one more column, so that one product eliminates from both.
void augment(const Matrix<double>& gram, std::span<const double> moment, Matrix<double>& both) {
  both.reshape(gram.rows(), gram.columns() + 1);
  for (std::size_t i = 0; i < gram.rows(); ++i) {
    std::copy_n(gram[i], gram.stride(), both[i]);
    both[i][gram.columns()] = moment[i];
  }
}

}  // namespace

Ridge::Ridge(const Sums& sums, const PerColumn& ridge, const Response& response)
    : blocks(ridge.own.empty() ? 0 : sums.blocks().size()) {
  const std::span<const Sums::Part> parts = sums.blocks().first(blocks.size());
  std::vector<double> remaining(ridge.shared.size());
  find_moment(sums.shared(), response, remaining);
  Matrix<double> schur;
  if (!parts.empty()) {
    const std::size_t last = sums.width();
    augment(sums.shared().gram, remaining, schur);
    std::vector<double> moment(sums.own_width());
    Matrix<double> whitened;
    for (std::size_t index = 0; index < parts.size(); ++index) {
      if (parts[index].empty()) continue;
      blocks[index].factor(parts[index].gram, ridge.own);
      find_moment(parts[index], response, moment);
      augment(parts[index].gram, moment, whitened);
      blocks[index].whiten(whitened);
      add_upper(schur,
                {.left = whitened, .right = whitened, .depth = moment.size(), .subtract = true});
      for (std::size_t i = 0; i < moment.size(); ++i) explained += square(whitened[i][last]);
    }
    for (std::size_t i = 0; i < last; ++i) remaining[i] = schur[i][last];
  }
  shared.factor(parts.empty() ? sums.shared().gram : schur, ridge.shared);
  coefficients.shared = remaining;
  shared.solve(coefficients.shared);
  explained += dot(coefficients.shared, remaining.data());
  coefficients.own.resize(parts.size());
  for (std::size_t index = 0; index < parts.size(); ++index) {
    if (parts[index].empty()) continue;
    coefficients.own[index] =
        solve_block(parts[index], blocks[index], response, coefficients.shared);
  }
}

std::vector<double> solve_block(const Sums::Part& block, const Cholesky& factor,
                                const Response& response, std::span<const double> shared) {
  std::vector<double> own(block.gram.rows());
  find_moment(block, response, own);
  for (std::size_t i = 0; i < own.size(); ++i) own[i] -= dot(shared, block.gram[i]);
  factor.solve(own);
  return own;
}

double Ridge::complexity(const PerColumn& ridge) const {
  double sum = shared.log_determinant() - log_product(ridge.shared);
  const double own = log_product(ridge.own);
  for (const Cholesky& block : blocks) {
    if (block.size() > 0) sum += block.log_determinant() - own;
  }
  return sum;
}

}  // namespace tailwise
