#include "tailwise/offer.hpp"

#include <utility>

#include <boost/unordered/unordered_flat_set.hpp>

#include "base/check.hpp"
#include "base/hash.hpp"
#include "base/key_map.hpp"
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

Offer::Offer(std::vector<std::string> ids) : Offer(std::make_shared<const Ids>(std::move(ids))) {}

Offer::Offer(FeatureTable features, std::shared_ptr<const Ids> ids)
    : table_(std::move(features)), ids_(std::move(ids)) {
  if (checked_count(size()) != table_.size() && has_features()) {
    fail(size(), " of the ", table_.size(), " actions have an id. Give one to all, or to none.");
  }
}

Features Offer::features(std::size_t index) const {
  Features features;
  if (has_features()) table_.read(index, features);
  return features;
}

}  // namespace tailwise
