// The rivals that keep one ridge regression.
#include <algorithm>
#include <cmath>

#include <boost/random/normal_distribution.hpp>

#include "linear/catalogue.hpp"
#include "linear/rule.hpp"

namespace tailwise::linear {
namespace {

class RidgeRule : public Rule {
 protected:
  explicit RidgeRule(const LinearOptions& options, double pulls = 1)
      : Rule(options, Estimate::free, pulls) {}

  double log_det_ = 0;  // of V / lambda

 private:
  /// The one number that the regression gets from a decision's rewards.
  virtual double response(std::span<double> rewards) { return rewards[0]; }

  void update(std::span<const double> arm, std::span<double> rewards) final {
    const Ellipsoid::Probe probe = estimator_.probe(arm);
    log_det_ += std::log1p(probe.variance);
    estimator_.step(1, response(rewards) - probe.mean);
  }
  void store_more(Archive archive) final { archive(log_det_); }
};

// The radius is that of Abbasi-Yadkori, Pal and Szepesvari (2011), for sub-Gaussian noise.
class LinUcb final : public RidgeRule {
 public:
  explicit LinUcb(const LinearOptions& options) : RidgeRule(options) {}

  [[nodiscard]] double theory_radius() const override {
    return (noise_scale_ * std::sqrt(log_det_ - (2 * std::log(options_.delta)))) + prior_radius_;
  }
};

// Agrawal and Goyal (2013): the radius scales a normal draw around the estimate.
class LinTs final : public RidgeRule {
 public:
  explicit LinTs(const LinearOptions& options) : RidgeRule(options) {}

  [[nodiscard]] double theory_radius() const override {
    return noise_scale_ * std::sqrt(9 * d_ * std::log(horizon_ / options_.delta));
  }
  std::size_t select(std::span<const double> arms, std::span<const double> squared_lengths,
                     Matrix<double>& scores, Random random) override {
    boost::random::normal_distribution<> normal(0, radius());
    std::ranges::generate(draw_, [&] { return normal(random); });
    estimator_.colour(draw_.data(), draw_.data());
    const std::span drawn(scores[1], squared_lengths.size());
    for (std::size_t k = 0; k < drawn.size(); ++k) {
      drawn[k] = scores[0][k] + dot(draw_, &arms[k * draw_.size()]);
    }
    return argmax(drawn);
  }

 private:
  std::vector<double> draw_ = std::vector<double>(options_.dimension);
};

// Medina and Yang (2016), by truncation.
class Crt final : public RidgeRule {
 public:
  explicit Crt(const LinearOptions& options) : RidgeRule(options) {}

  [[nodiscard]] double theory_radius() const override {
    if (steps() == 0) return 1;
    const double confidence = (log_det_ / 2) - std::log(options_.delta);
    return (2 * std::sqrt(2 * std::pow(n(), 1 / p_) * confidence)) +
           (options_.moment * std::sqrt(2 * std::log(n()))) + prior_radius_;
  }

 private:
  double response(std::span<double> rewards) override {
    if (std::abs(rewards[0]) <= std::pow(n() + 1, 1 / (2 * p_))) return rewards[0];
    ++truncations_;
    return 0;
  }
};

// Medina and Yang (2016), by the median of means.
class Mom final : public RidgeRule {
 public:
  explicit Mom(const LinearOptions& options)
      : RidgeRule(options, std::floor(static_cast<double>(options.horizon) / batches(options))) {}

  [[nodiscard]] double theory_radius() const override {
    if (steps() == 0) return 1;
    const double m = batches(options_);
    const double per_pull = 8 * std::log(2 * m / options_.delta) / static_cast<double>(pulls());
    const double error = std::pow(12 * options_.moment * std::pow(per_pull, p_ - 1), 1 / p_);
    return (error * (std::sqrt((2 * std::log(m)) + log_det_) + std::sqrt(n() + 1))) + prior_radius_;
  }

 private:
  static double batches(const LinearOptions& options) {
    return std::pow(static_cast<double>(options.horizon),
                    2 * options.epsilon / (1 + (3 * options.epsilon)));
  }
  double response(std::span<double> rewards) override {
    const std::size_t groups =
        std::min(rewards.size(), static_cast<std::size_t>(8 * std::log(2 / options_.delta)));
    const std::size_t size = rewards.size() / groups;
    for (std::size_t group = 0; group < groups; ++group) {
      rewards[group] = mean(rewards.subspan(group * size, size));
    }
    return median(rewards.first(groups));
  }
};

}  // namespace

std::unique_ptr<Rule> make_lin_ucb(const LinearOptions& options) {
  return std::make_unique<LinUcb>(options);
}
std::unique_ptr<Rule> make_lin_ts(const LinearOptions& options) {
  return std::make_unique<LinTs>(options);
}
std::unique_ptr<Rule> make_crt(const LinearOptions& options) {
  return std::make_unique<Crt>(options);
}
std::unique_ptr<Rule> make_mom(const LinearOptions& options) {
  return std::make_unique<Mom>(options);
}

}  // namespace tailwise::linear
