#include "model/glm/inverse_link.hpp"

#include <algorithm>
#include <cmath>

#include "base/tuning.hpp"
#include "linalg/vectorized.hpp"
#include "model/glm/statistics.hpp"

namespace tailwise {
namespace {

constexpr float largest = 1e15F;  // so that squares stay finite

float bounded(double value) {
  return static_cast<float>(std::clamp<double>(value, -largest, largest));
}
float bounded(float value) {
  return lesser(greater(value, -largest), largest);
}  // also if it is NaN

// These two leave in `gains` the derivative of each mean, for the delta method.
void find_sizes(const InverseLink& link, Matrix<float>& lines, float* means, float* gains) {
  const std::size_t count = lines.columns();
  float* const locations = lines[location];
  const float* const tails = lines[tail_line];
  const float offset = bounded(link.offset);
  const float slope = bounded(link.slope);
  const float level = bounded(link.level);
  if (!link.logarithmic) {
    for_padded(count, [=](std::size_t k, std::size_t) {
      means[k] = bounded(offset + (slope * (level + (locations[k] + tails[k]))));
      gains[k] = 1;
    });
    return;
  }
  // Odd features must not promise far more than any reward has been. The order is kept.
  for_padded(count, [=, ceiling = bounded(link.ceiling)](std::size_t k, std::size_t) {
    locations[k] = lesser(lesser(locations[k], ceiling + ((locations[k] - ceiling) / 10)), 30.0F);
  });
  kernels().exp(locations, count);
  // A linear tail must not turn a product negative, unless amounts of the other sign really weigh.
  const float gain = greater(1 + level, 0.5F);
  for_padded(count,
             [=, least = 1 + level < gain ? -largest : gain / 10](std::size_t k, std::size_t) {
               const float scale = slope * locations[k];
               means[k] = bounded(offset + (scale * greater(1 + level + tails[k], least)));
               gains[k] = bounded(std::abs(scale * gain));
             });
}

void apply_chance(const InverseLink& link, Matrix<float>& lines, float* means, float* gains) {
  float* const odds = lines[chance];
  kernels().exp(odds, lines.columns());
  for_padded(lines.columns(), [=, balance = static_cast<float>(std::min(link.balance, 1e7))](
                                  std::size_t k, std::size_t) {
    const float miss = 1 / (1 + odds[k]);
    const float hit = odds[k] * miss;
    const float by_chance = means[k] * miss;
    gains[k] = hit * std::sqrt((by_chance * by_chance) + (balance * gains[k] * gains[k]));
    means[k] *= hit;
  });
}

}  // namespace

void InverseLink::apply(Matrix<float>& lines, Scores& scores) const {
  scores.base = base;
  scores.unit = unit;
  float* const means = scores.means.data();
  float* const errors = scores.errors.data();
  vectorized([&] {
    find_sizes(*this, lines, means, errors);
    if (has_hurdle) apply_chance(*this, lines, means, errors);
    if (scores.doubt_share > 0) {
      for_padded(scores.count, [=, doubts = scores.doubts.data()](std::size_t k, std::size_t) {
        doubts[k] *= errors[k];
      });
    }
    // Rows like those already seen keep coming by themselves. An error is worth more, the further
    // it exceeds theirs: this is the bonus of MOSS (Audibert and Bubeck, 2009), for any features.
    float* const variances = lines[variance_line];
    float* const neglect = lines[tail_line];
    for_padded(scores.count, [=, inverse = static_cast<float>(1 / (usual_variance + 1e-30))](
                                 std::size_t k, std::size_t) {
      neglect[k] = lesser(variances[k] * inverse, 1e6F);
    });
    kernels().signed_log(neglect, scores.count);
    for_padded(scores.count, [=](std::size_t k, std::size_t) {
      errors[k] = bounded(errors[k] * std::sqrt(variances[k] * neglect[k]));
    });
    if (!logarithmic) return;
    // An error multiplies, so it reaches further away from 0 than towards it: by (exp(x) - 1) / x.
    for_padded(scores.count,
               [=, origin = has_hurdle ? 0 : bounded(offset),
                reach = static_cast<float>(tuning::optimism)](std::size_t k, std::size_t) {
                 const float mean = means[k] - origin;
                 const float x = lesser(reach * errors[k] / (std::abs(mean) + 1e-30F), 4.0F);
                 const float factor = 1 + (x * (0.5F + (x / 6)));
                 errors[k] = mean > 0 ? errors[k] * factor : errors[k] / factor;
               });
    // A reward teaches as much in a context where little is at stake, and costs less there.
    if (usual_mean == 0) return;
    float best = -largest;
    for (std::size_t k = 0; k < scores.count; ++k) best = greater(means[k], best);
    const auto factor = static_cast<float>(
        1 / std::clamp(std::abs(best) / usual_mean, tuning::least_stakes, tuning::greatest_stakes));
    for_padded(scores.count, [=](std::size_t k, std::size_t) { errors[k] *= factor; });
  });
}

}  // namespace tailwise
