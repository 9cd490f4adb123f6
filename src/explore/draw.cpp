#include "explore/draw.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace tailwise {
namespace {

// An action is open if the bandit gives it a chance.
const std::vector<double>& held_out(std::span<const double> own,
                                    std::optional<std::size_t> control) {
  thread_local std::vector<double> probabilities;
  probabilities.assign(own.size(), 0);
  if (control && own[*control] > 0) {
    probabilities[*control] = 1;
    return probabilities;
  }
  const auto left = static_cast<double>(std::ranges::count_if(own, [](double p) { return p > 0; }));
  for (std::size_t k = 0; k < own.size(); ++k) probabilities[k] = own[k] > 0 ? 1 / left : 0;
  return probabilities;
}

void mix_in(double share, std::span<const double> other, std::span<double> probabilities) {
  for (std::size_t k = 0; k < other.size(); ++k) {
    probabilities[k] = std::min(1.0, ((1 - share) * probabilities[k]) + (share * other[k]));
  }
}

}  // namespace

void Holdout::mix_into(std::span<double> probabilities) const {
  if (share > 0) mix_in(share, held_out(probabilities, control), probabilities);
}

std::size_t Holdout::draw(std::span<double> probabilities, bool is_inside, double uniform) {
  if (share == 0 && !is_inside) return pick(probabilities, uniform);
  const std::vector<double>& held = held_out(probabilities, control);
  const std::size_t index = is_inside ? pick(held, uniform) : pick(probabilities, uniform);
  mix_in(share, held, probabilities);
  share = share * held[index] == 0 ? 0 : std::min(1.0, share * held[index] / probabilities[index]);
  return index;
}

std::size_t pick(std::span<const double> probabilities, double uniform) {
  constexpr std::size_t stretch = 32;  // skipped as a whole, since its terms add up side by side
  std::size_t k = 0;
  for (; k + stretch < probabilities.size(); k += stretch) {
    const double sum = std::reduce(&probabilities[k], &probabilities[k + stretch]);
    if (uniform < sum) break;
    uniform -= sum;
  }
  for (; k + 1 < probabilities.size(); ++k) {
    uniform -= probabilities[k];
    if (uniform < 0) break;
  }
  while (k > 0 && probabilities[k] == 0) --k;  // rounding ran past the last open action
  return k;
}

}  // namespace tailwise
