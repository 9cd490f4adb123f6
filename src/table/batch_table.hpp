// The rows of Arrow batches as features: contexts, or actions.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "event/action_table.hpp"
#include "table/arrow.hpp"
#include "tailwise/actions.hpp"
#include "tailwise/table.hpp"

namespace tailwise {

/// Replaces `features` with one row of the columns, each under its own name.
void read_row(std::span<const ArrowColumn> columns, std::size_t row, Features& features);

class BatchTable final : public Table {
 public:
  explicit BatchTable(std::vector<ArrowBatch> batches);

  [[nodiscard]] std::size_t size() const override { return starts_.back(); }
  void read(std::size_t index, Features& row) const override;

 private:
  std::vector<ArrowBatch> batches_;
  std::vector<std::size_t> starts_{0};
};

/// One action for each row. A column named "id" holds the ids, and the others are features.
Actions read_actions(std::vector<ArrowBatch> batches);
/// The same but faster, if all features are numbers or texts. It views the batches and `table`.
std::optional<Actions> view_actions(std::span<const ArrowBatch> batches, ActionTable& table);

}  // namespace tailwise
