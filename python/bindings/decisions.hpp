#pragma once

#include <nanobind/nanobind.h>

#include "tailwise/decisions.hpp"

namespace tailwise::python {

/// Python's Decisions. `items` has the caller's own objects for each offer, or None.
nanobind::object to_python(Decisions decisions, const nanobind::list& items);
/// The columns inside one, or null for any other value.
const Decisions* columns_of(nanobind::handle decisions);

}  // namespace tailwise::python
