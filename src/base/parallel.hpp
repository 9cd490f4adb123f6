#pragma once

#include <algorithm>
#include <cstddef>
#include <future>
#include <thread>
#include <vector>

namespace tailwise {

/// Into how many parts to divide `work`: one for each core, but none smaller than `least`.
inline std::size_t count_parts(std::size_t work, std::size_t least) {
  if (work < 2 * least) return 1;
  return std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, work / least);
}

/// Calls `job(part)` for each part, all at once. If several throw, the earliest part's error wins.
void in_parallel(std::size_t parts, const auto& job) {
  std::vector<std::future<void>> others;
  for (std::size_t part = 1; part < parts; ++part) {
    others.push_back(std::async(std::launch::async, [&job, part] { job(part); }));
  }
  job(0);
  for (std::future<void>& other : others) other.get();
}

}  // namespace tailwise
