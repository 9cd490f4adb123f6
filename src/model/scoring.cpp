#include "model/scoring.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "linalg/vectorized.hpp"

namespace tailwise {
namespace {

constexpr std::size_t shortlist_size = 2 * lane_count;
constexpr std::size_t least_sketched_actions = 3 * shortlist_size;

}  // namespace

// The context is the same for every action, so it is multiplied into the matrix once.
void Scoring::fold(const Layout& layout) {
  const Matrix<float>& shared = scorer_->shared_;
  folded_.reset(layout.action_width(), with_errors_ ? shared.columns() : head_count);
  vectorized([&] {
    for (std::size_t j = 0; j < layout.action_width(); ++j) {
      for (const std::uint32_t i : std::span(used_).first(used_count_)) {
        const std::size_t column = layout.column(i, j);
        for_padded(std::min(head_count + column + 1, folded_.columns()),
                   [sums = folded_[j], weight = context_[i], row = shared[column]](
                       std::size_t k, std::size_t) { sums[k] += weight * row[k]; });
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
  if (layout.context_width() > 1) {
    fold(layout);
    for_actions_ = &folded_;
  } else {
    const bool sketched = scorer.sketch_.rows() > 0 && count >= least_sketched_actions;
    for_actions_ = sketched ? &scorer.sketch_ : &scorer.shared_;
  }
}

void Scoring::score_rows(const Matrix<float>& encoded,
                         float* lines,  // NOLINT(readability-non-const-parameter)
                         std::size_t stride, const double* upcoming) const {
  const Matrix<float>& matrix = *for_actions_;
  kernels().score_float({.rows = encoded[0],
                         .row_count = encoded.rows(),
                         .row_stride = encoded.stride(),
                         .features = matrix.rows(),
                         .matrix = matrix[0],
                         .matrix_stride = matrix.stride(),
                         .factor_columns = with_errors_ ? matrix.columns() - head_count : 0,
                         .triangular = for_actions_ == &scorer_->shared_,
                         .scores = lines,
                         .score_stride = stride,
                         .upcoming = upcoming});
}

void Scoring::add_actions(const Matrix<float>& encoded, std::size_t first, const double* upcoming) {
  if (for_actions_ != nullptr) score_rows(encoded, heads_[0] + first, heads_.stride(), upcoming);
}

// It depends on the bounds alone, so equal actions are all in or all out, in any order.
std::span<const std::size_t> Scoring::shortlist(const Scores& scores) {
  shortlist_.clear();
  if (for_actions_ != &scorer_->sketch_) return {};
  bounds_.reshape(1, scores.count);
  float* const bounds = bounds_[0];
  // The least of the best in 32 interleaved groups is a cheap floor under the 32nd best.
  std::array<Lanes<float>, 2> bests{};
  for (Lanes<float>& lanes : bests) lanes.fill(Scores::closed);
  vectorized([&, merits = scores.merits.data(), errors = scores.errors.data()] {
    for (std::size_t first = 0; first < scores.count; first += lane_count) {
      for_padded(lane_count,
                 [&, best = bests[first / lane_count % 2].data()](std::size_t, std::size_t lane) {
                   bounds[first + lane] = merits[first + lane] + (2 * errors[first + lane]);
                   best[lane] = greater(bounds[first + lane], best[lane]);
                 });
    }
  });
  const float floor = lesser(reduce_lanes(bests[0], lesser), reduce_lanes(bests[1], lesser));
  for (std::size_t k = 0; k < scores.count; ++k) {
    if (bounds[k] > floor) shortlist_.push_back(k);
  }
  if (shortlist_.size() >= shortlist_size) {
    const auto last = shortlist_.begin() + shortlist_size - 1;
    std::ranges::nth_element(shortlist_, last, std::greater(),
                             [&](std::size_t k) { return bounds[k]; });
    std::erase_if(shortlist_,
                  [&, least = bounds[*last]](std::size_t k) { return bounds[k] <= least; });
  }
  return shortlist_;
}

void Scoring::refine(const Matrix<float>& encoded) {
  for_actions_ = &scorer_->shared_;
  own_heads_.reshape(head_count + 1, encoded.rows());
  score_rows(encoded, own_heads_[0], own_heads_.stride(), nullptr);
  std::swap(heads_, sketched_heads_);
  for (std::size_t at = 0; at < shortlist_.size(); ++at) {
    heads_[variance_line][shortlist_[at]] = own_heads_[variance_line][at];
  }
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
                        .factor_columns = with_errors_ ? width : 0,
                        .triangular = true,
                        .scores = lines[0],
                        .score_stride = lines.stride()},
                       {.numbers = blocks.data(),
                        .count = own.rows() / width,
                        .size = width * own.stride(),
                        .used = used_.data()});
  if (for_actions_ == nullptr) return;
  float prior = 1e-30F;
  for (std::size_t i = 0; i < width; ++i) {
    const float term = context_[i] * own[i][head_count + i];
    prior += term * term;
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
  if (for_actions_ == &scorer_->sketch_) sketched_heads_ = heads_;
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
  scorer_->blend_.apply(heads_, !scorer_->knows_nothing() && scorer_->own_width() > 1, scores);
}

}  // namespace tailwise
