#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "model/glm/random_effects.hpp"
#include "model/glm/size_scale.hpp"
#include "model/glm/sums.hpp"

namespace tailwise {

/// The two regressions that every reward feeds: the log odds that it is not the usual one, and if
/// so, the location of its amount.
inline constexpr std::size_t chance = 0;
inline constexpr std::size_t location = 1;
inline constexpr std::array both_parts = {chance, location};
template <class T>
using PerPart = std::array<T, 2>;

/// The sufficient statistics of some rows, each as a quadratic around the fit of its time.
struct Statistics {
  struct Category {
    std::uint64_t key = 0;
    LevelSums sums;
    void store(auto& archive) { archive.fields("key", key, "sums", sums); }
  };

  PerPart<Sums> sums;
  PerPart<std::vector<Category>> categories;
  /// Weighted sums of the products of two targets, and in row 0, how many rows reached each.
  Matrix<double> products{target::count, target::count};

  Statistics() : Statistics(Layout()) {}
  explicit Statistics(const Layout& layout);

  void add_size(Row row, double weight, const Targets& targets);
  /// Null if it has no such category.
  LevelSums* find(std::size_t part, std::uint64_t category);
  LevelSums& find_or_add(std::size_t part, std::uint64_t category);

  [[nodiscard]] double events(std::size_t target) const { return products[0][target]; }
  [[nodiscard]] double product(std::size_t first, std::size_t second) const {
    return products[std::max(first, second)][std::min(first, second)];
  }

  void clear_sizes(const Layout& layout);
  // These do to all of it what they do to Sums.
  void scale(double factor);
  void merge(const Statistics& other, std::span<const std::size_t> blocks = {});
  void relayout(const Layout& layout, std::span<const Layout::Move> moves);
  void keep_blocks(std::span<const std::size_t> blocks);

  [[nodiscard]] bool fits(const Layout& layout, std::size_t blocks) const;
  void store(auto& archive) {
    archive.fields("sums", sums, "categories", categories, "products", Unpadded(products));
  }
};

}  // namespace tailwise
