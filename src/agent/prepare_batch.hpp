#pragma once

#include <algorithm>
#include <cstddef>
#include <new>
#include <string_view>

#include "base/check.hpp"
#include "tailwise/decision.hpp"
#include "tailwise/limits.hpp"

namespace tailwise {

/// Refuses too large a batch. Call it before making room for the decisions.
inline void prepare_batch(std::size_t decisions, const Actions& actions,
                          std::string_view remedy = "Divide the table.") {
  if (decisions > limits::probabilities / actions.size()) {
    fail(decisions, " decisions among ", actions.size(), " actions pass the limit of ",
         limits::probabilities, " probabilities in one call. ", remedy);
  }
  // glibc keeps only about twice the largest block that it has seen freed. Unless it sees one of
  // the batch's size, each batch gives its many small blocks back, and the next faults them in
  // again.
  constexpr std::size_t most_kept = std::size_t{31} << 20U;
  const std::size_t bytes = decisions * (sizeof(Decision) + (2 * sizeof(double) * actions.size()));
  ::operator delete(::operator new(std::min(bytes, most_kept)));
}

}  // namespace tailwise
