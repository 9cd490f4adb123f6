// The rivals that, like CRTM, take one projected Newton step for each decision.
#include <algorithm>
#include <cmath>

#include "linear/catalogue.hpp"
#include "linear/rule.hpp"

namespace tailwise::linear {
namespace {

// Zhong, Huang, Yang and Wang (2021) ask for (16 ln(2 T / delta))^2 pulls, which leaves a dozen
// steps in a million. Their experiments use 64 to 400.
constexpr double mean_of_medians_pulls = 256;

// Over groups of floor(sqrt(m)) of the m rewards. One reward is its own mean of medians.
double mean_of_medians(std::span<double> rewards) {
  if (rewards.size() == 1) return rewards[0];
  const auto size = static_cast<std::size_t>(std::sqrt(static_cast<double>(rewards.size())));
  const std::size_t groups = rewards.size() / size;
  double sum = 0;
  for (std::size_t group = 0; group < groups; ++group) {
    sum += median(rewards.subspan(group * size, size));
  }
  return sum / static_cast<double>(groups);
}

// Zhang, Yang, Jin, Xiao and Zhou (2016).
class Ol2m final : public Rule {
 public:
  Ol2m(const LinearOptions& options, double pulls) : Rule(options, Estimate::bounded, pulls) {}

  [[nodiscard]] double theory_radius() const override {
    const double bound = options_.norm_bound;
    const double m = std::max(n(), 2.0);
    const double confidence = std::log(2 * std::ceil(2 * std::log2(m)) * m * m / options_.delta);
    return std::sqrt((prior_radius_ * prior_radius_) + (8 * bound) +
                     (((8 / slope_) + (16 * bound / 3)) * confidence) + (2 / slope_ * log_det_));
  }

 private:
  void update(std::span<const double> arm, std::span<double> rewards) override {
    const Ellipsoid::Probe probe = estimator_.probe(arm);
    log_det_ += std::log1p(slope_ / 2 * probe.variance);
    estimator_.step(slope_ / 2, mean_of_medians(rewards) - link_mean(options_.link, probe.mean));
  }
  void store_more(Archive archive) override { archive(log_det_); }

  // Their paper has the logistic link alone. For the others we take CRTM's kappa.
  const double slope_ = options_.link == Link::logistic
                            ? link_mean(Link::logistic, -options_.norm_bound) / 2
                            : link_.least_slope;
  double log_det_ = 0;  // of V / lambda
};

// Jun, Bhargava, Nowak and Willett (2017).
class Gloc final : public Rule {
 public:
  Gloc(const LinearOptions& options, double pulls) : Rule(options, Estimate::bounded, pulls) {}

  [[nodiscard]] double theory_radius() const override {
    const double regret = inner_regret_ / link_.least_slope;
    const double noise = noise_scale_ * noise_scale_ / (link_.least_slope * link_.least_slope);
    const double delta = options_.delta;
    const double root = std::hypot(std::sqrt(1 + (2 * regret)), 2 * noise / delta);
    return std::sqrt(1 + (4 * regret) + (8 * noise * (std::log(2 / delta) + std::log(root))));
  }

 private:
  void update(std::span<const double> arm, std::span<double> rewards) override {
    const double kappa = link_.least_slope;
    const Ellipsoid::Probe probe = estimator_.probe(arm);
    const double prediction = dot(inner_, arm.data());
    const double residual = mean_of_medians(rewards) - link_mean(options_.link, prediction);
    const auto direction = estimator_.add_probed(1);
    inner_regret_ += residual * residual * (probe.variance / (1 + probe.variance)) / (2 * kappa);
    estimator_.move(inner_, residual / kappa, direction);
    estimator_.move_centre([&](std::span<double> centre) {
      add_multiple(centre, prediction - probe.mean, direction.data());
    });
  }
  void store_more(Archive archive) override {
    archive(inner_, inner_regret_);
    archive.require(inner_.size() == options_.dimension);
  }
  // Its V lacks the factor kappa.
  [[nodiscard]] double standard_error() const override {
    return noise_scale_ / (link_.middle_slope * std::sqrt(static_cast<double>(pulls())));
  }

  std::vector<double> inner_ = std::vector<double>(options_.dimension);  // the online learner
  double inner_regret_ = 2 * link_.least_slope * prior_radius_ * prior_radius_;  // B
};

// Wang, Zhang, Zhao and Zhou (2025), with their alpha = 4 and sigma_min = 1 / sqrt(T).
class HvtUcb final : public Rule {
 public:
  explicit HvtUcb(const LinearOptions& options) : Rule(options, Estimate::bounded) {}

  [[nodiscard]] double theory_radius() const override {
    return (107 * confidence_ * tau0_ * growth(n())) +
           std::sqrt((2 * options_.ridge) + (4 * prior_radius_ * prior_radius_));
  }

 private:
  void update(std::span<const double> arm, std::span<double> rewards) override {
    const Ellipsoid::Probe probe = estimator_.probe(arm);
    if (probe.variance == 0) return;
    const double level = tau0_ * growth(n() + 1);
    const double sigma = std::max(least_sigma_, std::sqrt(probe.variance * radius() / level));
    const double tau = level * std::sqrt(1 + (4 * sigma * sigma / probe.variance));
    const double residual = (rewards[0] - probe.mean) / sigma;
    if (std::abs(residual) > tau) ++truncations_;
    estimator_.step(1 / (4 * sigma * sigma), std::clamp(residual, -tau, tau) / sigma);
  }
  // Its V already holds the scale of the noise.
  [[nodiscard]] double standard_error() const override { return 1; }

  const double least_sigma_ = std::max(noise_scale_, 1 / std::sqrt(horizon_));
  const double confidence_ = std::log(2 * horizon_ * horizon_ / options_.delta);
  const double tau0_ =
      std::sqrt(2 * d_ * std::log1p(horizon_ * horizon_ / (4 * options_.ridge * d_))) *
      growth(std::log(3 * horizon_)) / std::pow(confidence_, 1 / p_);
};

}  // namespace

std::unique_ptr<Rule> make_ol2m(const LinearOptions& options) {
  return std::make_unique<Ol2m>(options, 1);
}
std::unique_ptr<Rule> make_gloc(const LinearOptions& options) {
  return std::make_unique<Gloc>(options, 1);
}
std::unique_ptr<Rule> make_ol2m_mom(const LinearOptions& options) {
  return std::make_unique<Ol2m>(options, mean_of_medians_pulls);
}
std::unique_ptr<Rule> make_gloc_mom(const LinearOptions& options) {
  return std::make_unique<Gloc>(options, mean_of_medians_pulls);
}
std::unique_ptr<Rule> make_hvt_ucb(const LinearOptions& options) {
  return std::make_unique<HvtUcb>(options);
}

}  // namespace tailwise::linear
