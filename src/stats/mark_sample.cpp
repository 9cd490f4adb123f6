#include "stats/mark_sample.hpp"

#include <algorithm>
#include <utility>

namespace tailwise {

void MarkSample::lower_ceiling(std::uint64_t ceiling) {
  ceiling_ = ceiling;
  std::erase_if(marks_, [&](std::uint64_t mark) { return !samples(mark); });
}

void MarkSample::add_distinct(std::uint64_t mark) {
  if (!samples(mark)) return;
  if (marks_.size() + 1 == capacity) {
    lower_ceiling(ceiling_ - (ceiling_ / 4));
    if (marks_.size() + 1 == capacity) marks_.resize(capacity / 2);  // they did repeat after all
  }
  if (samples(mark)) marks_.push_back(mark);
}

void MarkSample::keep(std::uint64_t mark) {
  // NOLINTNEXTLINE(modernize-use-ranges): clang 14 cannot compile a subrange
  const auto [first, last] = std::equal_range(marks_.begin(), marks_.end(), mark);
  if (std::cmp_greater_equal(last - first, most_copies)) return;
  marks_.insert(last, mark);
  if (marks_.size() >= capacity) lower_ceiling(marks_[3 * capacity / 4]);
}

void MarkSample::merge(const MarkSample& other) {
  added_ += other.added_;
  marks_ = sorted();
  lower_ceiling(std::min(ceiling_, other.ceiling_));
  for (const std::uint64_t mark : other.marks_) {
    if (samples(mark)) keep(mark);
  }
}

std::vector<std::uint64_t> MarkSample::sorted() const {
  std::vector<std::uint64_t> marks = marks_;
  std::ranges::sort(marks);
  return marks;
}

}  // namespace tailwise
