#include "tailwise/evaluate.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include "base/check.hpp"
#include "base/random.hpp"
#include "evaluate/partial.hpp"

namespace tailwise {
namespace {

class LogFile : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path); }

  // An even split, in which "b" earns 1 on a phone and "a" earns 1 elsewhere.
  Log write_campaign() {
    Bandit logger;
    logger.reseed(0);
    Random random(0);
    std::vector<Decision> decisions;
    std::vector<double> rewards;
    for (int row = 0; row < 1000; ++row) {
      const bool phone = row % 2 == 0;
      decisions.push_back(logger.choose({"a", "b"}, {{"device", phone ? "phone" : "desk"}}));
      const bool suits = (decisions.back().action() == "b") == phone;
      rewards.push_back((suits ? 0.5 : -0.5) + random.uniform());
    }
    std::vector<const Decision*> addresses;
    addresses.reserve(decisions.size());
    for (const Decision& decision : decisions) addresses.push_back(&decision);
    write_log(addresses, rewards, path);
    return read_log(path);
  }

  std::filesystem::path path = std::filesystem::temp_directory_path() / join("log-", entropy());
};

TEST_F(LogFile, AFittedBanditBeatsTheEvenSplitOnLaterRows) {
  const auto [earlier, later] = write_campaign().split(0.5);
  Bandit bandit;
  bandit.fit(earlier);
  EvaluateOptions options;
  options.segments = true;
  options.estimator = Method::dr;
  const Evaluation result = evaluate(later, std::cref(bandit), options);
  EXPECT_EQ(result.verdict, Verdict::better);
  EXPECT_NEAR(result.value.value, 1, 0.1);
  EXPECT_EQ(result.segments.size(), 2);
  EXPECT_THROW(evaluate(earlier, std::cref(bandit)), InputError);
}

TEST_F(LogFile, MergedPartsEqualTheWhole) {
  const Log log = write_campaign();
  const Candidate policy = Always{"a"};
  const auto round = [&](const Totals* whole) {
    PartialEvaluation merged;
    for (const Log& part : {log.slice(0, 1), log.slice(1, 300), log.slice(300, 1000)}) {
      merged.merge(evaluate_part(part, policy, {}, whole));
    }
    return merged;
  };
  const Totals totals = round(nullptr).totals;
  const Estimate merged = conclude(round(&totals), log.facts(), policy, {}).lift;
  const Estimate whole = evaluate(log, policy).lift;
  EXPECT_NEAR(merged.low, whole.low, 1e-9);
  EXPECT_NEAR(merged.high, whole.high, 1e-9);
}

TEST_F(LogFile, AChangedByteGivesALogOrAnInputError) {
  constexpr std::string_view changes = "|:0-\n {[\"";
  int refused = 0;
  for (const std::string text :
       {"1:2:0.5 'tag|n:2 a b:3 c=x\n2:0:0.5 1:1 | d:red\n",
        "shared | s\n0:1:0.5 | a\n| b\n\n| a\n0:0:0.5 | b\n",
        R"({"_label_cost":1,"_label_probability":0.5,"_labelIndex":1,"a":[2,1],"p":[0.5,0.5],)"
        R"("c":{"v":[1,{"_text":"x y"}],"_multi":[{"_tag":"a"},{"_tag":"b"}]}})",
        R"({"actions":[1,2],"index":1,"probability":0.5,"probabilities":[0.5,0.5],"reward":1})"}) {
    for (std::size_t at = 0; at <= text.size(); ++at) {
      std::string changed = text;
      if (at < text.size()) changed[at] = changes[at % changes.size()];
      std::ofstream(path) << changed;
      try {
        EXPECT_GE(backtest(read_log(path), Bandit()).rows, 1);
      } catch (const InputError& error) {
        EXPECT_LT(at, text.size()) << error.what();
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace tailwise
