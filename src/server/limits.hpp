// The server's own limits, beside those of tailwise/limits.hpp. docs/server.md states them.
#pragma once

#include <chrono>
#include <cstddef>

namespace tailwise::server::limits {

inline constexpr std::size_t mebibyte = std::size_t{1} << 20U;

inline constexpr std::size_t header_bytes = 16'384;
inline constexpr std::size_t body_bytes = 4 * mebibyte;
inline constexpr std::size_t model_bytes = 2048 * mebibyte;  ///< of all uploads under way
inline constexpr std::size_t actions = 10'000;               ///< in one request
inline constexpr std::size_t values = 250'000;               ///< in one request
inline constexpr std::size_t name_bytes = 8 * mebibyte;      ///< of those values, once flattened
inline constexpr std::size_t id_characters = 256;            ///< and in a bandit's name
inline constexpr std::size_t bandits = 1'000;
inline constexpr std::size_t connections = 1'024;

/// Bytes held for all clients together. Large bodies are refused at the first figure, which leaves
/// room to answer small ones, and every request at the second.
inline constexpr std::size_t held_for_bodies = 192 * mebibyte;
inline constexpr std::size_t held_in_all = 256 * mebibyte;
/// Past this, a body stays text until the worker comes to it, since read it takes far more.
inline constexpr std::size_t held_for_preparing = 48 * mebibyte;
inline constexpr std::size_t small_body_bytes = 16'384;
inline constexpr std::size_t uncounted_bytes = 32'768;
inline constexpr std::chrono::seconds queue_time{5};

}  // namespace tailwise::server::limits
