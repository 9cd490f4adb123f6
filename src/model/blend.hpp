#pragma once

#include <span>
#include <vector>

#include "linalg/kernels.hpp"
#include "linalg/matrix.hpp"
#include "model/chance_model.hpp"
#include "model/size_model.hpp"

namespace tailwise {

/// Each action's expected reward is `base + unit * value`. Its merit rises with that, on a scale on
/// which the estimate is nearly normal, and its error is the standard deviation worth exploring.
/// The arrays are padded.
struct Scores {
  /// The merit of an action that cannot be chosen, and of the padding.
  static constexpr float closed = -1e25F;

  std::size_t count = 0;
  double base = 0, unit = 1;
  std::vector<double> values;
  std::vector<double> gains;  ///< scratch space
  std::vector<float> merits, errors;
  /// Each id's block, empty without ids, and how many rewards each block has had.
  std::span<const std::size_t> blocks;
  std::span<const double> trials;
  double stakes = 1;  ///< the size of the best reward in this context, relative to the usual

  void close(std::size_t action) {
    merits[action] = closed;
    errors[action] = 1;
  }
  /// The expected rewards, times `sign`.
  void expected(double sign, std::vector<double>& rewards) const;
};

/// The lines that the scoring kernels fill.
inline constexpr std::size_t chance_line = 0;
inline constexpr std::size_t body_line = 1;
inline constexpr std::size_t tail_line = 2;
inline constexpr std::size_t variance_line = head_count;

/// How the linear predictions become an expected reward. With p the chance, m the body and u the
/// tail, a value is (1 - p) atom + p size, where the size is offset + slope (m + u + level), or
/// with the logarithmic link, offset + slope exp(m) (1 + u + level).
class Blend {
 public:
  explicit Blend(double constant = 0) : base_(constant) {}
  /// `sized_share` is the share of the rewards that differ from the atom.
  Blend(const ChanceModel* chance, const SizeModel& size, double sized_share);

  // The weights with which the chance's covariance, the body's and the tail's open variance count
  // at a typical action. `apply` corrects their sum for each actual one.
  [[nodiscard]] double chance_weight() const { return chance_weight_; }
  [[nodiscard]] double body_weight() const { return size_weight_ * inflation_; }
  [[nodiscard]] double tail_weight() const { return tail_weight_; }

  /// Uses `lines` up.
  void apply(Matrix<float>& lines, bool has_context, Scores& scores) const;

  void store(auto& archive) {
    archive(base_, unit_, has_atom_, logarithmic_, atom_, offset_, slope_, level_, ceiling_,
            least_gain_, typical_, bend_, chance_weight_, size_weight_, tail_weight_, inflation_,
            balance_, usual_variance_);
  }

 private:
  // These fill the values, and the gains that turn the lines' variances into those of the values.
  void apply_size(Matrix<float>& lines, double* values, double* gains) const;
  void apply_chance(Matrix<float>& lines, double* values, double* gains) const;
  void take_logarithms(bool has_context, Scores& scores) const;

  double base_ = 0, unit_ = 1;
  bool has_atom_ = false, logarithmic_ = false;
  double atom_ = 0, offset_ = 0, slope_ = 1, level_ = 0;
  float ceiling_ = 0;  // the highest m that a reward has had
  double least_gain_ = 0;
  double typical_ = 1;  // the usual size of a value
  double bend_ = 1;     // where merit turns from linear to logarithmic
  double chance_weight_ = 0, size_weight_ = 1, tail_weight_ = 1;
  double inflation_ = 1;      // of the body's variance, for the bands that are believed
  double balance_ = 1;        // the usual ratio of the size's variance to the chance's
  float usual_variance_ = 1;  // of the prediction for a row like those learnt
};

}  // namespace tailwise
