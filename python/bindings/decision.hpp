#pragma once

#include <nanobind/nanobind.h>

#include "tailwise/decision.hpp"

namespace tailwise::python {

/// Python's Decision.
struct HeldDecision {
  Decision record;
  nanobind::object action;  ///< the caller's own object; if null, it is rebuilt from the record
};

/// A string or an integer, as it was given.
nanobind::object id_at(const Ids& ids, std::size_t index);
/// The record inside a Decision. Anything else is an InputError.
Decision& record_of(nanobind::handle decision);

}  // namespace tailwise::python
