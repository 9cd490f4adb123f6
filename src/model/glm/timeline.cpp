#include "model/glm/timeline.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/tuning.hpp"
#include "stats/sample.hpp"

namespace tailwise {
namespace {

// Of the distinct rewards, so that neither a usual reward nor the mix of actions moves it much.
struct Magnitude {
  double median = 0, spread = 0;
  double log_variance = 0;  // of the median
};

std::optional<Magnitude> magnitude_of(std::span<const Observation> rows) {
  std::vector<double> values;
  for (auto row = rows.rbegin(); row != rows.rend() && values.size() < RowSample::recent_rows;
       ++row) {
    if (row->weight > 0 && row->reward != 0) values.push_back(row->reward);
  }
  if (values.empty()) return std::nullopt;
  std::ranges::sort(values);
  // NOLINTNEXTLINE(modernize-use-ranges): clang 14 cannot compile the subrange that it returns
  values.erase(std::unique(values.begin(), values.end()), values.end());
  const double spread = Sample(values).spread();
  for (double& value : values) value = std::abs(value);
  const Sample sizes(values);
  const double log_spread = std::log(sizes.quantile(0.84) / sizes.quantile(0.16)) / 2;
  return Magnitude{.median = sizes.quantile(0.5),
                   .spread = spread,
                   .log_variance = log_spread * log_spread / static_cast<double>(sizes.size())};
}

// A new unit multiplies the size and the spread alike. A shift does not.
double unit_ratio(Magnitude before, Magnitude after) {
  const double ratio = after.median / before.median;
  const double least = std::log(tuning::least_unit_change);
  const double error = std::sqrt(before.log_variance + after.log_variance);
  if (!std::isnormal(ratio) || std::abs(std::log(ratio)) < least + (2 * error)) return 1;
  if (before.spread == 0 || after.spread == 0) return before.spread == 0 ? ratio : 1;
  return std::abs(std::log(after.spread / before.spread / ratio)) < least ? ratio : 1;
}

}  // namespace

std::size_t Timeline::place_of(std::uint64_t number) const {
  const auto next = std::ranges::upper_bound(epochs_, number, {}, &Epoch::start);
  return static_cast<std::size_t>(next - epochs_.begin()) - 1;
}

std::vector<Term> Timeline::terms() const {
  std::vector<Term> terms;
  for (const Step& step : steps_) {
    if (!step.offsets) terms.push_back(step.term);
  }
  std::ranges::stable_sort(terms, {}, &Term::kind);
  return terms;
}

void Timeline::open(std::uint64_t start, std::uint64_t noticed) {
  epochs_.push_back({.start = start, .noticed = noticed, .unit = present().unit});
  add_step(Term::Kind::epoch, start);
}

void Timeline::add_step(Term::Kind kind, std::uint64_t start) {
  steps_.insert(std::ranges::upper_bound(steps_, start, {}, &Step::start),
                {.term = {.kind = kind, .low = static_cast<double>(start)}, .offsets = {}});
}

double Timeline::close_from(std::uint64_t number, std::uint64_t earliest) {
  double discount = 1;
  std::uint64_t first_step = std::max(number, earliest);
  for (; epochs_.size() > 1 && present().noticed >= number && present().start >= earliest;
       epochs_.pop_back()) {
    discount *= present().discount;
    first_step = std::min(first_step, present().start);
  }
  std::erase_if(steps_, [&](const Step& step) { return step.start() >= first_step; });
  return discount;
}

void Timeline::forget_before(std::uint64_t number) {
  const auto last = epochs_.begin() + static_cast<std::ptrdiff_t>(place_of(number));
  if (last != epochs_.begin()) epochs_.erase(epochs_.begin() + 1, last);
  std::erase_if(steps_, [&](const Step& step) { return step.offsets && step.start() <= number; });
}

void Timeline::find_units(const RowSample& sample, std::size_t first) {
  const auto rows_of = [&](std::size_t place) {
    const bool is_last = place + 1 == epochs_.size();
    return is_last ? sample.since(present().start)
                   : sample.between(epochs_[place].start, epochs_[place + 1].start);
  };
  first = std::max<std::size_t>(first, 1);
  std::optional<Magnitude> before;
  for (std::size_t place = first; place > 0 && !before && first < epochs_.size(); --place) {
    before = magnitude_of(rows_of(place - 1));
  }
  for (std::size_t place = first; place < epochs_.size(); ++place) {
    const std::optional<Magnitude> after = magnitude_of(rows_of(place));
    if (before) {
      const double unit = epochs_[place - 1].unit * (after ? unit_ratio(*before, *after) : 1);
      epochs_[place].unit = std::clamp(unit, 1e-100, 1e100);
    }
    if (after) before = after;
  }
}

}  // namespace tailwise
