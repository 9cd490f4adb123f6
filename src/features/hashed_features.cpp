#include "features/hashed_features.hpp"

#include <algorithm>
#include <bit>

namespace tailwise {
namespace {

std::uint64_t mark_of(std::uint64_t name, double value) {
  return mix(name ^ std::bit_cast<std::uint64_t>(value));
}

std::uint64_t fingerprint_of(const Features& features) {
  std::uint64_t sum = 0;
  for_each_value(
      features, [&](HashedText name, double value) { sum += mark_of(name.key, value); },
      [&](HashedText name, HashedText level) { sum += combine(name.key, level.key); });
  return sum;
}

}  // namespace

HashedFeatures::HashedFeatures(const Features& features) {
  if (features.entries().empty()) {
    vector.assign(features.vector().begin(), features.vector().end());
    return;
  }
  const auto level_count = static_cast<std::size_t>(
      std::ranges::count(features.entries(), Features::Kind::category, &Features::Entry::kind));
  levels.reserve(level_count);
  numbers.reserve(features.vector().size() + features.entries().size() - level_count);
  for_each_value(
      features,
      [&](HashedText name, double value) { numbers.push_back({.name = name.key, .value = value}); },
      [&](HashedText name, HashedText level) {
        levels.push_back({.name = name.key, .level = level.key});
      });
}

std::uint64_t HashedFeatures::fingerprint() const {
  std::uint64_t sum = 0;
  for_each([&](std::uint64_t name, double value) { sum += mark_of(name, value); },
           [&](std::uint64_t name, std::uint64_t level) { sum += combine(name, level); });
  return sum;
}

void fingerprint_each(const FeatureTable& table, std::vector<std::uint64_t>& fingerprints) {
  thread_local Features row;
  fingerprints.resize(table.size());
  for (std::size_t k = 0; k < table.size(); ++k) {
    table.read(k, row);
    fingerprints[k] = fingerprint_of(row);
  }
}

}  // namespace tailwise
