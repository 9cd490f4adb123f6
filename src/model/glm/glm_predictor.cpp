#include "model/glm/glm_predictor.hpp"

#include <algorithm>
#include <array>

#include "base/tuning.hpp"
#include "linalg/vectorized.hpp"
#include "model/glm/covariance_sum.hpp"
#include "model/glm/examples.hpp"

namespace tailwise {
namespace {

using Parts = GlmPredictor::Parts;

constexpr std::size_t least_sketched_actions = 96;

// Takes one offer through the scoring matrices: `begin`, then `add_actions` until it has covered
// all that have features, then `finish`. It keeps the space that this needs for the next offer.
class Scoring {
 public:
  void begin(const Parts& parts, const float* context, std::size_t count, bool with_errors) {
    parts_ = &parts;
    context_ = context;
    with_errors_ = with_errors;
    lines_.reshape(head_count + 1, count);
    action_levels_.clear();
    for_actions_ = nullptr;
    if (parts.shared.rows() == 0) return;
    const Layout& layout = parts.design->layout();
    used_.resize(layout.crossed_width());
    used_count_ = 0;
    for (std::uint32_t i = 0; i < used_.size(); ++i) {
      used_[used_count_] = i;
      used_count_ += context[i] != 0 ? 1 : 0;
    }
    if (layout.action_width() == 1) return;
    if (parts.sketch.rows() > 0 && count >= least_sketched_actions) {
      for_actions_ = &parts.sketch;
    } else if (layout.context_width() == 1) {
      for_actions_ = &parts.shared;
    } else {
      fold(layout);
      for_actions_ = &folded_;
    }
  }

  // `upcoming` is the input of the next call, if it is one block of doubles.
  void add_actions(const Encoded& encoded, std::size_t first, const double* upcoming) {
    if (for_actions_ == nullptr) return;
    const Matrix<float>& matrix = *for_actions_;
    kernels().score_float({.rows = encoded.rows[0],
                           .row_count = encoded.rows.rows(),
                           .row_stride = encoded.rows.stride(),
                           .features = matrix.rows(),
                           .matrix = matrix[0],
                           .matrix_stride = matrix.stride(),
                           .factor_columns = with_errors_ ? matrix.columns() - head_count : 0,
                           .triangular = for_actions_ == &parts_->shared,
                           .scores = lines_[0] + first,
                           .score_stride = lines_.stride(),
                           .upcoming = upcoming});
    for (Encoded::RareLevel level : encoded.rare_levels) {
      level.row += first;
      action_levels_.push_back(level);
    }
  }

  void finish(std::span<const std::size_t> blocks,
              std::span<const Encoded::RareLevel> context_levels, Scores& scores) {
    const bool is_fitted = parts_->shared.rows() > 0;
    if (is_fitted && !blocks.empty()) {
      add_blocks(blocks);
    } else if (for_actions_ == nullptr) {
      std::ranges::fill(lines_.flat(), 0);
    }
    if (is_fitted && for_actions_ == nullptr) add_common();
    for (const std::size_t part : both_parts) {
      for (const auto& effects : parts_->effects[part])
        add_effects(part, *effects, blocks, context_levels);
    }
    scores.resize(lines_.columns());
    scores.even_share = parts_->even_share;
    scores.has_lasting_actions = !blocks.empty();
    scores.rewards = parts_->rewards;
    scores.events = parts_->events;
    scores.doubt_share = blocks.empty() || parts_->doubts.empty() ? 0 : parts_->doubt_share;
    for (std::size_t k = 0; scores.doubt_share > 0 && k < blocks.size(); ++k) {
      scores.doubts[k] = parts_->doubts[blocks[k] + 1];
    }
    parts_->inverse_link.apply(lines_, scores);
    for (std::size_t k = 0; !parts_->usual_rewards.empty() && k < blocks.size(); ++k) {
      scores.means[k] += parts_->usual_rewards[blocks[k] + 1];
    }
    scores.close_padding();
  }

 private:
  // The context is the same for every action, so it is multiplied into the matrix once.
  void fold(const Layout& layout) {
    const Matrix<float>& shared = parts_->shared;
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

  void add_blocks(std::span<const std::size_t> blocks) {
    const Matrix<float>& own = parts_->own;
    const std::size_t width = own.columns() - head_count;
    // Without action features there is nothing yet to add to.
    Matrix<float>& lines = for_actions_ == nullptr ? lines_ : own_lines_;
    lines.reshape(head_count + 1, blocks.size());
    kernels().score_each({.rows = context_,
                          .row_count = blocks.size(),
                          .row_stride = 0,
                          .features = used_count_,
                          .matrix = own[0],
                          .matrix_stride = own.stride(),
                          .factor_columns = with_errors_ ? used_.size() : 0,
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
      for (std::size_t line = 0; line < head_count; ++line) {
        for_padded(blocks.size(), [shared = lines_[line], added = own_lines_[line]](
                                      std::size_t k, std::size_t) { shared[k] += added[k]; });
      }
      // An id's own rewards correct any error in the shared terms, the more the better it is known.
      for_padded(blocks.size(), [=, shared = lines_[variance_line],
                                 added = own_lines_[variance_line]](std::size_t k, std::size_t) {
        const float unknown = lesser(added[k] / prior, 1.0F);
        shared[k] = (shared[k] * (unknown * unknown)) + added[k];
      });
    });
  }

  // Without action features the shared terms are the same for all, and their error does not count.
  void add_common() {
    std::array<float, head_count + 1> common{};
    for (const std::uint32_t i : std::span(used_).first(used_count_)) {
      const float* const row = parts_->shared[i];
      for (std::size_t h = 0; h < common.size(); ++h) common[h] += context_[i] * row[h];
    }
    vectorized([&] {
      for (std::size_t head = 0; head < head_count; ++head) {
        for_padded(lines_.columns(), [line = lines_[head], added = common[head]](
                                         std::size_t k, std::size_t) { line[k] += added; });
      }
    });
  }

  void add_effects(std::size_t part, const RandomEffects& effects,
                   std::span<const std::size_t> blocks,
                   std::span<const Encoded::RareLevel> context_levels) {
    const auto weight = static_cast<float>(parts_->variance_weights[part]);
    for (const Encoded::RareLevel& level : context_levels) {
      if (category_key(level.category, false) != effects.category()) continue;
      const std::size_t place = effects.find(level.level);
      for (std::size_t k = 0; k < lines_.columns(); ++k) {
        const RandomEffects::Effect effect =
            effects.effect(place, blocks.empty() ? no_block : blocks[k]);
        lines_[part][k] += effect.mean;
        if (!blocks.empty())
          lines_[variance_line][k] +=
              static_cast<float>(tuning::explored_share) * weight * effect.own_variance;
      }
    }
    for (const Encoded::RareLevel& level : action_levels_) {
      if (category_key(level.category, true) != effects.category()) continue;
      const RandomEffects::Effect effect = effects.effect(effects.find(level.level), no_block);
      lines_[part][level.row] += effect.mean;
      lines_[variance_line][level.row] +=
          static_cast<float>(tuning::explored_share) * weight * effect.common_variance;
    }
  }

  const Parts* parts_ = nullptr;
  const float* context_ = nullptr;
  bool with_errors_ = true;
  const Matrix<float>* for_actions_ = nullptr;  // null if no action feature has a column
  std::vector<std::uint32_t> used_;             // where the context is not 0
  std::size_t used_count_ = 0;
  Matrix<float> folded_, lines_, own_lines_;
  std::vector<Encoded::RareLevel> action_levels_;
};

// Finds an offer's blocks. Most programs offer the same ids call after call, so it keeps them.
class OfferedBlocks {
 public:
  std::span<const std::size_t> find(const Parts& parts, const Offer& actions) {
    if (actions.ids()) {
      if (actions.ids() != ids_ || parts.index != index_) look_up(parts, actions.ids()->keys());
    } else if (parts.is_catalogue) {
      fingerprint_each(actions.table(), fingerprints_);
      look_up(parts, fingerprints_);
    } else {
      return {};
    }
    if (ids_ != actions.ids()) ids_ = actions.ids();
    return blocks_;
  }

 private:
  void look_up(const Parts& parts, std::span<const std::uint64_t> keys) {
    if (index_ != parts.index) index_ = parts.index;
    blocks_.resize(keys.size());
    std::ranges::transform(keys, blocks_.begin(),
                           [&](std::uint64_t key) { return index_->find(key); });
  }

  std::shared_ptr<const Ids> ids_;
  std::shared_ptr<const BlockIndex> index_;
  std::vector<std::uint64_t> fingerprints_;
  std::vector<std::size_t> blocks_;
};

struct Workspace {
  Encoded context, actions;
  Scoring scoring;
  OfferedBlocks blocks;
};

// Not inlined, or every use of the result would look up the thread's storage again.
[[gnu::noinline]] Workspace& workspace_of_thread() {
  thread_local Workspace workspace;
  return workspace;
}

// Encodes the offer's actions `chunk` at a time, and calls `use(first)` for each.
void encode_actions(const Parts& parts, const Offer& actions, std::size_t chunk, Encoded& out,
                    const auto& use) {
  const Encoder& encoder = parts.design->action();
  const std::size_t count = actions.size();
  if (!actions.has_features() && encoder.width() == 1) return;
  std::optional<FeatureTable> blank;
  const FeatureTable& table =
      actions.has_features() ? actions.table() : blank.emplace(count, std::span<FeatureColumn>());
  encoder.plan(table, 0, count, out);
  for (std::size_t first = 0; first < count; first += chunk) {
    encoder.encode(table, first, std::min(chunk, count - first), out);
    use(first);
  }
}

void add_offer(const Parts& parts, const Offer& actions, Workspace& work) {
  constexpr std::size_t chunk = 32;  // rows that stay in the cache between encoding and scoring
  const std::span<const double> matrix = actions.matrix();
  encode_actions(parts, actions, chunk, work.actions, [&](std::size_t first) {
    const std::size_t next = (first + chunk) * actions.width();
    work.scoring.add_actions(work.actions, first, next < matrix.size() ? &matrix[next] : nullptr);
  });
}

std::span<const Encoded::RareLevel> levels_of(const Encoded& encoded, std::size_t row) {
  return {std::ranges::lower_bound(encoded.rare_levels, row, {}, &Encoded::RareLevel::row),
          std::ranges::upper_bound(encoded.rare_levels, row, {}, &Encoded::RareLevel::row)};
}

}  // namespace

void GlmPredictor::predict(const Offer& actions, const Features& context, Scores& scores) const {
  Workspace& work = workspace_of_thread();
  parts_.design->context().encode(context, work.context);
  work.scoring.begin(parts_, work.context.rows[0], actions.size(), true);
  add_offer(parts_, actions, work);
  work.scoring.finish(work.blocks.find(parts_, actions), work.context.rare_levels, scores);
}

void GlmPredictor::predict(std::span<const Offer> offers, const FeatureTable& contexts,
                           std::size_t first, std::size_t last, const Visit& visit) const {
  constexpr std::size_t chunk = 64;
  Workspace& work = workspace_of_thread();
  const Encoder& encoder = parts_.design->context();
  const bool is_shared = offers.size() == 1;
  std::span<const std::size_t> blocks;
  if (is_shared) {
    encode_actions(parts_, offers[0], offers[0].size(), work.actions, [](std::size_t) {});
    blocks = work.blocks.find(parts_, offers[0]);
  }
  Scores scores;
  encoder.plan(contexts, first, last - first, work.context);
  for (std::size_t row = first; row < last; ++row) {
    const std::size_t place = (row - first) % chunk;
    if (place == 0) encoder.encode(contexts, row, std::min(chunk, last - row), work.context);
    const Offer& actions = offers[is_shared ? 0 : row];
    work.scoring.begin(parts_, work.context.rows[place], actions.size(), true);
    if (is_shared) {
      work.scoring.add_actions(work.actions, 0, nullptr);
    } else {
      add_offer(parts_, actions, work);
      blocks = work.blocks.find(parts_, actions);
    }
    work.scoring.finish(blocks, levels_of(work.context, place), scores);
    visit(row, scores);
  }
}

void GlmPredictor::predict_means(const Encoded& contexts, std::size_t row, const Encoded& actions,
                                 std::span<const std::size_t> blocks, Scores& scores) const {
  Scoring& scoring = workspace_of_thread().scoring;
  scoring.begin(parts_, contexts.rows[row], actions.rows.rows(), false);
  scoring.add_actions(actions, 0, nullptr);
  scoring.finish(blocks, levels_of(contexts, row), scores);
}

bool GlmPredictor::is_consistent() const {
  const Parts& p = parts_;
  if (!p.design || !p.index) return false;
  const std::size_t own = p.design->layout().context_width();
  const std::size_t width = p.design->layout().width();
  const auto covers_blocks = [&](const std::vector<float>& values) {
    return values.empty() || values.size() == 1 + p.index->size();
  };
  const auto is_share = [](double share) { return share >= 0 && share <= 1; };
  if (!covers_blocks(p.usual_rewards) || !covers_blocks(p.doubts) || !is_share(p.doubt_share) ||
      !is_share(p.even_share)) {
    return false;
  }
  if (p.shared.rows() == 0) return true;
  return p.shared.rows() == width && p.shared.columns() == head_count + width &&
         p.own.columns() == head_count + own && p.own.rows() >= own && p.own.rows() % own == 0 &&
         (p.sketch.rows() == 0 || (p.sketch.rows() == p.design->layout().action_width() &&
                                   p.sketch.columns() == head_count + CovarianceSum::projections));
}

}  // namespace tailwise
