// What runs on several threads. It also runs under ThreadSanitizer.
#include <gtest/gtest.h>

#include <atomic>
#include <cmath>
#include <thread>

#include "agent/shared_trainer.hpp"
#include "tailwise/bandit.hpp"

namespace tailwise {
namespace {

const Offer offer{"a", "b", "c"};

Features context_of(Random& random) {
  return {{"x", random.uniform()}, {"level", join("l", random() % 50)}};
}

// With an outage, a shift and a new unit.
double reward_of(const Decision& decision, std::uint64_t round, Random& random) {
  if (round / 300 == 2) return 0;
  return (static_cast<double>(decision.index) + std::tan(3 * (random.uniform() - 0.5))) *
             (round < 1500 ? 1 : 100) +
         (round < 1200 ? 0 : 5);
}

std::string bytes_of(const Trainer& trainer) {
  Writer writer;
  writer(trainer);
  return writer.bytes();
}

// Every refit is long here.
std::string play(std::size_t pause_every, std::size_t reload_every) {
  SharedTrainer shared({}, Trainer({}, 0), DrawStream(1));
  Random random(1);
  for (std::uint64_t round = 1; round <= 2000; ++round) {
    const Decision decision = shared.decider().choose(shared.draws, offer, context_of(random), {});
    if (round % pause_every == 0) std::this_thread::sleep_for(std::chrono::microseconds(300));
    SharedTrainer::Turn turn(shared, 1);
    turn.learn(decision, reward_of(decision, round, random));
    if (round % reload_every == 0) {
      Trainer loaded({}, 0);
      Reader(bytes_of(*turn))(loaded);
      turn.change() = std::move(loaded);
    }
    turn.publish();
  }
  const SharedTrainer::Turn turn(shared, SharedTrainer::all_rewards);
  EXPECT_EQ(turn->summary().learned, 2000U);
  EXPECT_GT(turn->summary().actions[0].share, 0.5);
  return bytes_of(*turn);
}

TEST(Threads, NeitherThePaceNorSavingChangesARun) {
  const std::string plain = play(5000, 5000);
  EXPECT_TRUE(play(3, 5000) == plain);
  EXPECT_TRUE(play(5000, 37) == plain);
}

TEST(Threads, DecidingNeedsNoTurn) {
  SharedTrainer shared({}, Trainer(), DrawStream(1));
  const SharedTrainer::Turn turn(shared, 1);
  std::thread([&] { shared.decider().choose(shared.draws, offer, {}, {}); }).join();
  EXPECT_EQ(shared.draws.stream.next().number, 1U);
}

TEST(Threads, LongChangesAndRewardsAtOnceLoseNothing) {
  SharedTrainer shared({}, Trainer({}, 0), DrawStream(1));
  const auto work = [&](std::uint64_t seed) {
    Random random(seed);
    for (std::uint64_t round = 0; round < 300; ++round) {
      const Decision decision =
          shared.decider().choose(shared.draws, offer, context_of(random), {});
      const double reward = random.uniform();
      const auto learn = [&](Trainer& trainer) { trainer.learn(decision, reward); };
      if (round % 50 == 0) {
        shared.change_aside(learn);
      } else if (round % 10 == 0) {
        shared.change_aside(learn, [&](const auto& tell) { tell(decision, reward); });
      } else {
        SharedTrainer::Turn turn(shared, 1);
        turn.learn(decision, reward);
        turn.publish();
      }
    }
  };
  {
    const std::array threads = {std::jthread(work, 1), std::jthread(work, 2),
                                std::jthread(work, 3)};
  }
  EXPECT_EQ(shared.decider().learned, 900U);
}

TEST(Threads, BanditsShareABatchAndEachLearnsARowOnce) {
  Random random(1);
  std::vector<Features> contexts(4000);
  for (Features& context : contexts) context = context_of(random);
  std::array<Bandit, 2> bandits;
  const Decisions batch = bandits[0].choose_many(offer, contexts);
  std::atomic<int> refused = 0;
  const auto work = [&](Bandit* bandit) {
    const std::vector<double> rewards(100, 1);
    for (std::size_t first = 0; first < batch.size(); first += rewards.size()) {
      try {
        bandit->learn_many(batch.slice(first, first + rewards.size()), rewards);
      } catch (const InputError&) {
        ++refused;
      }
      if (first % 1000 != 0) continue;
      EXPECT_EQ(bandit->policy().predict(offer, contexts).size(), 12'000U);
    }
  };
  {
    const std::array threads = {std::jthread(work, &bandits.front()),
                                std::jthread(work, &bandits.front()),
                                std::jthread(work, &bandits.back())};
  }
  EXPECT_EQ(refused, 40);
  EXPECT_EQ(bandits[0].learned(), 4000U);
  EXPECT_EQ(bandits[1].learned(), 4000U);
}

TEST(Threads, TasksMayWaitForTasksAndTheEarliestErrorWins) {
  std::atomic<std::size_t> sum = 0;
  in_parallel(20, [&](std::size_t outer) {
    in_parallel(20, [&](std::size_t inner) { sum += outer * inner; });
  });
  EXPECT_EQ(sum, 190U * 190U);
  try {
    in_parallel(100, [](std::size_t part) {
      if (part >= 40) fail("part ", part);
    });
    FAIL();
  } catch (const InputError& error) {
    EXPECT_STREQ(error.what(), "part 40");
  }
}

}  // namespace
}  // namespace tailwise
