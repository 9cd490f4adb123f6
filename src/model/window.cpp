#include "model/window.hpp"

#include <cmath>
#include <limits>
#include <vector>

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

Window::Fitted Window::fit(const Sample& residuals, double least_width, bool wide) {
  const double median = residuals.quantile(0.5);
  const double reach = std::max((wide ? 3 : 1.5) * residuals.spread(), least_width / 2);
  Clipped best = clip(residuals, median - reach, median + reach);
  const auto count = static_cast<double>(residuals.size());
  // A narrow window's score is noisy, and the best of many noisy scores flatters.
  const auto score = [&](const Clipped& c) {
    return c.variance / (c.inside * c.inside) *
           (1 + (3 * std::sqrt((1 - c.inside) / (c.inside * count))));
  };
  if (!wide && count >= 48) {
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
  Window window;
  window.low_ = best.low - best.mean;
  window.high_ = best.high - best.mean;
  window.inside_ = best.inside;
  // A wide window holds nearly everything, so that share says nothing about narrowing it.
  window.least_stretch_ = wide ? 1 : least_width / (best.high - best.low);
  return {.window = window, .centre = best.mean};
}

void Window::track(double residual) {
  seen_inside_ += residual > low_ * stretch_ && residual <= high_ * stretch_ ? 1 : 0;
  if (++seen_ < 32) return;
  const double shortfall = 1 - (seen_inside_ / seen_ / std::min(inside_, 0.98));
  // Gently around the target, and fast when the rewards have moved away altogether.
  const double rate = shortfall > 0.75 ? 1 : 0.1;
  stretch_ = std::clamp(stretch_ * std::exp(rate * shortfall), least_stretch_, greatest_stretch);
  seen_ = seen_inside_ = 0;
}

}  // namespace tailwise
