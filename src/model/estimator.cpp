// The Estimator's work in each round. What it does only now and then is in estimator_refit.cpp.
#include "model/estimator.hpp"

#include <algorithm>
#include <cmath>

namespace tailwise {

Estimator::Estimator(std::span<const std::string> categorical, std::optional<double> half_life)
    : half_life_(half_life),
      context_schema_(categorical),
      action_schema_(categorical),
      context_encoder_({}, context_schema_.categorical()),
      action_encoder_({}, action_schema_.categorical()) {}

void Estimator::score_features(const Actions& actions, Workspace& work) const {
  constexpr std::size_t chunk = 32;  // rows that stay in the cache between encoding and scoring
  const std::size_t width = actions.width();
  if (width > 0) action_schema_.check_vector_size(width);
  const bool by_column =
      !actions.columns().empty() && action_schema_.takes_as_they_are(actions.columns());
  Schema added;
  std::vector<Features> copies;
  for (std::size_t first = 0; first < actions.size(); first += chunk) {
    const std::size_t rows = std::min(chunk, actions.size() - first);
    const double* upcoming = nullptr;
    if (width > 0) {
      action_encoder_.encode(actions.matrix().subspan(first * width, rows * width), width,
                             work.actions);
      if (first + chunk < actions.size()) upcoming = &actions.matrix()[(first + chunk) * width];
    } else if (by_column) {
      action_encoder_.encode(actions.columns(), first, rows, work.actions);
    } else {
      copies.resize(actions.described().empty() ? rows : 0);
      for (std::size_t k = 0; k < copies.size(); ++k) copies[k] = actions.features(first + k);
      const auto described = copies.empty() ? actions.described().subspan(first, rows) : copies;
      for (const Features& features : described) action_schema_.check(features, added);
      action_encoder_.encode(described, work.actions);
    }
    work.scoring.add_actions(work.actions.rows, first, upcoming);
  }
}

void Estimator::score(const Actions& actions, const Features& context, Workspace& work) const {
  if (!context.empty()) {
    Schema added;
    context_schema_.check(context, added);
  }
  context_encoder_.encode({&context, 1}, work.context);
  work.scoring.begin(scorer_, layout_, work.context.rows[0], actions.size());
  if (actions.has_features() || action_encoder_.width() > 1) score_features(actions, work);
  const auto blocks =
      actions.ids() ? roster_.blocks_of(actions.ids()) : std::span<const std::size_t>();
  work.scoring.finish(blocks, work.scores);

  // While all rewards are equal, all actions get the same share anyway.
  std::vector<float>& trials = work.scores.trials;
  trials.resize(size_ ? padded<float>(blocks.size()) : 0);
  if (trials.empty()) return;
  const std::span<const double> weights = roster_.weights();
  for (std::size_t k = 0; k < blocks.size(); ++k) {
    trials[k] = blocks[k] == no_block ? 0 : static_cast<float>(weights[blocks[k]]);
  }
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
  observation.reward = std::clamp(reward, -1e300, 1e300) + 0.0;  // differences stay finite; no -0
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
         (size_ || !shard_of_);
}

}  // namespace tailwise
