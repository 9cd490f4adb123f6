#include "model/glm/roster.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "base/tuning.hpp"

namespace tailwise {

std::shared_ptr<const BlockIndex> Roster::published_index() {
  if (!published_) published_ = std::make_shared<const BlockIndex>(index_);
  return published_;
}

std::size_t Roster::enrol(std::uint64_t key) {
  if (const std::size_t block = index_.find(key); block != no_block) return block;
  index_.add(key);
  published_.reset();
  members_.emplace_back();
  return members_.size() - 1;
}

void Roster::open_epoch() {
  double all = tuning::few_rows;
  for (const Member& member : members_) all += static_cast<double>(member.trials);
  for (Member& member : members_) {
    member.former_share =
        std::max(member.former_share, static_cast<double>(std::exchange(member.trials, 0)) / all);
  }
}

void Roster::keep_blocks(std::span<const std::size_t> blocks) {
  Roster kept;
  for (const std::size_t block : blocks) {
    kept.members_.push_back(std::move(members_[block]));
    kept.index_.add(index_.key(block));
  }
  *this = std::move(kept);
}

std::vector<std::size_t> Roster::latest(std::size_t count) const {
  std::vector<std::size_t> blocks(members_.size());
  std::iota(blocks.begin(), blocks.end(), 0);
  std::ranges::stable_sort(blocks, std::greater(),
                           [&](std::size_t block) { return members_[block].last_reward; });
  blocks.resize(std::min(count, blocks.size()));
  return blocks;
}

}  // namespace tailwise
