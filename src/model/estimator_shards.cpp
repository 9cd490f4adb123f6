// Learning on many machines: each shard adds rows to empty sums, around the same predictions and
// with the same columns and thresholds, and the sums are then added up.
#include <algorithm>

#include "base/archive.hpp"
#include "base/check.hpp"
#include "model/estimator.hpp"

namespace tailwise {

std::uint64_t Estimator::shard_signature() const {
  Writer writer;
  writer(context_encoder_, action_encoder_, chance_ ? std::optional(chance_->atom) : std::nullopt);
  if (size_) writer(size_->link());
  return hash(writer.bytes());
}

void Estimator::become_shard() {
  if (half_life_) fail("a bandit with a half_life cannot be sharded, since order matters to it.");
  if (!size_) {
    fail(
        "the bandit has learnt ", learned_,
        " rewards, all equal, so it has no thresholds to freeze. Fit it on a larger sample first.");
  }
  shard_of_ = shard_signature();
  if (chance_) chance_->regression.sums.clear();
  size_->clear();
  history_ = {};
  early_sizes_ = {};
  learned_ = 0;
  weight_ = 0;
  for (Roster::Member& member : roster_.members()) member.rewards = 0;
  std::ranges::fill(roster_.weights(), 0);
}

void Estimator::merge(const Estimator& shard) {
  const std::uint64_t signature = shard_signature();
  if (shard.shard_of_ != signature || shard.shard_signature() != signature) {
    fail(
        "only a shard() of this bandit can be merged into it, and only while the bandit itself has "
        "learnt nothing more.");
  }
  context_schema_.merge(shard.context_schema_);
  action_schema_.merge(shard.action_schema_);
  learned_ += shard.learned_;
  weight_ += shard.weight_;
  std::vector<std::size_t> blocks;
  for (const Roster::Member& theirs : shard.roster_.members()) {
    blocks.push_back(roster_.enrol(theirs.id));
    Roster::Member& ours = roster_.members()[blocks.back()];
    if (ours.rewards == 0) ours.features = theirs.features;
    ours.rewards += theirs.rewards;
    roster_.weights()[blocks.back()] += shard.roster_.weights()[blocks.size() - 1];
    if (theirs.rewards > 0) ours.last_reward = learned_;
  }
  if (chance_) chance_->regression.sums.merge(shard.chance_->regression.sums, blocks);
  size_->merge(*shard.size_, blocks);
  if (shard_of_) return;
  // A rebuild from the history would now lose the shard's rows.
  schedule_.warming_up = schedule_.sizes_warming_up = false;
  opening_ = {};
  early_sizes_ = {};
  refit();
}

}  // namespace tailwise
