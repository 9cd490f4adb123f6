#include "model/glm/scale_fit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include "base/tuning.hpp"
#include "linalg/vector.hpp"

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

// The values that belong to `indices`, for each id that has enough of them to have a spread.
std::map<std::size_t, Sample> by_id(const Examples& examples, const Indices& indices,
                                    std::span<const double> values) {
  std::map<std::size_t, std::vector<double>> of_ids;
  for (std::size_t at = 0; at < indices.size(); ++at)
    of_ids[examples.all[indices[at]].block].push_back(values[at]);
  std::map<std::size_t, Sample> samples;
  for (const auto& [block, own] : of_ids) {
    if (own.size() >= tuning::few_rows / 8)
      samples.emplace(block, Sample(own, 2 * tuning::few_rows));
  }
  return samples;
}

// An id with far less noise than the others, such as one that does nothing and earns 0, must not
// set the scale for them: it would make them look certain, and their usual rewards look like
// outliers.
Indices without_quiet_ids(const Examples& examples, Indices indices,
                          const std::map<std::size_t, Sample>& ids) {
  if (ids.size() < 2) return indices;
  std::vector<double> spreads;
  spreads.reserve(ids.size());
  for (const auto& [block, sample] : ids) {
    // By its shorter side, or an id that stalls often would make all the others look quiet.
    const double shorter = std::min(sample.quantile(0.5) - sample.quantile(0.16),
                                    sample.quantile(0.84) - sample.quantile(0.5));
    spreads.push_back(shorter > 0 ? std::min(shorter, sample.spread()) : sample.spread());
  }
  const double loud = Sample(spreads).sorted()[spreads.size() * 2 / 3];
  std::set<std::size_t> quiet;
  for (const auto& [block, sample] : ids) {
    if (sample.spread() < tuning::quiet_share * loud) quiet.insert(block);
  }
  std::erase_if(indices, [&](std::size_t i) { return quiet.contains(examples.all[i].block); });
  return indices;
}

// What nearly all of an id's residuals share is no outlier, but an error of the fit.
double greatest_miss(const std::map<std::size_t, Sample>& residuals) {
  double most = 0;
  for (const auto& [block, sample] : residuals) {
    const std::size_t spared = sample.size() / 6;
    most = std::max({most, sample.sorted()[spared], -sample.sorted()[sample.size() - 1 - spared]});
  }
  return most;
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

std::vector<double> residuals_of(const SizeLink& link, std::span<const Prediction> predictions) {
  std::vector<double> residuals;
  for (const auto [amount, predicted] : predictions)
    residuals.push_back(link.target(amount) - predicted);
  return residuals;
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

bool has_contrary_id(const Examples& examples, std::size_t first, double direction) {
  std::map<std::size_t, int> leads;
  for (const Example& example : std::span(examples.all).subspan(first)) {
    if (example.is_sized) leads[example.block] += example.amount * direction < 0 ? 2 : -1;
  }
  const double beyond_chance = 2 * std::log(static_cast<double>(leads.size()));
  return std::ranges::any_of(leads, [&](const auto& id) { return id.second > beyond_chance; });
}

bool choose_link(Fit& fit, const Design& design, const Examples& examples, std::size_t first) {
  const Indices all = some_sized(examples, first, 768);
  if (all.empty()) return false;
  const auto amount_of = [&](std::size_t i) { return examples.all[i].amount; };
  // An id whose amounts are merely smaller is not quiet, but speaks for the log link.
  std::vector<double> values = each_of(all, amount_of);
  if (const auto [least, most] = std::ranges::minmax(values); least > 0 || most < 0) {
    for (double& value : values) value = std::log(std::abs(value));
  }
  const Indices indices = without_quiet_ids(examples, all, by_id(examples, all, values));
  const Sample amounts(each_of(indices, amount_of));
  const std::vector<SizeLink> links = candidate_links(
      amounts, fit.hurdle.exists, !has_contrary_id(examples, first, amounts.quantile(0.5)));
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

void place_thresholds(Fit& fit, const Examples& examples, std::size_t first) {
  const Indices all = some_sized(examples, first);
  if (all.empty()) return;
  std::vector<Prediction> predictions = predictions_of(fit, examples, all);
  const auto residuals = by_id(examples, all, residuals_of(fit.scale.link, predictions));
  const Indices indices = without_quiet_ids(examples, all, residuals);
  const bool has_quiet_ids = indices.size() < all.size();
  if (has_quiet_ids) predictions = predictions_of(fit, examples, indices);
  Regression& regression = fit.regressions[location];
  const bool has_unknown_levels =
      std::ranges::any_of(fit.effects[location], [&](const auto& effects) {
        return static_cast<double>(effects->level_count()) >
               tuning::rare_share * static_cast<double>(examples.size());
      });
  const double centre = fit.scale.fit_thresholds(
      predictions, has_unknown_levels ? Window::Width::usual : Window::Width::best,
      residuals.size() > 1 ? greatest_miss(residuals) : 0);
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
  fit.scale.least_noise = has_quiet_ids ? regression.noise : 0;
}

double residual_spread(const Fit& fit, const Examples& examples, std::size_t first) {
  const std::vector<double> residuals =
      residuals_of(fit.scale.link, predictions_of(fit, examples, some_sized(examples, first)));
  return residuals.size() < tuning::few_rows ? 0 : Sample(residuals).spread();
}

}  // namespace tailwise
