// The values beyond a threshold are taken to be generalised Pareto, with a posterior on a grid of
// scale and shape. Given their true mean, what is left is nearly normal. The mean's distribution is
// therefore a mixture of normals, over evenly spread points of that posterior.
#include "stats/mean_interval.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <span>
#include <utility>

namespace tailwise {
namespace {

constexpr std::size_t points = 1000;

// Point `index` of a sequence that fills the unit square evenly along each of three axes.
double spread_point(std::size_t index, int axis) {
  const auto position = static_cast<double>(index) + 0.5;
  if (axis == 0) return position / points;
  const double along = position * (axis == 1 ? std::numbers::phi : std::numbers::sqrt2);
  return along - std::floor(along);
}

// Of 1 + slope * value. Multiplying is several times as fast as taking each logarithm.
double sum_of_logs(std::span<const double> values, double slope) {
  double sum = 0;
  double product = 1;
  for (const double value : values) {
    const double factor = 1 + (slope * value);
    if (factor > 1e100 || product > 1e100 || product < 1e-100) {
      sum += std::log(std::exchange(product, 1));
    }
    product *= factor;
  }
  return sum + std::log(product);
}

// Quantiles of the posterior of the excesses' true mean, scale / (1 - shape). The prior is flat in
// the scale's logarithm, and 1 - shape for shapes from -0.5 to 0.95.
std::vector<double> excess_means(std::span<const double> falling, double largest_shape) {
  constexpr int shapes = 29;
  constexpr int scale_steps = 14;  // on each side of the scale that matches the median
  const auto count = static_cast<double>(falling.size());
  const double median = falling[falling.size() / 2];
  struct Cell {
    double mean, weight;
  };
  std::vector<Cell> cells;
  double best = -std::numeric_limits<double>::infinity();
  for (int i = 0; i < shapes; ++i) {
    const double shape = -0.475 + (0.05 * i);
    if (shape > largest_shape) break;
    const double centre = median * shape / (std::exp2(shape) - 1);
    for (int step = -scale_steps; step <= scale_steps; ++step) {
      const double log_ratio = 0.5 * step / std::sqrt(count);
      const double scale = centre * std::exp(log_ratio);
      if (shape * falling[0] <= -scale) continue;  // the largest excess would be impossible
      const double logs = sum_of_logs(falling, shape / scale);
      const double log_weight =
          std::log(1 - shape) - (count * std::log(scale / median)) - ((1 + 1 / shape) * logs);
      cells.push_back({.mean = scale / (1 - shape), .weight = log_weight});
      best = std::max(best, log_weight);
    }
  }
  if (!std::isfinite(best)) return {};
  std::ranges::sort(cells, {}, &Cell::mean);
  double total = 0;
  for (Cell& cell : cells) cell.weight = total += std::exp(cell.weight - best);
  std::vector<double> means;
  for (std::size_t i = 0; i < points; ++i) {
    const double share = spread_point(i, 0) * total;
    means.push_back(std::ranges::lower_bound(cells, share, {}, &Cell::weight)->mean);
  }
  return means;
}

// The sum of all values is normal, about `shift` from the observed sum.
struct Component {
  double shift, variance;
};

// Replaces the `count` values of one tail, in every component, with a possible true mean of theirs.
// The lower tail comes negated, and so does `mean`.
void model_tail(std::vector<double> falling, std::size_t count, double mean, double sign,
                double largest_shape, std::span<Component> mixture) {
  const double threshold = falling[count];
  const double tie = 1e-9 * std::abs(threshold);
  std::erase_if(falling, [&](double value) { return value <= threshold + tie; });
  if (falling.size() < 2 || falling.front() - falling.back() <= tie) return;  // such as clicks
  double observed = 0;
  double squares = 0;
  for (double& value : falling) {
    squares += (value - mean) * (value - mean);
    observed += value -= threshold;
  }
  const auto size = static_cast<double>(falling.size());
  const std::vector<double> means = excess_means(falling, largest_shape);
  for (std::size_t i = 0; i < means.size(); ++i) {
    const double excess =
        means[static_cast<std::size_t>(spread_point(i, sign > 0 ? 0 : 1) * points)];
    const double deviation = threshold + excess - mean;
    mixture[i].shift += sign * ((size * excess) - observed);
    mixture[i].variance += (size * deviation * deviation) - squares;
  }
}

// The point that `sign` times the mixture exceeds with the given chance.
double upper_quantile(std::span<const Component> mixture, double sign, double chance) {
  std::vector<double> widths;
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  for (const Component& part : mixture) {
    widths.push_back(std::sqrt(2 * std::max(part.variance, 0.0)));
    low = std::min(low, sign * part.shift);
    high = std::max(high, (sign * part.shift) + (6 * widths.back()));
  }
  for (int step = 0; step < 36; ++step) {
    const double middle = std::midpoint(low, high);
    double beyond = 0;
    for (std::size_t i = 0; i < mixture.size(); ++i) {
      const double gap = middle - (sign * mixture[i].shift);
      beyond += widths[i] > 0 ? std::erfc(gap / widths[i]) / 2 : static_cast<double>(gap < 0);
    }
    (beyond > chance * static_cast<double>(mixture.size()) ? low : high) = middle;
  }
  return high;
}

}  // namespace

void Largest::insert(double value) {
  values_.push_back(value);
  if (values_.size() < 2 * kept) return;
  std::ranges::nth_element(values_, values_.begin() + kept - 1, std::greater());
  values_.resize(kept);
  floor_ = values_.back();
}

void Largest::merge(const Largest& other) {
  for (const double value : other.values_) add(value);
}

std::vector<double> Largest::sorted() const {
  std::vector<double> values = values_;
  std::ranges::sort(values, std::greater());
  values.resize(std::min(values.size(), kept));
  return values;
}

std::optional<double> Largest::tail_index(std::uint64_t events) const {
  constexpr std::size_t fewest = 10;
  const std::vector<double> values = sorted();
  const std::size_t count = std::min<std::size_t>(events / 10, kept - 1);
  if (count < fewest || count >= values.size() || values[count] <= 0) return std::nullopt;
  double logs = 0;
  for (std::size_t i = 0; i < count; ++i) logs += std::log(values[i] / values[count]);
  return static_cast<double>(count) / logs;
}

void MeanSummary::merge(const MeanSummary& other) {
  if (count_ == 0) origin_ = other.origin_;
  const double gap = other.origin_ - origin_;
  const auto added = static_cast<double>(other.count_);
  squares_ += other.squares_ + (2 * gap * other.sum_) + (added * gap * gap);
  sum_ += other.sum_ + (added * gap);
  count_ += other.count_;
  events_ += other.events_;
  highest_.merge(other.highest_);
  lowest_.merge(other.lowest_);
}

double MeanSummary::standard_error() const {
  const auto count = static_cast<double>(count_);
  return std::sqrt(std::max(squares_ - (sum_ * sum_ / count), 0.0) / (count * (count - 1)));
}

Bounds MeanSummary::interval(const IntervalOptions& options) const {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (count_ < 2 || !std::isfinite(squares_)) return {.low = -infinity, .high = infinity};
  const auto count = static_cast<double>(count_);
  const Component normal{.shift = 0, .variance = std::pow(count * standard_error(), 2)};
  std::vector<Component> mixture(points, normal);

  const auto events = static_cast<double>(events_);
  const auto tail = std::min(static_cast<std::size_t>(std::min(events / 5, 3 * std::sqrt(events))),
                             Largest::kept - 1);
  model_tail(highest_.sorted(), tail, mean(), 1, options.largest_shape, mixture);
  model_tail(lowest_.sorted(), tail, -mean(), -1, options.largest_shape, mixture);

  // The ratio of Student's quantile to the normal one at 95%, within 3% from 1 degree of freedom.
  const double inverse = 1 / std::clamp(options.degrees_of_freedom, 1.0, count - 1);
  const double student = 1 + (inverse * (1.21 + (inverse * (1.1 + (inverse * inverse * 3.2)))));
  const double chance = (1 - options.level) / 2;
  // The normal interval holds its level only in the limit, and on logs tends to fall just short.
  constexpr double margin = 1.07;
  const auto reach = [&](double sign, double unseen) {
    std::vector<Component> padded = mixture;
    for (std::size_t i = 0; i < points; ++i) {
      // With no events this gives the exact bound for a Poisson count.
      padded[i].shift -= sign * unseen * std::log(spread_point(i, 2));
    }
    const double sum = std::max(upper_quantile(padded, sign, chance),
                                margin * upper_quantile({&normal, 1}, sign, chance));
    return student * sum / count;
  };
  return {.low = mean() - reach(-1, options.unseen_below),
          .high = mean() + reach(1, options.unseen_above)};
}

}  // namespace tailwise
