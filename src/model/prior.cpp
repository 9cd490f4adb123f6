#include "model/prior.hpp"

#include <algorithm>
#include <numeric>

namespace tailwise {
namespace {

constexpr double intercept_variance = 400;  // relative to the signal: as good as free

// Positions among the groups, which start with the context's.
constexpr std::size_t action_features = 1;
constexpr std::size_t products = 2;
constexpr std::size_t ids = 3;
constexpr std::size_t id_slopes = 4;

std::vector<double> ridge_of(std::vector<double> variances, double noise, double weight) {
  for (double& value : variances) value = std::max(noise / value, 1e-11 * weight);
  return variances;
}

}  // namespace

Prior::Prior(const Layout& layout, double signal, double slopes) : signal_(signal) {
  const auto group = [&](std::size_t first, std::size_t last, bool own, double guess) {
    const auto columns = layout.variances().subspan(first, last - first);
    return Group{.first = first,
                 .last = last,
                 .own = own,
                 .energy = std::reduce(columns.begin(), columns.end()),
                 .guess = guess};
  };
  groups_ = {group(1, layout.context_width(), false, 1),
             group(layout.context_width(), layout.first_product(), false, 1),
             group(layout.first_product(), layout.width(), false, slopes / 2), group(0, 1, true, 1),
             group(1, layout.context_width(), true, slopes)};
  groups_[products].sparse = groups_[id_slopes].sparse = true;
  // What features can explain should go to them, and so carry over to new ids.
  groups_[ids].sparse = layout.action_width() == 1;
  variances_.shared.assign(layout.width(), intercept_variance * signal);
  variances_.own.resize(layout.context_width());
  spread_evenly();
}

Prior Prior::for_layout(const Layout& layout, double signal) const {
  Prior next(layout, signal);
  for (std::size_t g = 0; g < groups_.size(); ++g) next.groups_[g].strength = groups_[g].strength;
  next.spread_evenly();
  return next;
}

double Prior::guessed_variance(const Group& group) const {
  return signal_ * group.guess / std::max(group.energy, 1.0);
}

void Prior::spread_evenly() {
  for (const Group& group : groups_) {
    std::vector<double>& variances = group.own ? variances_.own : variances_.shared;
    for (std::size_t j = group.first; j < group.last; ++j) {
      variances[j] = guessed_variance(group) * group.strength;
    }
  }
}

PerColumn Prior::ridge(double noise, double weight) const {
  return {.shared = ridge_of(variances_.shared, noise, weight), .own = own_ridge(noise, weight)};
}

std::vector<double> Prior::own_ridge(double noise, double weight) const {
  return ridge_of(variances_.own, noise, weight);
}

double Prior::choice_signal(bool has_ids) const {
  double sum = 0;
  for (const Group& group : std::span(groups_).subspan(action_features)) {
    if (has_ids || !group.own)
      sum += guessed_variance(group) * std::max(group.strength, 1.0) * group.energy;
  }
  return sum;
}

void Prior::update(const Evidence& evidence) {
  // The guess counts as this many well-measured coefficients, and the group as this many for a
  // column.
  constexpr double group_anchor = 8;
  constexpr double column_anchor = 8;
  groups_[action_features].sparse = evidence.determined.own[0] > 0;  // if they compete with ids
  for (Group& group : groups_) {
    const auto part = [&](auto& both) -> auto& { return group.own ? both.own : both.shared; };
    std::vector<double>& variances = part(variances_);
    const std::vector<double>& squares = part(evidence.squares);
    const std::vector<double>& determined = part(evidence.determined);
    double sum = group_anchor;
    double count = group_anchor;
    for (std::size_t j = group.first; j < group.last; ++j) {
      sum += squares[j] * group.strength / variances[j];
      count += determined[j];
    }
    group.strength = std::clamp(sum / count, 1e-4, 1e4);
    const double typical = guessed_variance(group) * group.strength;
    for (std::size_t j = group.first; j < group.last; ++j) {
      variances[j] = group.last - group.first == 1 ? typical
                                                   : (squares[j] + (column_anchor * typical)) /
                                                         (determined[j] + column_anchor);
      if (group.sparse) variances[j] = std::max(variances[j], 0.3 * part(evidence.demanded)[j]);
    }
  }
}

bool Prior::fits(const Layout& layout) const {
  return variances_.shared.size() == layout.width() &&
         variances_.own.size() == layout.context_width() &&
         std::ranges::equal(groups_, Prior(layout, 1).groups_, [](const Group& a, const Group& b) {
           return a.first == b.first && a.last == b.last && a.own == b.own;
         });
}

}  // namespace tailwise
