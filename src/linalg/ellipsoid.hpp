#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "linalg/kernels.hpp"
#include "linalg/matrix.hpp"

namespace tailwise {

/// A centre, and a positive definite matrix V that grows by rank one. V is held as a lower
/// triangular R with inverse(V) = R R', which rounding cannot make indefinite, inside a scoring
/// matrix whose first head is the centre. Even its const methods share scratch space.
class Ellipsoid {
 public:
  struct Probe {
    double mean;      ///< x . centre
    double variance;  ///< x' inverse(V) x, the squared width
  };

  /// The centre starts at 0, and V at `ridge` times the identity.
  Ellipsoid(std::size_t dimension, double ridge);

  [[nodiscard]] std::size_t dimension() const { return centre_.size(); }
  [[nodiscard]] std::span<const double> centre() const { return centre_; }
  [[nodiscard]] const Matrix<double>& scoring_matrix() const { return matrix_; }
  /// `change` gets the centre, as a span that it may write to.
  void move_centre(auto change) {
    change(std::span(centre_));
    for (std::size_t i = 0; i < dimension(); ++i) matrix_[i][0] = centre_[i];
  }

  /// Line 0 of `scores` takes the mean of each row of `vectors`, and line `head_count` its
  /// variance.
  void score(std::span<const double> vectors, Matrix<double>& scores) const;
  /// The same means to the last bit, without the variances. It also gives each row's squared
  /// length, while the row is in the cache.
  void predict(std::span<const double> vectors, Matrix<double>& scores,
               double* squared_lengths) const;
  Probe probe(std::span<const double> x);
  /// V += weight x x', for the x probed last. Returns inverse(V) x with the new V, which is valid
  /// until the next call.
  std::span<const double> add_probed(double weight);

  // In these three, the result may overwrite the vector.
  /// result = inverse(V) vector
  void solve(const double* vector, double* result) const;
  /// result = R vector, which turns standard normal draws into ones of covariance inverse(V).
  void colour(const double* vector, double* result) const;
  /// The inverse of `colour`. The result's length is the vector's in the norm of V.
  void whiten(const double* vector, double* result) const;

  void store(auto& archive) {
    const std::size_t size = dimension();
    archive(centre_, matrix_);
    archive.require(centre_.size() == size && matrix_.rows() == size &&
                    matrix_.columns() == head_count + size);
  }

 private:
  [[nodiscard]] PaddedRows rows() const;
  /// Gives `scores` its shape.
  [[nodiscard]] ScoreTask<double> task_for(std::span<const double> vectors,
                                           Matrix<double>& scores) const;

  const Kernels* kernels_ = &kernels();
  std::vector<double> centre_;
  Matrix<double> matrix_;
  mutable Matrix<double> scratch_;
};

}  // namespace tailwise
