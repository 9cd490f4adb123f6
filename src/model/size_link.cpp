#include "model/size_link.hpp"

namespace tailwise {
namespace {

SizeLink logarithm_from(double origin, const Sample& rewards) {
  return {.logarithmic = true, .origin = origin, .unit = rewards.quantile(0.5) - origin};
}

}  // namespace

bool is_discrete(const Sample& rewards) {
  return rewards.mode().share > 0.08 + (1.5 / static_cast<double>(rewards.size()));
}

std::optional<double> find_atom(const Sample& rewards,
                                const std::function<bool(double)>& is_one_constant_action) {
  const auto [commonest, share] = rewards.mode();
  if (share == 1) return commonest;
  if (share * static_cast<double>(rewards.size()) < 1.5) return std::nullopt;
  if (share >= 0.5 && !is_one_constant_action(commonest)) return commonest;
  // Less is enough at either end: zeros would bend a logarithm, and timeouts outweigh all else.
  std::optional<double> atom;
  double most_weight = 0;
  for (const double end : {rewards.quantile(0.015), rewards.quantile(0.985)}) {
    const auto count = static_cast<double>(std::ranges::count(rewards.sorted(), end));
    const double weight = count * std::abs(end - rewards.quantile(0.5));
    if (count < std::max(2.0, 0.02 * static_cast<double>(rewards.size())) ||
        weight <= most_weight || is_one_constant_action(end))
      continue;
    atom = end;
    most_weight = weight;
  }
  return atom;
}

std::vector<SizeLink> candidate_links(const Sample& rewards, std::optional<double> atom) {
  const double median = rewards.quantile(0.5);
  const double spread = rewards.spread();
  const int side = rewards.skew(1.5);
  const bool comparable = rewards.size() >= 32 && !is_discrete(rewards);
  std::vector<SizeLink> links;
  if (atom && ((rewards.quantile(0.03) > *atom && side >= 0) ||
               (rewards.quantile(0.97) < *atom && side <= 0))) {
    links.push_back(logarithm_from(*atom, rewards));
    // With little to tell by, amounts on one side of "nothing" are taken to multiply.
    if (!comparable) return links;
  } else if (side != 0 && comparable) {
    // The origin is unknown, so that an offset cannot matter: try one near the end and one beyond.
    const double end = rewards.quantile(side > 0 ? 0.005 : 0.995);
    for (const double margin : {0.03, 0.5}) {
      links.push_back(logarithm_from(end - (margin * (median - end)), rewards));
    }
  }
  std::erase_if(links, [](const SizeLink& link) { return link.unit == 0; });
  const SizeLink additive{.origin = median,
                          .unit = spread > 0 ? spread : std::abs(median - atom.value_or(0))};
  links.push_back(additive);
  return links;
}

}  // namespace tailwise
