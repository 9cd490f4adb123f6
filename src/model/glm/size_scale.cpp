#include "model/glm/size_scale.hpp"

#include "base/tuning.hpp"
#include "linalg/vector.hpp"

namespace tailwise {

bool is_discrete(const Sample& amounts) {
  return amounts.mode().share > tuning::rare_share + (1.5 / static_cast<double>(amounts.size()));
}

// In a mere tail the quantiles lie ever further apart. Here they jump by more than the body is
// wide, and then come closer together again.
bool has_second_hump(const Sample& residuals) {
  const double stride = std::max(tuning::rare_share / 2, 6 / static_cast<double>(residuals.size()));
  for (const double direction : {1.0, -1.0}) {
    const auto at = [&](double share) {
      return direction * residuals.quantile(0.5 + (direction * share));
    };
    for (int place = 0; (place + 6) * stride < 1; ++place) {
      const double share = place * stride / 2;
      const double gap = at(share + stride) - at(share);
      if (gap > at(share) - at(-0.4) &&
          gap > 0.75 * (at(share + (3 * stride)) - at(share + stride)))
        return true;
    }
  }
  return false;
}

std::vector<SizeLink> candidate_links(const Sample& amounts, bool has_hurdle, bool may_multiply) {
  const double median = amounts.quantile(0.5);
  const double spread = amounts.spread();
  const bool is_one_sided =
      amounts.quantile(tuning::rare_share) > 0 || amounts.quantile(1 - tuning::rare_share) < 0;
  const bool comparable = amounts.size() >= tuning::few_rows && !is_discrete(amounts);
  const bool leans_outwards = amounts.skew(1.2) * median > 0;
  std::vector<SizeLink> links;
  // Far from 0, a logarithm is as good as linear, and only makes the unit a poor guess at the
  // spread.
  const bool is_far =
      spread > 0 && spread < tuning::rare_share * std::abs(median) && amounts.size() > 3;
  if (may_multiply && is_one_sided && !is_far && (has_hurdle || (comparable && leans_outwards))) {
    links.push_back({.logarithmic = true, .unit = median});
    // With little to tell by, amounts on one side of "nothing" are taken to multiply.
    if (!comparable) return links;
  }
  const double unit = spread > 0 ? spread : std::abs(median);
  links.push_back({.origin = median, .unit = unit > 0 ? unit : 1});
  return links;
}

// On a log scale an effect is a percentage, and is no larger for the amounts being noisier.
double SizeScale::signal() const {
  const double variance = square(spread);
  return link.logarithmic ? std::min(tuning::log_signal, tuning::minor_share * variance)
                          : tuning::location_signal * variance;
}

double SizeScale::fit_thresholds(std::span<const Prediction> predictions, Window::Width width,
                                 double least_reach) {
  const auto each = [&](const auto& value_of) {
    std::vector<double> values(predictions.size());
    std::ranges::transform(predictions, values.begin(), value_of);
    return Sample(values);
  };
  const Sample residuals = each([&](Prediction p) { return link.target(p.amount) - p.location; });
  const double least = std::max(tuning::negligible_share * spread, 2 * least_reach);
  if (is_discrete(each([](Prediction p) { return p.amount; })) ||
      (width == Window::Width::best && has_second_hump(residuals)))
    width = Window::Width::whole;
  const auto [fitted, centre] = Window::fit(residuals, least, width);
  window = fitted;
  residual_spread = std::max(residuals.spread(), least);

  const auto excess_of = [&, shift = centre](double residual) {
    return link.logarithmic ? (std::exp(std::min(residual - shift, 30.0)) / link.mean_ratio) - 1
                            : residual - shift;
  };
  if (link.logarithmic) {
    link.mean_ratio = 1;
    const double cap = residuals.quantile(0.9);
    double sum = 0;
    for (const double residual : residuals.sorted()) sum += 1 + excess_of(std::min(residual, cap));
    link.mean_ratio = std::max(sum / static_cast<double>(residuals.size()), 1e-3);
  }
  middle = excess_of(residuals.quantile(0.5));
  const double above = excess_of(residuals.quantile(0.9)) - middle;
  const double below = middle - excess_of(residuals.quantile(0.1));
  const double narrowest = std::max(least, (above + below) / 8);
  edges = {tuning::tail_edge * std::max(above, narrowest),
           -tuning::tail_edge * std::max(below, narrowest)};
  if (width == Window::Width::whole)
    edges = {std::max(edges[0], window.step(1e300) - middle),
             std::min(edges[1], window.step(-1e300) - middle)};

  std::vector<double> centred(residuals.sorted().begin(), residuals.sorted().end());
  for (double& residual : centred) residual -= centre;
  find_spread_slopes(Sample(centred, 256));
  return centre;
}

// By central differences. Only the residuals that belong with the others are stretched.
void SizeScale::find_spread_slopes(const Sample& residuals) {
  spread_slopes = {};
  for (const double residual : residuals.sorted()) {
    if (std::abs(residual) > tuning::tail_edge * residual_spread) continue;
    for (const double direction : {1.0, -1.0}) {
      const double stretched = residual * (1 + (direction / 5));
      const double excess =
          link.logarithmic ? (std::exp(stretched) / link.mean_ratio) - 1 : stretched;
      add_multiple(spread_slopes, direction, split(stretched, excess).values.data());
    }
  }
  const double change = spread_slopes[target::spread];
  for (double& slope : spread_slopes) slope = change > 0 ? slope / change : 0;
  spread_slopes[target::spread] = 0;
}

Targets SizeScale::split(double residual, double excess) const {
  Targets targets;
  targets.step = window.step(residual);
  targets.values[target::spread] =
      std::min(square(residual / residual_spread), square(tuning::tail_edge));
  double taken = std::clamp(excess - middle, edges[1], edges[0]);
  targets.values[target::skew] = middle + taken - targets.step;
  const std::size_t side = taken > 0 ? 0 : 1;
  for (std::size_t number = 0; std::abs(excess - middle) > std::abs(taken); ++number) {
    const bool is_last =
        number + 1 == target::bands_of_side || std::abs(excess - middle) <= 4 * std::abs(taken);
    const double reached = is_last ? excess - middle : 4 * taken;
    targets.values[target::band(side, number)] = reached - taken;
    targets.used = target::band(side, number) + 1;
    taken = reached;
  }
  return targets;
}

Targets SizeScale::split(Prediction prediction) const {
  return split(link.target(prediction.amount) - prediction.location,
               link.excess(prediction.amount, prediction.location));
}

}  // namespace tailwise
