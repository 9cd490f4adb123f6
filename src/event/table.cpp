#include "tailwise/table.hpp"

#include <type_traits>
#include <utility>

#include "event/feature_checks.hpp"
#include "event/table_builder.hpp"
#include "linalg/vectorized.hpp"

namespace tailwise {
namespace {

bool has_infinite(const double* values, std::size_t count, std::size_t step) {
  std::size_t infinite = 0;
  vectorized([&infinite, values, count, step] {
    const auto count_with = [=](auto stride) {
      std::size_t found = 0;
      for (std::size_t k = 0; k < count; ++k) found += std::isinf(values[k * stride]) ? 1 : 0;
      return found;
    };
    infinite = step == 1 ? count_with(std::integral_constant<std::size_t, 1>()) : count_with(step);
  });
  return infinite > 0;
}

}  // namespace

FeatureTable::FeatureTable(std::span<const double> matrix, std::size_t width)
    : matrix_(matrix.data()), size_(width == 0 ? 0 : matrix.size() / width), width_(width) {
  check_vector_limit(width);
  if (size_ * width != matrix.size()) {
    fail("a matrix holds ", matrix.size(), " numbers; that must be a multiple of its width, ",
         width, ".");
  }
}

FeatureTable::FeatureTable(std::size_t rows, std::span<const FeatureColumn> columns) {
  TableBuilder builder;
  for (const FeatureColumn& column : columns) {
    if (column.numbers != nullptr) builder.add_column(column.name, column.numbers, column.step);
  }
  const bool has_texts = std::ranges::count(columns, nullptr, &FeatureColumn::numbers) > 0;
  for (std::size_t row = 0; has_texts && row < rows; ++row, builder.end_row()) {
    for (const FeatureColumn& column : columns) {
      if (column.numbers == nullptr) builder.add(column.name, column.texts[row * column.step]);
    }
  }
  *this = std::move(builder).build(rows);
}

FeatureTable::FeatureTable(const std::vector<Features>& rows) {
  TableBuilder builder;
  builder.reserve(rows.size());
  for (const Features& row : rows) builder.add_row(row);
  *this = std::move(builder).build(rows.size());
}

FeatureTable::FeatureTable(const Table& rows) {
  TableBuilder builder;
  builder.reserve(rows.size());
  for (Features row; builder.rows() < rows.size(); builder.add_row(row))
    rows.read(builder.rows(), row);
  *this = std::move(builder).build(rows.size());
}

FeatureTable FeatureTable::Layout::share(Layout layout, std::size_t rows, std::size_t width) {
  FeatureTable table;
  table.layout_ = std::make_shared<const Layout>(std::move(layout));
  table.matrix_ = table.layout_->vectors.data();
  table.size_ = rows;
  table.width_ = width;
  return table;
}

namespace {
const FeatureTable::Layout no_layout;
}  // namespace

const FeatureTable::Layout& FeatureTable::layout() const { return layout_ ? *layout_ : no_layout; }

void FeatureTable::read(std::size_t index, Features& row) const {
  const Layout& all = layout();
  const auto vector = matrix().subspan(index * width_, width_);
  const auto is_missing = [](double value) { return std::isnan(value); };
  if (width_ > 0 && !(all.has_other_rows && std::ranges::all_of(vector, is_missing))) {
    row.assign(vector);
    return;
  }
  row.clear();
  row.reserve(all.columns.size() + all.cells_of(index).size());
  for (const Layout::Column& column : all.columns) {
    const auto& [key, name] = all.names[column.name];
    const double number = column.values[index * column.step];
    check_not_infinite(name, number);
    if (!is_missing(number)) row.push(key, name, Features::Kind::number, number, 0, {});
  }
  for (const Layout::Cell& cell : all.cells_of(index)) {
    const auto& [key, name] = all.names[cell.name];
    const bool is_text = cell.kind == Features::Kind::category;
    row.push(key, name, cell.kind, is_text ? 0 : cell.number(), is_text ? cell.bits : 0,
             all.text(cell));
  }
}

FeatureTable FeatureTable::owned() const {
  if (layout_ ? layout_->columns.size() == layout_->own_columns.size() : size_ == 0) return *this;
  Layout copy = layout();
  copy.own_columns.clear();
  copy.vectors.assign(matrix().begin(), matrix().end());
  for (Layout::Column& column : copy.columns) {
    double* const values = copy.own_columns.emplace_back(new double[size_]).get();
    for (std::size_t row = 0; row < size_; ++row) values[row] = column.values[row * column.step];
    column = {.name = column.name, .values = values, .step = 1};
  }
  return Layout::share(std::move(copy), size_, width_);
}

void check_finite(const FeatureTable& table, std::size_t first, std::size_t count) {
  const auto is_bad = [&](const FeatureTable::Layout::Column& column) {
    return has_infinite(column.values + (first * column.step), count, column.step);
  };
  if (!has_infinite(table.matrix().data() + (first * table.width()), count * table.width(), 1) &&
      std::ranges::none_of(table.layout().columns, is_bad))
    return;
  Features row;  // reading it refuses the number by name
  for (std::size_t index = first; index < first + count; ++index) table.read(index, row);
}

}  // namespace tailwise
