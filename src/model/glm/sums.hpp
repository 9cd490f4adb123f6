#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "linalg/matrix.hpp"
#include "model/glm/layout.hpp"

namespace tailwise {

inline constexpr std::size_t no_block = std::numeric_limits<std::size_t>::max();

/// One observation's regressors: a padded row of the Layout, and the block of its action's id.
struct Row {
  const double* values;
  std::size_t block;
};

/// Weights for every column, plus, for each id, a deviation on the context's columns.
struct Coefficients {
  std::vector<double> shared;
  std::vector<std::vector<double>> own;  ///< missing or empty for an id with no data

  [[nodiscard]] double predict(Row row) const;
  [[nodiscard]] std::span<const double> own_of(std::size_t block) const {
    return block < own.size() ? own[block] : std::span<const double>();
  }
  void add(double weight, const Coefficients& other);
  /// Moves each to its column in another layout. New columns get 0.
  void relayout(const Layout& layout, std::span<const Layout::Move> moves);
  void keep_blocks(std::span<const std::size_t> blocks);

  /// Whether they are no longer than the layout's rows.
  [[nodiscard]] bool fit(const Layout& layout) const;
  void store(auto& archive) { archive.fields("shared", shared, "own", own); }
};

/// All that a ridge regression of several targets needs to know of its rows. The Gram matrix of
/// the whole model is an arrow: ids meet the shared columns but not each other. So each id keeps
/// one block, and time and memory are linear in the ids.
class Sums {
 public:
  struct Part {
    Matrix<double> gram;     ///< the shared part keeps its upper triangle; a block, all its rows
    Matrix<double> moments;  ///< a row for each target

    [[nodiscard]] bool empty() const { return gram.rows() == 0; }
    [[nodiscard]] double weight() const { return empty() ? 0 : gram[0][0]; }
    void store(auto& archive) {
      Unpadded stored_gram(gram);
      Unpadded stored_moments(moments);
      archive(stored_gram, stored_moments);
    }
  };

  Sums() = default;
  Sums(const Layout& layout, std::size_t targets);
  Sums(std::size_t own_width, Part shared, std::vector<Part> blocks)
      : own_width_(own_width), shared_(std::move(shared)), blocks_(std::move(blocks)) {}

  [[nodiscard]] const Part& shared() const {
    settle();
    return shared_;
  }
  [[nodiscard]] std::span<const Part> blocks() const {
    settle();
    return blocks_;
  }
  /// That of the shared part, without touching the rows that wait.
  [[nodiscard]] double weight() const {
    return waiting_.count == 0 ? shared_.weight() : waiting_.weight;
  }
  [[nodiscard]] bool has_block(std::size_t block) const {
    return block < blocks_.size() && !blocks_[block].empty();
  }
  [[nodiscard]] std::size_t width() const { return shared_.gram.rows(); }
  [[nodiscard]] std::size_t own_width() const { return own_width_; }

  void add_regressors(Row row, double weight);
  /// For a row whose regressors have been added. Later targets count as 0.
  void add_targets(Row row, double weight, std::span<const double> targets);
  void clear_targets();
  /// Takes a column times its coefficient out of the first target, so that the column can go.
  void subtract_column(std::size_t column, double coefficient);

  void scale(double factor);
  /// Adds sums with the same layout, whose block b is block `blocks[b]` here, or without them, b.
  void merge(const Sums& other, std::span<const std::size_t> blocks = {});
  void relayout(const Layout& layout, std::span<const Layout::Move> moves);
  /// Keeps these blocks, in this order.
  void keep_blocks(std::span<const std::size_t> blocks);

  [[nodiscard]] bool fits(const Layout& layout, std::size_t targets, std::size_t blocks) const;
  void store(auto& archive) {
    settle();
    archive.fields("own width", own_width_, "shared", shared_, "blocks", blocks_);
  }

 private:
  /// Wide rows wait to be added to the Gram matrices together, which reads and writes those once.
  /// The sums come out the same to the bit, whenever that happens.
  struct Waiting {
    static constexpr std::size_t capacity = 32;
    Matrix<double> rows, weighted;
    std::array<std::size_t, capacity> blocks{};
    std::size_t count = 0;
    double weight = 0;  // with all that has been added
  };

  Part& block_at(std::size_t block);
  /// False, with nothing added, unless nearly all of the row is 0.
  bool add_if_sparse(Row row, double weight);
  void settle() const {
    if (waiting_.count > 0) add_waiting();
  }
  void add_waiting() const;

  std::size_t own_width_ = 0;
  mutable Part shared_;
  mutable std::vector<Part> blocks_;
  mutable Waiting waiting_;
};

}  // namespace tailwise
