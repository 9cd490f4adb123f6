#include "model/glm/ridge.hpp"

#include <algorithm>
#include <utility>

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

// What remains for the shared columns as ids are eliminated: their Gram matrix, with the moment as
// its last column.
class Remainder {
 public:
  Remainder(const Matrix<double>& gram, std::span<const double> moment) {
    augment(gram, moment, schur_);
  }

  /// Returns how much the block's own columns explain.
  double eliminate(const Matrix<double>& gram, std::span<const double> moment,
                   const Cholesky& factor) {
    augment(gram, moment, whitened_);
    factor.whiten(whitened_);
    add_upper(schur_,
              {.left = whitened_, .right = whitened_, .depth = moment.size(), .subtract = true});
    double explained = 0;
    for (std::size_t i = 0; i < moment.size(); ++i) explained += square(whitened_[i][last()]);
    return explained;
  }

  /// The same at a third of the cost, if the block has all the shared columns. With its ridge D,
  /// G inverse(G + D) G is G - D + D inverse(G + D) D, whose factors are triangular.
  double eliminate(const Matrix<double>& gram, std::span<const double> moment,
                   const Cholesky& factor, std::span<const double> ridge) {
    solved_.assign(moment.begin(), moment.end());
    factor.solve(solved_);
    whitened_.reset(last(), last() + 1);
    for (std::size_t i = 0; i < last(); ++i) {
      add_multiple({schur_[i] + i, last() - i}, -1, gram[i] + i);
      schur_[i][i] += ridge[i];
      schur_[i][last()] -= moment[i] - (ridge[i] * solved_[i]);
      whitened_[i][i] = ridge[i];
    }
    factor.whiten(whitened_, true);
    add_upper(schur_, {.left = whitened_,
                       .right = whitened_,
                       .depth = last(),
                       .subtract = true,
                       .triangular = true});
    return dot(moment, solved_.data());
  }

  Matrix<double> take(std::span<double> moment) && {
    for (std::size_t i = 0; i < last(); ++i) moment[i] = schur_[i][last()];
    return std::move(schur_);
  }

 private:
  [[nodiscard]] std::size_t last() const { return schur_.rows(); }

  Matrix<double> schur_, whitened_;
  std::vector<double> solved_;
};

// One id's coefficients, given the shared ones and the factor of its own block.
std::vector<double> solve_block(const Sums::Part& block, const Cholesky& factor,
                                const Response& response, std::span<const double> shared) {
  std::vector<double> own(block.gram.rows());
  find_moment(block, response, own);
  for (std::size_t i = 0; i < own.size(); ++i) own[i] -= dot(shared, block.gram[i]);
  factor.solve(own);
  return own;
}

}  // namespace

Ridge::Ridge(const Sums& sums, const PerColumn& ridge, const Response& response)
    : blocks(ridge.own.empty() ? 0 : sums.blocks().size()) {
  const std::span<const Sums::Part> parts = sums.blocks().first(blocks.size());
  std::vector<double> remaining(ridge.shared.size());
  find_moment(sums.shared(), response, remaining);
  Matrix<double> schur;
  if (!parts.empty()) {
    Remainder remainder(sums.shared().gram, remaining);
    std::vector<double> moment(sums.own_width());
    const bool is_square = sums.own_width() == sums.width() && sums.width() > 24;
    for (std::size_t index = 0; index < parts.size(); ++index) {
      if (parts[index].empty()) continue;
      const Matrix<double>& gram = parts[index].gram;
      blocks[index].factor(gram, ridge.own);
      find_moment(parts[index], response, moment);
      explained += is_square ? remainder.eliminate(gram, moment, blocks[index], ridge.own)
                             : remainder.eliminate(gram, moment, blocks[index]);
    }
    schur = std::move(remainder).take(remaining);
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

double Ridge::complexity(const PerColumn& ridge) const {
  double sum = shared.log_determinant() - log_product(ridge.shared);
  const double own = log_product(ridge.own);
  for (const Cholesky& block : blocks) {
    if (block.size() > 0) sum += block.log_determinant() - own;
  }
  return sum;
}

}  // namespace tailwise
