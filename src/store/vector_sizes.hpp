#pragma once

#include <algorithm>
#include <array>

#include "event/feature_checks.hpp"
#include "features/schema.hpp"

namespace tailwise::storage {

/// The lengths of the vectors in a bandit's contexts and actions. They are fixed when a decision is
/// made, so that a caller hears of a mistake at once and not a reward's wait later.
class VectorSizes {
 public:
  /// Another length is an InputError, and fixes none.
  void claim(std::size_t of_context, std::size_t of_action) {
    check_vector_size(of_context, sides_[0].vector_size);
    check_vector_size(of_action, sides_[1].vector_size);
    sides_[0].vector_size = std::max(sides_[0].vector_size, of_context);
    sides_[1].vector_size = std::max(sides_[1].vector_size, of_action);
  }

  void store(auto& archive) { archive(sides_); }

 private:
  std::array<Format1Schema, 2> sides_;
};

}  // namespace tailwise::storage
