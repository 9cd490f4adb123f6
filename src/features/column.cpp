#include "features/column.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "base/hash.hpp"
#include "stats/sample.hpp"

namespace tailwise {
namespace {

constexpr std::size_t quantile_sample = 256;

struct Moments {
  double mean, variance;
};

Moments moments(std::span<const double> values, const auto& transform) {
  double sum = 0;
  double squares = 0;
  for (const double value : values) {
    const double x = transform(value);
    sum += x;
    squares += x * x;
  }
  const double mean = sum / static_cast<double>(values.size());
  return {
      .mean = mean,
      .variance = std::max(0.0, (squares / static_cast<double>(values.size())) - (mean * mean))};
}

// log(1 + (x - origin) / unit), with the origin at the end of the short tail and the unit among the
// smallest distances from it. That is close to log(x) for a lognormal x, and copes with zeros.
std::optional<Column> logarithm_column(std::uint64_t name, const Sample& sample, double low,
                                       double high) {
  const int side = sample.skew(3);
  if (side == 0) return std::nullopt;
  const double origin = side > 0 ? low : high;
  std::vector<double> distances;
  for (const double value : sample.sorted()) {
    if (side * (value - origin) > 0) distances.push_back(std::abs(value - origin));
  }
  if (distances.size() < 4) return std::nullopt;
  const Sample away(distances);
  const double unit = std::max(away.quantile(0.05), 1e-9 * (high - low));
  if (away.quantile(0.9) < 4 * unit) return std::nullopt;  // too little range to bend

  Column column;
  column.kind = Column::Kind::logarithm;
  column.name = name;
  const double top = (high - low) / unit;
  column.scaling = {.centre = origin, .inverse_scale = side / unit, .low = -1, .high = 100 * top};
  const Moments logs = moments(sample.sorted(), [&](double value) {
    return std::log1p(std::clamp(column.scaling.unclipped(value), 0.0, top));
  });
  column.shift = logs.mean;
  column.stretch = 1 / std::max(std::sqrt(logs.variance), std::log1p(top) / 8);
  column.variance = logs.variance * column.stretch * column.stretch;
  return column;
}

}  // namespace

std::uint64_t Column::identity() const {
  return combine(combine(name, level), (generation << 8U) | static_cast<unsigned>(kind));
}

double Column::raw_value(double value) const {
  if (kind == Kind::logarithm) {
    const double logarithm = (value / stretch) + shift;
    value = std::copysign(std::expm1(std::abs(logarithm)), logarithm);
  }
  return scaling.centre + (value / scaling.inverse_scale);
}

NumberColumns number_columns(std::uint64_t name, std::span<const double> values) {
  const Sample sample(values, quantile_sample);
  const std::size_t trimmed = sample.size() < 5 ? 0 : 1 + (sample.size() / 200);
  double low = sample.sorted()[trimmed];
  double high = sample.sorted()[sample.size() - 1 - trimmed];
  if (low == high) {  // the few values that differ are all that this feature has to say
    const auto ends = std::ranges::minmax(values);
    low = ends.min;
    high = ends.max;
  }
  NumberColumns columns;
  Column& linear = columns.linear;
  linear.name = name;
  linear.scaling.centre = low;
  const double range = high - low;
  if (!std::isnormal(range) || range < 1e-290) return columns;

  // In units of the range, so that squares can neither overflow nor vanish.
  const Moments inner =
      moments(values, [&](double value) { return (std::clamp(value, low, high) - low) / range; });
  // A flag is scaled as a category with two levels is. Nothing is scaled so that its usual values
  // lie far out, as the few ones of a rare flag would.
  const bool flag = inner.variance >= inner.mean * (1 - inner.mean) * (1 - 1e-9);
  const double scale =
      flag ? 1 / std::numbers::sqrt2 : std::max(std::sqrt(inner.variance), 1.0 / 8);
  constexpr double reach = 1;  // in ranges, beyond the usual values
  linear.scaling = {.centre = low + (inner.mean * range),
                    .inverse_scale = 1 / (scale * range),
                    .low = (-reach - inner.mean) / scale,
                    .high = (1 + reach - inner.mean) / scale};
  linear.variance = inner.variance / (scale * scale);
  columns.logarithm = logarithm_column(name, sample, low, high);
  return columns;
}

}  // namespace tailwise
