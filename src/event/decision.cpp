#include "tailwise/decision.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/check.hpp"

namespace tailwise {

std::string DecisionId::text() const {
  if (!given.empty()) return given;
  constexpr std::size_t digits = 16;
  std::string text;
  for (const std::uint64_t part : {stream, draw}) {
    std::array<char, digits> hex{};
    char* end = std::to_chars(hex.data(), hex.data() + digits, part, 16).ptr;
    text.append(hex.data() + digits - end, '0').append(hex.data(), end);
  }
  return text;
}

bool LearntBy::contains(std::uint64_t learner) const {
  return first_ == learner || std::ranges::find(others_, learner) != others_.end();
}

void LearntBy::add(std::uint64_t learner) {
  if (first_ == 0) {
    first_ = learner;
  } else {
    others_.push_back(learner);
  }
}

void LearntBy::remove(std::uint64_t learner) {
  if (first_ == learner) first_ = 0;
  std::erase(others_, learner);
}

void Decision::validate() const {
  std::size_t count = 0;
  for (const std::size_t size :
       {ids ? ids->size() : 0, probabilities.size(), expected.size(), offered.size()}) {
    if (size != 0 && count != 0 && size != count) {
      fail("a decision lists both ", count, " and ", size,
           " actions; its ids, probabilities, expected rewards and features must agree.");
    }
    count = std::max(count, size);
  }
  if (count != 0 && index >= count) {
    fail("a decision's index is ", index, "; it must be below its ", count, " actions.");
  }
  if (!(probability > 0 && probability <= 1)) {
    fail("a decision's probability is ", probability, "; it must be above 0 and at most 1.");
  }
}

}  // namespace tailwise
