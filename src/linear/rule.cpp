#include "linear/rule.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "tailwise/limits.hpp"

namespace tailwise::linear {
namespace {

std::size_t checked_pulls(double pulls) {
  if (!(pulls >= 1 && pulls <= limits::pulls)) {
    fail("a decision would take ", pulls, " pulls; set pulls to a number from 1 to ", limits::pulls,
         ".");
  }
  return static_cast<std::size_t>(pulls);
}

}  // namespace

Rule::Rule(const LinearOptions& options, Estimate estimate, double pulls)
    : options_(options),
      link_(link_bounds(options.link, options.norm_bound)),
      d_(static_cast<double>(options.dimension)),
      horizon_(static_cast<double>(options.horizon)),
      p_(1 + options.epsilon),
      q_((1 - options.epsilon) / (2 * p_)),
      noise_scale_(std::pow(options.moment, 1 / p_)),
      prior_radius_(std::sqrt(options.ridge) * options.norm_bound),
      estimator_(options.dimension, options.ridge,
                 estimate == Estimate::bounded ? std::optional(options.norm_bound) : std::nullopt),
      pulls_(checked_pulls(options.pulls ? static_cast<double>(*options.pulls) : pulls)) {}

void Rule::measure(std::span<const double> arms, std::span<double> squared_lengths,
                   Matrix<double>& scores) const {
  const std::size_t count = squared_lengths.size();
  if (Shortlist::pays(count, options_.dimension)) {
    estimator_.predict(arms, scores, squared_lengths.data());
  } else {
    kernels().squared_lengths(arms.data(), count, options_.dimension, squared_lengths.data());
    estimator_.score(arms, scores);
  }
}

std::size_t Rule::select(std::span<const double> arms, std::span<const double> squared_lengths,
                         Matrix<double>& scores, Random /*random*/) {
  const std::size_t count = squared_lengths.size();
  const std::span means(scores[0], count);
  predict(arms, means);
  const Arms offer{
      .matrix = arms, .squared_lengths = squared_lengths, .means = means, .radius = radius_};
  if (Shortlist::pays(count, options_.dimension)) return shortlist_.best(estimator_, steps_, offer);
  const double* variances = scores[head_count];
  std::size_t best = 0;
  double top = std::numeric_limits<double>::lowest();
  for (std::size_t k = 0; k < count; ++k) {
    const double score = offer.score(k, std::sqrt(variances[k]));
    best = score > top ? k : best;
    top = std::max(top, score);
  }
  return best;
}

void Rule::learn(std::span<const double> arm, std::span<double> rewards) {
  update(arm, rewards);
  ++steps_;
  refresh_radius();
}

void Rule::store(Archive archive) {
  archive(estimator_, steps_, truncations_);
  store_more(archive);
  refresh_radius();
}

double Rule::growth(double count) const { return q_ == 0 ? 1 : std::pow(count, q_); }

double Rule::standard_error() const {
  return noise_scale_ / std::sqrt(link_.middle_slope * static_cast<double>(pulls_));
}

void Rule::refresh_radius() {
  if (const double* given = std::get_if<double>(&options_.radius)) {
    radius_ = *given;
  } else if (std::get<Radius>(options_.radius) == Radius::theory) {
    radius_ = theory_radius();
  } else {
    // The error of a single prediction: one standard error from the noise, and one and a half from
    // the start at 0, where a typical arm's mean is S / sqrt(d). The theorems cover every direction
    // in every round at once, which costs far more exploration.
    const double noise = standard_error();
    radius_ = std::sqrt((noise * noise) + (2.25 * prior_radius_ * prior_radius_ / d_));
  }
  radius_ *= options_.radius_scale;
}

double median(std::span<double> values) {
  const auto middle = values.begin() + (std::ssize(values) / 2);
  std::ranges::nth_element(values, middle);
  if (values.size() % 2 == 1) return *middle;
  return (*std::max_element(values.begin(), middle) + *middle) / 2;
}

double mean(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

}  // namespace tailwise::linear
