#pragma once

#include <array>
#include <vector>

#include "model/glm/regression.hpp"
#include "model/glm/statistics.hpp"

namespace tailwise {

/// The mean excess over the location: what the robust fit leaves out. Each of its components is
/// either money, which depends on the action, or noise, which moves all actions alike.
struct Tail {
  /// The spread, the skew, and for each side the rate of its events and what lies beyond them.
  static constexpr std::size_t component_count = 6;

  double level = 0;           ///< over all rows
  Coefficients coefficients;  ///< around the level
  /// For each component, the probability with which it counts as money, and its regression if so.
  std::array<double, component_count> beliefs{};
  std::array<Regression, component_count> regressions;

  /// Of the weightiest events that may be money: how far trials could settle whether they are and
  /// whose, from 0 to 1, and by how much each id might then gain: first an id without data, and
  /// then each block.
  double doubt = 0;
  std::vector<double> hopes;

  /// For each block, the sum of each target that a half-life has taken out, with the weight in
  /// place of the location. A short half-life would leave too few rare events to judge anything by.
  std::vector<std::array<double, target::count>> forgotten;

  /// How many rows had reached each target when it was fitted.
  std::vector<double> events;

  /// `choice_variance` is the variance between actions that the rest of the model accounts for.
  void fit(const Design& design, const Statistics& statistics, const SizeScale& scale,
           double choice_variance);
  /// Call it before `sums` are scaled by `factor`.
  void remember(const Sums& sums, double factor);
  /// Whether so much has reached some band that it should be fitted again.
  [[nodiscard]] bool is_stale(const Statistics& statistics) const;

  void relayout(const Layout& layout, std::span<const Layout::Move> moves);
  [[nodiscard]] bool fits(const Layout& layout) const;
  void store(auto& archive) {
    archive.fields("level", level, "coefficients", coefficients, "beliefs", beliefs, "regressions",
                   regressions, "doubt", doubt, "hopes", hopes, "forgotten", forgotten, "events",
                   events);
  }
};

}  // namespace tailwise
