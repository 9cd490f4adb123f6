#include "table/batch_table.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

#include "base/check.hpp"
#include "tailwise/limits.hpp"

namespace tailwise {
namespace {

void add_id(const ArrowColumn& ids, std::size_t row, ActionsBuilder& builder) {
  std::string digits;
  const std::string_view id = ids.label(row, digits);
  if (id.empty()) return;  // the builder refuses a mixture of actions with and without ids
  std::int64_t integer = 0;
  const auto [stop, error] = std::from_chars(id.begin(), id.end(), integer);
  if (ids.kind() == ArrowColumn::Kind::text || error == std::errc::result_out_of_range) {
    builder.add_id(id);
  } else if (stop == id.end()) {
    builder.add_id(integer);
  } else {
    builder.add_id(ids.number(row));
  }
}

}  // namespace

void read_row(std::span<const ArrowColumn> columns, std::size_t row, Features& features) {
  features.clear();
  features.reserve(columns.size());
  for (const ArrowColumn& column : columns) {
    if (column.kind() == ArrowColumn::Kind::number) {
      features.add(column.name(), column.number(row));
    } else if (column.kind() == ArrowColumn::Kind::text) {
      features.add(column.name(), column.text(row));
    } else if (column.kind() == ArrowColumn::Kind::time) {
      features.add_time(column.name(), column.number(row));
    } else {  // start again, with the bookkeeping that nested values need
      Flattener out(features);
      out.begin_object();
      for (const ArrowColumn& each : columns) {
        out.key(each.name());
        each.flatten(row, out);
      }
      out.end_object();
      return;
    }
  }
}

BatchTable::BatchTable(std::vector<ArrowBatch> batches) : batches_(std::move(batches)) {
  for (const ArrowBatch& batch : batches_) starts_.push_back(starts_.back() + batch.rows);
}

void BatchTable::read(std::size_t index, Features& row) const {
  const auto start = std::ranges::upper_bound(starts_, index) - 1;
  read_row(batches_[start - starts_.begin()].columns, index - *start, row);
}

std::optional<Actions> view_actions(std::span<const ArrowBatch> batches, ActionTable& table) {
  std::size_t count = 0;
  for (const ArrowBatch& batch : batches) count += batch.rows;
  if (count == 0 || count > limits::actions) return std::nullopt;
  const std::span<const ArrowColumn> columns = batches[0].columns;
  table.reset(count, columns.size());
  ActionsBuilder ids;
  for (std::size_t j = 0; j < columns.size(); ++j) {
    const auto for_each_cell = [&](const auto& take) {
      for (const ArrowBatch& batch : batches) {
        for (std::size_t row = 0; row < batch.rows; ++row) take(batch.columns[j], row);
      }
    };
    if (columns[j].name() == ActionsBuilder::id_key) {
      for_each_cell([&](const ArrowColumn& column, std::size_t row) { add_id(column, row, ids); });
    } else if (columns[j].kind() == ArrowColumn::Kind::text) {
      std::string_view* texts = table.add_texts(columns[j].name());
      for_each_cell(
          [&](const ArrowColumn& column, std::size_t row) { *texts++ = column.text(row); });
    } else if (columns[j].kind() == ArrowColumn::Kind::number) {
      double* numbers = table.add_numbers(columns[j].name());
      for (const ArrowBatch& batch : batches) {
        batch.columns[j].numbers(0, {std::exchange(numbers, numbers + batch.rows), batch.rows});
      }
    } else {
      return std::nullopt;
    }
  }
  return table.actions(std::move(ids).build_ids());
}

Actions read_actions(std::vector<ArrowBatch> batches) {
  ActionsBuilder builder;
  std::size_t count = 0;
  for (ArrowBatch& batch : batches) {
    std::optional<ArrowColumn> ids;
    const auto named = std::ranges::find(batch.columns, ActionsBuilder::id_key, &ArrowColumn::name);
    if (named != batch.columns.end()) {
      ids = std::move(*named);
      batch.columns.erase(named);
    }
    count += batch.rows;
    if (count > limits::actions) {
      fail("the table has more than ", limits::actions, " actions. Shortlist them first.");
    }
    for (std::size_t row = 0; row < batch.rows; ++row) {
      read_row(batch.columns, row, builder.add());
      if (ids) add_id(*ids, row, builder);
    }
  }
  return std::move(builder).build(count);
}

}  // namespace tailwise
