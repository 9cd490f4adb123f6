#include "model/glm/refit.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/tuning.hpp"
#include "linalg/vector.hpp"
#include "model/glm/scale_fit.hpp"
#include "model/glm/variance_components.hpp"

namespace tailwise {
namespace {

// For each epoch, the range to which its targets are winsorised.
std::map<std::size_t, std::pair<double, double>> ranges_of(const SizeLink& link,
                                                           const Examples& examples) {
  std::map<std::size_t, std::vector<double>> targets;
  for (const Example& example : examples.all) {
    if (example.is_sized) targets[example.epoch].push_back(link.target(example.amount));
  }
  std::map<std::size_t, std::pair<double, double>> ranges;
  for (const auto& [epoch, values] : targets) {
    const Sample sample(values, 256);
    const double reach = 2 * sample.spread();
    ranges[epoch] = {sample.quantile(0.5) - reach, sample.quantile(0.5) + reach};
  }
  return ranges;
}

// Backfitting: each category in turn takes what the columns and the other categories leave.
class LevelFit {
 public:
  LevelFit(Fit& fit, Examples& examples, std::size_t part, std::span<const Likelihood> working)
      : fit_(&fit), examples_(&examples), part_(part), working_(working) {}

  void run(Refitted& sums, std::size_t first_present) {
    std::map<std::uint64_t, std::vector<const Examples::Level*>> of_category;
    for (const Examples::Level& level : examples_->levels())
      of_category[level.category].push_back(&level);
    for (const auto& [category, levels] : of_category) {
      const bool is_followed = sums.past.find(part_, category) != nullptr || recur(levels);
      if (is_followed) fit_category(category, levels, sums, first_present);
    }
    std::erase_if(fit_->effects[part_], [&](const auto& effects) {
      return sums.total.find(part_, effects->category()) == nullptr;
    });
  }

 private:
  using Levels = std::span<const Examples::Level* const>;

  // Levels that never come again, such as the ids of visits, have nothing to teach.
  static bool recur(Levels levels) {
    KeyMap<bool> seen;
    seen.reserve(levels.size());
    for (const Examples::Level* level : levels) seen.emplace(mix(level->level), true);
    return static_cast<double>(levels.size() - seen.size()) >
           tuning::negligible_share * static_cast<double>(levels.size());
  }

  [[nodiscard]] double effect_of(const RandomEffects* effects, const Examples::Level& level) const {
    return effects == nullptr
               ? 0
               : effects->effect(effects->find(level.level), examples_->block_of(level)).mean;
  }

  void fit_category(std::uint64_t category, Levels levels, Refitted& sums,
                    std::size_t first_present) {
    const RandomEffects* const before = fit_->find_effects(part_, category);
    std::vector<double> earlier(levels.size());
    LevelSums& past = sums.past.find_or_add(part_, category);
    LevelSums& present = sums.present.find_or_add(part_, category);
    for (std::size_t i = 0; i < levels.size(); ++i) {
      const Examples::Level& level = *levels[i];
      earlier[i] = effect_of(before, level);
      const auto [weight, left] = working_[level.row];
      if (weight == 0) continue;
      (level.row < first_present ? past : present)
          .add(level.level, examples_->block_of(level), weight,
               left - examples_->all[level.row].effects[part_] + earlier[i]);
    }
    past.settle();
    present.settle();
    LevelSums& total = sums.total.find_or_add(part_, category) = past;
    total.merge(present);
    const Regression& regression = fit_->regressions[part_];
    const auto cells = total.settle();
    RandomEffects after(category, cells,
                        RandomEffects::find_variances(cells, regression.signal, regression.noise),
                        regression.noise);
    for (std::size_t i = 0; i < levels.size(); ++i) {
      examples_->all[levels[i]->row].effects[part_] += effect_of(&after, *levels[i]) - earlier[i];
    }
    fit_->replace_effects(part_, std::move(after));
  }

  Fit* fit_;
  Examples* examples_;
  std::size_t part_;
  // For each example, its weight, and in place of a score, its target less what the columns
  // predict.
  std::span<const Likelihood> working_;
};

Refitted step(Fit& fit, const Design& design, Examples& examples, const Statistics& base,
              std::size_t first_present, bool winsorised) {
  Refitted sums{.past = base, .present = Statistics(design.layout()), .total = {}};
  const auto ranges = winsorised ? ranges_of(fit.scale.link, examples)
                                 : decltype(ranges_of(fit.scale.link, examples))();
  const bool has_levels = !examples.levels().empty() && !winsorised;
  PerPart<std::vector<Likelihood>> working;
  for (std::size_t i = 0; i < examples.size(); ++i) {
    const Example& example = examples.all[i];
    const Row row = examples.row(i);
    Linearized linearized = fit.linearize(example, row);
    if (winsorised && example.is_sized) {
      const auto [low, high] = ranges.at(example.epoch);
      linearized.targets = {
          .values = {std::clamp(fit.scale.link.target(example.amount), low, high) -
                     example.steps[location] - example.effects[location]}};
    }
    Fit::add(example, row, linearized, i < first_present ? sums.past : sums.present);
    for (std::size_t part = 0; has_levels && part < working.size(); ++part) {
      working[part].push_back({.precision = linearized.weights[part],
                               .score = linearized.predicted[part] + example.effects[part] +
                                        linearized.residuals[part]});
    }
  }
  sums.total = sums.past;
  sums.total.merge(sums.present);
  fit.solve(design, sums.total, true);
  for (std::size_t part = fit.hurdle.exists ? chance : location;
       has_levels && part < working.size(); ++part) {
    for (std::size_t i = 0; i < examples.size(); ++i) {
      if (working[part][i].precision > 0)
        working[part][i].score -= fit.regressions[part].coefficients.predict(examples.row(i));
    }
    LevelFit(fit, examples, part, working[part]).run(sums, first_present);
  }
  return sums;
}

// From log odds that are far off, Newton's steps swing from one extreme to the other, so they are
// cut to a trust region. Returns whether the step from `before` was too long to have converged.
bool limit_step(const Coefficients& before, const Examples& examples, Coefficients& after) {
  constexpr double trusted = 2.5;
  double longest = 0;
  double squares = 0;
  double count = 0;
  // The latest rows are the likeliest to be off, so the stride grows from there.
  for (std::size_t age = 0; age < examples.size(); age += 1 + (age / 32), ++count) {
    const Row row = examples.row(examples.size() - 1 - age);
    const double length = std::abs(after.predict(row) - before.predict(row));
    longest = std::max(longest, length);
    squares += square(length);
  }
  if (longest <= trusted) return squares > count * square(trusted / 8);
  const Coefficients whole = std::exchange(after, {});
  after.add(trusted / longest, whole);
  after.add(1 - (trusted / longest), before);
  return true;
}

}  // namespace

Refitted refit(Fit& fit, const Design& design, Examples& examples, const Statistics& base,
               const RefitOptions& options) {
  const auto take_step = [&](bool winsorised) {
    constexpr int most_tries = 8;
    Coefficients& of_chance = fit.regressions[chance].coefficients;
    for (int tries = 1;; ++tries) {
      const Coefficients before = of_chance;
      Refitted sums = step(fit, design, examples, base, options.first_present, winsorised);
      if (!fit.hurdle.exists || tries == most_tries || !limit_step(before, examples, of_chance))
        return sums;
    }
  };
  if (options.from_afar) {
    const double noise = std::exchange(fit.regressions[location].noise, square(fit.scale.spread));
    take_step(true);
    fit.regressions[location].noise = noise;
  }
  for (const Example& example : examples.all) {
    if (example.is_sized) fit.scale.raise_ceiling(example.amount);
  }
  for (int left = options.steps;; --left) {
    if (options.thresholds_from) place_thresholds(fit, examples, *options.thresholds_from);
    Refitted sums = take_step(false);
    if (left <= 1) return sums;
  }
}

void absorb(const Fit& fit, const Examples& examples, Statistics& statistics) {
  const std::size_t count = examples.size();
  std::vector<PerPart<Likelihood>> working(examples.levels().empty() ? 0 : count);
  for (std::size_t i = 0; i < count; ++i) {
    const Row row = examples.row(i);
    const Linearized linearized = fit.linearize(examples.all[i], row);
    Fit::add(examples.all[i], row, linearized, statistics);
    for (std::size_t part = 0; !working.empty() && part < both_parts.size(); ++part) {
      working[i][part] = {.precision = linearized.weights[part],
                          .score = linearized.residuals[part]};
    }
  }
  for (const Examples::Level& level : examples.levels()) {
    for (std::size_t part = 0; part < both_parts.size(); ++part) {
      fit.add_level(examples, level, part, working[level.row][part].precision,
                    working[level.row][part].score, statistics);
    }
  }
  for (auto& categories : statistics.categories) {
    for (Statistics::Category& category : categories) category.sums.settle();
  }
}

}  // namespace tailwise
