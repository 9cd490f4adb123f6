// The rows of Arrow batches as features: contexts, or actions.
#pragma once

#include <span>
#include <vector>

#include "event/table_builder.hpp"
#include "table/arrow.hpp"

namespace tailwise {

/// Replaces `features` with one row of the columns, each under its own name.
void read_row(std::span<const ArrowColumn> columns, std::size_t row, Features& features);

/// Some rows of some columns.
struct ArrowRows {
  std::span<const ArrowColumn> columns;
  std::size_t first = 0, count = 0;
};
std::vector<ArrowRows> all_rows(std::span<const ArrowBatch> batches);

/// The parts must have the same columns. With `ids`, the column named "id" goes there.
FeatureTable read_features(std::span<const ArrowRows> parts, IdsBuilder* ids = nullptr);
/// One action for each row.
Offer read_offer(std::span<const ArrowBatch> batches);

}  // namespace tailwise
