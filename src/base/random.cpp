#include "base/random.hpp"

#include <random>
#include <utility>

#include "base/mutex.hpp"

namespace tailwise {

std::uint64_t entropy() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>()(device);
}

DrawStream::DrawStream(std::optional<std::uint64_t> seed) : seed_(seed) { choose_stream(); }

void DrawStream::choose_stream() {
  stream_ = seed_ ? mix(*seed_ + golden_step) : entropy();
  forks_seen_ = Mutex::forks();
}

DrawStream::Draw DrawStream::next(std::uint64_t count) {
  if (forks_seen_ != Mutex::forks()) choose_stream();
  return {.stream = stream_, .number = std::exchange(draws_, draws_ + count)};
}

}  // namespace tailwise
