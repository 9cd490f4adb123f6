#include "model/roster.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

namespace tailwise {

std::span<const std::size_t> Roster::blocks_of(const std::shared_ptr<const Ids>& ids) const {
  if (ids != offered_) {
    offered_blocks_.resize(ids->size());
    std::ranges::transform(ids->keys(), offered_blocks_.begin(),
                           [&](std::uint64_t key) { return find(key); });
    offered_ = ids;
  }
  return offered_blocks_;
}

std::size_t Roster::enrol(std::string_view id) {
  const std::uint64_t key = hash(id);
  const auto [place, is_new] = block_of_.emplace(key, members_.size());
  if (!is_new) return place->second;
  members_.push_back({.id = std::string(id), .features = {}});
  weights_.push_back(0);
  if (offered_) {
    const auto keys = offered_->keys();
    const auto position = static_cast<std::size_t>(std::ranges::find(keys, key) - keys.begin());
    if (position < keys.size()) {
      offered_blocks_[position] = place->second;
    } else {
      offered_.reset();  // or a run of other new ids would each search it
    }
  }
  return place->second;
}

std::vector<std::size_t> Roster::keep_latest(std::size_t count) {
  std::vector<std::size_t> blocks(members_.size());
  std::iota(blocks.begin(), blocks.end(), 0);
  std::ranges::stable_sort(blocks, std::greater(),
                           [&](std::size_t b) { return members_[b].last_reward; });
  blocks.resize(std::min(count, blocks.size()));
  std::vector<Member> kept;
  std::vector<double> weights;
  for (const std::size_t block : blocks) {
    kept.push_back(std::move(members_[block]));
    weights.push_back(weights_[block]);
  }
  members_ = std::move(kept);
  weights_ = std::move(weights);
  index();
  return blocks;
}

void Roster::index() {
  block_of_.clear();
  offered_.reset();
  for (std::size_t block = 0; block < members_.size(); ++block)
    block_of_[hash(members_[block].id)] = block;
}

}  // namespace tailwise
