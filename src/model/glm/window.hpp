#pragma once

#include <algorithm>
#include <cstdint>

#include "stats/sample.hpp"

namespace tailwise {

/// The range to which residuals are clipped: a Huber loss whose two thresholds follow the noise.
/// It is wide for normal noise, narrow for Student's, and hugs the sharp edge of a Pareto's.
class Window {
 public:
  Window() = default;
  Window(double low, double high, double inside) : low_(low), high_(high), inside_(inside) {}

  enum class Width : std::uint8_t {
    best,
    usual,  ///< for residuals that still hold much that will be learnt, whose humps are no guide
    wide,   ///< for discrete ones, since ties make any point look dense
    whole,  ///< for two humps, neither of which is to be cut off
  };
  struct Fitted;
  /// The window with the least asymptotic variance on these residuals, and no narrower than
  /// `least_width`.
  static Fitted fit(const Sample& residuals, double least_width, Width width);

  /// The residual's stand-in: adding it to the prediction makes least squares a Newton step.
  [[nodiscard]] double step(double residual) const {
    return std::clamp(residual, low_, high_) / inside_;
  }

  void store(auto& archive) {
    archive.fields("low", low_, "high", high_, "inside", inside_);
    archive.require(low_ <= high_ && inside_ > 0);
  }

 private:
  double low_ = -1, high_ = 1;
  double inside_ = 1;  // the share of the residuals between the two
};

struct Window::Fitted {
  Window window;
  double centre;  ///< to be subtracted from the residuals, after which their steps average 0
};

}  // namespace tailwise
