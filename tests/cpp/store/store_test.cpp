// Callers' ids, which reach their index late, and the bytes of a record.
#include "store/store.hpp"

#include <gtest/gtest.h>

#include "base/check.hpp"
#include "event/json.hpp"
#include "store/scratch_folder.hpp"
#include "tailwise/bandit.hpp"

namespace tailwise::storage {
namespace {

class IdsTest : public testing::Test {
 protected:
  IdsTest() {
    crash();
    for (const char* name : {"first", "second"}) store_->add_bandit(name, "{}");
  }

  void crash() { store_.emplace(folder_.path()).load_ids(); }
  Store& store() { return *store_; }
  /// Both bandits get the same ids, for decisions with different numbers.
  void add(std::uint64_t count) {
    store_->begin();
    for (const std::uint64_t end = added_ + count; added_ < end;) {
      const std::string id = join("visit-", ++added_);
      DecisionRow row;
      row.record.id = id;
      for (const BanditKey bandit : {1, 2}) {
        row.number = added_ + bandit;
        store_->add_decision(bandit, row);
      }
    }
    store_->commit();
  }
  void sweep(double share) {
    store_->begin();
    for (double seconds = share * IdIndex::seconds_in_sweep; store_->index_ids(seconds);)
      seconds = 0;
    store_->commit();
  }
  void expect_ids_from(std::uint64_t first) {
    for (std::uint64_t visit = 1; visit <= added_ + 10; ++visit) {
      for (const BanditKey bandit : {1, 2}) {
        const std::optional<Found> found = store_->find(bandit, join("visit-", visit));
        ASSERT_EQ(found ? found->number : 0,
                  visit >= first && visit <= added_ ? visit + bandit : 0);
      }
    }
  }
  std::uint64_t count(const char* sql) {
    Database database(folder_.path() / "tailwise.db");
    Rows rows = database.query(sql);
    rows.next();
    return rows.count(0);
  }
  std::uint64_t written() { return count("SELECT count(*) FROM given_ids"); }

 private:
  ScratchFolder folder_;
  std::optional<Store> store_;
  std::uint64_t added_ = 0;
};

TEST_F(IdsTest, EveryIdIsFoundWhereverInASweepACrashComes) {
  for (int steps = 0; steps < 7; ++steps) {
    for (int step = 0; step < steps; ++step) {
      add(20);
      sweep(0.4);
    }
    expect_ids_from(1);
    crash();
    expect_ids_from(1);
  }
  EXPECT_GT(count("SELECT min(indexed_to) FROM bandits"), 300);  // so a restart reads little
}

TEST_F(IdsTest, IdsWaitInMemoryForOneSweepAtMost) {
  add(100);
  EXPECT_EQ(written(), 0);
  sweep(1);
  EXPECT_EQ(written(), 200);
}

TEST_F(IdsTest, DeletedIdsLeaveTheIndex) {
  add(100);
  sweep(0.5);
  crash();  // half are now both in the table and in memory
  for (const BanditKey bandit : {1, 2}) store().delete_through(bandit, 60 + bandit);
  expect_ids_from(61);
  sweep(1);
  expect_ids_from(61);
  EXPECT_EQ(written(), 80);
}

TEST(Snapshot, ACrashBeforeItsLastPartLeavesTheOldOne) {
  const ScratchFolder folder;
  std::optional<Store> store(folder.path());
  const BanditKey bandit = store->add_bandit("offers", "{}");
  std::string model = "first";
  store->set_snapshot(bandit, {.model = model, .tallies = {}});
  for (const std::size_t size : {1'500'000, 1'048'576, 600'000, 10}) {
    const Snapshot lost{.model = std::string(2'000'000, '!'), .tallies = {}};
    for (const std::uint64_t part : {0, 1, 2})
      ASSERT_FALSE(store->write_snapshot_part(bandit, lost, part));
    store.emplace(folder.path());
    ASSERT_TRUE(store->snapshot(bandit).model == model);

    model.resize(size, static_cast<char>(size));
    store->set_snapshot(bandit, {.model = model, .tallies = {}});
    ASSERT_TRUE(store->snapshot(bandit).model == model);
  }
}

struct Stored {
  Stored(std::string_view actions, std::string_view context)
      : offer(read_offer(parse_json(actions)), features_of(context)),
        decision(Bandit({.seed = 1,
                         .goal = Goal::minimize,
                         .half_life = {},
                         .categorical = {},
                         .holdout = 0.5,
                         .control = {}})
                     .choose(offer.actions, offer.context,
                             {.unit = "u", .id = "i", .keep_actions = true})),
        choice(choice_bytes(decision)) {
    decision.expected.clear();
  }
  static Features features_of(std::string_view json) {
    Features features;
    read_features(parse_json(json), features);
    return features;
  }
  [[nodiscard]] Record record() const { return Record::of(offer, decision, choice); }

  DecisionRequest offer;
  Decision decision;
  std::string choice;
};

TEST(Record, GivesTheDecisionBack) {
  for (const char* actions :
       {R"(["a", "b"])", "[7, -8]", "[[1, null], [0.5, 3]]",
        R"([{"id": 1, "z": 1, "t": ["x", "y"]}, {"id": 2}, {"id": 3, "z": 2}])",
        R"([{"a": 1, "b": "2024-05-31"}, {"a": 2, "c": "x"}, {"b": "2025-01-01"}])"}) {
    for (const char* context :
         {"null", "[1e-300, null]", R"({"z": -0.0, "": "é", "a.b": 1, "a": {"b": 2}})"}) {
      const Stored stored(actions, context);
      EXPECT_EQ(stored.record().decision().to_json(), stored.decision.to_json());
    }
  }
}

TEST(Record, CutShortItIsRefused) {
  const Stored stored(R"([{"id": "a", "n": 1}, {"id": "b", "n": 2}])", R"({"c": "text"})");
  for (const auto part : {&Record::context, &Record::choice, &Record::actions}) {
    for (Record record = stored.record(); !(record.*part).empty();) {
      (record.*part).remove_suffix(1);
      EXPECT_THROW((void)record.decision(), InputError);
    }
  }
}

}  // namespace
}  // namespace tailwise::storage
