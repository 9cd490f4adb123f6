#pragma once

#include <array>
#include <span>
#include <vector>

#include "features/layout.hpp"
#include "model/ridge.hpp"

namespace tailwise {

/// How large the coefficients are expected to be, learnt from how large they have turned out
/// (empirical Bayes). Terms fall in groups, each with one variance, and within a group a column
/// that proves strong is given more room. A guess anchors every variance, so that none collapses
/// before there is data and ends exploration.
class Prior {
 public:
  Prior() = default;
  /// `signal` is the guess at the variance that one group of terms causes in the target, and
  /// `slopes` a factor on it for the terms that let the context change which action is best.
  Prior(const Layout& layout, double signal, double slopes = 1);
  /// The same guess, and the groups' variances as learnt so far, for other columns.
  [[nodiscard]] Prior for_layout(const Layout& layout) const { return for_layout(layout, signal_); }
  [[nodiscard]] Prior for_layout(const Layout& layout, double signal) const;

  [[nodiscard]] const PerColumn& variances() const { return variances_; }
  /// noise / variance for each column, but never so small that rounding in sums of this weight
  /// shows.
  [[nodiscard]] PerColumn ridge(double noise, double weight) const;
  [[nodiscard]] std::vector<double> own_ridge(double noise, double weight) const;
  /// The variance that the terms which tell actions apart cause together; at least the guess.
  [[nodiscard]] double choice_signal(bool has_ids) const;

  /// Each coefficient's square, and the share of its prior variance that the data has removed,
  /// summed over the ids for their columns.
  struct Evidence {
    PerColumn squares, determined;
    PerColumn
        demanded;  ///< the square of any coefficient that the data proves large, before shrinking
  };
  /// One step of MacKay's fixed-point iteration.
  void update(const Evidence& evidence);

  [[nodiscard]] bool fits(const Layout& layout) const;
  void store(auto& archive) { archive(signal_, groups_, variances_); }

 private:
  struct Group {
    std::size_t first = 0, last = 0;
    bool own = false;
    bool sparse = false;  // one term may well dwarf the rest, as where a single segment differs
    double energy = 0;    // the sum of its columns' variances
    double guess = 0;     // of the variance that it causes, relative to the signal
    double strength = 1;  // what has been learnt, relative to the guess

    void store(auto& archive) { archive(first, last, own, sparse, energy, guess, strength); }
  };
  [[nodiscard]] double guessed_variance(const Group& group) const;
  void spread_evenly();

  double signal_ = 0;
  std::array<Group, 5> groups_;
  PerColumn variances_;
};

}  // namespace tailwise
