#pragma once

#include <cstddef>

/// Input past one of these limits is an InputError.
namespace tailwise::limits {

inline constexpr std::size_t actions = 1'000'000;          ///< in one call
inline constexpr std::size_t probabilities = 250'000'000;  ///< decisions times actions, in one call
inline constexpr std::size_t pulls = 10'000'000;           ///< in one decision
inline constexpr std::size_t vector_size = 1024;   ///< numbers in an unnamed vector or array row
inline constexpr std::size_t features = 10'000;    ///< named values in one context or action
inline constexpr std::size_t text_bytes = 65'536;  ///< in one name, category or id
inline constexpr std::size_t row_bytes = 1U
                                         << 20U;  ///< names and categories of a context or action
inline constexpr std::size_t nesting = 32;        ///< objects and lists inside each other

inline constexpr std::size_t columns = 20'000;          ///< of a table
inline constexpr std::size_t event_bytes = 64U << 20U;  ///< of one event in a log of lines

}  // namespace tailwise::limits
