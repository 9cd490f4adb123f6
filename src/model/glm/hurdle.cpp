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

// With the same say for each id. That of the id which is played most may be its price.
double most_shared(std::span<const Example> epoch, std::size_t blocks) {
  std::vector<std::size_t> counts(blocks + 1);
  std::vector<double> latest;
  for (std::size_t i = epoch.size(); i-- > 0;) {
    const std::size_t block = epoch[i].block;
    if (counts[block + 1]++ < tuning::few_rows || block == no_block)
      latest.push_back(reward_of(epoch[i]));
  }
  return Sample(latest, 256).mode().value;
}

// Of one id's rewards in one epoch. The candidate is Boyer and Moore's, for a majority.
struct Tally {
  double candidate = 0, lead = 0;
  double rewards = 0, common = 0;
  bool has_own = false;
};

std::vector<double> frequent_values(const Sample& sample) {
  const std::span<const double> sorted = sample.sorted();
  const std::size_t reach = 1 + (sorted.size() / tuning::few_rows);
  std::vector<double> values;
  for (std::size_t i = 0; i + reach < sorted.size(); ++i) {
    if (sorted[i] == sorted[i + reach] && (values.empty() || values.back() != sorted[i]))
      values.push_back(sorted[i]);
  }
  return values;
}

// An action that only ever gives one reward is no reason for a hurdle. The others count alike, up
// to a few rows each, since the hurdle must also suit those that are played little.
bool calls_for_hurdle(std::span<const Example> examples, std::size_t blocks) {
  struct Counts {
    double usual = 0, sized = 0;
  };
  std::vector<Counts> ids(blocks + 1);
  std::vector<Example> sized;
  for (const Example& example : examples) {
    Counts& id = ids[example.block + 1];
    (example.is_sized ? id.sized : id.usual) += example.source->weight;
    if (example.is_sized) sized.push_back(example);
  }
  if (sized.empty()) {
    return std::ranges::all_of(
        examples, [&](const Example& e) { return reward_of(e) == reward_of(examples[0]); });
  }
  Counts all;
  Counts alike;
  for (const Counts& id : ids) {
    if (id.sized == 0) continue;
    const double weight = std::min(tuning::few_rows / 4.0 / (id.usual + id.sized), 1.0);
    all = {.usual = all.usual + id.usual, .sized = all.sized + id.sized};
    alike = {.usual = alike.usual + (weight * id.usual),
             .sized = alike.sized + (weight * id.sized)};
  }
  if (all.usual < 2) return false;
  const auto share = [](Counts counts) { return counts.usual / (counts.usual + counts.sized); };
  const double of_sized = commonest(sized, [](const Example& e) { return e.amount; }).share;
  const bool stands_out =
      share(all) > tuning::rare_share && all.usual > 4 * of_sized * all.sized && 4 * of_sized < 1;
  return share(alike) > tuning::hurdle_share || of_sized == 1 || stands_out;
}

}  // namespace

bool Hurdle::is_outcome(double reward) const { return std::ranges::count(outcomes, reward) > 0; }

double Hurdle::usual(const Roster& roster, std::size_t block) const {
  const double own = block == no_block ? unknown : roster.members()[block].usual;
  return std::isnan(own) ? common : own;
}

void Hurdle::observe(Roster::Member& member, double reward) const {
  if (exists && std::isnan(member.usual) &&
      (reward == common || (reward == member.latest && !is_outcome(reward)))) {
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
    const double value = most_shared(epoch, roster.size());
    const bool recurs = std::ranges::count(epoch, value, reward_of) > 2;
    if (std::isnan(common) || (recurs && !is_outcome(value))) common = value;
  }
  std::vector<Tally> tallies(roster.size());
  for (const Example& example : epoch) {
    if (example.block == no_block) continue;
    Tally& tally = tallies[example.block];
    const double reward = reward_of(example);
    if (tally.lead == 0) tally.candidate = reward;
    tally.lead += reward == tally.candidate ? 1 : -1;
    tally.has_own = tally.has_own || reward == roster.members()[example.block].usual;
    tally.common += reward == common ? 1 : 0;
    ++tally.rewards;
  }
  const auto has_common = [&](const Tally& tally) {
    return tally.common > tuning::rare_share * tally.rewards;
  };
  std::vector<double> others;
  for (const Example& example : epoch) {
    if (example.block != no_block && reward_of(example) != common &&
        has_common(tallies[example.block]))
      others.push_back(reward_of(example));
  }
  if (others.size() >= tuning::few_rows / 8) outcomes = frequent_values(Sample(others, 256));
  for (std::size_t block = 0; block < tallies.size(); ++block) {
    const Tally& tally = tallies[block];
    double& own = roster.members()[block].usual;
    if (has_common(tally) || is_outcome(own)) {
      own = common;
    } else if (!tally.has_own && tally.lead >= 2) {
      own = is_outcome(tally.candidate) ? common : tally.candidate;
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
  outcomes.clear();
  for (Roster::Member& member : roster.members()) member.usual = unknown;
  follow(examples, roster, timeline);
  if (exists && calls_for_hurdle(examples, roster.size())) return;
  common = 0;
  if (std::exchange(exists, false)) follow(examples, roster, timeline);
}

}  // namespace tailwise
