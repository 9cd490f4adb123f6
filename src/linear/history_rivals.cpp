// The rivals that keep every arm and reward, and truncate them all again in each round.
#include <algorithm>
#include <cmath>

#include <Eigen/Eigenvalues>

#include "linear/catalogue.hpp"
#include "linear/rule.hpp"

namespace tailwise::linear {
namespace {

class HistoryRule : public Rule {
 protected:
  explicit HistoryRule(const LinearOptions& options) : Rule(options, Estimate::free) {}

  void remember(std::span<const double> arm, double reward) {
    const std::size_t count = rewards_.size();
    if (count == arms_.columns()) {
      Matrix<double> larger(arm.size(), (2 * count) + 24);
      for (std::size_t i = 0; i < arm.size(); ++i) std::copy_n(arms_[i], count, larger[i]);
      arms_ = std::move(larger);
    }
    for (std::size_t i = 0; i < arm.size(); ++i) arms_[i][count] = arm[i];
    rewards_.push_back(reward);
  }
  /// The product of `direction` with each past arm. It is valid until the next call.
  std::span<const double> weights(const double* direction) {
    PaddedRows rows = first_rows(arms_, arms_.rows());
    rows.columns = rewards_.size();
    weights_.reshape(1, rewards_.size());
    kernels().weigh_rows(rows, direction, weights_[0]);
    return {weights_[0], rewards_.size()};
  }
  /// The sum of weight times reward, over the terms that are no larger than `limit`.
  [[nodiscard]] double truncated_sum(std::span<const double> weights, double limit) const {
    const auto count = std::ssize(weights);
    const auto terms =
        Eigen::ArrayXd::Map(weights.data(), count) * Eigen::ArrayXd::Map(rewards_.data(), count);
    return (terms.abs() <= limit).select(terms, 0.0).sum();
  }

 private:
  void store_more(Archive archive) final {
    archive(arms_, rewards_);
    archive.require(arms_.rows() == options_.dimension && arms_.columns() >= rewards_.size());
  }

  Matrix<double> arms_{options_.dimension, 0};  // one in each column
  std::vector<double> rewards_;
  Matrix<double> weights_;
};

// Shao, Yu, King and Lyu (2018).
class Tofu final : public HistoryRule {
 public:
  explicit Tofu(const LinearOptions& options) : HistoryRule(options) {}

  [[nodiscard]] double theory_radius() const override {
    if (steps() == 0) return 1;
    const double confidence = std::log(2 * d_ * horizon_ / options_.delta);
    return (4 * std::sqrt(d_) * noise_scale_ * std::pow(confidence, options_.epsilon / p_) *
            growth(n())) +
           prior_radius_;
  }

 private:
  void update(std::span<const double> arm, std::span<double> rewards) override {
    remember(arm, rewards[0]);
    estimator_.probe(arm);
    estimator_.add_probed(1);
    const auto size = std::ssize(arm);
    Eigen::MatrixXd root = Eigen::MatrixXd::Identity(size, size);
    for (auto column : root.colwise()) estimator_.solve(column.data(), column.data());
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(root);
    const auto& axes = solver.eigenvectors();
    const Eigen::MatrixXd scaled = axes * solver.eigenvalues().cwiseAbs().cwiseSqrt().asDiagonal();
    root = scaled.lazyProduct(axes.transpose());  // V^(-1/2)
    const double limit = level_ * growth(n() + 1);
    estimator_.move_centre([&](std::span<double> centre) {
      std::ranges::fill(centre, 0);
      for (const auto column : root.colwise()) {
        add_multiple(centre, truncated_sum(weights(column.data()), limit), column.data());
      }
    });
  }

  const double level_ = std::pow(options_.moment / std::log(2 * horizon_ / options_.delta), 1 / p_);
};

// Xue, Wang, Wang and Zhang (2020), without the elimination stages. Its centre is the plain ridge
// estimate, only for show.
class Btc final : public HistoryRule {
 public:
  explicit Btc(const LinearOptions& options) : HistoryRule(options) {}

  [[nodiscard]] double theory_radius() const override {
    return steps() == 0 ? 1 : options_.moment * growth(n());
  }
  void predict(std::span<const double> arms, std::span<double> means) override {
    std::vector<double> direction(options_.dimension);
    for (std::size_t k = 0; k < means.size(); ++k) {
      estimator_.solve(&arms[k * direction.size()], direction.data());
      const std::span<const double> terms = weights(direction.data());
      means[k] = truncated_sum(terms, p_norm(terms));
    }
  }

 private:
  void update(std::span<const double> arm, std::span<double> rewards) override {
    remember(arm, rewards[0]);
    estimator_.step(1, rewards[0] - estimator_.probe(arm).mean);
  }
  [[nodiscard]] double p_norm(std::span<const double> values) const {
    if (p_ == 2) return Eigen::VectorXd::Map(values.data(), std::ssize(values)).norm();
    double sum = 0;
    for (const double value : values) sum += std::pow(std::abs(value), p_);
    return std::pow(sum, 1 / p_);
  }
};

}  // namespace

std::unique_ptr<Rule> make_tofu(const LinearOptions& options) {
  return std::make_unique<Tofu>(options);
}
std::unique_ptr<Rule> make_btc(const LinearOptions& options) {
  return std::make_unique<Btc>(options);
}

}  // namespace tailwise::linear
