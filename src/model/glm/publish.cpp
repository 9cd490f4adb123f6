#include "model/glm/publish.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/tuning.hpp"
#include "linalg/vector.hpp"
#include "model/glm/covariance_sum.hpp"

namespace tailwise {
namespace {

using Heads = std::array<std::span<const double>, head_count>;

void write_heads(const Heads& heads, float* rows, std::size_t stride) {
  for (std::size_t head = 0; head < head_count; ++head) {
    for (std::size_t i = 0; i < heads[head].size(); ++i) {
      rows[(i * stride) + head] = static_cast<float>(heads[head][i]);
    }
  }
}

class Publisher {
 public:
  Publisher(const Solved& solved, GlmPredictor::Parts& parts)
      : solved_(&solved), fit_(&solved.fit), parts_(&parts), layout_(&parts.design->layout()) {}

  void run() {
    make_inverse_link();
    write_shared();
    write_blocks();
    write_usual_rewards();
    write_doubts();
    parts_->effects = fit_->effects;
  }

 private:
  // The covariances are added up with the weights that they have at a typical action, and the
  // inverse link corrects the sum for each actual one.
  void make_inverse_link() {
    const SizeLink& link = fit_->scale.link;
    const Tail& tail = fit_->tail;
    const bool has_hurdle = fit_->hurdle.exists;
    InverseLink& inverse = parts_->inverse_link;
    inverse = {
        .base = has_hurdle ? fit_->hurdle.common : link.origin * solved_->unit,
        .unit = std::min(std::abs(link.unit) * solved_->unit, Observation::greatest_reward),
        .has_hurdle = has_hurdle,
        .logarithmic = link.logarithmic,
        .offset = has_hurdle ? std::clamp(link.origin / std::abs(link.unit), -1e12, 1e12) : 0,
        .slope = std::copysign(link.mean_ratio, link.unit),
        .level = tail.level,
        .ceiling = std::log(fit_->scale.highest)};
    const double gain = link.logarithmic ? std::max(1 + tail.level, 0.5) : 1;
    const double of_location = solved_->covariances[location].usual_variance;
    const double of_chance = solved_->covariances[chance].usual_variance;

    const double typical_amount =
        inverse.offset + (inverse.slope * (link.logarithmic ? gain : tail.level));
    // Not for losses behind a hurdle: much can be at stake where the best action loses nothing.
    if (link.logarithmic && layout_->crossed_width() > 1 && !(has_hurdle && typical_amount < 0))
      inverse.usual_mean = std::abs(typical_amount) * (has_hurdle ? solved_->sized_share : 1);
    const double by_chance = has_hurdle ? typical_amount * (1 - solved_->sized_share) : 0;
    const double by_size = inverse.slope * gain;
    inverse.balance = has_hurdle ? std::clamp(of_location / of_chance, 1e-7, 1e7) : 1;
    const double total = std::sqrt(square(by_chance) + (inverse.balance * square(by_size)));
    parts_->variance_weights = {square(by_chance / total), square(by_size / total)};
    tail_weight_ = square(by_size / total / gain);
    inverse.usual_variance = ((weight(chance) * of_chance) + (weight(location) * of_location)) *
                             tuning::free_variance * telling_share();
    if (solved_->roster.size() > 0) return;
    // Actions that differ from round to round explore much by themselves. But
    // at first all rows are uncertain alike, and what one teaches is worth its variance over the
    // signal.
    double signal = 0;
    for (const std::size_t part : fit_->used_parts()) {
      signal += weight(part) * fit_->regressions[part].choice_variance(*parts_->design, false);
    }
    inverse.usual_variance = std::min(square(tuning::free_variance) * inverse.usual_variance,
                                      square(tuning::optimism) * signal);
  }

  // What the rounds have told, beside what they would have with the ids in equal shares. An id
  // whose reward hardly varies tells little, but its rounds still show how many there are to gain
  // in.
  [[nodiscard]] double telling_share() const {
    const std::span<const Sums::Part> blocks = solved_->statistics.sums[chance].blocks();
    double information = 0;
    double rewards = 0;
    double of_each = 0;
    for (std::size_t block = 0; block < blocks.size(); ++block) {
      const auto own = static_cast<double>(solved_->roster.members()[block].rewards + 1);
      information += blocks[block].weight();
      rewards += own;
      of_each += blocks[block].weight() / own / static_cast<double>(blocks.size());
    }
    return of_each > 0 ? std::min(information / rewards / of_each, 1.0) : 1;
  }

  [[nodiscard]] double weight(std::size_t part) const { return parts_->variance_weights[part]; }

  void write_shared() {
    const std::size_t width = layout_->width();
    const Heads heads{fit_->regressions[chance].coefficients.shared,
                      fit_->regressions[location].coefficients.shared,
                      fit_->tail.coefficients.shared};
    parts_->shared.reset(width, head_count + width);
    write_heads(heads, parts_->shared[0], parts_->shared.stride());
    if (layout_->action_width() == 1)
      return;  // the shared terms' error is the same for all actions
    covariance_.reset(width);
    for (const std::size_t part : fit_->used_parts())
      covariance_.add(weight(part), solved_->covariances[part].shared);
    covariance_.write_factor(parts_->shared[0] + head_count, parts_->shared.stride());
    if (width < GlmPredictor::least_sketched_width || layout_->crossed_width() > 1) return;
    Matrix<float> all(width, head_count + CovarianceSum::projections);
    write_heads(heads, all[0], all.stride());
    covariance_.write_projection(solved_->learned, all[0] + head_count, all.stride());
    parts_->sketch.reset(layout_->action_width(), all.columns());
    for (std::size_t j = 0; j < layout_->action_width(); ++j) {
      std::copy_n(all[layout_->column(0, j)], all.columns(), parts_->sketch[j]);
    }
  }

  void write_blocks() {
    const std::size_t width = layout_->context_width();
    const Tail& tail = fit_->tail;
    PerPart<std::vector<double>> priors;
    for (const std::size_t part : fit_->used_parts())
      priors[part] = fit_->regressions[part].prior_variances(*parts_->design).own;
    Matrix<float>& own = parts_->own;
    own.reset((1 + solved_->roster.size()) * width, head_count + width);
    for (std::size_t place = 0; place <= solved_->roster.size(); ++place) {
      const std::size_t block = place - 1;  // no_block comes first
      covariance_.reset(width);
      for (const std::size_t part : fit_->used_parts()) {
        const auto& roots = solved_->covariances[part].own;
        if (block < roots.size() && roots[block].rows() > 0) {
          covariance_.add(weight(part), roots[block]);
        } else {
          covariance_.add_independent(weight(part), priors[part]);
        }
      }
      write_heads(
          {fit_->regressions[chance].coefficients.own_of(block),
           fit_->regressions[location].coefficients.own_of(block), tail.coefficients.own_of(block)},
          own[place * width], own.stride());
      covariance_.write_factor(own[place * width] + head_count, own.stride());
    }
  }

  void write_usual_rewards() {
    const Hurdle& hurdle = fit_->hurdle;
    for (std::size_t block = 0; hurdle.exists && block < solved_->roster.size(); ++block) {
      const double gap =
          (hurdle.usual(solved_->roster, block) - hurdle.common) / parts_->inverse_link.unit;
      if (gap == 0) continue;
      parts_->usual_rewards.resize(1 + solved_->roster.size());
      parts_->usual_rewards[1 + block] = static_cast<float>(std::clamp(gap, -1e15, 1e15));
    }
  }

  // There are three doubts: that a tail is money after all; that what broke has been mended; and
  // that an id hides a jackpot which has not been seen yet, and of which no error bar warns. For
  // the last, each id is owed trials that grow as the root of the rewards; a described action,
  // fewer.
  void write_doubts() {
    const std::span<const Roster::Member> members = solved_->roster.members();
    const std::span<const double> hopes = fit_->tail.hopes;
    const double owed = (tuning::owed_trials * std::sqrt(parts_->rewards) /
                         std::max(static_cast<double>(members.size()), 1.0)) -
                        1;
    // Only trials at the top count, or an item that is always shown low could not be told from its
    // slot.
    const auto is_owed = [&](const Roster::Member& member) {
      return static_cast<double>(member.trials) < owed * (member.has_id ? 1 : tuning::minor_share);
    };
    // What broke once had more than an even share of the trials, and has had none of late.
    const auto has_broken = [&](const Roster::Member& member) {
      const auto idle = static_cast<double>(solved_->learned - member.last_reward);
      return member.former_share * static_cast<double>(members.size()) > 1 &&
             square(2 * idle) > parts_->rewards;
    };
    const double for_mending = 1 / std::sqrt(parts_->rewards + 1);
    const double for_tail = tuning::doubt_share * fit_->tail.doubt;
    const double for_owed = std::ranges::any_of(members, is_owed) ? tuning::doubt_share / 4 : 0;
    parts_->doubt_share =
        std::min(std::max({for_tail, for_mending, for_owed}), tuning::doubt_share);
    // The share is the same for all, so the tail's hopes reach less far if they deserve less of it.
    const double per_hope = std::sqrt(tail_weight_ * std::sqrt(for_tail / parts_->doubt_share));
    constexpr double unbounded = 1e15;
    for (std::size_t place = 0; place <= members.size(); ++place) {
      const double hope = hopes.empty() ? 0 : per_hope * hopes[place < hopes.size() ? place : 0];
      const bool must_try =
          place > 0 && (is_owed(members[place - 1]) || has_broken(members[place - 1]));
      parts_->doubts.push_back(
          static_cast<float>(must_try ? unbounded : std::min(hope, unbounded)));
    }
    if (std::ranges::max(parts_->doubts) == 0) parts_->doubts.clear();
  }

  const Solved* solved_;
  const Fit* fit_;
  GlmPredictor::Parts* parts_;
  const Layout* layout_;
  double tail_weight_ = 1;
  CovarianceSum covariance_;
};

}  // namespace

void publish(const Solved& solved, GlmPredictor::Parts& parts) { Publisher(solved, parts).run(); }

}  // namespace tailwise
