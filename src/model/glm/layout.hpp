#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "features/encoder.hpp"

namespace tailwise {

/// Where each coefficient lies in a row of the design matrix: first 1 and the context, of which
/// each id also has its own copy, then the action's features, then the products of the two.
class Layout {
 public:
  /// With more pairs than this, products share columns by hash.
  static constexpr std::size_t most_products = 512;

  enum class Role : std::uint8_t { constant, plain, selected, epoch, knot, position };
  /// One coordinate of an encoded context or action.
  struct Slot {
    std::uint64_t identity = 0;
    std::uint64_t feature = 0;  ///< equal for the levels of one category
    double variance = 1;
    Role role = Role::constant;
  };
  struct Move {
    std::size_t from, to;
  };

  Layout() : Layout(Encoder(), Encoder()) {}
  Layout(const Encoder& context, const Encoder& action);

  [[nodiscard]] std::span<const Slot> context() const { return context_; }
  [[nodiscard]] std::span<const Slot> action() const { return action_; }
  /// The widths of an encoded context, of an encoded action and of a whole row.
  [[nodiscard]] std::size_t context_width() const { return context_.size(); }
  [[nodiscard]] std::size_t action_width() const { return action_.size(); }
  [[nodiscard]] std::size_t width() const { return width_; }
  /// How much of the context is multiplied by the action's features: all but epochs and positions.
  [[nodiscard]] std::size_t crossed_width() const { return crossed_width_; }
  [[nodiscard]] bool is_hashed() const {
    return (crossed_width_ - 1) * (action_width() - 1) > most_products;
  }

  /// The column of context[i] * action[j]. Both encodings start with 1, so this covers all.
  [[nodiscard]] std::size_t column(std::size_t i, std::size_t j) const {
    return j == 0 ? i : columns_[((j - 1) * crossed_width_) + i];
  }
  void expand(const float* context, const float* action, double* row) const;

  /// Where the columns of `old` go on here.
  [[nodiscard]] std::vector<Move> moves_from(const Layout& old) const;
  /// The same for sums over rows that come before each new epoch, whose column is 1 for them.
  [[nodiscard]] std::vector<Move> moves_of_past_from(const Layout& old) const;

 private:
  [[nodiscard]] std::size_t first_product() const { return context_width() + action_width() - 1; }

  std::vector<Slot> context_, action_;
  std::size_t crossed_width_, width_;
  std::vector<std::uint32_t> columns_;
};

}  // namespace tailwise
