#include "model/twin.hpp"

#include <gtest/gtest.h>

#include <array>
#include <boost/random/normal_distribution.hpp>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "base/random.hpp"
#include "model/glm/random_effects.hpp"
#include "model/glm/variance_components.hpp"

namespace tailwise {
namespace {

using twin::MatrixXd;
using twin::VectorXd;

double normal(Random& random) { return boost::random::normal_distribution<>()(random); }

// From the action's number and the context's one feature.
using Law = std::function<double(Random&, double action, double x)>;

// Returns the largest gap between the model's means and the twin's, as a share of their range.
double gap_to_twin(const Law& law, bool has_hurdle, bool logarithmic, bool tail_is_money) {
  const Offer actions{"a", "b", "c"};
  Random random(1);
  Glm glm;
  glm.set_order(Glm::Order::shuffled);
  for (std::size_t row = 0; row < 6000; ++row) {
    const double x = 2 * random.uniform() - 1;
    glm.add({.context = HashedFeatures(Features{{"x", x}}),
             .action = {},
             .id = actions.ids()->keys()[row % 3],
             .reward = law(random, static_cast<double>(row % 3), x)},
            actions.ids()->names()[row % 3]);
    if (glm.is_due()) glm.fit();
  }
  glm.converge();
  EXPECT_EQ(glm.parameters().hurdle.exists, has_hurdle);
  EXPECT_EQ(glm.parameters().scale.link.logarithmic, logarithmic);
  EXPECT_EQ(std::ranges::max(glm.parameters().tail.beliefs) > 0.5, tail_is_money);

  const twin::Model slow(glm);
  std::vector<double> means;
  double gap = 0;
  for (const double x : {-0.5, 0.0, 0.5}) {
    const Features context{{"x", x}};
    Scores scores;
    glm.predictor()->predict(actions, context, scores);
    for (std::size_t k = 0; k < actions.size(); ++k) {
      means.push_back(
          slow.expected(HashedFeatures(context), actions.ids()->keys()[k], tail_is_money));
      gap = std::max(gap, std::abs(scores.base + (scores.unit * scores.means[k]) - means.back()));
    }
  }
  return gap / (std::ranges::max(means) - std::ranges::min(means));
}

// The model takes one Newton step where the twin iterates, and gives the tail's components a little
// belief where the twin gives none. That leaves about a hundredth.
constexpr double tolerance = 0.02;

TEST(TwinTest, HeavyNoiseIsAHuberRegression) {
  const Law law = [](Random& random, double action, double x) {
    return 100 + action + ((action - 1) * x) + (normal(random) * (random() % 20 == 0 ? 6 : 1));
  };
  EXPECT_LT(gap_to_twin(law, false, false, false), tolerance);
}

TEST(TwinTest, ProfitIsAUsualRewardAndAChanceTimesALognormalAmount) {
  const Law law = [](Random& random, double action, double x) {
    const bool buys = random.uniform() < twin::sigmoid(-1.5 + (action * x / 2));
    return (buys ? 40 * std::exp((action / 3) + (normal(random) / 2)) : 0) - (action / 4);
  };
  EXPECT_LT(gap_to_twin(law, true, true, false), tolerance);
}

TEST(TwinTest, ATailThatIsMoneyGivesLeastSquares) {
  const Law law = [](Random& random, double action, double x) {
    return x + normal(random) + (random.uniform() < action / 20 ? 100 : 0);
  };
  // Here the twin's tail has no prior at all, and slopes that are pure noise.
  EXPECT_LT(gap_to_twin(law, false, false, true), 5 * tolerance);
}

// Groups of rows, each with an effect of its own around a common one.
struct Nested {
  static constexpr double noise = 0.7, common_variance = 0.4;
  static constexpr Eigen::Index groups = 4, rows = 30;
  MatrixXd x = MatrixXd::Zero(rows, 1 + groups);
  VectorXd y{rows};

  Nested() {
    Random random(2);
    for (Eigen::Index i = 0; i < rows; ++i) {
      const auto group = static_cast<Eigen::Index>(random() % groups);
      x(i, 0) = x(i, 1 + group) = 1;
      y[i] = static_cast<double>(group) + normal(random);
    }
  }
  static VectorXd variances(double common, double own) {
    VectorXd all = VectorXd::Constant(1 + groups, own);
    all[0] = common;
    return all;
  }
  [[nodiscard]] double log_bayes_factor(double own) const {
    return twin::log_marginal_likelihood(x, y, variances(common_variance, own), noise) -
           twin::log_marginal_likelihood(x, y, variances(0, 0), noise);
  }
};

TEST(TwinTest, TheEvidenceForAVarianceIsTheMarginalLikelihood) {
  const Nested data;
  std::vector<Likelihood> family;
  for (Eigen::Index k = 1; k <= Nested::groups; ++k) {
    family.push_back({.precision = data.x.col(k).sum() / Nested::noise,
                      .score = data.x.col(k).dot(data.y) / Nested::noise});
  }
  VarianceEvidence evidence;
  evidence.add(family, 0.3, Nested::common_variance);
  for (std::size_t g = 0; g < VarianceEvidence::grid_size; ++g) {
    EXPECT_NEAR(evidence.log_factors()[g], data.log_bayes_factor(0.3 * VarianceEvidence::grid[g]),
                1e-9);
  }
}

TEST(TwinTest, RandomEffectsAreThePosteriorOfAMixedModel) {
  const Nested data;
  LevelSums sums;
  for (Eigen::Index i = 0; i < Nested::rows; ++i) {
    Eigen::Index group = 0;
    data.x.row(i).tail(Nested::groups).maxCoeff(&group);
    sums.add(77, static_cast<std::size_t>(group), 1, data.y[i]);
  }
  const RandomEffects::Variances variances{.common = Nested::common_variance, .own = 0.2};
  const RandomEffects effects(1, sums.settle(), variances, Nested::noise);
  const VectorXd means =
      twin::posterior_covariance(data.x, VectorXd::Constant(Nested::rows, 1 / Nested::noise),
                                 Nested::variances(variances.common, variances.own)) *
      data.x.transpose() * data.y / Nested::noise;
  for (Eigen::Index k = 0; k < Nested::groups; ++k) {
    EXPECT_NEAR(effects.effect(effects.find(77), static_cast<std::size_t>(k)).mean,
                means[0] + means[1 + k], 1e-6);
  }
  EXPECT_EQ(effects.effect(effects.find(78), 0).mean, 0);
  EXPECT_NEAR(RandomEffects::log_evidence(sums.settle(), variances, Nested::noise),
              data.log_bayes_factor(variances.own), 1e-9);
}

}  // namespace
}  // namespace tailwise
