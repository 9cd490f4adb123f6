#include "model/glm/random_effects.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <boost/sort/flat_stable_sort/flat_stable_sort.hpp>

#include "base/hash.hpp"
#include "base/tuning.hpp"
#include "linalg/vector.hpp"
#include "model/glm/variance_components.hpp"

namespace tailwise {
namespace {

using Cells = std::span<const LevelSums::Cell>;

bool comes_before(const LevelSums::Cell& first, const LevelSums::Cell& second) {
  return std::pair(first.level, first.block) < std::pair(second.level, second.block);
}

void for_each_level(Cells cells, const auto& visit) {
  for (std::size_t first = 0, last = 0; first < cells.size(); first = last) {
    while (last < cells.size() && cells[last].level == cells[first].level) ++last;
    visit(cells.subspan(first, last - first));
  }
}

Likelihood likelihood_of(const LevelSums::Cell& cell, double noise) {
  return {.precision = cell.weight / noise, .score = cell.total / noise};
}

double variance_of(const LevelSums::Cell& cell, double own_variance) {
  return cell.block == 0 ? 0 : own_variance;
}

// Of a level's common effect, with those on its ids integrated out.
Likelihood common_likelihood(Cells level, double own_variance, double noise) {
  Likelihood common;
  for (const LevelSums::Cell& cell : level) {
    const double kept = 1 / (noise + (variance_of(cell, own_variance) * cell.weight));
    common.precision += cell.weight * kept;
    common.score += cell.total * kept;
  }
  return common;
}

double log_factor(Likelihood likelihood, double variance) {
  const double spread = 1 + (variance * likelihood.precision);
  return ((variance * square(likelihood.score) / spread) - std::log(spread)) / 2;
}

}  // namespace

void LevelSums::add(std::uint64_t level, std::size_t block, double weight, double residual) {
  cells_.push_back({.level = level,
                    .block = static_cast<std::uint32_t>(block + 1),
                    .weight = weight,
                    .total = weight * residual});
  if (waiting() > most_cells) settle();
}

void LevelSums::scale(double factor) {
  for (Cell& cell : cells_) {
    const double kept = cell.weight < 1e-100 ? 0 : factor;
    cell.weight *= kept;
    cell.total *= kept;
  }
}

void LevelSums::merge(const LevelSums& other, std::span<const std::size_t> blocks) {
  for (Cell cell : other.cells_) {
    if (cell.block > 0 && cell.block <= blocks.size()) {
      cell.block = static_cast<std::uint32_t>(blocks[cell.block - 1] + 1);
    }
    cells_.push_back(cell);
  }
}

void LevelSums::keep_blocks(std::span<const std::size_t> blocks) {
  KeyMap<std::uint32_t> next;
  for (const std::size_t block : blocks) next.emplace(mix(block + 1), next.size() + 1);
  for (Cell& cell : cells_) {
    const auto found = next.find(mix(cell.block));
    cell.block = found == next.end() ? 0 : found->second;
  }
  settled_ = 0;
}

std::span<const LevelSums::Cell> LevelSums::settle() {
  if (waiting() == 0) return cells_;
  const auto middle = cells_.begin() + static_cast<std::ptrdiff_t>(settled_);
  boost::sort::flat_stable_sort(middle, cells_.end(), comes_before);
  std::ranges::inplace_merge(cells_, middle, comes_before);
  std::size_t last = 0;
  for (const Cell& cell : std::span(cells_).subspan(1)) {
    if (comes_before(cells_[last], cell)) {
      cells_[++last] = cell;
    } else {
      cells_[last].weight += cell.weight;
      cells_[last].total += cell.total;
    }
  }
  cells_.resize(last + 1);
  if (cells_.size() > most_cells) {
    const auto rank = [](const Cell& cell) { return std::pair(cell.weight, cell.level); };
    const auto kept = cells_.end() - (most_cells * 7 / 8);
    std::ranges::nth_element(cells_, kept, {}, rank);
    cells_.erase(cells_.begin(), kept);
    std::ranges::sort(cells_, comes_before);
  }
  settled_ = cells_.size();
  return cells_;
}

RandomEffects::Variances RandomEffects::find_variances(Cells cells, double signal, double noise) {
  constexpr std::size_t enough_cells = 1U << 15U;  // their order is that of hashes, so random
  cells = cells.first(std::min(cells.size(), enough_cells));
  const double guess = tuning::minor_share * signal;
  const auto variance_from = [&](const VarianceEvidence& evidence) {
    double strength = 1;
    find_strengths({&evidence, 1}, {.none = tuning::null_chance, .few = 0}, {&strength, 1});
    return guess * strength;
  };
  Variances found{.common = guess, .own = guess};
  std::vector<Likelihood> family;
  for (int turn = 0; turn < 2; ++turn) {
    VarianceEvidence of_common;
    VarianceEvidence of_own;
    for_each_level(cells, [&](Cells level) {
      const Likelihood common = common_likelihood(level, found.own, noise);
      of_common.add({&common, 1}, guess);
    });
    found.common = variance_from(of_common);
    for_each_level(cells, [&](Cells level) {
      family.clear();
      for (const LevelSums::Cell& cell : level) {
        if (cell.block > 0) family.push_back(likelihood_of(cell, noise));
      }
      if (!family.empty()) of_own.add(family, guess, found.common);
    });
    found.own = variance_from(of_own);
  }
  return found;
}

double RandomEffects::log_evidence(Cells cells, Variances variances, double noise) {
  double sum = 0;
  for_each_level(cells, [&](Cells level) {
    sum += log_factor(common_likelihood(level, variances.own, noise), variances.common);
    for (const LevelSums::Cell& cell : level) {
      sum += log_factor(likelihood_of(cell, noise), variance_of(cell, variances.own));
    }
  });
  return sum;
}

RandomEffects::RandomEffects(std::uint64_t category, Cells cells, Variances variances, double noise)
    : category_(category), variances_(variances) {
  cells_.reserve(cells.size());
  for_each_level(cells, [&](Cells level) {
    const Likelihood common = common_likelihood(level, variances.own, noise);
    const double common_variance = variances.common / (1 + (variances.common * common.precision));
    const double common_mean = common_variance * common.score;
    for (const LevelSums::Cell& cell : level) {
      if (cell.block == 0) continue;
      const auto [precision, score] = likelihood_of(cell, noise);
      const double variance = variances.own / (1 + (variances.own * precision));
      cells_.push_back({.block = cell.block,
                        .mean = static_cast<float>(variance * (score - (precision * common_mean))),
                        .variance = static_cast<float>(variance)});
    }
    levels_.push_back({.key = level[0].level,
                       .end = static_cast<std::uint32_t>(cells_.size()),
                       .mean = static_cast<float>(common_mean),
                       .variance = static_cast<float>(common_variance)});
  });
  index();
}

bool RandomEffects::index() {
  places_.reserve(levels_.size());
  for (std::uint32_t i = 0; i < levels_.size(); ++i) places_.emplace(mix(levels_[i].key), i);
  return std::ranges::is_sorted(levels_, {}, &Level::end) &&
         (levels_.empty() || levels_.back().end == cells_.size());
}

std::size_t RandomEffects::find(std::uint64_t level) const {
  const auto found = places_.find(mix(level));
  return found == places_.end() ? levels_.size() : found->second;
}

RandomEffects::Effect RandomEffects::effect(std::size_t place, std::size_t block) const {
  const auto wanted = static_cast<std::uint32_t>(block + 1);
  Effect found{.mean = 0,
               .common_variance = static_cast<float>(variances_.common),
               .own_variance = static_cast<float>(variances_.own)};
  if (place == levels_.size()) return found;
  const Level& level = levels_[place];
  found.mean = level.mean;
  found.common_variance = level.variance;
  const auto last = cells_.begin() + level.end;
  const auto cell = std::ranges::lower_bound(
      cells_.begin() + (place == 0 ? 0 : levels_[place - 1].end), last, wanted, {}, &Cell::block);
  if (cell != last && cell->block == wanted) {
    found.mean += cell->mean;
    found.own_variance = cell->variance;
  }
  return found;
}

}  // namespace tailwise
