#pragma once

#include <span>
#include <vector>

#include "model/glm/design.hpp"
#include "model/glm/statistics.hpp"
#include "model/observation.hpp"

namespace tailwise {

/// An observation as the regressions see it.
struct Example {
  const Observation* source = nullptr;
  std::size_t block = no_block;
  std::size_t epoch = 0;
  double weight = 1;
  bool is_sized = true;       ///< it is not its action's usual reward
  double amount = 0;          ///< the reward less that, in the model's unit
  PerPart<double> steps{};    ///< the offsets of later epochs that have no column
  PerPart<double> effects{};  ///< the random effects of its levels
};

/// Encoded observations. Their sources belong to someone else.
class Examples {
 public:
  struct Level {
    std::size_t row;
    std::uint64_t category, level;
    bool of_action;
  };

  std::vector<Example> all;

  /// Encodes the sources of `all`. `design` must last.
  void encode(const Design& design);

  [[nodiscard]] std::size_t size() const { return all.size(); }
  [[nodiscard]] const Matrix<float>& contexts() const { return contexts_; }
  [[nodiscard]] const Matrix<float>& actions() const { return actions_; }
  /// Those that have no column.
  [[nodiscard]] std::span<const Level> levels() const { return levels_; }
  /// The id that a level's effect may depend on. An action's own level has the same effect on all.
  [[nodiscard]] std::size_t block_of(const Level& level) const {
    return level.of_action ? no_block : all[level.row].block;
  }
  /// A row of the design matrix, which lasts until the next call.
  [[nodiscard]] Row row(std::size_t index) const;

 private:
  void encode_side(const Encoder& encoder, HashedFeatures Observation::* side, Matrix<float>& rows);

  const Layout* layout_ = nullptr;
  Matrix<float> contexts_, actions_;
  std::vector<Level> levels_;
  Encoded encoded_;
  std::vector<const HashedFeatures*> chunk_;
  mutable Matrix<double> row_;
};

/// The key under which a category's random effects are kept.
inline std::uint64_t category_key(std::uint64_t name, bool of_action) {
  return of_action ? ~name : name;
}

}  // namespace tailwise
