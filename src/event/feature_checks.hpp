// What a value must be to become a feature, in a row of its own or in a table.
#pragma once

#include <algorithm>
#include <cmath>
#include <string_view>

#include "base/check.hpp"
#include "event/time.hpp"
#include "tailwise/limits.hpp"

namespace tailwise {

inline void check_not_infinite(std::string_view name, double number) {
  if (!std::isinf(number)) return;
  fail("feature ", in_quotes(name), " is ", number,
       "; it must be finite. Use NaN or None for a missing value.");
}

inline double whole_seconds(std::string_view name, double seconds_since_1970) {
  if (is_valid_time(seconds_since_1970)) return std::floor(seconds_since_1970);
  fail("feature ", in_quotes(name), " is a time ", seconds_since_1970,
       " seconds from 1970; it must lie in the years 1 to 9999. Check its unit.");
}

inline void check_vector_limit(std::size_t size) {
  if (size <= limits::vector_size) return;
  fail("a vector has ", size, " features; the limit is ", limits::vector_size,
       ". Reduce its dimension first.");
}

/// `known` is 0 until there has been a vector, and `size` is 0 for features that are none.
inline void check_vector_size(std::size_t size, std::size_t known) {
  if (known == 0 || size == 0 || size == known) return;
  fail("a vector has ", size, " features where earlier ones had ", known,
       ". Keep its length, with NaN for missing values, or give features by name.");
}

/// For a row that already has this many values, and bytes of names and texts.
inline void check_room(std::string_view name, std::string_view text, std::size_t values,
                       std::size_t bytes) {
  if (values >= limits::features || bytes + name.size() + text.size() > limits::row_bytes) {
    fail("feature ", in_quotes(name), " passes the limit of ", limits::features, " values or ",
         limits::row_bytes, " bytes in one context or action. Leave some out.");
  }
  if (std::max(name.size(), text.size()) > limits::text_bytes) {
    fail("feature ", in_quotes(name), " has a name or a value of more than ", limits::text_bytes,
         " bytes. Shorten it.");
  }
}

}  // namespace tailwise
