#include "features/encoder.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "features/values.hpp"
#include "linalg/kernels.hpp"

namespace tailwise {
namespace {

using Kind = Column::Kind;
constexpr std::size_t spare = 16;  // what the kernels may write past a row

Matrix<double> scalings_of(std::span<const Column> columns) {
  Matrix<double> parts(4, columns.size());
  for (std::size_t j = 0; j < columns.size(); ++j) {
    parts[0][j] = columns[j].scaling.centre;
    parts[1][j] = columns[j].scaling.inverse_scale;
    parts[2][j] = columns[j].scaling.low;
    parts[3][j] = columns[j].scaling.high;
  }
  return parts;
}

bool standardize(const double* numbers, std::size_t count, const Matrix<double>& scalings,
                 float* output, std::size_t stride) {  // NOLINT(readability-non-const-parameter)
  return kernels().standardize({.rows = numbers,
                                .row_count = count,
                                .features = scalings.columns(),
                                .centre = scalings[0],
                                .inverse_scale = scalings[1],
                                .low = scalings[2],
                                .high = scalings[3],
                                .output = output,
                                .output_stride = stride});
}

}  // namespace

Encoder::Encoder(std::vector<Column> columns, std::span<const std::uint64_t> categorical)
    : columns_(std::move(columns)), categorical_(categorical.begin(), categorical.end()) {
  index();
}

bool Encoder::index() {
  if (!std::ranges::is_sorted(columns_, {}, &Column::kind)) return false;
  positional_ = true;
  for (std::size_t j = 0; j < columns_.size(); ++j) {
    const Column& column = columns_[j];
    const std::uint64_t key = hash(column.name);
    if (column.kind == Kind::linear) {
      number_of_[key] = number_count_++;
      positional_ = positional_ && j < position_names().size() && key == position_names()[j].key;
    } else if (column.kind == Kind::level) {
      level_column_[combine(key, hash(column.level))] = 1 + j;
    } else if (column.kind == Kind::other) {
      other_column_[key] = 1 + j;
    } else if (const auto number = number_of_.find(key); number != number_of_.end()) {
      auto& derived = column.kind == Kind::logarithm ? logarithms_ : indicators_;
      derived.push_back({.column = 1 + j, .number = number->second});
    } else {
      return false;
    }
  }
  marked_.resize(number_count_);
  for (const Derived& indicator : indicators_) marked_[indicator.number] = true;
  linear_ = scalings_of(columns().first(number_count_));
  logarithmic_ = scalings_of(columns().subspan(number_count_, logarithms_.size()));
  return true;
}

bool Encoder::takes_vectors_of(std::size_t size) const {
  return positional_ && size == number_count_;
}

void Encoder::encode_logarithms(const double* numbers, Encoded& out) const {
  Matrix<float>& rows = out.rows;
  const std::size_t size = logarithms_.size();
  out.skewed_.resize(rows.rows() * size);
  out.logs_.resize(out.skewed_.size() + spare);
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    for (std::size_t j = 0; j < size; ++j) {
      out.skewed_[(row * size) + j] = numbers[(row * number_count_) + logarithms_[j].number];
    }
  }
  standardize(out.skewed_.data(), rows.rows(), logarithmic_, out.logs_.data(), size);
  kernels().signed_log(out.logs_.data(), out.skewed_.size());
  for (std::size_t j = 0; j < size; ++j) {
    const std::size_t at = logarithms_[j].column;
    const auto shift = static_cast<float>(columns_[at - 1].shift);
    const auto stretch = static_cast<float>(columns_[at - 1].stretch);
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      const std::size_t cell = (row * size) + j;
      rows[row][at] = std::isnan(out.skewed_[cell]) ? 0 : (out.logs_[cell] - shift) * stretch;
    }
  }
}

bool Encoder::encode_numbers(const double* numbers, Encoded& out) const {
  Matrix<float>& rows = out.rows;
  const bool finite = standardize(numbers, rows.rows(), linear_, rows[0] + 1, rows.stride());
  for (std::size_t row = 0; row < rows.rows(); ++row) rows[row][0] = 1;
  if (number_count_ == columns_.size()) return finite;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    std::fill(rows[row] + 1 + number_count_, rows[row] + width(), 0.0F);
    for (const auto [column, number] : indicators_) {
      const bool missing = std::isnan(numbers[(row * number_count_) + number]);
      rows[row][column] = missing == (columns_[column - 1].kind == Kind::missing) ? 1 : 0;
    }
  }
  if (!logarithms_.empty()) encode_logarithms(numbers, out);
  return finite;
}

bool Encoder::covers(const Features& features) const {
  bool covered = true;
  std::size_t accounted = indicators_.size();
  for_each_value(
      features, categorical_,
      [&](HashedText name, double value) {
        const auto found = number_of_.find(name.key);
        covered =
            covered && found != number_of_.end() && columns_[found->second].scaling.covers(value);
        if (covered && !marked_[found->second]) ++accounted;
      },
      [&](HashedText name, Features::Kind, HashedText level) {
        covered = covered && level_column_.contains(combine(name.key, level.key));
      });
  return covered && accounted >= number_count_;
}

void Encoder::begin_cells(std::size_t count, Encoded& out) const {
  out.rows.reshape(count, width() + spare);
  out.numbers_.assign(count * number_count_, std::numeric_limits<double>::quiet_NaN());
  out.ones_.clear();
}

void Encoder::add_level(std::uint64_t name, std::uint64_t level, std::size_t row,
                        Encoded& out) const {
  auto found = level_column_.find(combine(name, level));
  if (found == level_column_.end()) {
    found = other_column_.find(name);
    if (found == other_column_.end()) return;
  }
  out.ones_.push_back({.row = row, .column = found->second});
}

void Encoder::finish_cells(Encoded& out) const {
  encode_numbers(out.numbers_.data(), out);
  for (const auto [row, column] : out.ones_) out.rows[row][column] = 1;
}

void Encoder::encode(std::span<const Features> features, Encoded& out) const {
  if (columns_.empty()) {
    out.rows.reshape(features.size(), 1 + spare);
    for (std::size_t row = 0; row < features.size(); ++row) out.rows[row][0] = 1;
    return;
  }
  if (features.size() == 1 && features[0].entries().empty() &&
      takes_vectors_of(features[0].vector().size())) {
    out.rows.reshape(1, width() + spare);
    encode_numbers(features[0].vector().data(), out);
    return;
  }
  begin_cells(features.size(), out);
  for (std::size_t row = 0; row < features.size(); ++row) {
    for_each_value(
        features[row], categorical_,
        [&, numbers = out.numbers_.data() + (row * number_count_)](HashedText name, double value) {
          const auto found = number_of_.find(name.key);
          if (found == number_of_.end()) return;
          double& number = numbers[found->second];
          number = std::isnan(number) ? value : number + value;
        },
        [&](HashedText name, Features::Kind, HashedText level) {
          add_level(name.key, level.key, row, out);
        });
  }
  finish_cells(out);
}

void Encoder::encode(std::span<const ActionColumn> table, std::size_t first, std::size_t count,
                     Encoded& out) const {
  begin_cells(count, out);
  for (const ActionColumn& column : table) {
    const std::uint64_t key = hash(column.name);
    const std::size_t step = column.step;
    if (column.numbers == nullptr) {
      for (std::size_t row = 0; row < count; ++row) {
        const std::string_view text = column.texts[(first + row) * step];
        if (!text.empty()) add_level(key, hash(text), row, out);
      }
    } else if (const auto found = number_of_.find(key); found != number_of_.end()) {
      const double* const from = column.numbers + (first * step);
      double* const to = out.numbers_.data() + found->second;
#pragma GCC unroll 4
      for (std::size_t row = 0; row < count; ++row) to[row * number_count_] = from[row * step];
    }
  }
  finish_cells(out);
}

void Encoder::encode(std::span<const double> matrix, std::size_t size, Encoded& out) const {
  const std::size_t count = matrix.size() / size;
  const auto row = [&](std::size_t index) { return Features(matrix.subspan(index * size, size)); };
  if (takes_vectors_of(size)) {
    out.rows.reshape(count, width() + spare);
    if (encode_numbers(matrix.data(), out)) return;
    const auto infinite = std::ranges::find_if(matrix, [](double x) { return std::isinf(x); });
    // Making it into Features refuses it by name.
    if (infinite != matrix.end()) row(static_cast<std::size_t>(infinite - matrix.begin()) / size);
    return;
  }
  std::vector<Features> features;
  features.reserve(count);
  for (std::size_t index = 0; index < count; ++index) features.push_back(row(index));
  encode(features, out);
}

}  // namespace tailwise
