#pragma once

#include <cstdint>
#include <vector>

#include "features/layout.hpp"
#include "linalg/matrix.hpp"
#include "model/blend.hpp"
#include "model/chance_model.hpp"
#include "model/size_model.hpp"

namespace tailwise {

/// The models, just after a fit. `chance` is null if the rewards have no atom.
struct Models {
  const ChanceModel* chance;
  const SizeModel* size;
};

/// The fitted models in the form that a round needs: single precision, and one covariance for the
/// chance and the size together, so that a single product scores an action. Scoring does that.
class Scorer {
 public:
  Scorer() = default;
  /// Knows only that rewards have been `constant`, and gives all actions the same score.
  explicit Scorer(double constant) : blend_(constant) {}
  /// `seed` is for the projection of a wide covariance.
  Scorer(Models models, const Covariances& of_chance, const Covariances& of_size,
         double sized_share, std::uint64_t seed);

  /// Takes one id's new fit. Either root may be empty, and the covariance is then the prior's.
  void set_block(std::size_t block, Models models, const Matrix<double>& of_chance,
                 const Matrix<double>& of_size);

  [[nodiscard]] bool knows_nothing() const { return shared_.rows() == 0; }
  [[nodiscard]] bool fits(const Layout& layout) const;
  void store(auto& archive) { archive(blend_, shared_, sketch_, own_); }

 private:
  friend class Scoring;

  [[nodiscard]] std::size_t own_width() const { return own_.columns() - head_count; }
  void write_block(std::size_t block, Models models, const Matrix<double>& of_chance,
                   const Matrix<double>& of_size);

  Blend blend_;
  // Scoring matrices: of the shared columns; and end to end, of an id with no data and of each
  // block.
  Matrix<float> shared_, own_;
  // `shared_` with its factor projected, if the actions have many features and there is no context.
  Matrix<float> sketch_;
};

}  // namespace tailwise
