#include "model/glm/window.hpp"

#include <cmath>
#include <limits>
#include <vector>

#include "base/tuning.hpp"

namespace tailwise {
namespace {

struct Clipped {
  double low, high, mean, variance, inside;
};

Clipped clip(const Sample& residuals, double low, double high) {
  double sum = 0;
  double squares = 0;
  double inside = 0;
  for (const double residual : residuals.sorted()) {
    const double value = std::min(std::max(residual, low), high) - low;
    sum += value;
    squares += value * value;
    inside += residual > low && residual <= high ? 1 : 0;
  }
  const auto count = static_cast<double>(residuals.size());
  const double mean = sum / count;
  return {.low = low,
          .high = high,
          .mean = low + mean,
          .variance = (squares / count) - (mean * mean),
          .inside = std::max(inside, 1.0) / count};
}

}  // namespace

Window::Fitted Window::fit(const Sample& residuals, double least_width, Width width) {
  const double median = residuals.quantile(0.5);
  const double reach =
      std::max({(width >= Width::wide ? 3 : 1.5) * residuals.spread(), least_width / 2,
                width == Width::whole ? 1.5 * (residuals.quantile(1 - tuning::rare_share) -
                                               residuals.quantile(tuning::rare_share))
                                      : 0});
  Clipped best = clip(residuals, median - reach, median + reach);
  const auto count = static_cast<double>(residuals.size());
  // A narrow window's score is noisy, and the best of many noisy scores flatters.
  const auto score = [&](const Clipped& c) {
    return c.variance / (c.inside * c.inside) *
           (1 + (tuning::window_penalty * std::sqrt((1 - c.inside) / (c.inside * count))));
  };
  if (width == Width::best && count >= 48) {
    for (const double below : {0.015, 0.06, 0.15, 0.3, 0.5, 0.7}) {
      for (const double above : {0.015, 0.06, 0.15, 0.3, 0.5, 0.7}) {
        const double low = residuals.quantile(std::max(below, 2 / count));
        const double high = residuals.quantile(1 - std::max(above, 3 / count));
        if (below + above > 0.75 || high - low < least_width) continue;
        const Clipped candidate = clip(residuals, low, high);
        if (score(candidate) < score(best)) best = candidate;
      }
    }
  }
  return {.window = Window(best.low - best.mean, best.high - best.mean, best.inside),
          .centre = best.mean};
}

}  // namespace tailwise
