#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "tailwise/features.hpp"
#include "tailwise/linear.hpp"
#include "tailwise/offer.hpp"

namespace tailwise {

/// What is on offer for one decision. It is valid until the environment's next round.
struct Round {
  const Offer* actions;
  std::span<const double> means;  ///< each action's true expected reward; higher is better
  const Features* context = nullptr;
  /// The same actions and context as a matrix of arms. If it is there, a LinearLearner gets it.
  const Offer* arms = nullptr;
};

/// A simulated world. One object serves one run, on one thread.
class Environment {
 public:
  Environment() = default;
  Environment(const Environment&) = delete;
  Environment& operator=(const Environment&) = delete;
  virtual ~Environment() = default;

  virtual Round next_round() = 0;
  /// Draws independent rewards of one action of the current round.
  virtual void pull(std::size_t index, std::span<double> rewards) = 0;
  /// The true parameter, if the rewards follow a generalised linear model.
  [[nodiscard]] virtual std::span<const double> theta() const { return {}; }
};

enum class NoiseLaw : std::uint8_t { gaussian, student, pareto, lognormal, zero_inflated };

NoiseLaw parse_noise_law(std::string_view name);
std::string_view to_string(NoiseLaw law);

/// Every law leaves the expected reward as it is. All but `zero_inflated` add a centred draw, times
/// `scale`. That one pays 0, or else the mean times a lognormal draw.
struct Noise {
  NoiseLaw law = NoiseLaw::student;
  /// Student's degrees of freedom or Pareto's index (3 if left out), or a lognormal's sigma (1).
  std::optional<double> shape = std::nullopt;
  double scale = 1;
  /// The share of `zero_inflated` rewards that are not 0 (0.1 if left out).
  std::optional<double> nonzero_share = std::nullopt;

  void validate() const;
};

/// Unit arms, whose expected reward is link(arm . theta).
struct LinearEnvironment {
  std::size_t dimension = 10;
  std::size_t arms = 20;
  Link link = Link::identity;
  Noise noise = {};
  bool fixed_arms = false;  ///< drawn once in a run, not for each decision
  /// Uniform on the unit cube and then normalised, as in the paper, not uniform on the sphere.
  bool positive_arms = false;
  std::optional<std::vector<double>> theta = std::nullopt;  ///< if left out, (1, ..., 1) / sqrt(d)

  void validate() const;
  [[nodiscard]] std::unique_ptr<Environment> start(std::uint64_t seed) const;
  /// Options that meet the algorithm's assumptions here: its link, norm bound and moment. Without
  /// an epsilon it takes 1, or if the variance is infinite, nine tenths of the most that holds.
  [[nodiscard]] LinearOptions learner_options(Algorithm algorithm, std::uint64_t horizon,
                                              std::optional<double> epsilon = std::nullopt) const;
};

/// A shop that shows each visitor one of four offers. Most visitors buy nothing, and a few place
/// huge orders. The best offer depends on the visitor's device, source and earlier visits.
struct Shop {
  /// Of its arms, which give each offer its own intercept and standardised slopes.
  static constexpr std::size_t dimension = 20;

  [[nodiscard]] static std::unique_ptr<Environment> start(std::uint64_t seed);
};

}  // namespace tailwise
