#pragma once

#include <cstddef>
#include <string_view>

#include "base/check.hpp"

namespace tailwise {

/// Notices a log that has been sorted by its rewards. A backtest plays the rows in their order, so
/// it would measure a world in which rewards only ever rise or fall.
class RewardOrder {
 public:
  void add(double reward) {
    if (rows_++ > 0) {
      rises_ += reward > last_ ? 1 : 0;
      falls_ += reward < last_ ? 1 : 0;
    }
    last_ = reward;
  }

  void check(std::string_view log_name) const {
    constexpr std::size_t beyond_chance = 12;  // steps, all in one direction
    if (rows_ < 100 || rises_ + falls_ < beyond_chance || (rises_ > 0 && falls_ > 0)) return;
    fail(log_name, " is sorted by its reward, and would teach that rewards keep ",
         rises_ > 0 ? "rising" : "falling", ". Put its rows in time order, or shuffle them.");
  }

 private:
  std::size_t rows_ = 0, rises_ = 0, falls_ = 0;
  double last_ = 0;
};

}  // namespace tailwise
