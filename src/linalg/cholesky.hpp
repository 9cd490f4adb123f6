// Dense symmetric matrices, of which only the upper triangle is kept. All work is done by the
// kernels, eight rows at a time. In a portable build Eigen has only 16-byte vectors, and for the
// small matrices of a refit its set-up costs more than its sums.
#pragma once

#include <span>
#include <vector>

#include "linalg/matrix.hpp"

namespace tailwise {

/// left' right, of the first `depth` rows of each.
struct Product {
  const Matrix<double>& left;
  const Matrix<double>& right;
  std::size_t depth;
  bool subtract = false;
  bool triangular = false;  ///< `right` is lower triangular
};

void add_product(Matrix<double>& sums, const Product& product);
/// The same where it lies on or above the diagonal.
void add_upper(Matrix<double>& sums, const Product& product);

/// A = U'U, for a symmetric positive definite A.
class Cholesky {
 public:
  /// A is the leading square of `matrix`, plus a diagonal. If rounding has left A indefinite, its
  /// diagonal is raised until it is not. Factoring again reuses the memory.
  void factor(const Matrix<double>& matrix, std::span<const double> diagonal);

  [[nodiscard]] std::size_t size() const { return upper_.rows(); }
  /// U. What lies below the diagonal is unspecified.
  [[nodiscard]] const Matrix<double>& upper() const { return upper_; }
  [[nodiscard]] double log_determinant() const;
  /// Replaces B with inverse(U') B, so that B'B becomes B' inverse(A) B. If B is lower triangular,
  /// so is the result, and saying so saves two thirds of the work.
  void whiten(Matrix<double>& right, bool triangular = false) const;
  /// Replaces b with inverse(A) b.
  void solve(std::span<double> vector) const;
  /// The lower triangular R with R'R = scale^2 inverse(A).
  [[nodiscard]] Matrix<double> inverse_root(double scale) const;

 private:
  bool factor_in_place();

  Matrix<double> upper_;
  std::vector<double> inverse_diagonal_;
};

}  // namespace tailwise
