#pragma once

#include <cstddef>

namespace tailwise {

/// How many threads a long call may use. It starts as the environment's TAILWISE_THREADS, or else
/// as the number of cores. No result depends on it.
std::size_t threads();
void set_threads(std::size_t count);

}  // namespace tailwise
