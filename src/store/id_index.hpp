#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "store/sqlite.hpp"

namespace tailwise::storage {

/// Finds a decision's row by the id that its caller gave.
///
/// Written at once, each random id would cost a page of the index, ten times the decision's own
/// size. So new ids wait in memory, in buckets by their hash, and a sweep writes one bucket after
/// another: the ids of a bucket share their pages. The rows hold the ids too, so a crash loses
/// nothing. The store adds again those of the rows that no whole sweep has followed.
class IdIndex {
 public:
  /// A sweep ends after this many events, or else after this long.
  static constexpr double events_in_sweep = 262'144;
  static constexpr double seconds_in_sweep = 100;

  /// `salt` keeps callers from choosing ids whose hashes collide.
  IdIndex(Database& database, std::uint64_t salt) : database_(&database), salt_(salt) {}

  void add(std::uint64_t bandit, std::string_view id, std::uint64_t row);
  /// After a crash the table may keep the entry, which then leads to no row.
  void remove(std::uint64_t bandit, std::string_view id, std::uint64_t row);
  /// Tries the rows that may have this id, until `has_id` returns true.
  void search(std::uint64_t bandit, std::string_view id,
              const std::function<bool(std::uint64_t)>& has_id);

  /// Rows that need no entry count too, since a restart must read past them.
  void count_event() { owed_ += buckets / events_in_sweep; }
  void count_time(double seconds) { owed_ += seconds * buckets / seconds_in_sweep; }
  [[nodiscard]] bool is_behind() const { return owed_ >= 1; }
  /// Writes the next bucket, and returns whether that ended a sweep.
  bool write_bucket();

 private:
  static constexpr unsigned bucket_bits = 10;
  static constexpr std::size_t buckets = std::size_t{1} << bucket_bits;

  struct Entry {
    std::uint64_t hash;
    std::uint64_t row;
    auto operator<=>(const Entry&) const = default;
  };
  struct Bucket {
    boost::unordered_flat_map<std::uint64_t, std::uint64_t> added;  // rows, by hash
    std::vector<Entry> removed;
  };

  [[nodiscard]] std::uint64_t hash_of(std::uint64_t bandit, std::string_view id);
  [[nodiscard]] Bucket& bucket_of(std::uint64_t hash);
  void write(const Entry& entry);

  Database* database_;
  std::uint64_t salt_;
  std::string salted_;
  std::vector<Bucket> buckets_{buckets};
  std::size_t next_ = 0;
  double owed_ = 0;  // buckets
};

}  // namespace tailwise::storage
