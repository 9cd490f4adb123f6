#include "features/hashed_features.hpp"

#include <algorithm>
#include <bit>

namespace tailwise {
namespace {

std::uint64_t mark_of(std::uint64_t name, double value) {
  return mix(name ^ std::bit_cast<std::uint64_t>(value));
}

std::uint64_t fingerprint_of(const Features& features, std::span<const std::uint64_t> categorical) {
  std::uint64_t sum = 0;
  for_each_value(
      features, categorical,
      [&](HashedText name, double value) { sum += mark_of(name.key, value); },
      [&](HashedText name, Features::Kind, HashedText level) {
        sum += combine(name.key, level.key);
      });
  return sum;
}

}  // namespace

HashedFeatures::HashedFeatures(const Features& features,
                               std::span<const std::uint64_t> categorical) {
  if (features.entries().empty() && categorical.empty()) {
    vector.assign(features.vector().begin(), features.vector().end());
    return;
  }
  const auto level_count = static_cast<std::size_t>(
      std::ranges::count(features.entries(), Features::Kind::category, &Features::Entry::kind));
  levels.reserve(level_count);
  numbers.reserve(features.vector().size() + features.entries().size() - level_count);
  for_each_value(
      features, categorical,
      [&](HashedText name, double value) { numbers.push_back({.name = name.key, .value = value}); },
      [&](HashedText name, Features::Kind, HashedText level) {
        levels.push_back({.name = name.key, .level = level.key});
      });
}

std::uint64_t HashedFeatures::fingerprint() const {
  std::uint64_t sum = 0;
  for_each([&](std::uint64_t name, double value) { sum += mark_of(name, value); },
           [&](std::uint64_t name, std::uint64_t level) { sum += combine(name, level); });
  return sum;
}

void fingerprint_each(const Actions& actions, std::span<const std::uint64_t> categorical,
                      std::vector<std::uint64_t>& fingerprints) {
  fingerprints.assign(actions.size(), 0);
  const std::size_t width = actions.width();
  const auto names = position_names();
  for (std::size_t k = 0; k < actions.size(); ++k) {
    if (width > 0 && categorical.empty()) {
      for (std::size_t j = 0; j < width; ++j) {
        const double value = actions.matrix()[(k * width) + j];
        fingerprints[k] += std::isnan(value) ? 0 : mark_of(names[j].key, value);
      }
    } else if (!actions.described().empty()) {
      fingerprints[k] = fingerprint_of(actions.described()[k], categorical);
    } else {
      fingerprints[k] = fingerprint_of(actions.features(k), categorical);
    }
  }
}

}  // namespace tailwise
