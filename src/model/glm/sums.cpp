#include "model/glm/sums.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "linalg/cholesky.hpp"
#include "linalg/kernels.hpp"
#include "linalg/vector.hpp"
#include "linalg/vectorized.hpp"

namespace tailwise {
namespace {

constexpr std::size_t most_added_at_once = 16;  // columns
constexpr std::size_t least_sparse_width = 64;

void add_to(std::vector<double>& sum, double weight, std::span<const double> values) {
  sum.resize(std::max(sum.size(), values.size()));
  add_multiple(std::span(sum).first(values.size()), weight, values.data());
}

void add_outer(Matrix<double>& sums, double weight, std::span<const double> left,
               const double* right) {
  kernels().add_outer(sums[0], sums.stride(), weight, left.data(), left.size(), right,
                      sums.columns());
}

void add_matrix(Matrix<double>& sum, const Matrix<double>& other) {
  add_multiple(sum.flat(), 1, other[0]);
}

void move_part(const Sums::Part& from, std::span<const Layout::Move> moves, bool upper,
               Sums::Part& to) {
  for (const auto [i, next_i] : moves) {
    if (i >= from.gram.rows()) continue;
    for (const auto [j, next_j] : moves) {
      to.gram[next_i][next_j] += upper && j < i ? from.gram[j][i] : from.gram[i][j];
    }
    for (std::size_t t = 0; t < from.moments.rows(); ++t)
      to.moments[t][next_i] += from.moments[t][i];
  }
}

void move_values(std::vector<double>& values, std::size_t size,
                 std::span<const Layout::Move> moves) {
  std::vector<double> moved(size);
  for (const auto [from, to] : moves) {
    if (from < values.size()) moved[to] = values[from];
  }
  values = std::move(moved);
}

}  // namespace

double Coefficients::predict(Row row) const {
  return dot(shared, row.values) + dot(own_of(row.block), row.values);
}

void Coefficients::add(double weight, const Coefficients& other) {
  add_to(shared, weight, other.shared);
  own.resize(std::max(own.size(), other.own.size()));
  for (std::size_t block = 0; block < other.own.size(); ++block) {
    add_to(own[block], weight, other.own[block]);
  }
}

void Coefficients::relayout(const Layout& layout, std::span<const Layout::Move> moves) {
  move_values(shared, layout.width(), moves);
  for (std::vector<double>& values : own) {
    if (!values.empty()) move_values(values, layout.context_width(), moves);
  }
}

void Coefficients::keep_blocks(std::span<const std::size_t> blocks) {
  std::vector<std::vector<double>> kept(blocks.size());
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    if (blocks[i] < own.size()) kept[i] = std::move(own[blocks[i]]);
  }
  own = std::move(kept);
}

bool Coefficients::fit(const Layout& layout) const {
  return shared.size() <= layout.width() &&
         std::ranges::all_of(own, [&](const std::vector<double>& values) {
           return values.size() <= layout.context_width();
         });
}

Sums::Sums(const Layout& layout, std::size_t targets)
    : own_width_(layout.context_width()),
      shared_{.gram = {layout.width(), layout.width()}, .moments = {targets, layout.width()}} {}

Sums::Part& Sums::block_at(std::size_t block) {
  if (block >= blocks_.size()) blocks_.resize(block + 1);
  Part& part = blocks_[block];
  if (part.empty()) {
    part = {.gram = {own_width_, width()}, .moments = {shared_.moments.rows(), own_width_}};
  }
  return part;
}

bool Sums::add_if_sparse(Row row, double weight) {
  const double* const x = row.values;
  if (6 * static_cast<std::size_t>(std::count_if(x, x + width(), std::identity())) > width())
    return false;
  thread_local std::vector<std::size_t> used;
  used.resize(width());
  std::size_t count = 0;
  for (std::size_t j = 0; j < width(); ++j) {
    used[count] = j;
    count += x[j] != 0 ? 1 : 0;
  }
  settle();
  for (std::size_t at = 0; at < count; ++at) {
    const std::size_t i = used[at];
    const auto add_from = [&, factor = weight * x[i]](std::size_t first, double* sums) {
      for (std::size_t n = first; n < count; ++n) sums[used[n]] += factor * x[used[n]];
    };
    add_from(at, shared_.gram[i]);
    if (row.block != no_block && i < own_width_) add_from(0, blocks_[row.block].gram[i]);
  }
  return true;
}

void Sums::add_waiting() const {
  const auto& [rows, weighted, blocks, count, weight] = waiting_;
  add_upper(shared_.gram, {.left = weighted, .right = rows, .depth = count});
  thread_local Matrix<double> own_rows;
  thread_local Matrix<double> own_weighted;
  own_rows.reshape(count, width());
  own_weighted.reshape(count, own_width_);
  for (std::size_t first = 0; first < count; ++first) {
    const std::size_t block = blocks[first];
    if (block == no_block) continue;
    std::size_t depth = 0;
    for (std::size_t k = first; k < count; ++k) {
      if (blocks[k] != block) continue;
      std::copy_n(rows[k], own_rows.stride(), own_rows[depth]);
      std::copy_n(weighted[k], own_weighted.stride(), own_weighted[depth++]);
      waiting_.blocks[k] = no_block;
    }
    add_product(blocks_[block].gram, {.left = own_weighted, .right = own_rows, .depth = depth});
  }
  waiting_.count = 0;
}

void Sums::add_regressors(Row row, double weight) {
  Part* const own = row.block == no_block ? nullptr : &block_at(row.block);
  if (width() <= most_added_at_once) {
    add_outer(shared_.gram, weight, {row.values, width()}, row.values);
    if (own != nullptr) add_outer(own->gram, weight, {row.values, own_width_}, row.values);
    return;
  }
  if (width() >= least_sparse_width && add_if_sparse(row, weight)) return;
  waiting_.weight = this->weight() + weight;
  const std::size_t at = waiting_.count++;
  waiting_.rows.reshape(Waiting::capacity, width());
  waiting_.weighted.reshape(Waiting::capacity, width());
  waiting_.blocks[at] = row.block;
  vectorized([x = row.values, weight, size = waiting_.rows.stride(), plain = waiting_.rows[at],
              weighted = waiting_.weighted[at]] {
#pragma omp simd
    for (std::size_t j = 0; j < size; ++j) {
      plain[j] = x[j];
      weighted[j] = weight * x[j];
    }
  });
  if (waiting_.count == Waiting::capacity) add_waiting();
}

void Sums::add_targets(Row row, double weight, std::span<const double> targets) {
  add_outer(shared_.moments, weight, targets, row.values);
  if (row.block == no_block) return;
  add_outer(blocks_[row.block].moments, weight, targets, row.values);
}

void Sums::clear_targets() {
  std::ranges::fill(shared_.moments.flat(), 0);
  for (Part& block : blocks_) std::ranges::fill(block.moments.flat(), 0);
}

void Sums::subtract_column(std::size_t column, double coefficient) {
  settle();
  for (std::size_t i = 0; i < width(); ++i) {
    shared_.moments[0][i] -= coefficient * shared_.gram[std::min(i, column)][std::max(i, column)];
  }
  for (Part& block : blocks_) {
    for (std::size_t i = 0; i < block.gram.rows(); ++i) {
      block.moments[0][i] -= coefficient * block.gram[i][column];
    }
  }
}

void Sums::scale(double factor) {
  settle();
  const auto scale_part = [&](Part& part) {
    for (Matrix<double>* matrix : {&part.gram, &part.moments}) {
      // What has been idle for long becomes 0, before it becomes a slow subnormal number.
      vectorized([=] {
        for (double& sum : matrix->flat()) sum = std::abs(sum) < 1e-100 ? 0 : sum * factor;
      });
    }
  };
  scale_part(shared_);
  std::ranges::for_each(blocks_, scale_part);
}

void Sums::merge(const Sums& other, std::span<const std::size_t> blocks) {
  const auto add_part = [](Part& sum, const Part& part) {
    add_matrix(sum.gram, part.gram);
    add_matrix(sum.moments, part.moments);
  };
  settle();
  add_part(shared_, other.shared());
  for (std::size_t block = 0; block < other.blocks_.size(); ++block) {
    if (!other.has_block(block)) continue;
    add_part(block_at(blocks.empty() ? block : blocks[block]), other.blocks_[block]);
  }
}

void Sums::relayout(const Layout& layout, std::span<const Layout::Move> moves) {
  settle();
  Sums next(layout, shared_.moments.rows());
  move_part(shared_, moves, true, next.shared_);
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    if (has_block(block)) move_part(blocks_[block], moves, false, next.block_at(block));
    blocks_[block] = {};
  }
  *this = std::move(next);
}

void Sums::keep_blocks(std::span<const std::size_t> blocks) {
  settle();
  std::vector<Part> kept;
  for (const std::size_t block : blocks) {
    kept.push_back(has_block(block) ? std::move(blocks_[block]) : Part());
  }
  blocks_ = std::move(kept);
}

bool Sums::fits(const Layout& layout, std::size_t targets, std::size_t blocks) const {
  const auto has_shape = [&](const Part& part, std::size_t rows) {
    return part.gram.rows() == rows && part.gram.columns() == layout.width() &&
           part.moments.rows() == targets && part.moments.columns() == rows;
  };
  return own_width_ == layout.context_width() && has_shape(shared_, layout.width()) &&
         blocks_.size() <= blocks && std::ranges::all_of(blocks_, [&](const Part& part) {
           return part.empty() ? part.moments.rows() == 0 : has_shape(part, own_width_);
         });
}

}  // namespace tailwise
