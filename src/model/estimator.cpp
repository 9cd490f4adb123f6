// The Estimator's work in each round. What it does only now and then is in estimator_refit.cpp.
#include "model/estimator.hpp"

#include <algorithm>
#include <cmath>

#include "features/offer_rows.hpp"

namespace tailwise {

Estimator::Estimator(std::span<const std::string> categorical, std::optional<double> half_life)
    : half_life_(half_life),
      context_schema_(categorical),
      action_schema_(categorical),
      context_encoder_({}, context_schema_.categorical()),
      action_encoder_({}, action_schema_.categorical()) {}

void Estimator::score(const Actions& actions, const Features& context, Workspace& work) const {
  if (!context.empty()) {
    Schema added;
    context_schema_.check(context, added);
  }
  context_encoder_.encode({&context, 1}, work.context);
  const std::size_t count = actions.size();
  Scoring& scoring = work.scoring;
  scoring.begin(scorer_, layout_, work.context.rows[0], count);
  OfferRows rows(actions, action_schema_, action_encoder_, work.actions);
  if (actions.has_features() || action_encoder_.width() > 1) {
    constexpr std::size_t chunk = 32;  // rows that stay in the cache between encoding and scoring
    for (std::size_t first = 0; first < count; first += chunk) {
      const bool has_more = first + chunk < count && actions.width() > 0;
      scoring.add_actions(
          rows.encode(first, std::min(chunk, count - first)), first,
          has_more ? &actions.matrix()[(first + chunk) * actions.width()] : nullptr);
    }
  }
  const auto blocks =
      actions.ids() ? roster_.blocks_of(actions.ids()) : std::span<const std::size_t>();
  scoring.finish(blocks, work.scores);
  if (const auto shortlist = scoring.shortlist(work.scores); !shortlist.empty()) {
    work.shortlist.reshape(shortlist.size(), action_encoder_.width());
    for (std::size_t at = 0; at < shortlist.size(); ++at) {
      std::copy_n(rows.encode(shortlist[at], 1)[0], action_encoder_.width(), work.shortlist[at]);
    }
    scoring.refine(work.shortlist);
    scoring.finish(blocks, work.scores);
  }
  // While all rewards are equal, all actions get the same share anyway.
  work.scores.blocks = blocks.first(size_ ? blocks.size() : 0);
  work.scores.trials = roster_.weights();
}

void Estimator::score_encoded(const float* context, const Matrix<float>& actions,
                              std::span<const std::size_t> blocks, Workspace& work) const {
  work.scoring.begin(scorer_, layout_, context, actions.rows());
  work.scoring.add_actions(actions, 0);
  work.scoring.finish(blocks, work.scores);
}

void Estimator::check(const Decision& decision, NewTypes& added) const {
  context_schema_.check(decision.context, added.context);
  action_schema_.check(decision.action_features, added.action);
}

void Estimator::accept(const NewTypes& added) {
  context_schema_.merge(added.context);
  action_schema_.merge(added.action);
}

void Estimator::encode(const Observation& observation, double* row) {
  context_encoder_.encode({&observation.context, 1}, context_row_);
  action_encoder_.encode({&observation.action, 1}, action_row_);
  layout_.expand(context_row_.rows[0], action_row_.rows[0], row);
}

void Estimator::add(const Observation& observation, std::size_t block) {
  if (row_.columns() != layout_.width()) row_.reset(1, layout_.width());
  encode(observation, row_[0]);
  // Whatever is common enough to earn a column also shows in a sample of the rows.
  if (!schedule_.saw_novelty && mix(observation.number) % 8 == 0) {
    schedule_.saw_novelty = !context_encoder_.covers(observation.context) ||
                            !action_encoder_.covers(observation.action);
  }
  const Row row{.values = row_[0], .block = block};
  if (chance_) chance_->add(row, observation.reward, 1);
  if (!is_sized(observation.reward)) return;
  ++schedule_.sizes;
  ++schedule_.unfitted_sizes;
  if (shard_of_) {
    size_->add(row, observation.reward, 1);
    return;
  }
  if (size_) size_->learn(row, observation.reward);
  if (schedule_.sizes_warming_up && !schedule_.warming_up) early_sizes_.push_back(observation);
}

void Estimator::learn(const Decision& decision, double reward) {
  Observation& observation = history_.next();
  observation.context = decision.context;
  observation.action = decision.action_features;
  observation.has_id = decision.ids != nullptr;
  observation.id = decision.action();
  observation.reward =
      std::clamp(reward, -Observation::greatest_reward, Observation::greatest_reward) +
      0.0;  // no -0
  observation.number = ++learned_;

  std::size_t block = no_block;
  if (observation.has_id) {
    block = roster_.enrol(observation.id);
    Roster::Member& member = roster_.members()[block];
    if (member.rewards++ == 0) member.features = observation.action;
    ++roster_.weights()[block];
    ++member.unfitted;
    member.last_reward = learned_;
  }
  ++weight_;
  ++schedule_.unfitted;
  ++schedule_.unsurveyed;
  add(observation, block);
  if (shard_of_) return;
  if (opening_was_idle(observation.reward)) {
    history_.drop_through(opening_.length);
    opening_ = {};
    schedule_ = {};
  }
  maintain(block);
}

// Thousands of zeros before the first sales may be a rare reward, or a shop that was not open. If
// sales then come so fast that the run cannot have been chance, it says nothing about the actions.
bool Estimator::opening_was_idle(double reward) {
  if (learned_ == 1) opening_.reward = reward;
  const bool same = reward == opening_.reward;
  if (same && opening_.length + 1 == learned_) ++opening_.length;
  const std::uint64_t since = learned_ - opening_.length;
  if (same || opening_.length < 100 || since > History::capacity) return false;
  const double surprise = std::log(static_cast<double>(learned_) / static_cast<double>(since));
  return static_cast<double>(opening_.others++) * surprise > 30;
}

bool Estimator::consistent() const {
  return (!chance_ || chance_->regression.fits(layout_, 1, roster_.size())) &&
         (!size_ || size_->fits(layout_, roster_.size())) && scorer_.fits(layout_) &&
         size_.has_value() != scorer_.knows_nothing() && (size_ || !shard_of_);
}

}  // namespace tailwise
