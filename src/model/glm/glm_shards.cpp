// Learning on many machines: each shard adds rows to empty sums, around the same fit and with the
// same columns and thresholds, and the sums are then added up.
#include <algorithm>
#include <utility>

#include "base/archive.hpp"
#include "base/check.hpp"
#include "model/glm/glm.hpp"

namespace tailwise {

std::uint64_t Glm::shard_signature() const {
  Writer writer;
  writer(design_, fit_.hurdle, fit_.scale.link, is_catalogue_, timeline_.present().start);
  return hash(writer.bytes());
}

void Glm::become_shard() {
  if (half_life_) fail("a bandit with a half_life cannot be sharded, since order matters to it.");
  if (!can_shard()) {
    fail(
        "the bandit has learnt ", learned_,
        " rewards, all equal, so it has no thresholds to freeze. Fit it on a larger sample first.");
  }
  shard_of_ = shard_signature();
  total_ = archive_.statistics = Statistics(design_->layout());
  past_.reset();
  sample_ = {};
  detector_ = {};
  changes_ = {};
  learned_ = 0;
  counts_ = {};
  schedule_ = {};
  for (Roster::Member& member : roster_.members()) member.rewards = member.trials = 0;
}

void Glm::merge(const Glm& shard) {
  const std::uint64_t signature = shard_signature();
  if (shard.shard_of_ != signature || shard.shard_signature() != signature) {
    fail(
        "only a shard() of this bandit can be merged into it, and only while the bandit itself has "
        "learnt nothing more.");
  }
  std::vector<std::size_t> blocks;
  for (const Roster::Member& theirs : shard.roster_.members()) {
    const std::size_t known = roster_.size();
    blocks.push_back(roster_.enrol(shard.roster_.index().key(blocks.size())));
    Roster::Member& ours = roster_.members()[blocks.back()];
    ours.rewards += theirs.rewards;
    ours.trials += theirs.trials;
    if (roster_.size() > known) ours = theirs;
    if (theirs.rewards > 0) ours.last_reward = learned_ + shard.learned_;
  }
  total_.merge(shard.total_, blocks);
  learned_ += shard.learned_;
  for (double* count : {&counts_.rewards, &counts_.since_change}) *count += shard.counts_.rewards;
  for (double* count : {&counts_.sizes, &counts_.sizes_since_change}) *count += shard.counts_.sizes;
  schedule_.sizes += shard.schedule_.sizes;
  fit_.scale.highest = std::max(fit_.scale.highest, shard.fit_.scale.highest);
  if (!shard_of_) archive_all();
}

void Glm::set_order(Order order) {
  if (std::exchange(order_, order) == Order::any && !shard_of_) archive_all();
}

// Rows that went straight to the sums are not in the sample, so only the archive can carry them
// through a rebuild. The sample's go there too, since the archive is all rows before some reward.
void Glm::archive_all() {
  solve(true);
  solve(true);  // with the prior that the first found
  detector_ = {};
  archive_ = {.statistics = total_, .end = learned_ + 1};
  past_.reset();
  schedule_.rebuilt = schedule_.surveyed = learned_;
  schedule_.sizes_rebuilt = schedule_.sizes;
}

}  // namespace tailwise
