// The order in which a table's rows are learnt. It follows from their times and their content
// alone, so every order of the table teaches the same.
#pragma once

#include <cstdint>
#include <vector>

#include "base/key_map.hpp"
#include "event/table_builder.hpp"
#include "tailwise/log.hpp"

namespace tailwise {

/// Gives each row a pseudo-random rank. Equal rows get different ones, by how many came before.
class RowRanks {
 public:
  std::uint64_t next(const LogRow& row);

 private:
  KeyMap<std::uint32_t> copies_;
  std::uint64_t rows_ = 0;
};

/// Rows that wait to be visited by time and then by rank.
class WaitingRows {
 public:
  void add(const LogRow& row, std::uint64_t rank);
  /// Visits them all, and empties itself.
  void flush(const LogSource::Visit& visit);

 private:
  struct Entry {
    double time;
    std::uint64_t rank;
    std::size_t row;  // of the contexts
    double reward;
    std::uint32_t index, position;
  };

  std::vector<Entry> entries_;
  TableBuilder contexts_;
  LogRow row_;  // has what all rows of a table share
};

}  // namespace tailwise
