#include "tailwise/actions.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <utility>

#include <boost/unordered/unordered_flat_set.hpp>

#include "base/check.hpp"
#include "base/hash.hpp"
#include "base/key_map.hpp"
#include "event/time.hpp"
#include "linalg/vectorized.hpp"
#include "tailwise/limits.hpp"

namespace tailwise {
namespace {

std::size_t checked_count(std::size_t count) {
  if (count == 0) fail("there are no actions; offer at least one.");
  if (count > limits::actions) {
    fail("there are ", count, " actions; the limit is ", limits::actions,
         ". Shortlist them first.");
  }
  return count;
}

// Whether `Features::add` would take every value as it is: no infinity, no date, no repeated
// name and no limit near.
bool is_plain(std::span<const ActionColumn> columns, std::size_t count) {
  std::size_t bytes = 0;
  std::size_t unusual = 0;
  std::vector<std::uint64_t> keys;
  keys.reserve(columns.size());
  for (const ActionColumn& column : columns) {
    std::size_t longest = 0;
    if (column.numbers != nullptr) {
      vectorized([&unusual, numbers = column.numbers, step = column.step, count] {
        const auto count_infinite = [=](auto stride) {
          std::size_t infinite = 0;
          for (std::size_t k = 0; k < count; ++k)
            infinite += std::isinf(numbers[k * stride]) ? 1 : 0;
          return infinite;
        };
        unusual += step == 1 ? count_infinite(std::integral_constant<std::size_t, 1>())
                             : count_infinite(step);
      });
    } else {
      for (std::size_t k = 0; k < count; ++k) {
        const std::string_view text = column.texts[k * column.step];
        longest = std::max(longest, text.size());
        unusual += parse_time(text) ? 1 : 0;
      }
    }
    bytes += column.name.size() + longest;
    keys.push_back(hash(column.name));
  }
  std::ranges::sort(keys);
  return unusual == 0 && std::ranges::adjacent_find(keys) == keys.end() &&
         bytes <= limits::text_bytes && columns.size() <= limits::features;
}

}  // namespace

Ids::Ids(std::vector<std::string> names, bool integers)
    : names_(std::move(names)), integers_(integers) {
  keys_.reserve(checked_count(names_.size()));
  for (const std::string& name : names_) {
    if (name.size() > limits::text_bytes) {
      fail("the id ", in_quotes(name), " has more than ", limits::text_bytes,
           " bytes. Shorten it.");
    }
    keys_.push_back(hash(name));
  }
  boost::unordered_flat_set<std::uint64_t, AlreadyHashed> seen(keys_.size());
  for (std::size_t k = 0; k < keys_.size(); ++k) {
    if (seen.insert(keys_[k]).second) continue;
    fail("the id ", in_quotes(names_[k]), " is repeated; offer each action once.");
  }
}

Actions::Actions(std::vector<std::string> ids)
    : Actions(std::make_shared<const Ids>(std::move(ids))) {}

Actions::Actions(std::shared_ptr<const Ids> ids)
    : ids_(std::move(ids)), size_(checked_count(ids_ ? ids_->size() : 0)) {}

Actions::Actions(std::vector<Features> described, std::shared_ptr<const Ids> ids)
    : ids_(std::move(ids)),
      described_(std::move(described)),
      size_(checked_count(described_.size())) {
  check_ids();
}

void Actions::check_ids() const {
  if (ids_ && ids_->size() != size_) {
    fail(ids_->size(), " of the ", size_, " actions have an id. Give one to all, or to none.");
  }
}

Actions::Actions(std::span<const double> matrix, std::size_t width)
    : matrix_(matrix), width_(width), size_(checked_count(width == 0 ? 0 : matrix.size() / width)) {
  if (width > limits::vector_size) {
    fail("the actions have ", width, " features; the limit is ", limits::vector_size,
         ". Reduce their dimension first.");
  }
  if (size_ * width != matrix.size()) {
    fail("the actions hold ", matrix.size(), " numbers; that must be a multiple of their width, ",
         width, ".");
  }
}

Actions::Actions(std::size_t count, std::span<const ActionColumn> columns,
                 std::shared_ptr<const Ids> ids)
    : ids_(std::move(ids)), columns_(columns), size_(checked_count(count)) {
  check_ids();
  if (columns.empty()) described_.resize(count);
  if (!is_plain(columns, count)) *this = owned();
}

Actions Actions::owned() const {
  if (width_ == 0 && columns_.empty()) return *this;
  std::vector<Features> described(size_);
  for (std::size_t k = 0; k < size_; ++k) described[k] = features(k);
  return Actions(std::move(described), ids_);
}

Features Actions::features(std::size_t index) const {
  if (!described_.empty()) return described_[index];
  Features features;
  if (width_ > 0) features.assign(matrix_.subspan(index * width_, width_));
  if (!columns_.empty()) features.reserve(columns_.size());
  for (const ActionColumn& column : columns_) {
    if (column.numbers != nullptr) {
      features.add(column.name, column.numbers[index * column.step]);
    } else {
      features.add(column.name, column.texts[index * column.step]);
    }
  }
  return features;
}

}  // namespace tailwise
