#pragma once

#include <optional>

#include "action_columns.hpp"
#include "tailwise/actions.hpp"
#include "values.hpp"

namespace tailwise::python {

/// The `actions` argument of a call. It keeps alive whatever `actions()` views.
class Offer {
 public:
  explicit Offer(nb::handle actions);

  [[nodiscard]] const Actions& actions() const { return *actions_; }
  /// The caller's own object for an action; null for a row of an array or of a table.
  [[nodiscard]] nb::object item(std::size_t index) const;

 private:
  void read_items(nb::handle sequence);

  Numbers matrix_;
  ActionColumns columns_;
  nb::object items_;  // a tuple
  std::optional<Actions> actions_;
};

}  // namespace tailwise::python
