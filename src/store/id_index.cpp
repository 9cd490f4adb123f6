#include "store/id_index.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/hash.hpp"

namespace tailwise::storage {
namespace {

// SQLite stores that many in six bytes. Among a billion ids, one in 140,000 shares its hash.
constexpr unsigned hash_bits = 47;

}  // namespace

std::uint64_t IdIndex::hash_of(std::uint64_t bandit, std::string_view id) {
  const auto prefix = std::bit_cast<std::array<char, sizeof salt_>>(salt_ + bandit);
  salted_.assign(prefix.data(), prefix.size());
  return hash(salted_ += id) >> (64 - hash_bits);
}

IdIndex::Bucket& IdIndex::bucket_of(std::uint64_t hash) {
  return buckets_[hash >> (hash_bits - bucket_bits)];
}

void IdIndex::write(const Entry& entry) {
  database_->run("INSERT OR IGNORE INTO given_ids VALUES (?, ?)", entry.hash, entry.row);
}

void IdIndex::add(std::uint64_t bandit, std::string_view id, std::uint64_t row) {
  const Entry entry{.hash = hash_of(bandit, id), .row = row};
  if (!bucket_of(entry.hash).added.emplace(entry.hash, row).second) write(entry);
}

void IdIndex::remove(std::uint64_t bandit, std::string_view id, std::uint64_t row) {
  const Entry entry{.hash = hash_of(bandit, id), .row = row};
  Bucket& bucket = bucket_of(entry.hash);
  const auto waiting = bucket.added.find(entry.hash);
  if (waiting != bucket.added.end() && waiting->second == row) bucket.added.erase(waiting);
  bucket.removed.push_back(entry);  // after a restart, an entry can be in both places
  count_event();
}

void IdIndex::search(std::uint64_t bandit, std::string_view id,
                     const std::function<bool(std::uint64_t)>& has_id) {
  const std::uint64_t hash = hash_of(bandit, id);
  const auto& added = bucket_of(hash).added;
  const auto waiting = added.find(hash);
  if (waiting != added.end() && has_id(waiting->second)) return;
  Rows rows = database_->query("SELECT decision FROM given_ids WHERE hash = ?", hash);
  while (rows.next() && !has_id(rows.count(0))) {
  }
}

bool IdIndex::write_bucket() {
  Bucket bucket = std::exchange(buckets_[next_], {});
  std::ranges::sort(bucket.removed);
  for (const auto [hash, row] : bucket.removed) {
    database_->run("DELETE FROM given_ids WHERE hash = ? AND decision = ?", hash, row);
  }
  std::vector<Entry> added;
  added.reserve(bucket.added.size());
  for (const auto& [hash, row] : bucket.added) added.push_back({.hash = hash, .row = row});
  std::ranges::sort(added);
  for (const Entry& entry : added) write(entry);

  owed_ = std::clamp(owed_ - 1, 0.0, 2.0 * buckets);  // two sweeps settle any debt
  next_ = (next_ + 1) % buckets;
  return next_ == 0;
}

}  // namespace tailwise::storage
