// CRTM, CRMM and their rivals. docs/algorithms.md describes each.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "tailwise/learner.hpp"
#include "tailwise/link.hpp"

namespace tailwise {

// clang-format off
enum class Algorithm : std::uint8_t {
  crtm, crmm, hvt_ucb, ol2m, gloc, ol2m_mom, gloc_mom, tofu, menu, btc, bmm, crt, mom, lin_ucb, lin_ts
};
// clang-format on
inline constexpr std::size_t algorithm_count = static_cast<std::size_t>(Algorithm::lin_ts) + 1;

/// By its name in Python, such as "CRTM" or "OL2M_mom".
Algorithm parse_algorithm(std::string_view name);
std::string_view to_string(Algorithm algorithm);

enum class Radius : std::uint8_t {
  practical,  ///< about the estimate's real error, so that it learns
  theory,     ///< the algorithm's theorem, which is often thousands of times wider
};

/// The symbols are those of Xue, Wang, Wan, Yi and Zhang (NeurIPS 2023).
struct LinearOptions {
  std::size_t dimension = 0;  ///< d
  std::uint64_t horizon = 0;  ///< T, counted in pulls
  Link link = Link::identity;
  double epsilon = 1;  ///< moments of order 1 + epsilon are finite
  /// A bound on that moment: of the reward (u) for CRTM, TOFU, BTC and CRT, else of the noise (v).
  double moment = 4;
  double norm_bound = 1;  ///< S, which bounds the length of the true parameter
  double ridge = 1;       ///< lambda
  double delta = 0.01;    ///< the chance of failure that the theory allows
  /// What multiplies an arm's width in its score. A number replaces sqrt(gamma).
  std::variant<Radius, double> radius = Radius::practical;
  double radius_scale = 1;  ///< multiplies the radius, for tuning
  /// Replaces the number of pulls in a decision, in an algorithm that repeats them.
  std::optional<std::uint64_t> pulls = std::nullopt;
  /// For LinTS, which alone draws, and for the ids of decisions.
  std::optional<std::uint64_t> seed = std::nullopt;

  void validate(Algorithm algorithm) const;
};

/// A learner for rewards whose mean is link(arm . theta). Its actions are a matrix of arms, none
/// longer than 1, and it takes no context.
class LinearLearner : public Learner {
 public:
  ~LinearLearner() override;

  static std::unique_ptr<LinearLearner> deserialize(std::string_view bytes);
  [[nodiscard]] std::string serialize() const final;

  [[nodiscard]] std::string_view name() const final { return to_string(algorithm_); }
  [[nodiscard]] LinearOptions options() const;
  /// The estimate of the parameter.
  [[nodiscard]] std::vector<double> theta() const;
  /// The radius that the next choice will use.
  [[nodiscard]] double radius() const;
  /// The theorem's radius at this point, whichever is in use.
  [[nodiscard]] double theory_radius() const;
  /// How far a parameter is from `theta` in the norm of V. The confidence region holds those that
  /// are within the radius.
  [[nodiscard]] double distance(std::span<const double> parameter) const;
  /// How many rewards each decision wants.
  [[nodiscard]] std::size_t pulls() const;
  /// How many decisions it has learnt.
  [[nodiscard]] std::uint64_t steps() const;
  /// In how many steps CRTM or CRT zeroed the reward, or HvtUCB clipped the residual.
  [[nodiscard]] std::uint64_t truncations() const;
  /// In how many steps the estimate left the norm ball and was projected back.
  [[nodiscard]] std::uint64_t projections() const;
  /// Starts a new stream of draws, and keeps what has been learnt.
  void reseed(std::optional<std::uint64_t> seed);

 protected:
  LinearLearner(Algorithm algorithm, const LinearOptions& options);

 private:
  Decision decide(const Offer& actions, const Features& context) final;
  void update(const Decision& decision, std::span<const double> rewards) final;

  struct State;
  Algorithm algorithm_;
  std::unique_ptr<State> state_;
};

template <Algorithm algorithm>
class LinearLearnerOf final : public LinearLearner {
 public:
  explicit LinearLearnerOf(const LinearOptions& options) : LinearLearner(algorithm, options) {}
};

using CRTM = LinearLearnerOf<Algorithm::crtm>;
using CRMM = LinearLearnerOf<Algorithm::crmm>;
using HvtUCB = LinearLearnerOf<Algorithm::hvt_ucb>;
using OL2M = LinearLearnerOf<Algorithm::ol2m>;
using GLOC = LinearLearnerOf<Algorithm::gloc>;
using OL2M_mom = LinearLearnerOf<Algorithm::ol2m_mom>;
using GLOC_mom = LinearLearnerOf<Algorithm::gloc_mom>;
using TOFU = LinearLearnerOf<Algorithm::tofu>;
using MENU = LinearLearnerOf<Algorithm::menu>;
using BTC = LinearLearnerOf<Algorithm::btc>;
using BMM = LinearLearnerOf<Algorithm::bmm>;
using CRT = LinearLearnerOf<Algorithm::crt>;
using MoM = LinearLearnerOf<Algorithm::mom>;
using LinUCB = LinearLearnerOf<Algorithm::lin_ucb>;
using LinTS = LinearLearnerOf<Algorithm::lin_ts>;

/// For an algorithm that is chosen at run time.
std::unique_ptr<LinearLearner> make_learner(Algorithm algorithm, const LinearOptions& options);

}  // namespace tailwise
