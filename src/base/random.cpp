#include "base/random.hpp"

#include <pthread.h>

#include <atomic>
#include <random>
#include <utility>

namespace tailwise {
namespace {

// Counting forks is far cheaper than asking for the process id at every draw.
std::uint64_t forks() {
  static std::atomic<std::uint64_t> count = 0;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++count; });
  return count.load(std::memory_order_relaxed);
}

}  // namespace

std::uint64_t entropy() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>()(device);
}

DrawStream::DrawStream(std::optional<std::uint64_t> seed) : seed_(seed) { choose_stream(); }

void DrawStream::choose_stream() {
  stream_ = seed_ ? mix(*seed_ + golden_step) : entropy();
  forks_seen_ = forks();
}

DrawStream::Draw DrawStream::next(std::uint64_t count) {
  if (forks_seen_ != forks()) choose_stream();
  return {.stream = stream_, .number = std::exchange(draws_, draws_ + count)};
}

}  // namespace tailwise
