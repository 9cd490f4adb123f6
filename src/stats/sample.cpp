#include "stats/sample.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include <boost/sort/pdqsort/pdqsort.hpp>

namespace tailwise {

Sample::Sample(std::span<const double> values, std::size_t limit)
    : sorted_(std::min(values.size(), limit)) {
  for (std::size_t i = 0; i < size(); ++i) {
    const double value = values[size() == values.size() ? i : i * values.size() / size()];
    sorted_[i] = std::isnan(value) ? 0 : value;
  }
  boost::sort::pdqsort(sorted_.begin(), sorted_.end());  // twice as fast as std::sort
}

std::size_t Sample::rank(double share) const {
  return std::min(size() - 1, static_cast<std::size_t>(share * static_cast<double>(size())));
}

std::vector<double> Sample::deviations() const {
  const double median = quantile(0.5);
  std::vector<double> distances;
  for (const double value : sorted_) {
    if (value != median) distances.push_back(std::abs(value - median));
  }
  std::ranges::sort(distances, std::greater());
  return distances;
}

double Sample::spread() const {
  // A normal distribution's 16th and 84th percentiles lie two standard deviations apart.
  const std::size_t trimmed = std::max<std::size_t>(rank(0.16), size() >= 4 ? 1 : 0);
  const double width = sorted_[size() - 1 - trimmed] - sorted_[trimmed];
  constexpr double least = std::numeric_limits<double>::min();  // or it could round to 0
  if (width > 0) return std::max(width / 2, least);
  const std::vector<double> distances = deviations();
  if (distances.empty()) return 0;
  const double share = static_cast<double>(distances.size()) / static_cast<double>(size());
  return std::max(distances[distances.size() / 2] * std::sqrt(share), least);
}

int Sample::skew(double ratio) const {
  const std::size_t trimmed = std::max<std::size_t>(rank(0.05), 1);
  if (size() < 8) return 0;
  const double above = sorted_[size() - 1 - trimmed] - quantile(0.5);
  const double below = quantile(0.5) - sorted_[trimmed];
  return static_cast<int>(above > ratio * below) - static_cast<int>(below > ratio * above);
}

double Sample::entropy() const {
  const auto step = static_cast<std::size_t>(std::sqrt(static_cast<double>(size())));
  const double least = 1e-4 * spread();  // ties would make it minus infinity
  double sum = 0;
  for (std::size_t i = 0; i + step < size(); ++i) {
    sum += std::log(std::max(sorted_[i + step] - sorted_[i], least));
  }
  return (sum / static_cast<double>(size() - step)) +
         std::log(static_cast<double>(size()) / static_cast<double>(step));
}

std::optional<double> Sample::tail_index() const {
  const std::vector<double> distances = deviations();
  if (distances.size() < 20) return std::nullopt;
  const auto count =
      static_cast<std::size_t>(1.5 * std::sqrt(static_cast<double>(distances.size())));
  double sum = 0;
  for (std::size_t i = 0; i < count; ++i) sum += std::log(distances[i] / distances[count]);
  return sum > 0 ? std::optional(static_cast<double>(count) / sum) : std::nullopt;
}

Sample::Mode Sample::mode() const {
  double value = sorted_.front();
  std::ptrdiff_t most = 0;
  for (auto first = sorted_.begin(); first != sorted_.end();) {
    const auto last = std::find_if(first, sorted_.end(), [&](double x) { return x != *first; });
    if (last - first > most || (last - first == most && std::abs(*first) < std::abs(value))) {
      value = *first;
      most = last - first;
    }
    first = last;
  }
  return {.value = value, .share = static_cast<double>(most) / static_cast<double>(size())};
}

}  // namespace tailwise
