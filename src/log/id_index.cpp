#include "log/id_index.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/check.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "table/spelling.hpp"
#include "tailwise/limits.hpp"

namespace tailwise {

bool respell_integers(std::vector<std::string>& ids) {
  const auto digits = [](std::string_view id) {
    return id.ends_with(".0") ? id.substr(0, id.size() - 2) : id;
  };
  const auto is_integer = [](std::string_view id) {
    const auto number = parse_number(id);
    return number && std::abs(*number) <= 0x1p53 &&
           to_text(static_cast<std::int64_t>(*number)) == id;
  };
  if (!std::ranges::all_of(ids, is_integer, digits)) return false;
  for (std::string& id : ids) id.resize(digits(id).size());
  return true;
}

IdIndex::IdIndex(const Ids* given) {
  if (given == nullptr) return;
  for (const std::string& id : given->names()) {
    index_[hash(id)] = static_cast<std::uint32_t>(names_.size());
    names_.push_back(id);
  }
  fixed_ = true;
}

IdIndex::Entry IdIndex::find(std::string_view id) {
  const std::uint64_t key = hash(id);
  if (const auto found = index_.find(key); found != index_.end()) {
    return {.key = key, .number = found->second};
  }
  if (id.empty()) fail("the action is empty. Fill it in, or remove the row.");
  if (fixed_) fail(in_quotes(id), " is not among the actions given: ", list_names(names_), ".");
  if (names_.size() >= limits::actions) {
    fail("there are over ", limits::actions, " different actions. Check the column's name.");
  }
  if (id.size() > limits::text_bytes) {
    fail("the action has more than ", limits::text_bytes, " bytes. Check the column's name.");
  }
  names_.emplace_back(id);
  return {.key = key, .number = index_[key] = static_cast<std::uint32_t>(names_.size() - 1)};
}

std::shared_ptr<const Ids> IdIndex::sorted(std::vector<std::uint32_t>& ranks,
                                           bool may_be_integers) const {
  std::vector<std::string> spelt = names_;
  const bool integers = may_be_integers && respell_integers(spelt);
  std::vector<std::pair<double, std::uint32_t>> order;
  order.reserve(spelt.size());
  for (const std::string& id : spelt) {
    order.emplace_back(integers ? *parse_number(id) : 0, order.size());
  }
  std::ranges::sort(order, [&](const auto& a, const auto& b) {
    return integers ? a.first < b.first : spelt[a.second] < spelt[b.second];
  });
  std::vector<std::string> names;
  ranks.resize(spelt.size());
  for (const auto& place : order) {
    if (names.empty() || names.back() != spelt[place.second]) names.push_back(spelt[place.second]);
    ranks[place.second] = static_cast<std::uint32_t>(names.size() - 1);
  }
  return std::make_shared<const Ids>(std::move(names), integers);
}

void IdIndex::check_spelling(std::string_view file) const {
  constexpr std::size_t few = 100;
  if (names_.size() > few) return;
  NameIndex earlier;
  for (const std::string& name : names_) {
    if (const auto twin = earlier.find(name)) {
      fail(file, " has the actions ", in_quotes(names_[twin->position]), " and ", in_quotes(name),
           ", which differ only in letter case. Spell them alike or, if they do differ, list "
           "them all as actions.");
    }
    earlier.add(name);
  }
}

}  // namespace tailwise
