#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>

#include <nanobind/nanobind.h>

#include "table/arrow.hpp"

namespace tailwise {
class Log;
class TablePart;
}  // namespace tailwise

namespace tailwise::python {

/// The rows, if `table` is a pandas, Polars or Arrow table.
std::optional<std::vector<ArrowBatch>> table_batches(nanobind::handle table);

/// A list of `tailwise._tables.Part`. They are read without the GIL, and destroyed with it.
std::vector<std::shared_ptr<const TablePart>> to_parts(nanobind::handle parts);

/// Anything but a Log is an InputError.
const Log& to_log(nanobind::handle log);

/// For long jobs that run without the GIL: it lets Ctrl-C through, and calls `callback`, unless
/// that is None, with the rows done so far. The caller keeps `callback` alive.
std::function<void(std::size_t)> to_progress(nanobind::handle callback);

}  // namespace tailwise::python
