#include "model/glm/statistics.hpp"

#include <algorithm>

#include "linalg/vector.hpp"

namespace tailwise {

Statistics::Statistics(const Layout& layout) : sums{Sums(layout, 1), Sums(layout, target::count)} {}

void Statistics::add_size(Row row, double weight, const Targets& targets) {
  const std::span<const double> values = std::span(targets.values).first(targets.used);
  sums[location].add_regressors(row, weight);
  sums[location].add_targets(row, weight, values);
  for (std::size_t t = target::spread; t < values.size(); ++t) {
    if (values[t] == 0) continue;
    products[0][t] += weight;
    add_multiple({products[t], t + 1}, weight * values[t], values.data());
  }
}

LevelSums* Statistics::find(std::size_t part, std::uint64_t category) {
  const auto found = std::ranges::find(categories[part], category, &Category::key);
  return found == categories[part].end() ? nullptr : &found->sums;
}

LevelSums& Statistics::find_or_add(std::size_t part, std::uint64_t category) {
  if (LevelSums* const found = find(part, category)) return *found;
  return categories[part].emplace_back(Category{.key = category, .sums = {}}).sums;
}

void Statistics::clear_sizes(const Layout& layout) {
  sums[location] = Sums(layout, target::count);
  categories[location].clear();
  products.reset(target::count, target::count);
}

void Statistics::scale(double factor) {
  for (const std::size_t part : both_parts) {
    sums[part].scale(factor);
    for (Category& category : categories[part]) category.sums.scale(factor);
  }
  for (double& sum : products.flat()) sum = std::abs(sum) < 1e-100 ? 0 : sum * factor;
}

void Statistics::merge(const Statistics& other, std::span<const std::size_t> blocks) {
  for (const std::size_t part : both_parts) {
    sums[part].merge(other.sums[part], blocks);
    for (const Category& theirs : other.categories[part]) {
      find_or_add(part, theirs.key).merge(theirs.sums, blocks);
    }
  }
  add_multiple(products.flat(), 1, other.products[0]);
}

void Statistics::relayout(const Layout& layout, std::span<const Layout::Move> moves) {
  for (Sums& part : sums) part.relayout(layout, moves);
}

void Statistics::keep_blocks(std::span<const std::size_t> blocks) {
  for (const std::size_t part : both_parts) {
    sums[part].keep_blocks(blocks);
    for (Category& category : categories[part]) category.sums.keep_blocks(blocks);
  }
}

bool Statistics::fits(const Layout& layout, std::size_t blocks) const {
  return sums[chance].fits(layout, 1, blocks) &&
         sums[location].fits(layout, target::count, blocks) && products.rows() == target::count &&
         products.columns() == target::count;
}

}  // namespace tailwise
