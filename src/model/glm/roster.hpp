#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/key_map.hpp"
#include "features/hashed_features.hpp"
#include "model/glm/sums.hpp"

namespace tailwise {

/// From an id's hash to its block.
class BlockIndex {
 public:
  [[nodiscard]] std::size_t size() const { return keys_.size(); }
  [[nodiscard]] std::size_t find(std::uint64_t key) const {
    const auto found = blocks_.find(key);
    return found == blocks_.end() ? no_block : found->second;
  }
  [[nodiscard]] std::uint64_t key(std::size_t block) const { return keys_[block]; }
  void add(std::uint64_t key) {
    blocks_[key] = keys_.size();
    keys_.push_back(key);
  }

  void store(auto& archive) {
    archive.fields("keys", keys_);
    for (std::size_t i = 0; archive.reading && i < keys_.size(); ++i) blocks_[keys_[i]] = i;
  }

 private:
  std::vector<std::uint64_t> keys_;
  KeyMap<std::size_t> blocks_;
};

/// The ids that have had a reward. An id's position here is its block in every regression. An
/// action of a small catalogue has its fingerprint for an id.
class Roster {
 public:
  struct Member {
    bool has_id = true;
    std::string id;
    HashedFeatures features;  ///< at its first reward
    std::uint64_t rewards = 0;
    std::uint64_t trials = 0;  ///< those since the last change, unless below the top of a ranking
    double former_share = 0;   ///< the most of the trials that it had in any earlier epoch
    std::uint64_t last_reward = 0;  ///< its number among all rewards
    std::uint64_t fitted = 0;       ///< how many of its rewards the last fit had
    /// Its usual reward, if the rewards have a hurdle and it is known, and its latest.
    double usual = std::numeric_limits<double>::quiet_NaN();
    double latest = std::numeric_limits<double>::quiet_NaN();

    void store(auto& archive) {
      archive.fields("has id", has_id, "id", id, "features", features, "rewards", rewards, "trials",
                     trials, "former share", former_share, "last", last_reward, "fitted", fitted,
                     "usual", usual, "latest", latest);
    }
  };

  [[nodiscard]] std::span<Member> members() { return members_; }
  [[nodiscard]] std::span<const Member> members() const { return members_; }
  [[nodiscard]] std::size_t size() const { return members_.size(); }
  [[nodiscard]] const BlockIndex& index() const { return index_; }
  /// A copy of the index, which is the same one until the members change.
  std::shared_ptr<const BlockIndex> published_index();

  std::size_t enrol(std::uint64_t key);
  /// Starts the count of trials again.
  void open_epoch();
  /// Keeps these blocks, in this order.
  void keep_blocks(std::span<const std::size_t> blocks);
  /// The blocks of the `count` members that were rewarded last.
  [[nodiscard]] std::vector<std::size_t> latest(std::size_t count) const;

  void store(auto& archive) {
    archive.fields("members", members_, "index", index_);
    if (archive.reading) published_.reset();
    archive.require(index_.size() == members_.size());
  }

 private:
  std::vector<Member> members_;
  BlockIndex index_;
  std::shared_ptr<const BlockIndex> published_;
};

}  // namespace tailwise
