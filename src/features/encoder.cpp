#include "features/encoder.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/tuning.hpp"
#include "event/table_builder.hpp"
#include "features/values.hpp"
#include "linalg/vectorized.hpp"

namespace tailwise {
namespace {

using Kind = Column::Kind;
constexpr std::size_t spare = 16;  // what the kernels may write past a row
constexpr double missing = std::numeric_limits<double>::quiet_NaN();

void add_to(double& number, double value) { number = std::isnan(number) ? value : number + value; }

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

}  // namespace

Encoder::Encoder(std::vector<Column> columns, std::vector<Term> terms)
    : columns_(std::move(columns)), terms_(std::move(terms)) {
  std::erase_if(terms_, [&](const Term& term) {
    return term.has_columns() && (place_of(term.first) == 0 || place_of(term.second) == 0);
  });
  std::ranges::stable_sort(terms_, {}, &Term::kind);
  is_sound_ = index();
}

std::size_t Encoder::place_of(std::uint64_t identity) const {
  const auto found = std::ranges::find(columns_, identity, &Column::identity);
  return found == columns_.end() ? 0 : 1 + static_cast<std::size_t>(found - columns_.begin());
}

std::array<std::uint64_t, 2> Encoder::names_at(std::size_t place) const {
  const auto name_at = [&](std::size_t at) { return at == 0 ? 0 : columns_[at - 1].name; };
  if (place < first_term()) return {name_at(place), 0};
  const auto [first, second] = parents_[place - first_term()];
  return {name_at(first), name_at(second)};
}

bool Encoder::index() {
  if (!std::ranges::is_sorted(columns_, {}, &Column::kind)) return false;
  positional_ = true;
  for (std::size_t j = 0; j < columns_.size(); ++j) {
    const Column& column = columns_[j];
    const std::uint64_t key = column.name;
    if (column.kind == Kind::linear) {
      number_of_[key] = number_count_++;
      positional_ = positional_ && j < position_names().size() && key == position_names()[j].key;
    } else if (column.kind == Kind::level) {
      level_column_[combine(key, column.level)] = 1 + j;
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
  // A skewed number has no such limit.
  reaches_.assign(number_count_, tuning::absurd_distance);
  for (const Derived& logarithm : logarithms_)
    reaches_[logarithm.number] = std::numeric_limits<double>::infinity();
  for (const Term& term : terms_) {
    parents_.push_back({place_of(term.first), place_of(term.second)});
    if (term.has_columns() && std::ranges::min(parents_.back()) == 0) return false;
  }
  return std::ranges::is_sorted(terms_, {}, &Term::kind);
}

bool Encoder::takes_vectors_of(std::size_t size) const {
  return positional_ && size == number_count_;
}

// A column at a time, since there are few of them and often many rows.
void Encoder::encode_logarithms(const double* numbers, Encoded& out) const {
  const std::size_t count = out.rows.rows();
  const std::size_t size = count * logarithms_.size();
  out.logs_.reshape(1, size);
  float* logs = out.logs_[0];
  for (const auto [column, number] : logarithms_) {
    const Scaling scaling = columns_[column - 1].scaling;
    const double* const from = numbers + number;
    for (std::size_t row = 0, step = number_count_; row < count; ++row) {
      *logs++ = static_cast<float>(
          lesser(greater(scaling.unclipped(from[row * step]), scaling.low), scaling.high));
    }
  }
  kernels().signed_log(out.logs_[0], size);
  logs = out.logs_[0];
  for (const auto [column, number] : logarithms_) {
    const auto shift = static_cast<float>(columns_[column - 1].shift);
    const auto stretch = static_cast<float>(columns_[column - 1].stretch);
    const double* const from = numbers + number;
    float* const to = out.rows[0] + column;
    for (std::size_t row = 0, step = number_count_, stride = out.rows.stride(); row < count;
         ++row, ++logs) {
      to[row * stride] = std::isnan(from[row * step]) ? 0 : (*logs - shift) * stretch;
    }
  }
}

bool Encoder::encode_numbers(const double* numbers, Encoded& out) const {
  float* const first = out.rows[0];
  const std::size_t count = out.rows.rows();
  const std::size_t stride = out.rows.stride();
  const bool finite = kernels().standardize({.rows = numbers,
                                             .row_count = count,
                                             .features = number_count_,
                                             .centre = linear_[0],
                                             .inverse_scale = linear_[1],
                                             .low = linear_[2],
                                             .high = linear_[3],
                                             .output = first + 1,
                                             .output_stride = stride});
#pragma GCC unroll 4
  for (std::size_t row = 0; row < count; ++row) first[row * stride] = 1;
  if (number_count_ == columns_.size()) return finite;
  if (!logarithms_.empty()) encode_logarithms(numbers, out);
  for (const auto [column, number] : indicators_) {
    const bool marks_missing = columns_[column - 1].kind == Kind::missing;
    for (std::size_t row = 0; row < count; ++row) {
      first[(row * stride) + column] =
          std::isnan(numbers[(row * number_count_) + number]) == marks_missing ? 1 : 0;
    }
  }
  const std::size_t first_level = 1 + number_count_ + logarithms_.size() + indicators_.size();
  for (std::size_t row = 0; row < count && first_level < first_term(); ++row) {
    std::fill(out.rows[row] + first_level, out.rows[row] + first_term(), 0.0F);
  }
  return finite;
}

void Encoder::encode_terms(Encoded& out) const {
  for (std::size_t t = 0; t < terms_.size(); ++t) {
    const auto [first, second] = parents_[t];
    for (std::size_t i = 0, place = first_term() + t; i < out.rows.rows(); ++i) {
      float* const row = out.rows[i];
      row[place] = terms_[t].value(row[first], row[second]);
    }
  }
}

bool Encoder::covers(const HashedFeatures& features) const {
  if (!features.vector.empty() && takes_vectors_of(features.vector.size())) {
    for (std::size_t j = 0; j < number_count_; ++j) {
      const double value = features.vector[j];
      if (!(std::isnan(value) ? marked_[j] : columns_[j].scaling.covers(value))) return false;
    }
    return true;
  }
  bool covered = true;
  std::size_t accounted = indicators_.size();
  features.for_each(
      [&](std::uint64_t name, double value) {
        const auto found = number_of_.find(name);
        covered =
            covered && found != number_of_.end() && columns_[found->second].scaling.covers(value);
        if (covered && !marked_[found->second]) ++accounted;
      },
      [&](std::uint64_t name, std::uint64_t level) {
        covered = covered && level_column_.contains(combine(name, level));
      });
  return covered && accounted >= number_count_;
}

void Encoder::begin_rows(std::size_t count, Encoded& out) const {
  out.rows.reshape(count, width() + spare);
  out.rare_levels.clear();
  out.ones_.clear();
}

void Encoder::add_number(std::uint64_t name, double value, std::size_t row, Encoded& out) const {
  const auto found = number_of_.find(name);
  if (found != number_of_.end()) add_to(out.numbers_[(row * number_count_) + found->second], value);
}

void Encoder::add_level(std::uint64_t name, std::uint64_t level, std::size_t row,
                        Encoded& out) const {
  auto found = level_column_.find(combine(name, level));
  if (found == level_column_.end()) {
    found = other_column_.find(name);
    if (found == other_column_.end()) return;
    out.rare_levels.push_back({.row = row, .category = name, .level = level});
  }
  out.ones_.push_back({.row = row, .column = found->second});
}

void Encoder::drop_absurd(Encoded& out) const {
  vectorized([&, count = number_count_, centres = linear_[0], inverse_scales = linear_[1],
              reaches = reaches_.data()] {
    for (std::size_t first = 0; first < out.numbers_.size(); first += count) {
      double* const numbers = &out.numbers_[first];
#pragma omp simd
      for (std::size_t j = 0; j < count; ++j) {
        numbers[j] = std::abs((numbers[j] - centres[j]) * inverse_scales[j]) > reaches[j]
                         ? missing
                         : numbers[j];
      }
    }
  });
}

void Encoder::finish_cells(Encoded& out) const {
  encode_numbers(out.numbers_.data(), out);
  for (const auto [row, column] : out.ones_) out.rows[row][column] = 1;
  encode_terms(out);
}

void Encoder::encode(const Features& features, Encoded& out) const {
  begin_rows(1, out);
  if (width() == 1) {
    out.rows[0][0] = 1;
    return;
  }
  if (features.entries().empty() && takes_vectors_of(features.vector().size())) {
    encode_numbers(features.vector().data(), out);
    encode_terms(out);
    return;
  }
  out.numbers_.assign(number_count_, missing);
  for_each_value(
      features, [&](HashedText name, double value) { add_number(name.key, value, 0, out); },
      [&](HashedText name, HashedText level) { add_level(name.key, level.key, 0, out); });
  finish_cells(out);
}

void Encoder::encode(std::span<const HashedFeatures* const> features, Encoded& out) const {
  begin_rows(features.size(), out);
  out.numbers_.assign(features.size() * number_count_, missing);
  for (std::size_t row = 0; row < features.size() && !columns_.empty(); ++row) {
    const std::vector<double>& vector = features[row]->vector;
    if (!vector.empty() && takes_vectors_of(vector.size())) {
      std::ranges::copy(vector, &out.numbers_[row * number_count_]);
      continue;
    }
    features[row]->for_each(
        [&](std::uint64_t name, double value) { add_number(name, value, row, out); },
        [&](std::uint64_t name, std::uint64_t level) { add_level(name, level, row, out); });
  }
  drop_absurd(out);
  finish_cells(out);
}

bool Encoder::takes_as_it_is(const FeatureTable& table) const {
  return table.width() > 0 && takes_vectors_of(table.width()) && table.layout().names.empty();
}

void Encoder::plan(const FeatureTable& table, std::size_t first, std::size_t count,
                   Encoded& out) const {
  if (takes_as_it_is(table)) return;
  check_finite(table, first, count);
  const auto number_of = [&](std::uint64_t name) {
    const auto found = number_of_.find(name);
    return found == number_of_.end() ? number_count_ : found->second;
  };
  const auto use = [&](std::size_t number, const double* values, std::size_t step) {
    if (number == number_count_) return;
    StridedColumn& source = out.sources_[number].first == &missing
                                ? out.sources_[number]
                                : out.repeated_.emplace_back(number, StridedColumn()).second;
    source = {.first = values, .step = static_cast<std::ptrdiff_t>(step)};
  };
  out.sources_.assign(number_count_, {.first = &missing, .step = 0});
  out.repeated_.clear();
  out.numbers_of_names_.clear();
  for (const auto& name : table.layout().names)
    out.numbers_of_names_.push_back(number_of(name.key));
  for (const auto& [name, values, step] : table.layout().columns)
    use(out.numbers_of_names_[name], values, step);
  for (std::size_t j = 0; j < table.width(); ++j)
    use(number_of(position_names()[j].key), table.matrix().data() + j, table.width());
}

void Encoder::encode(const FeatureTable& table, std::size_t first, std::size_t count,
                     Encoded& out) const {
  begin_rows(count, out);
  if (takes_as_it_is(table)) {
    if (!encode_numbers(&table.matrix()[first * table.width()], out))
      check_finite(table, first, count);
    encode_terms(out);
    return;
  }
  const FeatureTable::Layout& layout = table.layout();
  if (layout.columns.empty() && table.width() == 0) {
    out.numbers_.assign(count * number_count_, missing);
  } else {
    out.numbers_.resize(count * number_count_);
    kernels().interleave(out.sources_.data(), number_count_, first, count, out.numbers_.data());
  }
  const bool has_more = !layout.cells.empty() || !out.repeated_.empty();
  for (std::size_t row = 0; has_more && row < count; ++row) {
    double* const numbers = out.numbers_.data() + (row * number_count_);
    for (const auto& [number, column] : out.repeated_) {
      const double value = column.first[static_cast<std::ptrdiff_t>(first + row) * column.step];
      if (!std::isnan(value)) add_to(numbers[number], value);
    }
    for (const FeatureTable::Layout::Cell& cell : layout.cells_of(first + row)) {
      if (cell.kind == Features::Kind::number) {
        const std::size_t number = out.numbers_of_names_[cell.name];
        if (number < number_count_) add_to(numbers[number], cell.number());
      } else if (cell.kind == Features::Kind::category) {
        add_level(layout.names[cell.name].key, cell.bits, row, out);
      } else {
        for_each_level_of_time(
            {.key = layout.names[cell.name].key, .text = {}}, cell.number(),
            [&](HashedText name, HashedText level) { add_level(name.key, level.key, row, out); });
      }
    }
  }
  finish_cells(out);
}

}  // namespace tailwise
