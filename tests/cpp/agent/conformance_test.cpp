// The part of the conformance battery that needs real threads or the sanitizers. The rest is in
// tests/python/test_conformance.py.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "base/random.hpp"
#include "tailwise/bandit.hpp"
#include "tailwise/linear.hpp"

namespace tailwise {
namespace {

constexpr std::size_t dimension = 3;

std::vector<std::string> learner_names() {
  std::vector<std::string> names = {"Bandit"};
  for (std::size_t index = 0; index < algorithm_count; ++index) {
    names.emplace_back(to_string(static_cast<Algorithm>(index)));
  }
  return names;
}

std::unique_ptr<Learner> make(const std::string& name) {
  if (name == "Bandit") {
    auto bandit = std::make_unique<Bandit>();
    bandit->reseed(0);
    return bandit;
  }
  LinearOptions options{.dimension = dimension, .horizon = 1000, .seed = 0};
  if (make_learner(parse_algorithm(name), options)->pulls() > 1) options.pulls = 9;
  return make_learner(parse_algorithm(name), options);
}

// Returns how many rewards the learner had at its last choice.
std::uint64_t play(Learner& learner, int rounds, std::uint64_t seed) {
  Random random(seed);
  const auto draw = [&] { return random.uniform() - 0.5; };
  std::array<double, 5 * dimension> arms{};
  Decision decision;
  for (int round = 0; round < rounds; ++round) {
    std::ranges::generate(arms, draw);
    decision = learner.choose(Offer(arms, dimension));
    std::vector<double> rewards(decision.pulls);
    std::ranges::generate(rewards, [&] { return arms[decision.index * dimension] + (4 * draw()); });
    learner.learn(decision, rewards);
  }
  return *decision.learned;
}

class ConformanceTest : public testing::TestWithParam<std::string> {};

TEST_P(ConformanceTest, ThreadsLoseNoReward) {
  const auto learner = make(GetParam());
  constexpr int threads = 4;
  constexpr int rounds = 150;
  {
    std::vector<std::jthread> workers;
    workers.reserve(threads);
    for (int thread = 0; thread < threads; ++thread) {
      workers.emplace_back([&, thread] {
        play(*learner, rounds, thread);
        EXPECT_EQ(deserialize(learner->serialize())->name(), GetParam());
      });
    }
  }
  EXPECT_EQ(play(*learner, 1, 0), threads * rounds);
}

// A checksum stops accidents, but not a file that another program wrote.
TEST_P(ConformanceTest, AChangedModelWithAValidChecksumIsRefusedOrUsable) {
  const auto learner = make(GetParam());
  play(*learner, 5, 0);
  const std::string original = learner->serialize();
  const std::size_t body = original.size() - sizeof(std::uint64_t);
  std::size_t refused = 0;
  for (std::size_t at = 0; at < body; at += 1 + (body / 1500)) {
    std::string changed = original;
    changed[at] = static_cast<char>(static_cast<unsigned char>(changed[at]) ^ (1U << (at % 8)));
    const std::uint64_t checksum = hash(std::string_view(changed).substr(0, body));
    std::memcpy(&changed[body], &checksum, sizeof checksum);
    try {
      play(*deserialize(changed), 2, 1);
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

TEST(BanditTest, LoadsOnlyABandit) {
  EXPECT_EQ(Bandit::deserialize(Bandit({.half_life = 50}).serialize())->options().half_life, 50);
  EXPECT_THROW(Bandit::deserialize(CRTM({.dimension = 2, .horizon = 9}).serialize()), InputError);
}

TEST(FeaturesTest, TakesEveryTypeOfNumberAndText) {
  const std::string text = "abc";
  const Features row{{"a", text.size()}, {"b", 0}, {"c", 0.5F}, {"d", true}, {"e", text}};
  std::vector<double> numbers;
  for (const Features::Entry& entry : row.entries().first(4)) numbers.push_back(entry.number);
  EXPECT_EQ(numbers, (std::vector<double>{3, 0, 0.5, 1}));
  EXPECT_EQ(row.text(row.entries()[4]), text);
}

INSTANTIATE_TEST_SUITE_P(Learners, ConformanceTest, testing::ValuesIn(learner_names()),
                         [](const auto& name) { return name.param; });

}  // namespace
}  // namespace tailwise
