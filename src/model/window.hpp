#pragma once

#include <algorithm>

#include "stats/sample.hpp"

namespace tailwise {

/// The range to which residuals are clipped: a Huber loss whose two thresholds follow the noise.
/// It is wide for normal noise, narrow for Student's, and hugs the sharp edge of a Pareto's.
class Window {
 public:
  Window() = default;

  struct Fitted;
  /// The window with the least asymptotic variance on these residuals, and no narrower than
  /// `least_width`. Discrete residuals always get a wide one, since ties make any point look dense.
  static Fitted fit(const Sample& residuals, double least_width, bool wide);

  /// The residual's stand-in: adding it to the prediction makes least squares a Newton step.
  [[nodiscard]] double step(double residual) const {
    return std::clamp(residual, low_ * stretch_, high_ * stretch_) / inside_;
  }
  /// Follows a change in the scale of the noise, by keeping the share of residuals inside.
  void track(double residual);
  /// The noise's scale now, relative to that at the fit.
  [[nodiscard]] double stretch() const { return stretch_; }

  void store(auto& archive) {
    archive(low_, high_, inside_, least_stretch_, stretch_, seen_, seen_inside_);
    archive.require(low_ <= high_ && stretch_ > 0 && least_stretch_ > 0 &&
                    least_stretch_ <= greatest_stretch);
  }

 private:
  static constexpr double greatest_stretch = 1e12;

  double low_ = -1, high_ = 1;
  double inside_ = 1;
  double least_stretch_ = 1, stretch_ = 1;
  double seen_ = 0, seen_inside_ = 0;
};

struct Window::Fitted {
  Window window;
  double centre;  ///< to be subtracted from the residuals, after which their steps average 0
};

}  // namespace tailwise
