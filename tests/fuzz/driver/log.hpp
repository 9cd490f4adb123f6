// What the targets for logs share.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "log/line_log.hpp"
#include "tailwise/evaluate.hpp"
#include "target.hpp"

namespace tailwise::fuzz {

inline void check_row(const LogRow& row) {
  const Decision& decision = row.decision;
  require(std::isfinite(row.reward) && row.weight >= 1 && std::isfinite(row.weight),
          "a reward or a weight is out of range");
  require(decision.probability > 0 && decision.probability <= 1, "a probability is out of range");
  require(decision.index < row.choices, "the played action was not offered");
  require(!decision.ids || decision.ids->size() == row.choices, "the ids are not the offer's");
  require(!row.actions || row.actions->size() == row.choices, "the actions are not the offer");
  require(decision.probabilities.empty() || decision.probabilities.size() == row.choices,
          "the probabilities are not the offer's");
  require(is_utf8(decision.to_json()), "a row holds text that is not UTF-8");
}

/// Reads the input, in pieces of a size that it decides, and then learns and evaluates it.
inline void use_log(std::string_view input, LineFormat format) try {
  const LineFile file{.name = "log", .stream = [input](const auto& visit) {
                        const std::size_t size = 7 + (input.size() % 64 * 16);
                        for (std::size_t at = 0; at < input.size(); at += size) {
                          if (!visit(input.substr(at, size))) return;
                        }
                      }};
  (void)detect_format(file);
  LogOptions options;
  options.skip_missing_rewards = true;
  const Log log = read_line_log({file}, format, options, {});
  constexpr std::size_t many_actions = 1000;  // "999999:0:1 |" is valid, and only slow
  if (log.facts().ids && log.facts().ids->size() > many_actions) return;

  std::vector<double> rewards;
  log.scan(ScanOptions::without_features(),
           [&](const LogRow& row) { rewards.push_back(row.reward); });
  require(rewards.size() == log.size(), "a pass gives other rows than the first");
  std::size_t number = log.size() / 2;
  log.slice(number, log.size()).scan({}, [&](const LogRow& row) {
    check_row(row);
    require(row.reward == rewards[number++], "a slice gives other rows than the whole");
  });

  // These take a thousand times as long as reading, so most inputs stop here.
  if (input.size() % 16 != 0) return;
  Bandit bandit({.seed = 0, .goal = log.facts().goal});
  const Evaluation result = backtest(log, bandit, {.baseline = Always{.id = "1"}, .progress = {}});
  require(result.rows == log.size(), "an evaluation has other rows than its log");
  bandit.fit(log);
} catch (const InputError& refusal) {
  require(is_utf8(refusal.what()), "a refusal is not UTF-8");
}

}  // namespace tailwise::fuzz
