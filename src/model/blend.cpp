#include "model/blend.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "linalg/vector.hpp"
#include "linalg/vectorized.hpp"

namespace tailwise {
namespace {

double usual_variance(const Regression& regression) {
  return regression.noise * regression.determined / (regression.sums.weight() + 1);
}

}  // namespace

void Scores::expected(double sign, std::vector<double>& rewards) const {
  rewards.assign(values.data(), values.data() + count);
  vectorized([count = count, from = sign * base, step = sign * unit, each = rewards.data()] {
    for (std::size_t k = 0; k < count; ++k)
      each[k] = lesser(greater(from + (step * each[k]), -1e308), 1e308);
  });
}

Blend::Blend(const ChanceModel* chance, const SizeModel& size, double sized_share)
    : base_(size.link().origin),
      unit_(std::abs(size.link().unit)),
      has_atom_(chance != nullptr),
      logarithmic_(size.link().logarithmic),
      slope_(std::copysign(size.link().mean_ratio, size.link().unit)),
      level_(size.tail().level),
      ceiling_(static_cast<float>(size.highest_target())) {
  const Regression& body = size.body();
  const double p = has_atom_ ? sized_share : 1;
  // Values are measured from where most rewards are, or from where the logarithm starts.
  if (p < 0.5 && !logarithmic_) base_ = chance->atom;
  const auto relative = [&](double reward) {
    return std::clamp((reward - base_) / unit_, -1e12, 1e12);
  };
  offset_ = relative(size.link().origin);
  atom_ = has_atom_ ? relative(chance->atom) : 0;

  // A linear tail must not turn a product negative, unless rewards of the other sign really weigh.
  const bool crosses = logarithmic_ && 1 + level_ < 0.5;

  const double gain = logarithmic_ ? std::max(1 + level_, 0.5) : 1;
  least_gain_ = crosses ? -1e15 : 0.1 * gain;
  const double typical_size = offset_ + (slope_ * (logarithmic_ ? gain : level_));
  typical_ =
      ((1 - p) * std::abs(atom_)) + (p * std::max(std::abs(typical_size), logarithmic_ ? 0 : 1.0));
  bend_ = p < 0.5 ? 0.1 * typical_ : 3;
  if (logarithmic_) bend_ = crosses ? p : 1e-6 * p;

  // Exploring by all of the tail's variance would cost more than it finds.
  inflation_ = 1 + (0.3 * size.tail().noise / square(gain) / body.noise);
  // A few wild ratios can make that any size, and would turn a product's exploration into an even
  // split.
  if (logarithmic_) inflation_ = std::min(inflation_, 10.0);
  if (has_atom_) {
    balance_ =
        inflation_ * body.noise * (chance->regression.sums.weight() + 1) / (body.sums.weight() + 1);
  }
  chance_weight_ = square((typical_size - atom_) * p * (1 - p));
  size_weight_ = square(slope_ * gain * p);
  const double total = chance_weight_ + (balance_ * size_weight_);
  chance_weight_ /= total;
  size_weight_ /= total;
  tail_weight_ = size_weight_ / square(gain);  // a product's tail counts relative to its level
  // An action that is known half as well as the usual row has half of its error explored.
  usual_variance_ = static_cast<float>(
      2 * ((body_weight() * usual_variance(body)) +
           (has_atom_ ? chance_weight_ * usual_variance(chance->regression) : 0)) +
      1e-30);
}

void Blend::apply_size(Matrix<float>& lines, double* values, double* gains) const {
  const std::size_t count = lines.columns();
  float* const body = lines[body_line];
  const float* const tail = lines[tail_line];
  const double offset = offset_;  // copies, which the stores below cannot alias
  const double slope = slope_;
  const double level = level_;
  if (!logarithmic_) {
    for_padded(count, [=](std::size_t k, std::size_t) {
      values[k] = offset + (slope * (level + (body[k] + tail[k])));
    });
    if (has_atom_) std::fill_n(gains, padded<float>(count), 1);
    return;
  }
  // Odd features must not promise far more than any reward has been. The order is kept.
  for_padded(count, [=, ceiling = ceiling_](std::size_t k, std::size_t) {
    body[k] = lesser(lesser(body[k], ceiling + (0.1F * (body[k] - ceiling))), 40.0F);
  });
  kernels().exp(body, count);
  const double gain = std::max(1 + level, 0.5);
  for_padded(count, [=, least_gain = least_gain_](std::size_t k, std::size_t) {
    const double scale = slope * body[k];
    values[k] = offset + (scale * greater(1 + level + tail[k], least_gain));
    gains[k] = square(scale * gain);
  });
}

void Blend::apply_chance(Matrix<float>& lines, double* values, double* gains) const {
  float* const odds = lines[chance_line];
  kernels().exp(odds, lines.columns());
  for_padded(lines.columns(), [=, atom = atom_, balance = balance_](std::size_t k, std::size_t) {
    const double miss = 1 / (1 + double{odds[k]});
    const double hit = odds[k] * miss;
    gains[k] = hit * hit * (square((values[k] - atom) * miss) + (balance * gains[k]));
    values[k] = (hit * values[k]) + (miss * atom);
  });
}

// Errors become factors, so merit is a logarithm, which turns linear near 0.
void Blend::take_logarithms(bool has_context, Scores& scores) const {
  const double* const values = scores.values.data();
  const double* const gains = scores.gains.data();
  float* const merits = scores.merits.data();
  float* const errors = scores.errors.data();
  for_padded(scores.count, [=, bend = bend_, inverse_bend = 1 / bend_](std::size_t k, std::size_t) {
    merits[k] = static_cast<float>(lesser(greater(values[k] * inverse_bend, -1e37), 1e37));
    errors[k] *= static_cast<float>(std::sqrt(gains[k]) / (bend + std::abs(values[k])));
  });
  kernels().signed_log(merits, scores.count);
  if (!has_context) return;
  std::fill(scores.values.begin() + static_cast<std::ptrdiff_t>(scores.count), scores.values.end(),
            values[0]);
  Lanes<double> best;
  best.fill(values[0]);
  for_padded(scores.count,
             [&](std::size_t k, std::size_t lane) { best[lane] = greater(values[k], best[lane]); });
  scores.stakes = std::abs(reduce_lanes(best, greater)) / typical_;
}

void Blend::apply(Matrix<float>& lines, bool has_context, Scores& scores) const {
  const std::size_t count = lines.columns();
  scores.count = count;
  scores.base = base_;
  scores.unit = unit_;
  scores.stakes = 1;
  if (scores.values.size() != lines.stride()) {
    for (auto* list : {&scores.values, &scores.gains}) list->resize(lines.stride());
    for (auto* list : {&scores.merits, &scores.errors}) list->resize(lines.stride());
  }
  float* const merits = scores.merits.data();
  float* const errors = scores.errors.data();
  vectorized([&] {
    // Rows like those already seen keep coming by themselves. Only what is known worse than they
    // are, an action that has been neglected, is worth paying for.
    for_padded(count,
               [=, usual = usual_variance_, variances = lines[variance_line],
                body = lines[body_line], tail = lines[tail_line]](std::size_t k, std::size_t) {
                 errors[k] = std::sqrt(variances[k]) * (variances[k] / (variances[k] + usual));
                 merits[k] = greater(body[k] + tail[k], Scores::closed / 2);  // also if it is NaN
               });
    apply_size(lines, scores.values.data(), scores.gains.data());
    if (has_atom_) apply_chance(lines, scores.values.data(), scores.gains.data());
    if (has_atom_ || logarithmic_) take_logarithms(has_context, scores);

    const std::size_t last = lines.stride() - lane_count;
    for_padded(lane_count,
               [=, used = static_cast<std::uint32_t>(count - last)](std::size_t, std::size_t lane) {
                 const bool is_used = static_cast<std::uint32_t>(lane) < used;
                 const float merit = merits[last + lane];
                 const float error = errors[last + lane];
                 merits[last + lane] = is_used ? merit : Scores::closed;
                 errors[last + lane] = is_used ? error : 1;
               });
  });
}

}  // namespace tailwise
