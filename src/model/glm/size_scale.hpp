#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "model/glm/window.hpp"
#include "stats/sample.hpp"

namespace tailwise {

/// The scale on which features move an amount: they add to it, or they multiply its distance from
/// an origin. All that follows works on `relative` amounts, so the user's unit never matters.
struct SizeLink {
  bool logarithmic = false;
  double origin = 0;
  double unit = 1;        ///< negative for amounts that stretch downwards from the origin
  double mean_ratio = 1;  ///< of a relative amount to exp(its location), roughly

  [[nodiscard]] double relative(double amount) const {
    return std::clamp((amount - origin) / unit, -1e15, 1e15);
  }
  /// What the location predicts.
  [[nodiscard]] double target(double amount) const {
    return logarithmic ? std::log(std::max(std::abs(relative(amount)), 1e-4)) : relative(amount);
  }
  /// By how much the location missed, on a scale whose mean gives the mean amount.
  [[nodiscard]] double excess(double amount, double location) const {
    if (!logarithmic) return relative(amount) - location;
    return (relative(amount) * std::exp(-std::clamp(location, -30.0, 30.0)) / mean_ratio) - 1;
  }
  void store(auto& archive) {
    archive.fields("logarithmic", logarithmic, "origin", origin, "unit", unit, "mean ratio",
                   mean_ratio);
  }
};

/// The links worth trying for these amounts.
std::vector<SizeLink> candidate_links(const Sample& amounts, bool has_hurdle, bool may_multiply);
/// Whether the amounts take a few values, such as counts or ratings, and have no density.
bool is_discrete(const Sample& amounts);
/// Whether a tenth or more of the residuals stand apart from the rest, as a cache's misses do.
/// So many are no outliers, and they add to the mean whatever the others are.
bool has_second_hump(const Sample& residuals);

/// The targets that one amount gives to the regressions of the size. Huber's step, the skew and the
/// bands add up to the excess exactly.
namespace target {
inline constexpr std::size_t location = 0;
inline constexpr std::size_t spread = 1;  ///< the squared residual, clipped
inline constexpr std::size_t skew = 2;  ///< the excess between the tails' edges, less Huber's step
inline constexpr std::size_t bands_of_side = 7;
/// Beyond an edge, the excess is cut into bands, each four times as far out as the last. Side 0 is
/// the upper.
constexpr std::size_t band(std::size_t side, std::size_t number) { return 3 + (2 * number) + side; }
inline constexpr std::size_t count = band(0, bands_of_side);
}  // namespace target

struct Targets {
  std::array<double, target::count> values{};
  std::size_t used = target::band(0, 0);  ///< the others are 0
  double step = 0;                        ///< Huber's
};

/// An amount and the location that was predicted for it.
struct Prediction {
  double amount, location;
};

/// The link and the thresholds.
struct SizeScale {
  SizeLink link;
  Window window;
  double spread = 1;                      ///< of the link's targets
  double residual_spread = 1;             ///< and of their residuals
  double least_noise = 0;                 ///< that of the louder ids, if some are quiet
  double highest = 1;                     ///< of the relative amounts
  double middle = 0;                      ///< of the excesses
  std::array<double, 2> edges = {4, -4};  ///< where each side's tail starts, from the middle
  /// How each target's mean moves with that of the spread, if the residuals are stretched.
  std::array<double, target::count> spread_slopes{};

  /// The guess at the variance that one group of columns causes in the location.
  [[nodiscard]] double signal() const;
  /// Places the thresholds around the residuals. Returns the shift that centres Huber's steps.
  double fit_thresholds(std::span<const Prediction> predictions, Window::Width width,
                        double least_reach);
  void raise_ceiling(double amount) { highest = std::max(highest, link.relative(amount)); }
  /// Leaves the location's own target to the caller.
  [[nodiscard]] Targets split(Prediction prediction) const;

  void store(auto& archive) {
    std::vector<double> slopes(spread_slopes.begin(), spread_slopes.end());
    archive.fields("link", link, "window", window, "spread", spread, "residual spread",
                   residual_spread, "least noise", least_noise, "highest", highest, "middle",
                   middle, "edges", edges, "spread slopes", slopes);
    archive.require(slopes.size() == target::count && spread > 0 && edges[0] > 0 && edges[1] < 0);
    if (archive.reading) std::ranges::copy(slopes, spread_slopes.begin());
  }

 private:
  [[nodiscard]] Targets split(double residual, double excess) const;
  void find_spread_slopes(const Sample& residuals);
};

}  // namespace tailwise
