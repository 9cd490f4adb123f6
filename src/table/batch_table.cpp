#include "table/batch_table.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/check.hpp"
#include "base/host.hpp"
#include "tailwise/limits.hpp"

namespace tailwise {
namespace {

void add_id(const ArrowColumn& ids, std::size_t row, IdsBuilder& builder) {
  std::string digits;
  const std::string_view id = ids.label(row, digits);
  if (id.empty()) return;  // the builder refuses a mixture of actions with and without ids
  std::int64_t integer = 0;
  const auto [stop, error] = std::from_chars(id.begin(), id.end(), integer);
  if (ids.kind() == ArrowColumn::Kind::text || error == std::errc::result_out_of_range) {
    builder.add(id);
  } else if (stop == id.end()) {
    builder.add(integer);
  } else {
    builder.add(ids.number(row));
  }
}

void add_value(const ArrowColumn& column, std::size_t row, auto& features) {
  if (column.kind() == ArrowColumn::Kind::number) {
    features.add(column.name(), column.number(row));
  } else if (column.kind() == ArrowColumn::Kind::text) {
    features.add(column.name(), column.text(row));
  } else if (column.kind() == ArrowColumn::Kind::time) {
    features.add_time(column.name(), column.number(row));
  } else {
    add_nested(features, column.name(), [&](Flattener& out) { column.flatten(row, out); });
  }
}

std::size_t count_rows(std::span<const ArrowRows> parts) {
  std::size_t rows = 0;
  for (const ArrowRows& part : parts) rows += part.count;
  return rows;
}

}  // namespace

void read_row(std::span<const ArrowColumn> columns, std::size_t row, Features& features) {
  features.clear();
  features.reserve(columns.size());
  for (const ArrowColumn& column : columns) add_value(column, row, features);
}

std::vector<ArrowRows> all_rows(std::span<const ArrowBatch> batches) {
  std::vector<ArrowRows> parts;
  for (const ArrowBatch& batch : batches)
    parts.push_back({.columns = batch.columns, .first = 0, .count = batch.rows});
  return parts;
}

FeatureTable read_features(std::span<const ArrowRows> parts, IdsBuilder* ids) {
  const std::size_t rows = count_rows(parts);
  const auto for_each_row = [&](const auto& visit) {
    for (const ArrowRows& part : parts) {
      for (std::size_t row = part.first; row < part.first + part.count; ++row) {
        if (row % 4096 == 4095) Host::check_interrupt();
        visit(part.columns, row);
      }
    }
  };
  TableBuilder builder;
  std::vector<std::size_t> by_row;
  for (std::size_t j = 0; rows > 0 && j < parts[0].columns.size(); ++j) {
    const std::string& name = parts[0].columns[j].name();
    const auto has_numbers = [&](const ArrowRows& part) {
      return part.columns[j].kind() == ArrowColumn::Kind::number;
    };
    if (ids != nullptr && name == IdsBuilder::key) {
      for_each_row([&](auto columns, std::size_t row) { add_id(columns[j], row, *ids); });
    } else if (std::ranges::all_of(parts, has_numbers)) {
      double* values = builder.add_column(name, rows);
      for (const ArrowRows& part : parts)
        part.columns[j].numbers(part.first,
                                {std::exchange(values, values + part.count), part.count});
    } else {
      by_row.push_back(j);
    }
  }
  if (by_row.empty()) return std::move(builder).build(rows);
  builder.reserve(rows);
  for_each_row([&](auto columns, std::size_t row) {
    for (const std::size_t j : by_row) add_value(columns[j], row, builder);
    builder.end_row();
  });
  return std::move(builder).build(rows);
}

Offer read_offer(std::span<const ArrowBatch> batches) {
  const std::vector<ArrowRows> parts = all_rows(batches);
  if (count_rows(parts) > limits::actions) {
    fail("the table has more than ", limits::actions, " actions. Shortlist them first.");
  }
  IdsBuilder ids;
  FeatureTable features = read_features(parts, &ids);
  return Offer(std::move(features), std::move(ids).build());
}

}  // namespace tailwise
