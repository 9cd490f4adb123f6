#pragma once

#include <array>
#include <cstddef>

#include "linalg/kernels.hpp"
#include "linalg/matrix.hpp"

namespace tailwise {

#ifdef __x86_64__
[[gnu::target("avx512f,avx512dq,avx512vl"), gnu::flatten]] void run_on_avx512(const auto& loops) {
  loops();
}
[[gnu::target("avx2"), gnu::flatten]] void run_on_avx2(const auto& loops) { loops(); }
#endif

/// Runs plain loops that the compiler has vectorised for the kernels' level. Each level gives the
/// same bits.
void vectorized(const auto& loops) {
#ifdef __x86_64__
  const std::size_t bytes = kernels().vector_bytes;
  if (bytes == 64) return run_on_avx512(loops);
  if (bytes == 32) return run_on_avx2(loops);
#endif
  loops();
}

/// How many floats the widest register holds.
inline constexpr std::size_t lane_count = padded<float>(1);

template <class T>
using Lanes = std::array<T, lane_count>;

/// Calls `step(k, lane)` for each k below `count` rounded up to whole registers, where the lane is
/// k modulo `lane_count`. A step must not read what another lane's has written.
void for_padded(std::size_t count, const auto& step) {
  for (std::size_t first = 0; first < count; first += lane_count) {
#pragma omp simd
    for (std::size_t lane = 0; lane < lane_count; ++lane) step(first + lane, lane);
  }
}

/// Combines the lanes in pairs, in an order that is the same at every level.
template <class T>
T reduce_lanes(Lanes<T> lanes, const auto& combine) {
#pragma GCC unroll 4
  for (std::size_t half = lane_count / 2; half > 0; half /= 2) {
#pragma omp simd
    for (std::size_t lane = 0; lane < half; ++lane)
      lanes[lane] = combine(lanes[lane], lanes[lane + half]);
  }
  return lanes[0];
}

/// Unlike std::min and std::max, these return no reference, which would keep a loop scalar.
inline constexpr auto lesser = []<class T>(T first, T second) {
  return first < second ? first : second;
};
inline constexpr auto greater = []<class T>(T first, T second) {
  return first > second ? first : second;
};

}  // namespace tailwise
