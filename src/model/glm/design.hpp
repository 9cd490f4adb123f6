#pragma once

#include <cstddef>
#include <vector>

#include "features/encoder.hpp"
#include "model/glm/layout.hpp"
#include "model/glm/ridge.hpp"
#include "model/glm/variance_components.hpp"

namespace tailwise {

/// The columns of the design matrix, and how their coefficients are pooled before there is data.
class Design {
 public:
  static constexpr std::size_t most_columns = 4096;  ///< of one side, in a file

  /// Columns whose coefficients share one prior variance, such as the slopes of all ids on one
  /// feature.
  using Set = std::vector<std::size_t>;
  /// Sets that are alike, such as those of all features.
  struct Group {
    bool own = false;  ///< its columns are the ids', not the shared ones
    Sparsity sparsity;
    std::vector<Set> sets;
  };

  Design() : Design(Encoder(), Encoder()) {}
  Design(Encoder context, Encoder action);

  [[nodiscard]] const Encoder& context() const { return context_; }
  [[nodiscard]] const Encoder& action() const { return action_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] std::span<const Group> groups() const { return groups_; }
  /// The guess at each coefficient's variance, as a share of a regression's signal.
  [[nodiscard]] const PerColumn& guesses() const { return guesses_; }
  /// Each column's variance, roughly.
  [[nodiscard]] std::span<const double> column_variances() const { return column_variances_; }

  void store(auto& archive) {
    archive.fields("context", context_, "action", action_);
    if (!archive.reading) return;
    archive.require(context_.width() < most_columns && action_.width() < most_columns);
    *this = Design(std::move(context_), std::move(action_));
  }

 private:
  Encoder context_, action_;
  Layout layout_;
  std::vector<Group> groups_;
  PerColumn guesses_;
  std::vector<double> column_variances_;
};

}  // namespace tailwise
