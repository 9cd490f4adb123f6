#pragma once

#include <cstddef>
#include <string_view>

#include "base/check.hpp"
#include "tailwise/actions.hpp"
#include "tailwise/limits.hpp"

namespace tailwise {

/// Call it before making room for the decisions.
inline void check_batch(std::size_t decisions, const Actions& actions,
                        std::string_view remedy = "Divide the table.") {
  if (decisions <= limits::probabilities / actions.size()) return;
  fail(decisions, " decisions among ", actions.size(), " actions pass the limit of ",
       limits::probabilities, " probabilities in one call. ", remedy);
}

}  // namespace tailwise
