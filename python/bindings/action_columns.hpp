#pragma once

#include <optional>
#include <span>
#include <vector>

#include "event/action_table.hpp"
#include "table/arrow.hpp"
#include "values.hpp"

namespace tailwise::python {

/// Reads a table of actions by column, which is several times faster than by row. Each method gives
/// nothing for a table that holds more than numbers and strings, or both in one column. The result
/// views this object and the table.
class ActionColumns {
 public:
  /// Dicts with the same keys in the same order.
  std::optional<Actions> read_dicts(std::span<PyObject* const> dicts);
  std::optional<Actions> read_pandas(nb::handle frame);
  /// This one reads any table, by row if it must.
  Actions read_arrow(std::vector<ArrowBatch> batches);

 private:
  /// Keeps a str alive, whatever another thread does to the dict that it came from.
  std::string_view hold(PyObject* text);
  /// `cells` holds the rows one after another.
  std::optional<Actions> read_cells(std::span<PyObject* const> names,
                                    std::span<PyObject* const> cells);
  bool read_column(std::string_view name, std::span<PyObject* const> cells, std::size_t step);
  std::optional<Actions> read_doubles(std::span<PyObject* const> names, nb::handle array);

  ActionTable table_;
  std::vector<ArrowBatch> batches_;
  nb::object names_, values_;
  std::vector<nb::object> texts_;
};

}  // namespace tailwise::python
