// Everything that the server keeps on disk.
//
// A bandit numbers its decisions from 1. They all wait equally long, so they settle in that order:
// a decision's number is its sequence number too, and settling only moves the bandit's `settled`.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/id_index.hpp"
#include "store/record.hpp"
#include "store/sqlite.hpp"

namespace tailwise::storage {

/// Tells bandits apart. Unlike a name, it is never used again.
using BanditKey = std::uint64_t;

struct BanditRow {
  BanditKey key = 0;
  std::string name;
  std::string settings;  ///< JSON
  std::uint64_t settled = 0;
  std::uint64_t late_rewards = 0;
};

/// What has happened to a decision since it was made.
struct Outcome {
  std::optional<double> reward;
  bool deferred = false;  ///< it is learnt only if it is activated
  std::string refusal;    ///< why the model could not learn it
};

struct DecisionRow {
  std::uint64_t number = 0;
  double start = 0;  ///< of its wait, on the service clock
  Record record;
  std::string_view echo;  ///< JSON: what else it takes to repeat the first answer
  Outcome outcome;
};

/// How much of each row a scan reads: all, or only what `Record::lesson` needs.
enum class Reading : std::uint8_t { all, lesson };

/// A decision's state without its record.
struct Found {
  std::uint64_t number = 0;
  double start = 0;
  Outcome outcome;
};

struct OldRows {
  std::uint64_t count = 0;
  std::uint64_t last = 0;  ///< its number
};

struct Snapshot {
  std::uint64_t settled = 0;    ///< the last decision that the model has learnt
  std::uint64_t decisions = 0;  ///< the last one that the tallies count
  std::string model;
  std::string tallies;
};

class Store {
 public:
  static constexpr std::uint64_t format_version = 1;

  /// Creates the store if need be. A folder that is in use, or that holds a store of a later
  /// release, is an InputError.
  explicit Store(const std::filesystem::path& folder);

  void begin() { database_.run("BEGIN"); }
  /// When this returns, the transaction is on disk.
  void commit() { database_.run("COMMIT"); }
  void roll_back() noexcept { database_.roll_back(); }
  /// Throws unless a sizeable write succeeds. Call it between transactions.
  void check_room();

  /// Call it first, and again after a failed transaction.
  void load_ids();
  /// Does some of the work that callers' ids have left, and returns whether more is due.
  bool index_ids(double elapsed_seconds);
  /// Does all of it, which spares the next start.
  void index_all_ids();

  [[nodiscard]] double clock();
  void set_clock(double seconds);

  [[nodiscard]] std::vector<BanditRow> bandits();
  BanditKey add_bandit(std::string_view name, std::string_view settings);
  void update_bandit(const BanditRow& row);
  /// Frees its name at once. `purge` then deletes its rows.
  void remove_bandit(BanditKey bandit);
  /// Deletes up to `count` decisions of removed bandits. Returns false if none was left.
  bool purge(std::uint64_t count);

  [[nodiscard]] Snapshot snapshot(BanditKey bandit);
  void set_snapshot(BanditKey bandit, const Snapshot& snapshot);
  /// The same over several transactions, for the parts 0, 1 and so on, until it returns true.
  bool write_snapshot_part(BanditKey bandit, const Snapshot& snapshot, std::uint64_t part);

  /// An id that holds the decision's number, disguised, so that it needs no index.
  static std::string make_id(std::uint64_t number, std::uint64_t random_bits);
  void add_decision(BanditKey bandit, const DecisionRow& row);
  [[nodiscard]] std::optional<Found> find(BanditKey bandit, std::string_view id);
  /// Visits the decisions after the number `after`, in order, until `visit` returns false.
  void scan(BanditKey bandit, std::uint64_t after, Reading reading,
            const std::function<bool(const DecisionRow&)>& visit);
  void set_outcome(BanditKey bandit, std::uint64_t number, const Outcome& outcome);
  [[nodiscard]] bool has_reward_id(BanditKey bandit, std::uint64_t number, std::string_view id);
  void add_reward_id(BanditKey bandit, std::uint64_t number, std::string_view id);

  /// The oldest decisions, up to `number`, that were made before `time`; at most `most` of them.
  [[nodiscard]] OldRows old_rows(BanditKey bandit, double time, std::uint64_t number,
                                 std::uint64_t most);
  void delete_through(BanditKey bandit, std::uint64_t number);

 private:
  class FolderLock {
   public:
    explicit FolderLock(const std::filesystem::path& folder);
    FolderLock(const FolderLock&) = delete;
    FolderLock& operator=(const FolderLock&) = delete;
    ~FolderLock();

   private:
    int descriptor_;
  };

  using Numbers = std::map<BanditKey, std::uint64_t>;

  [[nodiscard]] std::optional<Found> find_at(std::uint64_t key, std::string_view id);
  void delete_parts(std::uint64_t first_key, std::uint64_t last_key);
  void note_row(BanditKey bandit, std::uint64_t number, std::string_view id);
  /// Returns whether that ended a sweep.
  bool write_id_bucket();

  FolderLock lock_;
  Database database_;
  std::optional<IdIndex> ids_;
  // The last decision of each bandit that had one during this sweep of the ids, and the one before.
  Numbers in_this_sweep_;
  Numbers in_last_sweep_;
};

}  // namespace tailwise::storage
