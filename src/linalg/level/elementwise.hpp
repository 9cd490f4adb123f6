// Kernels that take an array number by number.
#pragma once

#include "linalg/level/simd.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays, readability-use-std-min-max)
namespace tailwise::TAILWISE_LEVEL {

// Each SplitMix64 output gives two uniform draws, which Box and Muller's method makes normal.
inline void draw(std::uint64_t key, bool normal, double* first, double* second, size_t count) {
  using Doubles = Vector<double>;
  using Words = Vector<std::uint64_t>;
  constexpr std::uint64_t step = 0x9e3779b97f4a7c15U;
  constexpr std::uint64_t one = 0x3ff0'0000'0000'0000U;
  constexpr std::uint64_t fraction = (std::uint64_t{1} << 52U) - 1;
  const auto in_binade = [](Words bits) {
    return __builtin_bit_cast(Doubles, (bits & fraction) | one);
  };
  Words state;
  for (size_t lane = 0; lane < double_lanes; ++lane) state[lane] = key + (lane * step);
  for (size_t j = 0; j < count; j += double_lanes, state += double_lanes * step) {
    Words bits = (state ^ (state >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    bits ^= bits >> 31U;
    Doubles u = in_binade((bits >> 32U) << 20U) - (1 - 0x1p-33);
    Doubles v = in_binade(bits << 20U) - (1 - 0x1p-33);
    if (normal) {
      // u = m / 2^n with m in [1/2, 1), and -ln(m) = 2 atanh((1 - m) / (1 + m)).
      const auto parts = __builtin_bit_cast(Words, u);
      const Doubles n = 1022 - ((in_binade(parts >> 52U) - 1) * 0x1p52);
      const Doubles t = (2 - in_binade(parts)) / (2 + in_binade(parts));
      Doubles series = {};
      for (int term = 11; term > 0; term -= 2) series = (4.0 / term) + (series * (t * t));
      Doubles length = (n * (2 * __builtin_log(2.0))) + (series * t);
      for (size_t lane = 0; lane < double_lanes; ++lane)
        length[lane] = __builtin_sqrt(length[lane]);
      // The series are for half the angle, where they are short.
      const Doubles half = (v - 0.5) * __builtin_acos(-1.0);
      Doubles sine = Doubles{} + 1;
      Doubles cosine = sine;
      for (int term = 10; term > 0; term -= 2) {
        sine = 1 - (sine * (half * half * (1.0 / (term * (term + 1)))));
        cosine = 1 - (cosine * (half * half * (1.0 / (term * (term - 1)))));
      }
      sine *= half;
      u = length * ((cosine * cosine) - (sine * sine));
      v = length * 2 * sine * cosine;
    }
    store(first + j, u);
    store(second + j, v);
  }
}

// exp(x) = 2^n exp(r) with |r| <= ln(2)/2, where the series to r^12 is good to 3e-16. Adding
// `shifter` rounds to an integer, and leaves n plus the exponent's bias in the lowest bits.
inline void exp_double(double* values, size_t count) {
  using Doubles = Vector<double>;
  constexpr double shifter = 0x1.8p52 + 1023;
  constexpr double ln2_high = 0x1.62e42fee00000p-1;  // NOLINT(modernize-use-std-numbers)
  constexpr double ln2_low = 0x1.a39ef35793c76p-33;
  for (size_t j = 0; j < count; j += double_lanes) {
    const Doubles x = clamp(load(values + j), Doubles{} - 700, Doubles{} + 700);
    const Doubles shifted = (x * (1 / (ln2_high + ln2_low))) + shifter;
    const Doubles n = shifted - shifter;
    const Doubles r = (x - (n * ln2_high)) - (n * ln2_low);
    double coefficient = 1.0 / 479'001'600;  // 1 / 12!
    Doubles series = Doubles{} + coefficient;
#pragma GCC unroll 12
    for (int term = 12; term > 0; --term) series = (series * r) + (coefficient *= term);
    const auto power = __builtin_bit_cast(Vector<std::uint64_t>, shifted) << 52U;
    store(values + j, series * __builtin_bit_cast(Doubles, power));
  }
}

using Floats = Vector<float>;
using Bits = Vector<std::int32_t>;
inline constexpr float ln2 = 0.69314718F;  // NOLINT(modernize-use-std-numbers)
inline constexpr int mantissa_bits = 23;
inline constexpr int exponent_bias = 127;

// exp(x) = 2^n exp(r) with |r| <= ln(2)/2, where the series to r^6 is good to 1e-7.
inline void exp(float* values, size_t count) {
  for (size_t j = 0; j < count; j += lanes<float>) {
    const Floats x = clamp(load(values + j), Floats{} - 80, Floats{} + 80);
    const Bits biased = __builtin_convertvector((x * (1 / ln2)) + (exponent_bias + 0.5F), Bits);
    const Floats r = x - (__builtin_convertvector(biased - exponent_bias, Floats) * ln2);
    Floats series = Floats{} + 1;
    for (int term = 6; term > 0; --term) series = 1 + (series * r * (1 / static_cast<float>(term)));
    store(values + j, series * __builtin_bit_cast(Floats, biased << mantissa_bits));
  }
}

// log(2^n m) = n ln(2) + 2 atanh((m - 1) / (m + 1)) with m in [1, 2).
inline void signed_log(float* values, size_t count) {
  for (size_t j = 0; j < count; j += lanes<float>) {
    const Floats x = load(values + j);
    const Bits bits = __builtin_bit_cast(Bits, 1 + (x < 0 ? -x : x));
    const Bits n = (bits >> mantissa_bits) - exponent_bias;
    const auto m = __builtin_bit_cast(Floats, bits - (n << mantissa_bits));
    const Floats t = (m - 1) / (m + 1);
    Floats series = {};
    for (int term = 11; term > 0; term -= 2)
      series = (2 / static_cast<float>(term)) + (series * t * t);
    const Floats log = (__builtin_convertvector(n, Floats) * ln2) + (series * t);
    store(values + j, x < 0 ? -log : log);
  }
}

}  // namespace tailwise::TAILWISE_LEVEL
// NOLINTEND(modernize-avoid-c-arrays, readability-use-std-min-max)
