#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "store/live_bandit.hpp"
#include "store/store.hpp"

namespace tailwise::storage {

/// The bandits of one folder, and the transactions in which they change. It is for one thread.
///
/// Waits are measured on a service clock, which runs only while rewards can be taken. An outage or
/// a full disk so extends the open waits, where it would otherwise teach false zeros.
class Ledger {
 public:
  using Bandits = std::map<std::string, std::unique_ptr<LiveBandit>, std::less<>>;

  /// Settled decisions older than `retention_days` are deleted.
  Ledger(const std::filesystem::path& folder, std::optional<double> retention_days);
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;

  /// Lets `elapsed_seconds` pass, does a share of the upkeep that is due, runs `work` and commits.
  /// `requests` sizes that share, so that it keeps pace with them.
  ///
  /// Returns false if it could not commit, and then nothing that `work` saw or did counts.
  bool transact(double elapsed_seconds, std::size_t requests, const std::function<void()>& work);
  /// Whether upkeep is left, so that the next transaction should not wait for a request.
  [[nodiscard]] bool is_behind() const { return behind_; }
  /// Why the store cannot be written, or nothing. Until it can, `work` must only read.
  [[nodiscard]] const std::string& failure() const { return failure_; }
  /// Spares the next start its replay.
  void save();

  // These are for `work`.
  [[nodiscard]] const Bandits& bandits() const { return bandits_; }
  [[nodiscard]] LiveBandit* find(std::string_view name) const;
  LiveBandit& create(std::string_view name, const Settings& settings);
  void remove(const LiveBandit& bandit);

 private:
  void load();
  void recover();
  void keep_up(double elapsed_seconds, std::size_t quota);
  void settle(std::size_t quota);
  bool delete_old(std::size_t quota);

  Store store_;
  std::optional<double> retention_days_;
  Bandits bandits_;
  std::string failure_;
  bool loaded_ = false;
  bool behind_ = false;
  // The names after which settling and retention go on, so that each bandit has its turn.
  std::string settled_last_;
  std::string pruned_last_;

  double clock_ = 0;
  double saved_clock_ = 0;
  double next_deletion_ = 0;
};

}  // namespace tailwise::storage
