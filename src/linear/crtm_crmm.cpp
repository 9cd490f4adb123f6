// The two algorithms of Xue, Wang, Wan, Yi and Zhang, "Efficient Algorithms for Generalized Linear
// Bandits with Heavy-tailed Rewards" (NeurIPS 2023). docs/algorithms.md lists where we correct the
// printed formulas.
#include <cmath>

#include "linear/catalogue.hpp"
#include "linear/rule.hpp"

namespace tailwise::linear {
namespace {

// l = ln(4 T / delta)
double log_term(const LinearOptions& options) {
  return std::log(4 * static_cast<double>(options.horizon) / options.delta);
}

class PaperRule : public Rule {
 protected:
  PaperRule(const LinearOptions& options, double pulls) : Rule(options, Estimate::bounded, pulls) {}

  /// P(t), which bounds the sum of t squared widths: equation (30).
  [[nodiscard]] double width_sum(double steps) const {
    const double kappa = link_.least_slope;
    return 4 * d_ / kappa * std::log1p(kappa * steps / (2 * options_.ridge * d_));
  }
  void step(Ellipsoid::Probe probe, double reward) {
    estimator_.step(link_.least_slope / 2, reward - link_mean(options_.link, probe.mean));
  }

  const double l_ = log_term(options_);
  const double mean_square_ = link_.largest_mean * link_.largest_mean;  // U^2
};

class Crtm final : public PaperRule {
 public:
  explicit Crtm(const LinearOptions& options) : PaperRule(options, 1) {}

  [[nodiscard]] double theory_radius() const override { return theory_radius_; }

 private:
  void update(std::span<const double> arm, std::span<double> rewards) override {
    const Ellipsoid::Probe probe = estimator_.probe(arm);
    const bool truncated = std::sqrt(probe.variance) * std::abs(rewards[0]) > threshold_;
    if (truncated) ++truncations_;
    step(probe, truncated ? 0 : rewards[0]);
  }

  // Gamma. The paper prints u l and d kappa where its equation (28) needs u / l and d / kappa.
  const double threshold_ =
      std::pow(options_.moment / l_, 1 / p_) * std::sqrt(width_sum(horizon_)) * growth(horizon_);
  // Theorem 1, whose first term is 224 (Gamma l)^2.
  const double theory_radius_ =
      std::sqrt((224 * threshold_ * threshold_ * l_ * l_) + (2 * prior_radius_ * prior_radius_) +
                (12 * mean_square_ * width_sum(horizon_)));
};

class Crmm final : public PaperRule {
 public:
  explicit Crmm(const LinearOptions& options)
      : PaperRule(options, std::ceil(16 * log_term(options))) {}

  // Theorem 3.
  [[nodiscard]] double theory_radius() const override {
    if (steps() == 0) return prior_radius_;
    const double grown = growth(n()) * growth(n());
    return std::sqrt((((4 * mean_square_) + (c_ * rho_ * grown)) * width_sum(n())) +
                     (prior_radius_ * prior_radius_) +
                     (2 * rho_ * rho_ * grown / link_.least_slope));
  }

 private:
  void update(std::span<const double> arm, std::span<double> rewards) override {
    step(estimator_.probe(arm), median(rewards));
  }

  // C and rho of Lemma 10.
  const double c_ = std::pow(4 * options_.moment, 1 / p_);
  const double rho_ = (2 * c_ * l_) + (2 * static_cast<double>(pulls()) * options_.moment *
                                       std::pow(c_, -options_.epsilon));
};

}  // namespace

std::unique_ptr<Rule> make_crtm(const LinearOptions& options) {
  return std::make_unique<Crtm>(options);
}
std::unique_ptr<Rule> make_crmm(const LinearOptions& options) {
  return std::make_unique<Crmm>(options);
}

}  // namespace tailwise::linear
