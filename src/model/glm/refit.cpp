#include "model/glm/refit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "base/tuning.hpp"
#include "linalg/vector.hpp"
#include "model/glm/variance_components.hpp"

namespace tailwise {
namespace {

using Indices = std::vector<std::size_t>;

// Some of the sized examples from `first` on, evenly spaced.
Indices some_sized(const Examples& examples, std::size_t first, std::size_t enough = 2048) {
  Indices all;
  for (std::size_t i = first; i < examples.size(); ++i) {
    if (examples.all[i].is_sized) all.push_back(i);
  }
  Indices some(std::min(all.size(), enough));
  for (std::size_t i = 0; i < some.size(); ++i) some[i] = all[i * all.size() / some.size()];
  return some;
}

std::vector<double> each_of(const Indices& indices, const auto& value_of) {
  std::vector<double> values(indices.size());
  std::ranges::transform(indices, values.begin(), value_of);
  return values;
}

std::vector<Prediction> predictions_of(const Fit& fit, const Examples& examples,
                                       const Indices& indices) {
  std::vector<Prediction> predictions;
  for (const std::size_t i : indices) {
    const Example& example = examples.all[i];
    predictions.push_back(
        {.amount = example.amount,
         .location = fit.regressions[location].coefficients.predict(examples.row(i)) +
                     example.steps[location] + example.effects[location]});
  }
  return predictions;
}

// Until there is data, a spread of 1 counts as a few rewards.
double mean_square(double squares, double count, double guess) {
  return (squares + (tuning::guess_rows * guess)) / (count + tuning::guess_rows);
}

void measure_spread(SizeScale& scale, Regression& regression, const Sample& targets) {
  const auto count = static_cast<double>(targets.size());
  scale.spread = std::sqrt(mean_square(count * square(targets.spread()), count, 1));
  regression.signal = scale.signal();
}

void place_thresholds(Fit& fit, const Examples& examples, std::size_t first) {
  const Indices indices = some_sized(examples, first);
  if (indices.empty()) return;
  std::vector<Prediction> predictions = predictions_of(fit, examples, indices);
  Regression& regression = fit.regressions[location];
  const bool has_unknown_levels =
      std::ranges::any_of(fit.effects[location], [&](const auto& effects) {
        return static_cast<double>(effects->level_count()) >
               tuning::rare_share * static_cast<double>(examples.size());
      });
  const double centre = fit.scale.fit_thresholds(
      predictions, has_unknown_levels ? Window::Width::usual : Window::Width::best);
  regression.coefficients.shared.resize(
      std::max<std::size_t>(regression.coefficients.shared.size(), 1));
  regression.coefficients.shared[0] += centre;
  double squares = 0;
  for (const auto [amount, predicted] : predictions) {
    squares += square(fit.scale.window.step(fit.scale.link.target(amount) - predicted - centre));
  }
  const auto sized =
      static_cast<double>(std::ranges::count(examples.all, true, &Example::is_sized));
  squares *= sized / std::max(sized - regression.determined, sized / 4);  // they were fitted
  regression.noise =
      mean_square(squares, static_cast<double>(indices.size()), square(fit.scale.spread));
}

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

// Fits the location on one link. Returns how much the features then tell about the amount, in nats:
// mutual information is the same on every scale, so links can be compared by it.
double try_link(const SizeLink& link, const Design& design, const Examples& examples,
                const Indices& indices, Sums& sums, Regression regression, bool discrete) {
  const std::vector<double> targets =
      each_of(indices, [&](std::size_t i) { return link.target(examples.all[i].amount); });
  Sample residuals(targets);
  const double entropy_before = residuals.entropy();
  SizeScale scale;
  scale.link = link;
  measure_spread(scale, regression, residuals);
  std::vector<double> misses = targets;
  const auto count = static_cast<double>(indices.size());
  for (int iteration = 0; iteration < 3; ++iteration) {
    const auto [window, centre] =
        Window::fit(residuals, tuning::negligible_share * scale.spread,
                    discrete || iteration == 0 ? Window::Width::wide : Window::Width::best);
    sums.clear_targets();
    double squares = 0;
    for (std::size_t at = 0; at < indices.size(); ++at) {
      const double step = window.step(misses[at] - centre);
      const double target = targets[at] - misses[at] + centre + step;
      sums.add_targets(examples.row(indices[at]), 1, {&target, 1});
      squares += step * step;
    }
    regression.noise = mean_square(squares, count, square(scale.spread));
    const Covariances covariances = regression.fit(design, sums);
    if (iteration == 0) regression.update_prior(design, sums, covariances);
    for (std::size_t at = 0; at < indices.size(); ++at) {
      misses[at] = targets[at] - regression.coefficients.predict(examples.row(indices[at]));
    }
    residuals = Sample(misses);
  }
  if (link.logarithmic) {
    // A logarithm describes the typical amount. If the mean is far above that, it says too little.
    const double top = residuals.sorted()[residuals.size() - 3];
    double ratios = 0;
    for (const double miss : residuals.sorted()) ratios += std::exp(std::min(miss, top));
    if (ratios > tuning::greatest_mean_ratio * count || (!discrete && has_second_hump(residuals)))
      return std::numeric_limits<double>::lowest();
  }
  const double information = entropy_before - residuals.entropy() - (regression.determined / count);
  return std::isfinite(information) ? information : 0;
}

}  // namespace

bool choose_link(Fit& fit, const Design& design, const Examples& examples, std::size_t first) {
  const Indices indices = some_sized(examples, first, 768);
  if (indices.empty()) return false;
  const Sample amounts(each_of(indices, [&](std::size_t i) { return examples.all[i].amount; }));
  const std::vector<SizeLink> links = candidate_links(amounts, fit.hurdle.exists);
  SizeLink best = links[0];
  SizeLink& link = fit.scale.link;
  if (links.size() > 1) {
    Sums sums(design.layout(), 1);
    for (const std::size_t i : indices) sums.add_regressors(examples.row(i), 1);
    const auto information = [&](const SizeLink& tried) {
      return try_link(tried, design, examples, indices, sums, fit.regressions[location],
                      is_discrete(amounts));
    };
    // Skewed amounts are taken to multiply, unless the features say clearly that they add.
    const double head_start =
        tuning::log_head_start / std::sqrt(static_cast<double>(indices.size()));
    if (information(links[1]) > information(links[0]) + head_start) best = links[1];
  }
  const double ratio = best.unit / link.unit;
  const bool stays = best.logarithmic == link.logarithmic && ratio > 0.25 && ratio < 4 &&
                     indices.size() > 4 * tuning::few_rows;
  if (!stays) {
    link = best;
    fit.scale.highest = 1;
  }
  measure_spread(
      fit.scale, fit.regressions[location],
      Sample(each_of(indices, [&](std::size_t i) { return link.target(examples.all[i].amount); })));
  return !stays;
}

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

double residual_spread(const Fit& fit, const Examples& examples, std::size_t first) {
  std::vector<double> residuals;
  for (const auto [amount, predicted] :
       predictions_of(fit, examples, some_sized(examples, first))) {
    residuals.push_back(fit.scale.link.target(amount) - predicted);
  }
  return residuals.size() < tuning::few_rows ? 0 : Sample(residuals).spread();
}

}  // namespace tailwise
