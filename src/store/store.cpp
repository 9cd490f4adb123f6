#include "store/store.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <limits>
#include <utility>

#include "base/check.hpp"
#include "base/hash.hpp"
#include "tailwise/decision.hpp"

namespace tailwise::storage {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t application_id = 0x7461696c;  // "tail"

// Rewards live apart from the decisions, so that one never rewrites a page of large records. A
// bandit's `indexed_to` is the decision up to which given_ids is sure to be complete.
constexpr const char* schema = R"(
  CREATE TABLE service (clock REAL NOT NULL, salt INTEGER NOT NULL, filler BLOB);
  INSERT INTO service VALUES (0, random(), NULL);
  CREATE TABLE bandits (
    key INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, settings TEXT NOT NULL,
    settled INTEGER NOT NULL DEFAULT 0, late_rewards INTEGER NOT NULL DEFAULT 0,
    indexed_to INTEGER NOT NULL DEFAULT 0);
  CREATE TABLE snapshots (
    bandit INTEGER PRIMARY KEY, settled INTEGER NOT NULL, decisions INTEGER NOT NULL,
    tallies BLOB NOT NULL, slot INTEGER NOT NULL);
  CREATE TABLE model_parts (key INTEGER PRIMARY KEY, bytes BLOB NOT NULL);
  CREATE TABLE decisions (
    key INTEGER PRIMARY KEY, id TEXT NOT NULL, time REAL NOT NULL, start REAL NOT NULL,
    context BLOB NOT NULL, choice BLOB NOT NULL, echo TEXT NOT NULL, probabilities BLOB NOT NULL,
    actions BLOB NOT NULL);
  CREATE TABLE given_ids (
    hash INTEGER, decision INTEGER, PRIMARY KEY (hash, decision)) WITHOUT ROWID;
  CREATE TABLE outcomes (
    decision INTEGER PRIMARY KEY, reward REAL, deferred INTEGER NOT NULL, refusal TEXT NOT NULL);
  CREATE TABLE reward_ids (decision INTEGER, id TEXT, PRIMARY KEY (decision, id)) WITHOUT ROWID;
)";

// A decision's key is its bandit's key followed by its number, which keeps a log together and in
// order.
constexpr unsigned number_bits = 40;
constexpr std::uint64_t last_number = (std::uint64_t{1} << number_bits) - 1;
constexpr BanditKey last_bandit = (BanditKey{1} << (63 - number_bits)) - 1;

std::uint64_t key_of(BanditKey bandit, std::uint64_t number) {
  return (bandit << number_bits) + std::min(number, last_number);
}

// A bandit has two slots for its model. A new one goes, part by part, into the slot that its
// snapshot does not name, so a crash at any point leaves the old snapshot whole.
constexpr std::size_t part_bytes = std::size_t{1} << 19U;
constexpr std::uint64_t last_part = last_number / 2;

std::uint64_t key_of_part(BanditKey bandit, std::uint64_t slot, std::uint64_t part) {
  return key_of(bandit, (slot * (last_part + 1)) + part);
}

// Undoes Store::make_id. A caller's id may by chance give a number too, which is harmless: an id is
// indexed unless it names its own row.
std::uint64_t number_in(std::string_view id) {
  constexpr std::size_t digits = 16;
  if (id.size() != 2 * digits) return 0;
  const auto read_hex = [](std::string_view text) {
    std::uint64_t bits = 0;
    std::from_chars(text.data(), text.data() + text.size(), bits, 16);
    return bits;
  };
  const std::uint64_t number = read_hex(id.substr(digits)) ^ mix(read_hex(id.substr(0, digits)));
  return number <= last_number ? number : 0;
}

Outcome outcome_at(const Rows& rows, int column) {
  return {.reward = rows.number(column),
          .deferred = rows.count(column + 1) != 0,
          .refusal = std::string(rows.bytes(column + 2))};
}

std::uint64_t first_count(Rows rows) { return rows.next() ? rows.count(0) : 0; }

// SQLite syncs the folder that it writes in, but a power cut could still lose a new folder itself.
void make_folder(const fs::path& folder) {
  if (fs::exists(folder)) return;
  make_folder(folder.parent_path());
  fs::create_directory(folder);
  const int parent = open(folder.parent_path().c_str(), O_RDONLY | O_CLOEXEC);
  if (parent < 0) return;
  fsync(parent);
  close(parent);
}

int open_lock_file(const fs::path& folder) {
  make_folder(fs::absolute(folder));
  const int descriptor = open((folder / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (descriptor < 0) {
    throw fs::filesystem_error("cannot write", folder, {errno, std::generic_category()});
  }
  return descriptor;
}

}  // namespace

Store::FolderLock::FolderLock(const fs::path& folder) : descriptor_(open_lock_file(folder)) {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return;
  close(descriptor_);
  fail("the folder ", folder.string(),
       " is in use by another server. Stop that one, or give another folder.");
}

Store::FolderLock::~FolderLock() { close(descriptor_); }

Store::Store(const fs::path& folder)
    : lock_(folder), database_(fs::absolute(folder) / "tailwise.db") {
  database_.run_script("PRAGMA busy_timeout = 2000");
  const bool is_new = first_count(database_.query("SELECT count(*) FROM sqlite_master")) == 0;
  if (!is_new && first_count(database_.query("PRAGMA application_id")) != application_id) {
    fail("tailwise.db in ", folder.string(), " is not a tailwise store. Give another folder.");
  }
  const std::uint64_t version = first_count(database_.query("PRAGMA user_version"));
  if (version > format_version) {
    fail("the store in ", folder.string(), " has format version ", version,
         ", and this release reads up to ", format_version, ". Upgrade tailwise.");
  }
  database_.run_script(R"(
    PRAGMA page_size = 4096; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON; PRAGMA cache_size = -16384; PRAGMA temp_store = MEMORY;
    PRAGMA journal_size_limit = 67108864;)");
  if (is_new) {
    database_.run_script(join("BEGIN; PRAGMA application_id = ", application_id,
                              "; PRAGMA user_version = ", format_version, ";", schema, "COMMIT")
                             .c_str());
  }
}

void Store::check_room() {
  database_.run("PRAGMA wal_checkpoint(PASSIVE)");
  database_.run("UPDATE service SET filler = zeroblob(262144)");
  database_.run("UPDATE service SET filler = NULL");
}

void Store::load_ids() {
  ids_.emplace(database_, first_count(database_.query("SELECT salt FROM service")));
  in_this_sweep_.clear();
  in_last_sweep_.clear();
  Rows bandits = database_.query("SELECT key, indexed_to FROM bandits WHERE name IS NOT NULL");
  while (bandits.next()) {
    const BanditKey bandit = bandits.count(0);
    Rows rows = database_.query("SELECT key, id FROM decisions WHERE key > ? AND key <= ?",
                                key_of(bandit, bandits.count(1)), key_of(bandit, last_number));
    while (rows.next()) note_row(bandit, rows.count(0) & last_number, rows.bytes(1));
  }
  in_last_sweep_.swap(in_this_sweep_);  // they came before the first sweep
}

void Store::note_row(BanditKey bandit, std::uint64_t number, std::string_view id) {
  if (number_in(id) != number) ids_->add(bandit, id, key_of(bandit, number));
  ids_->count_event();
  in_this_sweep_[bandit] = number;
}

bool Store::write_id_bucket() {
  if (!ids_->write_bucket()) return false;
  for (const auto& [bandit, number] : in_last_sweep_) {
    database_.run("UPDATE bandits SET indexed_to = ? WHERE key = ?", number, bandit);
  }
  in_last_sweep_ = std::exchange(in_this_sweep_, {});
  return true;
}

bool Store::index_ids(double elapsed_seconds) {
  constexpr int most_buckets = 8;  // enough to outrun a request on every connection
  ids_->count_time(elapsed_seconds);
  for (int left = most_buckets; left > 0 && ids_->is_behind(); --left) write_id_bucket();
  return ids_->is_behind();
}

void Store::index_all_ids() {
  for (int sweeps = 0; sweeps < 2;) sweeps += write_id_bucket() ? 1 : 0;
}

double Store::clock() {
  Rows rows = database_.query("SELECT clock FROM service");
  rows.next();
  return rows.number(0).value_or(0);
}

void Store::set_clock(double seconds) { database_.run("UPDATE service SET clock = ?", seconds); }

std::vector<BanditRow> Store::bandits() {
  std::vector<BanditRow> found;
  Rows rows = database_.query(
      "SELECT key, name, settings, settled, late_rewards FROM bandits WHERE name IS NOT NULL");
  while (rows.next()) {
    found.push_back({.key = rows.count(0),
                     .name = std::string(rows.bytes(1)),
                     .settings = std::string(rows.bytes(2)),
                     .settled = rows.count(3),
                     .late_rewards = rows.count(4)});
  }
  return found;
}

BanditKey Store::add_bandit(std::string_view name, std::string_view settings) {
  const BanditKey key = 1 + first_count(database_.query("SELECT seq FROM sqlite_sequence"));
  if (key > last_bandit) {
    fail("this store has made ", last_bandit, " bandits, which is its limit. Start a new folder.");
  }
  database_.run("INSERT INTO bandits (key, name, settings) VALUES (?, ?, ?)", key, name, settings);
  return key;
}

void Store::update_bandit(const BanditRow& row) {
  database_.run("UPDATE bandits SET settings = ?, settled = ?, late_rewards = ? WHERE key = ?",
                row.settings, row.settled, row.late_rewards, row.key);
}

void Store::remove_bandit(BanditKey bandit) {
  database_.run("UPDATE bandits SET name = NULL WHERE key = ?", bandit);
  database_.run("DELETE FROM snapshots WHERE bandit = ?", bandit);
  delete_parts(key_of_part(bandit, 0, 0), key_of_part(bandit, 1, last_part));
}

void Store::delete_parts(std::uint64_t first_key, std::uint64_t last_key) {
  database_.run("DELETE FROM model_parts WHERE key BETWEEN ? AND ?", first_key, last_key);
}

bool Store::purge(std::uint64_t count) {
  const BanditKey bandit =
      first_count(database_.query("SELECT key FROM bandits WHERE name IS NULL"));
  if (bandit == 0) return false;
  const OldRows old = old_rows(bandit, std::numeric_limits<double>::max(), last_number, count);
  if (old.count > 0) {
    delete_through(bandit, old.last);
  } else {
    database_.run("DELETE FROM bandits WHERE key = ?", bandit);
  }
  return true;
}

Snapshot Store::snapshot(BanditKey bandit) {
  Rows rows = database_.query(
      "SELECT settled, decisions, tallies, slot FROM snapshots WHERE bandit = ?", bandit);
  if (!rows.next()) throw StoreError("a bandit's model is missing");
  Snapshot found{.settled = rows.count(0),
                 .decisions = rows.count(1),
                 .model = {},
                 .tallies = std::string(rows.bytes(2))};
  const std::uint64_t slot = rows.count(3);
  Rows parts =
      database_.query("SELECT bytes FROM model_parts WHERE key BETWEEN ? AND ? ORDER BY key",
                      key_of_part(bandit, slot, 0), key_of_part(bandit, slot, last_part));
  while (parts.next()) found.model += parts.bytes(0);
  return found;
}

bool Store::write_snapshot_part(BanditKey bandit, const Snapshot& snapshot, std::uint64_t part) {
  const std::uint64_t slot =
      1 - first_count(database_.query("SELECT slot FROM snapshots WHERE bandit = ?", bandit));
  const std::string_view rest = std::string_view(snapshot.model).substr(part * part_bytes);
  database_.run("REPLACE INTO model_parts VALUES (?, ?)", key_of_part(bandit, slot, part),
                Blob{rest.substr(0, part_bytes)});
  if (rest.size() > part_bytes) return false;
  delete_parts(key_of_part(bandit, slot, part + 1), key_of_part(bandit, slot, last_part));
  database_.run("REPLACE INTO snapshots VALUES (?, ?, ?, ?, ?)", bandit, snapshot.settled,
                snapshot.decisions, Blob{snapshot.tallies}, slot);
  return true;
}

void Store::set_snapshot(BanditKey bandit, const Snapshot& snapshot) {
  for (std::uint64_t part = 0; !write_snapshot_part(bandit, snapshot, part);) ++part;
}

std::string Store::make_id(std::uint64_t number, std::uint64_t random_bits) {
  return DecisionId{.given = {}, .stream = random_bits, .draw = number ^ mix(random_bits)}.text();
}

void Store::add_decision(BanditKey bandit, const DecisionRow& row) {
  const Record& record = row.record;
  database_.run("INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                key_of(bandit, row.number), record.id, record.time, row.start, Blob{record.context},
                Blob{record.choice}, row.echo, Blob{record.probabilities}, Blob{record.actions});
  note_row(bandit, row.number, record.id);
  if (row.outcome.deferred) set_outcome(bandit, row.number, row.outcome);
}

std::optional<Found> Store::find_at(std::uint64_t key, std::string_view id) {
  Rows rows = database_.query(
      "SELECT start, reward, deferred, refusal FROM decisions "
      "LEFT JOIN outcomes ON decision = key WHERE key = ? AND id = ?",
      key, id);
  if (!rows.next()) return std::nullopt;
  return Found{
      .number = key & last_number, .start = *rows.number(0), .outcome = outcome_at(rows, 1)};
}

std::optional<Found> Store::find(BanditKey bandit, std::string_view id) {
  std::optional<Found> found;
  if (const std::uint64_t number = number_in(id)) found = find_at(key_of(bandit, number), id);
  if (found) return found;
  ids_->search(bandit, id, [&](std::uint64_t key) {
    if (key >> number_bits == bandit) found = find_at(key, id);
    return found.has_value();
  });
  return found;
}

void Store::scan(BanditKey bandit, std::uint64_t after, Reading reading,
                 const std::function<bool(const DecisionRow&)>& visit) {
  const bool all = reading == Reading::all;
  Rows rows = database_.query(
      all ? "SELECT key, start, reward, deferred, refusal, id, time, context, choice, "
            "echo, probabilities, actions FROM decisions "
            "LEFT JOIN outcomes ON decision = key WHERE key > ? AND key <= ? ORDER BY key"
          : "SELECT key, start, reward, deferred, refusal, id, time, context, choice FROM "
            "decisions "
            "LEFT JOIN outcomes ON decision = key WHERE key > ? AND key <= ? ORDER BY key",
      key_of(bandit, after), key_of(bandit, last_number));
  const auto rest = [&](int column) { return all ? rows.bytes(column) : std::string_view(); };
  while (rows.next() && visit({.number = rows.count(0) & last_number,
                               .start = *rows.number(1),
                               .record = {.id = rows.bytes(5),
                                          .time = *rows.number(6),
                                          .context = rows.bytes(7),
                                          .choice = rows.bytes(8),
                                          .probabilities = rest(10),
                                          .actions = rest(11)},
                               .echo = rest(9),
                               .outcome = outcome_at(rows, 2)})) {
  }
}

void Store::set_outcome(BanditKey bandit, std::uint64_t number, const Outcome& outcome) {
  // SQLite stores NaN as NULL.
  database_.run("REPLACE INTO outcomes VALUES (?, ?, ?, ?)", key_of(bandit, number),
                outcome.reward.value_or(std::numeric_limits<double>::quiet_NaN()),
                static_cast<std::uint64_t>(outcome.deferred), outcome.refusal);
}

bool Store::has_reward_id(BanditKey bandit, std::uint64_t number, std::string_view id) {
  return database_
      .query("SELECT 1 FROM reward_ids WHERE decision = ? AND id = ?", key_of(bandit, number), id)
      .next();
}

void Store::add_reward_id(BanditKey bandit, std::uint64_t number, std::string_view id) {
  database_.run("INSERT INTO reward_ids VALUES (?, ?)", key_of(bandit, number), id);
}

OldRows Store::old_rows(BanditKey bandit, double time, std::uint64_t number, std::uint64_t most) {
  Rows rows =
      database_.query("SELECT key, time FROM decisions WHERE key BETWEEN ? AND ? ORDER BY key",
                      key_of(bandit, 0), key_of(bandit, number));
  OldRows old;
  for (; old.count < most && rows.next() && *rows.number(1) < time; ++old.count) {
    old.last = rows.count(0) & last_number;
  }
  return old;
}

void Store::delete_through(BanditKey bandit, std::uint64_t number) {
  for (Rows rows = database_.query("SELECT key, id FROM decisions WHERE key BETWEEN ? AND ?",
                                   key_of(bandit, 0), key_of(bandit, number));
       rows.next();) {
    const std::uint64_t key = rows.count(0);
    if (key_of(bandit, number_in(rows.bytes(1))) != key) ids_->remove(bandit, rows.bytes(1), key);
  }
  for (const char* sql : {"DELETE FROM decisions WHERE key BETWEEN ? AND ?",
                          "DELETE FROM outcomes WHERE decision BETWEEN ? AND ?",
                          "DELETE FROM reward_ids WHERE decision BETWEEN ? AND ?"}) {
    database_.run(sql, key_of(bandit, 0), key_of(bandit, number));
  }
}

}  // namespace tailwise::storage
