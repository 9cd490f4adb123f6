#include "model/scoring.hpp"

#include <algorithm>
#include <array>

#include "linalg/vectorized.hpp"
#include "model/covariance_sum.hpp"

namespace tailwise {
namespace {

bool is_triangular(std::size_t size) { return size <= CovarianceSum::most_exact; }

}  // namespace

// The context is the same for every action, so it is multiplied into the matrix once.
void Scoring::fold(const Layout& layout) {
  const Matrix<float>& shared = scorer_->shared_;
  folded_.reshape(layout.action_width(), shared.columns());
  vectorized([&] {
    for (std::size_t j = 0; j < layout.action_width(); ++j) {
      for (std::size_t first = 0; first < shared.columns(); first += lane_count) {
        std::array<float, lane_count> sums{};
        for (const std::uint32_t i : std::span(used_).first(used_count_)) {
          const float* const row = shared[layout.column(i, j)] + first;
          const float weight = context_[i];
          for_padded(lane_count,
                     [&](std::size_t, std::size_t lane) { sums[lane] += weight * row[lane]; });
        }
        std::ranges::copy(sums, folded_[j] + first);
      }
    }
  });
}

void Scoring::begin(const Scorer& scorer, const Layout& layout, const float* context,
                    std::size_t count) {
  scorer_ = &scorer;
  context_ = context;
  heads_.reshape(head_count + 1, count);
  for_actions_ = nullptr;
  if (scorer.knows_nothing()) return;
  used_.resize(layout.context_width());
  std::size_t used = 0;
  for (std::uint32_t i = 0; i < used_.size(); ++i) {
    used_[used] = i;
    used += context[i] != 0 ? 1 : 0;
  }
  used_count_ = used;
  if (layout.action_width() == 1) return;
  if (layout.context_width() > 1) fold(layout);
  for_actions_ = layout.context_width() > 1 ? &folded_ : &scorer.shared_;
}

void Scoring::add_actions(const Matrix<float>& encoded, std::size_t first, const double* upcoming) {
  if (for_actions_ == nullptr) return;
  const Matrix<float>& matrix = *for_actions_;
  kernels().score_float({.rows = encoded[0],
                         .row_count = encoded.rows(),
                         .row_stride = encoded.stride(),
                         .features = matrix.rows(),
                         .matrix = matrix[0],
                         .matrix_stride = matrix.stride(),
                         .factor_columns = matrix.columns() - head_count,
                         .triangular = for_actions_ != &folded_ && is_triangular(matrix.rows()),
                         .scores = heads_[0] + first,
                         .score_stride = heads_.stride(),
                         .upcoming = upcoming});
}

void Scoring::add_blocks(std::span<const std::size_t> blocks) {
  const Matrix<float>& own = scorer_->own_;
  const std::size_t width = scorer_->own_width();
  // Without action features there is nothing yet to add to.
  Matrix<float>& lines = for_actions_ == nullptr ? heads_ : own_heads_;
  lines.reshape(head_count + 1, blocks.size());
  kernels().score_each({.rows = context_,
                        .row_count = blocks.size(),
                        .row_stride = 0,
                        .features = used_count_,
                        .matrix = own[0],
                        .matrix_stride = own.stride(),
                        .factor_columns = own.columns() - head_count,
                        .triangular = is_triangular(width),
                        .scores = lines[0],
                        .score_stride = lines.stride()},
                       {.numbers = blocks.data(),
                        .count = own.rows() / width,
                        .size = width * own.stride(),
                        .used = used_.data()});
  if (for_actions_ == nullptr) return;
  float prior = 1e-30F;
  for (std::size_t i = 0; i < width; ++i) {
    prior += context_[i] * context_[i] * scorer_->prior_variances_[i];
  }
  vectorized([&, prior] {
    for (std::size_t line = 0; line <= head_count; ++line) {
      float* const shared = heads_[line];
      const float* const added = own_heads_[line];
      if (line < head_count) {
        for_padded(blocks.size(), [=](std::size_t k, std::size_t) { shared[k] += added[k]; });
        continue;
      }
      // An id's own rewards correct any error in the shared terms, the more the better it is known.
      for_padded(blocks.size(), [=](std::size_t k, std::size_t) {
        const float unknown = lesser(added[k] / prior, 1.0F);
        shared[k] = (shared[k] * (unknown * unknown)) + added[k];
      });
    }
  });
}

void Scoring::finish(std::span<const std::size_t> blocks, Scores& scores) {
  if (!scorer_->knows_nothing() && !blocks.empty()) {
    add_blocks(blocks);
  } else if (for_actions_ == nullptr) {
    std::ranges::fill(heads_.flat(), 0);
  }
  if (!scorer_->knows_nothing() && for_actions_ == nullptr) {
    // Without action features the shared terms are the same for all, and their error does not
    // count.
    std::array<float, head_count + 1> common{};
    for (const std::uint32_t i : std::span(used_).first(used_count_)) {
      const float* const row = scorer_->shared_[i];
      for (std::size_t h = 0; h < common.size(); ++h) common[h] += context_[i] * row[h];
    }
    vectorized([&] {
      for (std::size_t head = 0; head < head_count; ++head) {
        for_padded(heads_.columns(), [line = heads_[head], added = common[head]](
                                         std::size_t k, std::size_t) { line[k] += added; });
      }
    });
  }
  scorer_->blend_.apply(heads_, scorer_->own_width() > 1, scores);
}

}  // namespace tailwise
