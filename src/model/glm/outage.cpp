#include "model/glm/outage.hpp"

#include <algorithm>
#include <utility>

#include "base/tuning.hpp"

namespace tailwise {
namespace {

constexpr double remembered_runs = 32;

}  // namespace

bool OutageWatch::is_suspicious() const {
  // The best reward, if it is a common one such as a click, comes in runs once all goes well.
  const bool is_success = reward_ == best_ && best_runs_ > tuning::rare_share * runs_;
  return !in_outage_ && !is_success && runs_ > remembered_runs / 4 &&
         length_ > tuning::suspicious_run * usual_length_;
}

RewardSpan OutageWatch::add(std::uint64_t number, double reward, std::uint64_t action,
                            std::size_t actions) {
  const bool switched = std::exchange(action_, action) != action;
  if (length_ > 0 && reward == reward_) {
    ++length_;
    if (!is_suspicious()) return {};
    switches_ += switched || actions <= 1 ? 1 : 0;
    const auto enough_of_each = 4 * std::min(static_cast<double>(actions), remembered_runs);
    in_outage_ =
        switches_ > std::max(enough_of_each, 0.75 * tuning::suspicious_run * usual_length_);
    return in_outage_ ? RewardSpan{.first = start_, .last = number + 1} : RewardSpan{};
  }
  if (runs_ == 1) {
    opening_ = {.first = start_, .last = number};
  } else if (runs_ > 1 && !in_outage_) {
    usual_length_ += (length_ - usual_length_) / std::min(runs_ - 1, remembered_runs);
  }
  if (runs_ == 0 || reward > best_) {
    best_ = reward;
    best_runs_ = 0;
  } else if (reward_ == best_) {
    ++best_runs_;
  }
  ++runs_;
  reward_ = reward;
  start_ = number;
  length_ = 1;
  switches_ = 0;
  in_outage_ = false;
  const auto opening_length = static_cast<double>(opening_.last - opening_.first);
  const bool was_idle =
      runs_ == remembered_runs && opening_length > 2 * tuning::suspicious_run * usual_length_;
  return was_idle ? opening_ : RewardSpan{};
}

}  // namespace tailwise
