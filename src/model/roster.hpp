#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.hpp"
#include "base/key_map.hpp"
#include "event/feature_bytes.hpp"
#include "model/sums.hpp"
#include "tailwise/actions.hpp"

namespace tailwise {

/// The ids that have had a reward. An id's position here is its block in every regression.
class Roster {
 public:
  struct Member {
    std::string id;
    Features features;  ///< at its first reward
    std::uint64_t rewards = 0;
    std::uint64_t last_reward = 0;  ///< its number among all rewards

    std::uint64_t unfitted = 0;  ///< rewards since its block was last solved

    void store(auto& archive) { archive(id, features, rewards, last_reward, unfitted); }
  };

  [[nodiscard]] std::span<Member> members() { return members_; }
  [[nodiscard]] std::span<const Member> members() const { return members_; }
  /// Each member's rewards, after forgetting.
  [[nodiscard]] std::span<double> weights() { return weights_; }
  [[nodiscard]] std::span<const double> weights() const { return weights_; }
  [[nodiscard]] std::size_t size() const { return members_.size(); }

  [[nodiscard]] std::size_t find(std::uint64_t key) const {
    const auto found = block_of_.find(key);
    return found == block_of_.end() ? no_block : found->second;
  }
  /// `find` for each id. Most programs offer the same ids call after call, so the answer is kept,
  /// and asking again changes nothing.
  [[nodiscard]] std::span<const std::size_t> blocks_of(const std::shared_ptr<const Ids>& ids) const;
  std::size_t enrol(std::string_view id);
  /// Keeps the `count` ids that were rewarded last, and returns their former blocks.
  std::vector<std::size_t> keep_latest(std::size_t count);

  void store(auto& archive) {
    archive(members_, weights_);
    archive.require(weights_.size() == members_.size());
    if (archive.reading) index();
  }

 private:
  void index();

  std::vector<Member> members_;
  std::vector<double> weights_;
  KeyMap<std::size_t> block_of_;
  mutable std::shared_ptr<const Ids> offered_;
  mutable std::vector<std::size_t> offered_blocks_;
};

}  // namespace tailwise
