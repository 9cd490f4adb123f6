#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include "base/archive.hpp"
#include "base/check.hpp"
#include "base/random.hpp"
#include "model/glm/change_detector.hpp"
#include "model/glm/id_rates.hpp"
#include "model/glm/roster.hpp"
#include "model/glm/size_scale.hpp"
#include "model/glm/window.hpp"
#include "model/row_sample.hpp"
#include "tailwise/bandit.hpp"

namespace tailwise {
namespace {

TEST(SizeScaleTest, TheStepTheSkewAndTheBandsAddUpToTheExcess) {
  SizeScale scale;
  scale.middle = 0.1;
  for (const double excess : {0.0, 0.3, -0.9, 11.2, -2000.0, 1e9}) {
    const Targets targets = scale.split({.amount = excess + 2, .location = 2});
    const double* const values = targets.values.data();
    EXPECT_NEAR(std::reduce(values + target::skew, values + targets.used, targets.step), excess,
                1e-15 * (8 + std::abs(excess)));
  }
}

TEST(IdRatesTest, OneJackpotIsACoincidenceAndThreeAreNot) {
  const auto log_factor = [](double events, double those_of_the_leader) {
    return IdRates(std::vector<IdRates::Tally>{{.events = those_of_the_leader, .trials = 2e4},
                                               {.events = events, .trials = 100}})
        .log_bayes_factor;
  };
  EXPECT_LT(log_factor(1, 0), 2);
  EXPECT_GT(log_factor(3, 0), 8);
  EXPECT_LT(log_factor(3, 600), 0);
}

TEST(ChangeDetectorTest, FindsTheIdThatChangedAndAboutWhen) {
  Random random(3);
  ChangeDetector detector;
  std::optional<ChangeDetector::Alarm> alarm;
  std::uint64_t number = 1;
  for (; number < 30'000 && !alarm; ++number) {
    const double shift = number >= 20'000 && number % 4 == 2 ? 1 : 0;
    const auto score = static_cast<float>(shift + (std::sqrt(12) * (random.uniform() - 0.5)));
    alarm = detector.add(number, number % 4, {.score = {0, score}, .information = {0, 1}});
  }
  ASSERT_TRUE(alarm);
  EXPECT_NEAR(static_cast<double>(number), 20'150, 150);
  EXPECT_NEAR(static_cast<double>(alarm->start), 20'000, 100);
  EXPECT_EQ(alarm->lane, 2U);
}

TEST(RowSampleTest, ThinningKeepsEveryRareRewardAndTheWeightOfTheOthers) {
  RowSample sample;
  for (std::uint64_t number = 1; !sample.is_full(); ++number) {
    sample.add({.context = {},
                .action = {},
                .id = 1 + (number % 2),
                .reward = number % 500 == 0 ? 9.0 : 0,
                .number = number});
  }
  const std::size_t size = sample.rows().size();
  const auto is_rare = [](const Observation& row) { return row.reward > 0; };
  for (int pass = 0; pass < 3; ++pass)
    sample.thin([&](const Observation& row) { return is_rare(row) ? 0 : mix(row.id); });
  double weight = 0;
  for (const Observation& row : sample.rows()) weight += row.weight;
  EXPECT_EQ(weight, static_cast<double>(size));
  EXPECT_EQ(std::ranges::count_if(sample.rows(), is_rare), size / 500);
  EXPECT_LT(sample.rows().size(), size / 4);
}

TEST(ArchiveTest, UnknownFieldsAreSkippedAndAbsentOnesKeepTheirDefaults) {
  Writer writer;
  writer.fields("gone", std::string("text"), "kept", 7.5);
  double kept = 0;
  int added = 3;
  Reader reader(writer.bytes());
  reader.fields("added", added, "kept", kept);
  EXPECT_TRUE(reader.finished());
  EXPECT_EQ(kept, 7.5);
  EXPECT_EQ(added, 3);
}

TEST(WindowTest, FindsTheSharpEdgeOfParetoNoise) {
  Random random(1);
  std::vector<double> noise(1000);
  for (double& value : noise) value = std::pow(1 - random.uniform(), -1 / 1.5);
  const auto [window, centre] = Window::fit(Sample(noise), 1e-3, Window::Width::best);
  double sum = 0;
  double squares = 0;
  for (const double value : noise) {
    sum += window.step(value - centre);
    squares += std::pow(window.step(value - centre), 2);
  }
  EXPECT_NEAR(sum, 0, 1e-9);
  EXPECT_LT(squares / 1000, 0.2);  // the median has 1.12, and the mean no variance at all
}

TEST(RosterTest, KeepsTheIdsThatWereRewardedLast) {
  Roster roster;
  for (const char* id : {"old", "newest", "new"}) roster.enrol(hash(id));
  roster.members()[1].last_reward = 9;
  roster.members()[2].last_reward = 5;
  roster.keep_blocks(roster.latest(2));
  EXPECT_EQ(roster.index().find(hash("new")), 1U);
  EXPECT_EQ(roster.index().find(hash("old")), no_block);
}

// A seeded walk through changing names, types of action and laws of reward. Under the sanitizers it
// checks every path by which columns and ids come and go.
TEST(GlmTest, StaysSoundWhateverComes) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Random random(seed);
    BanditOptions options;
    options.seed = seed;
    if (seed % 2 == 1) options.half_life = std::pow(10, static_cast<double>(seed) - 2);
    Bandit bandit(options);
    const auto draw = [&] { return std::tan(3.14 * (random.uniform() - 0.5)); };
    const auto pick = [&](std::uint64_t count) { return std::to_string(random() % count); };
    for (std::uint64_t round = 0; round < 2400; ++round) {
      const std::uint64_t era = mix(seed + (round / 400));
      Features context;
      if (era % 3 != 0) context.add(join("n", era % 4), std::pow(1e3, era % 5) * draw());
      if (era % 4 != 0) context.add("level", pick(1 + (era % 5)));
      std::vector<Features> described(3);
      for (Features& action : described) action.add("size", era % 2 == 0 ? 1 : draw());
      const Offer ids{"a", "b", join("c", pick(4))};
      const Offer actions = era % 7 < 2 ? ids : Offer(described, era % 7 < 5 ? ids.ids() : nullptr);
      Decision decision = bandit.choose(actions, context);
      ASSERT_NEAR(std::reduce(decision.probabilities.begin(), decision.probabilities.end()), 1,
                  1e-12)
          << seed << " " << round;
      for (const double expected : decision.expected) ASSERT_TRUE(std::isfinite(expected));
      const double size =
          std::pow(1e4, (era >> 8U) % 4) * ((era >> 12U) % 2 == 0 ? draw() : std::abs(draw()));
      bandit.learn(decision, random() % 4 < (era >> 16U) % 5 ? 0 : size);
    }
    EXPECT_EQ(deserialize(bandit.serialize())->serialize(), bandit.serialize());
    EXPECT_EQ(bandit.summary().learned, 2400U);
  }
}

}  // namespace
}  // namespace tailwise
