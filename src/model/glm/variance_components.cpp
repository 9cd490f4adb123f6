#include "model/glm/variance_components.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "base/tuning.hpp"
#include "linalg/vector.hpp"

namespace tailwise {
namespace {

using OnGrid = VarianceEvidence::OnGrid;
constexpr std::size_t grid_size = VarianceEvidence::grid_size;
constexpr OnGrid grid = VarianceEvidence::grid;

// One account of a group: each set's variance is drawn from `shares` of the grid.
struct Hypothesis {
  OnGrid shares{};
  double log_weight = 0;
  bool is_sparse = false;
};

// The first says that no set matters. In the others all do or some do, with a slab around one
// point.
std::vector<Hypothesis> make_hypotheses() {
  std::vector<Hypothesis> all = {{.shares = {1}}};
  double total = 0;
  for (std::size_t centre = 1; centre < grid_size; ++centre) {
    for (const double included : {square(tuning::sparse_share), tuning::sparse_share, 1.0}) {
      Hypothesis& next = all.emplace_back();
      next.is_sparse = included < 1;
      next.shares[0] = 1 - included;
      next.shares[centre - 1] += included / 8;
      next.shares[centre] += included * 3 / 4;
      next.shares[std::min(centre + 1, grid_size - 1)] += included / 8;
      const double z = std::log(included * grid[centre]) / tuning::guess_log_error;
      next.log_weight = -2 * std::log1p(z * z / 3);  // Student's t, so that a poor guess gives way
      if (next.is_sparse) next.log_weight -= std::numbers::ln2;
      total += std::exp(next.log_weight);
    }
  }
  for (Hypothesis& each : std::span(all).subspan(1)) each.log_weight -= std::log(total);
  return all;
}

OnGrid relative_likelihoods(const VarianceEvidence& set) {
  OnGrid factors = set.log_factors();
  const double most = std::ranges::max(factors);
  for (double& factor : factors) factor = std::exp(std::max(factor - most, -200.0));
  return factors;
}

}  // namespace

void VarianceEvidence::multiply_determinants(const OnGrid& factors) {
  for (std::size_t g = 0; g < grid_size; ++g) determinants_[g] *= factors[g];
  if (determinants_.back() < 1e150) return;
  for (std::size_t g = 0; g < grid_size; ++g) {
    sums_[g] -= std::log(determinants_[g]);
    determinants_[g] = 1;
  }
}

void VarianceEvidence::add(std::span<const Likelihood> family, double guess,
                           double common_variance) {
  OnGrid precisions{};
  OnGrid scores{};
  OnGrid factors{};
  for (const auto [precision, score] : family) {
    for (std::size_t g = 0; g < grid_size; ++g) {
      factors[g] = 1 + (grid[g] * guess * precision);
      const double kept = 1 / factors[g];
      sums_[g] += grid[g] * guess * score * score * kept;
      precisions[g] += precision * kept;
      scores[g] += score * kept;
    }
    multiply_determinants(factors);
  }
  if (common_variance == 0) return;
  for (std::size_t g = 0; g < grid_size; ++g) {
    factors[g] = 1 + (common_variance * precisions[g]);
    sums_[g] += common_variance * scores[g] * scores[g] / factors[g];
  }
  multiply_determinants(factors);
}

OnGrid VarianceEvidence::log_factors() const {
  OnGrid factors{};
  for (std::size_t g = 0; g < grid_size; ++g)
    factors[g] = (sums_[g] - std::log(determinants_[g])) / 2;
  return factors;
}

void find_strengths(std::span<const VarianceEvidence> sets, Sparsity sparsity,
                    std::span<double> strengths) {
  static const std::vector<Hypothesis> hypotheses = make_hypotheses();
  std::vector<OnGrid> likelihoods(sets.size());
  std::ranges::transform(sets, likelihoods.begin(), relative_likelihoods);

  std::vector<std::vector<double>> marginals;  // of each hypothesis and set
  std::vector<double> weights;
  for (const Hypothesis& hypothesis : hypotheses) {
    std::vector<double>& of_sets = marginals.emplace_back(sets.size());
    std::ranges::transform(likelihoods, of_sets.begin(), [&](const OnGrid& likelihood) {
      return dot(hypothesis.shares, likelihood.data());
    });
    const double prior =
        weights.empty()
            ? sparsity.none
            : 2 * (1 - sparsity.none) * (hypothesis.is_sparse ? sparsity.few : 1 - sparsity.few);
    weights.push_back(std::log(prior) + hypothesis.log_weight + log_product(of_sets));
  }
  const double most = std::ranges::max(weights);
  for (double& weight : weights) weight = std::exp(std::max(weight - most, -200.0));

  for (std::size_t set = 0; set < sets.size(); ++set) {
    OnGrid prior{};
    for (std::size_t h = 0; h < hypotheses.size(); ++h) {
      add_multiple(prior, weights[h] / marginals[h][set], hypotheses[h].shares.data());
    }
    double variances = 0;
    double total = 0;
    for (std::size_t g = 0; g < grid_size; ++g) {
      const double weight = prior[g] * likelihoods[set][g];
      variances += weight * grid[g];
      total += weight;
    }
    strengths[set] = total > 0 ? variances / total : 1;
  }
}

}  // namespace tailwise
