#include "features/values.hpp"

#include <utility>

#include "base/key_map.hpp"
#include "tailwise/limits.hpp"

namespace tailwise {
namespace {

// These are never destroyed, since a refit may outlive `main`.
struct HashedTexts {
  explicit HashedTexts(std::vector<std::string> given) : texts(std::move(given)) {
    for (const std::string& text : texts) hashed.push_back({.key = hash(text), .text = text});
  }
  std::vector<std::string> texts;
  std::vector<HashedText> hashed;
};

}  // namespace

std::span<const HashedText> position_names() {
  static const HashedTexts& names = *new HashedTexts([] {
    std::vector<std::string> texts(limits::vector_size);
    for (std::size_t j = 0; j < texts.size(); ++j) texts[j] = to_text(j);
    return texts;
  }());
  return names.hashed;
}

std::size_t position_of(std::uint64_t name) {
  static const KeyMap<std::size_t>& places = *new KeyMap<std::size_t>([] {
    KeyMap<std::size_t> found;
    for (const HashedText& each : position_names()) found.emplace(each.key, found.size());
    return found;
  }());
  const auto place = places.find(name);
  return place == places.end() ? places.size() : place->second;
}

std::span<const HashedText> time_levels() {
  static const HashedTexts& levels = *new HashedTexts([] {
    std::vector<std::string> texts = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                      "Friday", "Saturday", "Sunday"};
    for (int hour = 0; hour < 24; ++hour) texts.push_back(join("hour ", hour));
    return texts;
  }());
  return levels.hashed;
}

// They are made at the start, since a fork could find one half made.
[[maybe_unused]] const std::size_t made_at_start = position_of(0) + time_levels().size();

}  // namespace tailwise
