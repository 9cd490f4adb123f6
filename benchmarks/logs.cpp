// Seconds for a job on a log, through the public C++ interface. logs.py runs it.
//
//     tailwise_logs JOB file|memory LOG EARLIER_LOG
//
// JOB is fit, backtest, fixed or bandit. With "memory" the rows are read first, and only
// the job itself is timed. The bandit that is evaluated has learnt EARLIER_LOG.
#include <chrono>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "tailwise/evaluate.hpp"

namespace {

using namespace tailwise;  // NOLINT(google-build-using-namespace)

// The rows of --cb text, which all offer the same ids.
class MemoryLog final : public LogSource {
 public:
  MemoryLog(const Log& log, bool features) {
    facts = log.facts();
    facts.keeps_outcomes = true;
    log.scan({}, [&](const LogRow& row) {
      if (features || rows_.empty()) rows_.push_back(row);
    });
    log.scan_outcomes([&](auto few) { outcomes_.insert(outcomes_.end(), few.begin(), few.end()); });
  }
  void scan(const ScanOptions& /*options*/, std::size_t first, std::size_t last,
            const Visit& visit) const override {
    if (rows_.size() == 1) {
      LogRow offer = rows_[0];  // all that a fixed policy asks for
      visit(offer);
      return;
    }
    for (; first < last; ++first) visit(rows_[first]);
  }
  void scan_outcomes(std::size_t first, std::size_t last,
                     const VisitOutcomes& visit) const override {
    visit(std::span(outcomes_).subspan(first, last - first));
  }

 private:
  mutable std::vector<LogRow> rows_;
  std::vector<Outcome> outcomes_;
};

double time_job(const std::string& job, bool in_memory, const std::string& path,
                const std::string& earlier) {
  Bandit bandit({.seed = 0});
  if (job == "bandit") bandit.fit(read_log(earlier));
  const auto memory =
      in_memory ? std::make_shared<const MemoryLog>(read_log(path), job != "fixed") : nullptr;

  const auto start = std::chrono::steady_clock::now();
  const Log log = memory ? Log(memory) : read_log(path);
  if (job == "fit") {
    bandit.fit(log);
  } else if (job == "backtest") {
    backtest(log, bandit);
  } else if (job == "fixed" || job == "bandit") {
    evaluate(log, job == "fixed" ? Candidate(Always{.id = "1"}) : Candidate(std::cref(bandit)));
  } else {
    throw std::invalid_argument("there is no job " + job);
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  std::cout << time_job(words.at(0), words.at(1) == "memory", words.at(2), words.at(3)) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << "\nusage: tailwise_logs JOB file|memory LOG EARLIER_LOG\n";
  return 2;
}
