// The compiler's vector extensions, at the width of one level. The build compiles this folder once
// for each level, and defines TAILWISE_LEVEL and TAILWISE_VECTOR_BYTES. Nothing here may call the
// standard library's inline functions, for the reason given in kernels.hpp; hence the C arrays.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "linalg/kernels.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays, readability-use-std-min-max)
namespace tailwise::TAILWISE_LEVEL {

using std::size_t;

template <class T, size_t count>
struct VectorOf {
  using type [[gnu::vector_size(count * sizeof(T))]] = T;
};
template <class T>
constexpr size_t lanes = TAILWISE_VECTOR_BYTES / sizeof(T);
template <class T, size_t count = lanes<T>>
using Vector = typename VectorOf<T, count>::type;

template <class T>
Vector<T> load(const T* source) {
  Vector<T> value;
  __builtin_memcpy(&value, source, sizeof value);
  return value;
}

void store(auto* target, auto value) { __builtin_memcpy(target, &value, sizeof value); }

inline size_t smaller(size_t first, size_t second) { return first < second ? first : second; }

template <class V>
V clamp(V value, V low, V high) {
  value = value > low ? value : low;
  return value < high ? value : high;
}

template <class T, size_t count = lanes<T>>
T sum_lanes(Vector<T, count> value) {
  if constexpr (count == 2) {
    return value[0] + value[1];
  } else {
    return [&]<size_t... lane>(std::index_sequence<lane...>) {
      return sum_lanes<T, count / 2>(__builtin_shufflevector(value, value, lane...) +
                                     __builtin_shufflevector(value, value, (lane + count / 2)...));
    }(std::make_index_sequence<count / 2>());
  }
}

inline constexpr size_t double_lanes = lanes<double>;

}  // namespace tailwise::TAILWISE_LEVEL
// NOLINTEND(modernize-avoid-c-arrays, readability-use-std-min-max)
