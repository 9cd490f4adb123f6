#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include <boost/align/aligned_allocator.hpp>

#include "base/file.hpp"

namespace tailwise {

/// Records that are written once and read again in order. Past `memory_bytes` they go to disk.
template <class Record, std::size_t memory_bytes = std::size_t{256} << 20U>
class Spool {
  static_assert(std::is_trivially_copyable_v<Record>);

 public:
  /// A new record, to be filled in before the next call.
  Record& add() {
    if (size_++ % chunk == 0) start_chunk();
    return open_.emplace_back();
  }
  void add(const Record& record) { add() = record; }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Several threads may read at once.
  void for_each(std::size_t first, std::size_t last, const auto& visit) const {
    std::vector<Record> buffer;
    for (std::size_t number = first / chunk; number * chunk < last; ++number) {
      const std::size_t start = number * chunk;
      const std::size_t from = std::max(first, start) - start;
      const std::size_t to = std::min(last, start + chunk) - start;
      if (from >= to) continue;
      const Record* records = nullptr;
      if (number < closed_.size()) {
        records = &closed_[number][from];
      } else if (start + chunk < size_) {
        buffer.resize(to - from);
        file_->read((((number - closed_.size()) * chunk) + from) * sizeof(Record),
                    std::as_writable_bytes(std::span(buffer)));
        records = buffer.data();
      } else {
        records = &open_[from];
      }
      for (const Record& record : std::span(records, to - from)) visit(record);
    }
  }

 private:
  static constexpr std::size_t chunk = 16'384;
  static constexpr std::size_t page = 4096;
  using Chunk = std::vector<Record, boost::alignment::aligned_allocator<Record, page>>;

  void start_chunk() {
    if (open_.empty()) return;
    if ((closed_.size() + 1) * chunk * sizeof(Record) <= memory_bytes) {
      closed_.push_back(std::move(open_));
    } else {
      if (!file_) file_ = std::make_unique<ScratchFile>();
      file_->append(std::as_bytes(std::span(open_)));
    }
    open_.clear();
    open_.reserve(chunk);
#ifdef MADV_POPULATE_WRITE
    // One call is cheaper than a fault on each page. It is only a hint, so it may fail.
    madvise(open_.data(), chunk * sizeof(Record), MADV_POPULATE_WRITE);
#endif
  }

  std::vector<Chunk> closed_;
  std::unique_ptr<ScratchFile> file_;
  Chunk open_;
  std::size_t size_ = 0;
};

}  // namespace tailwise
