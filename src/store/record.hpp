// A decision as the store keeps it. The bytes are part of the store's format.
//
// They are half the size of its JSON, and come in parts: learning reads two short ones however many
// actions there were, and the two that a request alone fixes can be written on another thread.
#pragma once

#include <string>
#include <string_view>

#include "tailwise/decision.hpp"

namespace tailwise::storage {

/// What a decision is asked for.
struct DecisionRequest {
  DecisionRequest(Offer offered, Features given_context);

  Offer actions;
  Features context;
  std::string action_bytes;
  std::string context_bytes;
};

struct Record {
  std::string_view id;
  double time = 0;
  std::string_view context;        ///< DecisionRequest::context_bytes
  std::string_view choice;         ///< choice_bytes()
  std::string_view probabilities;  ///< the doubles themselves
  std::string_view actions;        ///< DecisionRequest::action_bytes

  /// It views its arguments.
  static Record of(const DecisionRequest& offer, const Decision& decision, std::string_view choice);

  [[nodiscard]] std::size_t size() const {
    return id.size() + context.size() + choice.size() + probabilities.size() + actions.size();
  }
  // Damaged bytes are an InputError.
  /// The decision as if only the chosen action had been offered, which teaches a model the same.
  /// It needs neither `probabilities` nor `actions`.
  [[nodiscard]] Decision lesson() const;
  /// All but `expected`, which neither learning nor evaluation reads.
  [[nodiscard]] Decision decision() const;
};

std::string choice_bytes(const Decision& decision);

}  // namespace tailwise::storage
