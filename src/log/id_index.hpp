#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/key_map.hpp"
#include "table/arrow.hpp"
#include "tailwise/offer.hpp"

namespace tailwise {

/// Numbers the ids in a table's column as they first occur.
class IdIndex {
 public:
  struct Entry {
    std::uint64_t key = 0;
    std::uint32_t number = 0;
  };

  /// With `given`, any other id is an error.
  explicit IdIndex(const Ids* given);

  /// `code` is the cell as a number, or NaN. Small whole numbers are spelt and hashed only once.
  Entry find(const ArrowColumn& column, std::size_t row, double code) {
    const auto slot = code >= 0 && code < small_codes ? static_cast<std::uint32_t>(code) : 0;
    if (slot != code) return find(column.label(row, digits_));
    if (small_[slot].key == 0) small_[slot] = find(column.label(row, digits_));
    return small_[slot];
  }

  /// In their natural order, which no order of the rows changes. `ranks` gets each number's place.
  std::shared_ptr<const Ids> sorted(std::vector<std::uint32_t>& ranks, bool may_be_integers) const;

  /// Among a few names that people typed, "Coupon" beside "coupon" is more likely a slip than not.
  void check_spelling(std::string_view file) const;

 private:
  static constexpr std::uint32_t small_codes = 4096;

  Entry find(std::string_view id);

  bool fixed_ = false;
  KeyMap<std::uint32_t> index_;
  std::vector<std::string> names_;
  std::vector<Entry> small_ = std::vector<Entry>(small_codes);
  std::string digits_;
};

/// Whether all are like "7", or "7.0" as a column of floats is saved, but not "007". If so, they
/// lose their ".0".
bool respell_integers(std::vector<std::string>& ids);

}  // namespace tailwise
