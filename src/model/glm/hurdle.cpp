#include "model/glm/hurdle.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "base/tuning.hpp"
#include "stats/sample.hpp"

namespace tailwise {
namespace {

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

Sample::Mode commonest(std::span<const Example> examples, const auto& value_of) {
  std::vector<double> values(examples.size());
  std::ranges::transform(examples, values.begin(), value_of);
  return Sample(values, 256).mode();
}

double reward_of(const Example& example) { return example.source->reward; }

// Of one id's rewards in one epoch. The candidate is Boyer and Moore's, for a majority.
struct Tally {
  double candidate = 0, lead = 0;
  bool has_own = false, has_common = false;
};

// An action that only ever gives one reward is no reason for a hurdle.
bool calls_for_hurdle(std::span<const Example> examples, std::size_t blocks) {
  std::vector<Example> sized;
  std::vector<bool> varies(blocks + 1);
  for (const Example& example : examples) {
    if (!example.is_sized) continue;
    sized.push_back(example);
    varies[example.block + 1] = true;
  }
  double usual = 0;
  double all = 0;
  for (const Example& example : examples) {
    const double weight = varies[example.block + 1] ? example.source->weight : 0;
    usual += example.is_sized ? 0 : weight;
    all += weight;
  }
  if (sized.empty()) {
    return std::ranges::all_of(
        examples, [&](const Example& e) { return reward_of(e) == reward_of(examples[0]); });
  }
  if (usual < 2) return false;
  const double share = usual / all;
  const double of_sized = commonest(sized, [](const Example& e) { return e.amount; }).share;
  const bool stands_out = share > tuning::rare_share && share > 4 * of_sized * (1 - share);
  return share > tuning::hurdle_share || of_sized == 1 || stands_out;
}

}  // namespace

double Hurdle::usual(const Roster& roster, std::size_t block) const {
  const double own = block == no_block ? unknown : roster.members()[block].usual;
  return std::isnan(own) ? common : own;
}

void Hurdle::observe(Roster::Member& member, double reward) const {
  if (exists && std::isnan(member.usual) && (reward == common || reward == member.latest)) {
    member.usual = reward;
  }
  member.latest = reward;
}

void Hurdle::split(Example& example, const Roster& roster, const Timeline& timeline) const {
  const double difference = reward_of(example) - (exists ? usual(roster, example.block) : 0);
  example.is_sized = !exists || difference != 0;
  example.amount = std::clamp(difference / timeline.epochs()[example.epoch].unit,
                              -Observation::greatest_reward, Observation::greatest_reward);
}

// A usual reward holds for as long as it still occurs.
void Hurdle::find_usual_rewards(std::span<const Example> epoch, Roster& roster) {
  if (std::ranges::count(epoch, common, reward_of) == 0) {
    const auto [value, share] = commonest(epoch, reward_of);
    if (std::isnan(common) || share * static_cast<double>(epoch.size()) > 2.5) common = value;
  }
  std::vector<Tally> tallies(roster.size());
  for (const Example& example : epoch) {
    if (example.block == no_block) continue;
    Tally& tally = tallies[example.block];
    const double reward = reward_of(example);
    if (tally.lead == 0) tally.candidate = reward;
    tally.lead += reward == tally.candidate ? 1 : -1;
    tally.has_own = tally.has_own || reward == roster.members()[example.block].usual;
    tally.has_common = tally.has_common || reward == common;
  }
  for (std::size_t block = 0; block < tallies.size(); ++block) {
    double& own = roster.members()[block].usual;
    if (tallies[block].has_own) continue;
    if (tallies[block].has_common) {
      own = common;
    } else if (tallies[block].lead >= 2) {
      own = tallies[block].candidate;
    }
  }
}

void Hurdle::follow(std::span<Example> examples, Roster& roster, const Timeline& timeline) {
  while (!examples.empty()) {
    const auto end = std::ranges::upper_bound(examples, examples[0].epoch, {}, &Example::epoch);
    const std::span<Example> epoch(examples.begin(), end);
    if (exists) find_usual_rewards(epoch, roster);
    for (Example& example : epoch) split(example, roster, timeline);
    examples = examples.subspan(epoch.size());
  }
}

void Hurdle::decide(std::span<Example> examples, Roster& roster, const Timeline& timeline) {
  if (examples.empty()) return;
  exists = examples.size() == 1 || commonest(examples, reward_of).share >
                                       1.5 / std::min(static_cast<double>(examples.size()), 256.0);
  common = unknown;
  for (Roster::Member& member : roster.members()) member.usual = unknown;
  follow(examples, roster, timeline);
  if (exists && calls_for_hurdle(examples, roster.size())) return;
  common = 0;
  if (std::exchange(exists, false)) follow(examples, roster, timeline);
}

}  // namespace tailwise
