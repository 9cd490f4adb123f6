// Hashes that are the same on every machine and in every release: stored models and holdout
// branches depend on them, which rules out std::hash and boost::hash.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace tailwise {

static_assert(std::endian::native == std::endian::little,
              "hashes and model files are little-endian");

/// A bijection that spreads every input bit over the output: the finaliser of SplitMix64.
constexpr std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

inline constexpr std::uint64_t golden_step = 0x9e3779b97f4a7c15U;

constexpr std::uint64_t combine(std::uint64_t first, std::uint64_t second) {
  return mix(mix(first + golden_step) ^ second);
}

inline constexpr std::uint64_t hash_of_empty_text = mix(golden_step);

inline std::uint64_t hash(std::string_view text) {
  std::uint64_t state = (text.size() + 1) * golden_step;
  std::uint64_t word = 0;
  for (; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    state = mix(state ^ word);
  }
  word = 0;
  for (const char byte : text) word = (word << 8U) | static_cast<unsigned char>(byte);
  return mix(state ^ word);
}

}  // namespace tailwise
