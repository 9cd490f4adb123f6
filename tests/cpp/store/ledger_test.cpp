// What tests on a real process cannot time: the service clock, and a transaction that fails.
#include "store/ledger.hpp"

#include <gtest/gtest.h>

#include "store/scratch_folder.hpp"

namespace tailwise::storage {
namespace {

class LedgerTest : public testing::Test {
 protected:
  LedgerTest() {
    restart();
    run(0, [&] {
      ledger_->create("offers",
                      {.options = {}, .reward_wait_seconds = 10, .reward_aggregation = {}});
    });
  }

  void restart() { ledger_.emplace(folder_.path(), std::nullopt); }
  bool run(double seconds, const std::function<void()>& work = [] {}) {
    return ledger_->transact(seconds, 0, work);
  }
  void pass(int seconds) {
    for (; seconds > 0; --seconds) run(1);
  }
  LiveBandit& bandit() { return *ledger_->find("offers"); }
  void decide(std::string_view id = {}) {
    const DecisionRequest offer({"a", "b"}, {});
    bandit().log(offer, bandit().choose(offer, id, {}), {}, false);
  }
  std::uint64_t saved_decisions() {
    const BanditKey key = bandit().key();
    ledger_.reset();
    return Store(folder_.path()).snapshot(key).settled;
  }

 private:
  ScratchFolder folder_;
  std::optional<Ledger> ledger_;
};

TEST_F(LedgerTest, AWaitGoesOnWhereItWasAfterACrash) {
  run(0, [&] { decide(); });
  pass(6);
  restart();
  pass(3);
  EXPECT_EQ(bandit().pending(), 1);
  pass(1);
  EXPECT_EQ(bandit().pending(), 0);
}

TEST_F(LedgerTest, AStallDoesNotEndAWait) {
  run(0, [&] { decide(); });
  run(3600);
  EXPECT_EQ(bandit().pending(), 1);
}

TEST_F(LedgerTest, AFailedTransactionLeavesNoTraceInTheModel) {
  run(0, [&] { decide(); });
  pass(9);
  const std::string model = bandit().model().serialize();
  EXPECT_FALSE(run(1, [&] {
    EXPECT_EQ(bandit().model().learned(), 1);
    decide("lost");
    throw StoreError("disk I/O error");
  }));
  EXPECT_TRUE(run(0));
  EXPECT_EQ(bandit().decisions(), 1);
  EXPECT_EQ(bandit().reward("lost", 1, {}, Aggregation::sum), Joined::unknown);
  EXPECT_EQ(bandit().model().serialize(), model);
  pass(1);
  EXPECT_EQ(bandit().model().learned(), 1);
}

TEST_F(LedgerTest, SnapshotsKeepTheReplayShort) {
  for (int second = 0; second < 200; ++second) run(1, [&] { decide(); });
  EXPECT_GE(saved_decisions(), 200 - 10 - 60);
}

}  // namespace
}  // namespace tailwise::storage
