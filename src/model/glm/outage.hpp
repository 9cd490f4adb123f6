#pragma once

#include <cstdint>

#include "model/observation.hpp"

namespace tailwise {

/// Watches for a run of equal rewards that is too long for chance. Either the action being played
/// has broken, or the rewards' tracking has. Trying the other actions tells which: in an outage,
/// they give that reward too, and the run says nothing about any of them.
class OutageWatch {
 public:
  /// `action` is equal for equal actions, of which there are `actions`. Returns the rewards that
  /// this one shows to have been an outage, which is mostly none.
  RewardSpan add(std::uint64_t number, double reward, std::uint64_t action, std::size_t actions);

  [[nodiscard]] bool in_outage() const { return in_outage_; }
  /// Whether the other actions should be tried.
  [[nodiscard]] bool is_suspicious() const;

  void store(auto& archive) {
    archive.fields("reward", reward_, "action", action_, "start", start_, "length", length_,
                   "switches", switches_, "runs", runs_, "usual length", usual_length_, "opening",
                   opening_, "in outage", in_outage_, "best", best_, "best runs", best_runs_);
  }

 private:
  double reward_ = 0;
  std::uint64_t action_ = 0, start_ = 0;
  double length_ = 0;
  double switches_ = 0;  // from one action to another, since the run became suspicious
  double runs_ = 0, usual_length_ = 1;
  double best_ = 0, best_runs_ = 0;  // the highest reward, and its runs that are over
  RewardSpan opening_;               // the first run, which only later ones can judge
  bool in_outage_ = false;
};

}  // namespace tailwise
