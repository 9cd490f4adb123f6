#include "tailwise/decision.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <new>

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

LearntBy::Mark& LearntBy::Mark::operator=(const Mark& other) noexcept {
  if (this == &other) return *this;
  learner.store(other.learner, std::memory_order_relaxed);
  const Mark* const rest = other.next;
  if (rest != nullptr || next != nullptr)
    delete next.exchange(rest == nullptr ? nullptr : new (std::nothrow) Mark(*rest));
  return *this;
}

LearntBy::Mark::~Mark() {
  for (Mark* mark = next; mark != nullptr;)
    delete std::exchange(mark, mark->next.exchange(nullptr));
}

bool LearntBy::add(std::uint64_t learner) {
  for (Mark* mark = shared_ ? shared_.get() : &own_;; mark = mark->next) {
    std::uint64_t found = 0;
    if (mark->learner.compare_exchange_strong(found, learner)) return true;
    if (found == learner) return false;
    if (mark->next != nullptr) continue;
    Mark* none = nullptr;
    Mark* const made = new Mark;
    if (!mark->next.compare_exchange_strong(none, made)) delete made;
  }
}

// The place is not used again, or a learner further down could be added twice.
void LearntBy::remove(std::uint64_t learner) {
  for (Mark* mark = shared_ ? shared_.get() : &own_; mark != nullptr; mark = mark->next) {
    if (mark->learner == learner) mark->learner = ~std::uint64_t{0};
  }
}

void Decision::take_features(const Offer& offer, bool keep_all) {
  offered.resize(keep_all ? offer.table().size() : 0);
  for (std::size_t k = 0; k < offered.size(); ++k) offer.table().read(k, offered[k]);
  offer.has_features() ? offer.table().read(index, action_features) : action_features.clear();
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
