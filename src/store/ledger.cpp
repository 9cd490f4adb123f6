#include "store/ledger.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/check.hpp"
#include "event/time.hpp"

namespace tailwise::storage {
namespace {

// A longer gap between transactions means that the process or its disk was stalled.
constexpr double longest_tick_seconds = 1;
constexpr std::chrono::milliseconds longest_settling{20};

// Visits each bandit once, from the one after `last`. If `visit` returns false, `last` names that
// bandit, so that the next call starts with those that were left out.
void take_turns(const Ledger::Bandits& bandits, std::string& last, const auto& visit) {
  auto next = bandits.upper_bound(last);
  for (std::size_t left = bandits.size(); left > 0; --left, ++next) {
    if (next == bandits.end()) next = bandits.begin();
    if (visit(*next->second)) continue;
    last = next->first;
    return;
  }
}

}  // namespace

Ledger::Ledger(const std::filesystem::path& folder, std::optional<double> retention_days)
    : store_(folder), retention_days_(retention_days) {
  load();
}

void Ledger::load() {
  bandits_.clear();
  clock_ = saved_clock_ = store_.clock();
  store_.load_ids();
  for (const BanditRow& row : store_.bandits()) {
    try {
      auto bandit = std::make_unique<LiveBandit>(store_, clock_, row);
      clock_ = std::max(clock_, bandit->last_start());
      bandits_.emplace(row.name, std::move(bandit));
    } catch (const InputError& error) {
      fail("the stored bandit ", in_quotes(row.name), " cannot be loaded: ", error.what());
    }
  }
  next_deletion_ = 0;
  loaded_ = true;
}

// Memory may be ahead of the disk after a failure, so this takes the same path as a restart.
void Ledger::recover() {
  if (!loaded_) load();
  try {
    store_.check_room();
    failure_.clear();
  } catch (const StoreError& error) {
    failure_ = error.what();
  }
}

bool Ledger::transact(double elapsed_seconds, std::size_t requests,
                      const std::function<void()>& work) {
  behind_ = false;
  try {
    const double seconds = std::min(elapsed_seconds, longest_tick_seconds);
    if (failure_.empty()) {
      clock_ += seconds;
    } else {
      recover();
    }
    store_.begin();
    // While nobody waits, a backlog is worked off in larger steps, since each costs a sync.
    if (failure_.empty()) keep_up(seconds, requests == 0 ? 1024 : 64 + (2 * requests));
    work();
    store_.commit();
    return true;
  } catch (const std::exception& error) {
    store_.roll_back();
    failure_ = error.what();
    loaded_ = behind_ = false;
    return false;
  }
}

void Ledger::keep_up(double elapsed_seconds, std::size_t quota) {
  settle(quota);
  behind_ = store_.index_ids(elapsed_seconds);
  bool waiting = false;
  LiveBandit* unsaved = nullptr;
  for (const auto& [name, bandit] : bandits_) {
    waiting = waiting || bandit->pending() > 0;
    behind_ = behind_ || bandit->is_due();
    // One at a time, since each holds a copy of its model.
    if (bandit->is_saving() || (unsaved == nullptr && bandit->wants_snapshot())) {
      unsaved = bandit.get();
    }
  }
  if (unsaved != nullptr) unsaved->save_part();
  behind_ = behind_ || unsaved != nullptr;
  if (clock_ >= next_deletion_) {
    const bool deleted = delete_old(quota);
    next_deletion_ = clock_ + (deleted ? 0 : 1);
    behind_ = behind_ || deleted;
  }
  // A crash sets the clock back to here, which only lengthens the open waits a little.
  if (waiting && clock_ >= saved_clock_ + 1) store_.set_clock(saved_clock_ = clock_);
}

void Ledger::settle(std::size_t quota) {
  const auto deadline = std::chrono::steady_clock::now() + longest_settling;
  const auto go_on = [&] {
    quota = std::chrono::steady_clock::now() < deadline ? quota - 1 : 0;
    return quota > 0;
  };
  take_turns(bandits_, settled_last_, [&](LiveBandit& bandit) {
    if (bandit.is_due()) bandit.settle(go_on);
    return quota > 0;
  });
}

bool Ledger::delete_old(std::size_t quota) {
  const bool deleted = store_.purge(quota);
  if (!retention_days_) return deleted;
  const double oldest = now() - *retention_days_ * 86'400;
  // The quota is for all bandits together, so that many of them do not hold a request up.
  std::size_t left = quota;
  take_turns(bandits_, pruned_last_, [&](LiveBandit& bandit) {
    left -= bandit.prune(oldest, left);
    return left > 0;
  });
  return deleted || left < quota;
}

void Ledger::save() {
  transact(0, 0, [&] {
    if (!failure_.empty()) return;
    store_.set_clock(clock_);
    store_.index_all_ids();
    for (const auto& [name, bandit] : bandits_) bandit->save();
  });
}

LiveBandit* Ledger::find(std::string_view name) const {
  const auto found = bandits_.find(name);
  return found == bandits_.end() ? nullptr : found->second.get();
}

LiveBandit& Ledger::create(std::string_view name, const Settings& settings) {
  return *bandits_.emplace(name, LiveBandit::create(store_, clock_, name, settings)).first->second;
}

void Ledger::remove(const LiveBandit& bandit) {
  store_.remove_bandit(bandit.key());
  bandits_.erase(bandits_.find(bandit.name()));
  next_deletion_ = 0;
}

}  // namespace tailwise::storage
