// What sets one linear algorithm apart: how it turns rewards into an estimate, and its radius.
// LinearLearner does the checks, the locking and the record of each decision.
//
// Comments use the symbols of docs/algorithms.md: p = 1 + epsilon, q = (1 - epsilon) / (2 p),
// n = steps so far, T = horizon, S = norm_bound, lambda = ridge, and u or v = moment.
#pragma once

#include <cstdint>
#include <span>
#include <variant>

#include "base/archive.hpp"
#include "base/random.hpp"
#include "linear/shortlist.hpp"
#include "model/link.hpp"
#include "model/online_newton.hpp"
#include "tailwise/linear.hpp"

namespace tailwise::linear {

/// A Writer or a Reader, so that one virtual function can list a rule's state for both.
struct Archive {
  std::variant<Writer*, Reader*> target;

  void operator()(auto&... values) const {
    std::visit([&](auto* archive) { (*archive)(values...); }, target);
  }
  void require(bool condition) const {
    std::visit([&](auto* archive) { archive->require(condition); }, target);
  }
};

class Rule {
 public:
  Rule(const Rule&) = delete;
  Rule& operator=(const Rule&) = delete;
  virtual ~Rule() = default;

  /// Gives each arm's squared length, and readies `scores` for `select`. The arms may be unchecked.
  void measure(std::span<const double> arms, std::span<double> squared_lengths,
               Matrix<double>& scores) const;
  /// The arm with the highest mean + radius * width, the first of them on a tie. Line 0 of `scores`
  /// is left with the means.
  virtual std::size_t select(std::span<const double> arms, std::span<const double> squared_lengths,
                             Matrix<double>& scores, Random random);
  /// `means` holds each arm's product with the estimate, which a rule may replace.
  virtual void predict(std::span<const double> /*arms*/, std::span<double> /*means*/) {}
  /// It may reorder the rewards.
  void learn(std::span<const double> arm, std::span<double> rewards);
  void store(Archive archive);

  [[nodiscard]] virtual double theory_radius() const = 0;
  [[nodiscard]] double radius() const { return radius_; }
  /// Call it once the rule is built. `learn` and `store` call it themselves.
  void refresh_radius();

  [[nodiscard]] const OnlineNewton& estimator() const { return estimator_; }
  [[nodiscard]] std::size_t pulls() const { return pulls_; }
  [[nodiscard]] std::uint64_t steps() const { return steps_; }
  [[nodiscard]] std::uint64_t truncations() const { return truncations_; }

 protected:
  enum class Estimate : std::uint8_t { bounded, free };

  /// `pulls` is the algorithm's own number, which the options may replace.
  Rule(const LinearOptions& options, Estimate estimate, double pulls = 1);

  [[nodiscard]] double n() const { return static_cast<double>(steps_); }
  /// count^q, where 0^0 = 1: how much faster than with a finite variance a sum of noise grows.
  [[nodiscard]] double growth(double count) const;

  const LinearOptions options_;
  const LinkBounds link_;
  const double d_, horizon_, p_, q_;
  const double noise_scale_;   ///< moment^(1/p)
  const double prior_radius_;  ///< sqrt(lambda) S, the truth's largest distance at the start
  OnlineNewton estimator_;
  std::uint64_t truncations_ = 0;

 private:
  virtual void update(std::span<const double> arm, std::span<double> rewards) = 0;
  virtual void store_more(Archive /*archive*/) {}
  /// The standard error of an arm's mean, in units of its width, if the variance were finite.
  [[nodiscard]] virtual double standard_error() const;

  std::size_t pulls_;
  std::uint64_t steps_ = 0;
  double radius_ = 0;
  Shortlist shortlist_{options_.ridge};
};

/// The middle value, or the mean of the middle two. It reorders the values.
double median(std::span<double> values);
double mean(std::span<const double> values);

}  // namespace tailwise::linear
