#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "base/archive.hpp"
#include "tailwise/learner.hpp"

namespace tailwise {

/// Reads what the learner called `name` wrote.
std::unique_ptr<Learner> read_learner(std::string_view name, std::uint32_t format, Reader& reader);

}  // namespace tailwise
