#pragma once

#include <span>

#include "features/schema.hpp"
#include "tailwise/bandit.hpp"

namespace tailwise::storage {

/// The types of features, fixed when a decision is made. The model fixes them only when it learns,
/// so without this it could accept two decisions and then be unable to learn the second.
class FeatureClaims {
 public:
  FeatureClaims() = default;
  /// Starts from the types that the model knows.
  explicit FeatureClaims(const Bandit& model);

  /// Fixes the types of a decision's features. A conflict is an InputError, and fixes none.
  void claim(const Features& context, std::span<const Features> actions);
  /// Gives each value that would conflict a name of its own, such as "age:text".
  void separate_conflicts(Features& context, std::span<Features> actions) const;

  void store(auto& archive) { archive(context_, actions_); }

 private:
  Schema context_;
  Schema actions_;
};

}  // namespace tailwise::storage
