#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/scorer.hpp"

namespace tailwise {

/// Takes one offer after another through a Scorer, and keeps the space that this needs: `begin`,
/// then `add_actions` until it has covered all that have features, then `finish`.
///
/// An exact error costs the square of the features. With many actions and many features, errors
/// therefore come from a sketch at first, and only the contenders then get exact ones.
class Scoring {
 public:
  /// One that gives only the values, in time that is linear in the columns.
  static Scoring without_errors() {
    Scoring scoring;
    scoring.with_errors_ = false;
    return scoring;
  }

  /// `scorer` and `context` must last until `finish`.
  void begin(const Scorer& scorer, const Layout& layout, const float* context, std::size_t count);
  /// `upcoming` is the input of the next call, if it is one block of doubles.
  void add_actions(const Matrix<float>& encoded, std::size_t first,
                   const double* upcoming = nullptr);
  /// `blocks` is empty for actions without ids.
  void finish(std::span<const std::size_t> blocks, Scores& scores);

  /// After `finish`, the actions with the best upper bounds if errors were sketched, and else none.
  std::span<const std::size_t> shortlist(const Scores& scores);
  /// Takes the shortlist's rows. Another `finish` must follow.
  void refine(const Matrix<float>& encoded);

 private:
  void score_rows(const Matrix<float>& encoded, float* lines, std::size_t stride,
                  const double* upcoming) const;
  void fold(const Layout& layout);
  void add_blocks(std::span<const std::size_t> blocks);

  bool with_errors_ = true;
  const Scorer* scorer_ = nullptr;
  const float* context_ = nullptr;
  const Matrix<float>* for_actions_ = nullptr;  // null if no action feature has a column
  std::vector<std::uint32_t> used_;             // where the context is not 0
  std::size_t used_count_ = 0;
  Matrix<float> folded_, heads_, own_heads_, sketched_heads_, bounds_;
  std::vector<std::size_t> shortlist_;
};

}  // namespace tailwise
