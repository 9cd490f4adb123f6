#pragma once

#include <span>
#include <vector>

#include "linalg/cholesky.hpp"
#include "model/glm/sums.hpp"

namespace tailwise {

/// A value for each shared column, and one for each column of an id's block.
struct PerColumn {
  std::vector<double> shared, own;

  void store(auto& archive) { archive.fields("shared", shared, "own", own); }
};

/// What is regressed: a weighted sum of the targets in some Sums, minus an offset.
struct Response {
  std::vector<double> mix = {1};  ///< targets past its end count 0
  double offset = 0;
};

/// Ridge regression on Sums, as the exact posterior of a normal model with unit noise. Each id's
/// block is eliminated in turn, and the shared columns are solved from what remains.
struct Ridge {
  /// `ridge.shared` may cover only the leading columns, and an empty `ridge.own` leaves out the
  /// ids; both fit a smaller model.
  Ridge(const Sums& sums, const PerColumn& ridge, const Response& response);

  /// log det(posterior precision / prior precision): the price that the model pays for its size.
  [[nodiscard]] double complexity(const PerColumn& ridge) const;

  Coefficients coefficients;
  double explained = 0;  ///< by how much the fit lowers the penalised sum of squares
  Cholesky shared;
  std::vector<Cholesky> blocks;  ///< of size 0 for an id with no data
};

}  // namespace tailwise
