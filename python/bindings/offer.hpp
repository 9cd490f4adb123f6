// The `actions` and `contexts` arguments of a call. Each class keeps alive whatever it views.
#pragma once

#include <optional>

#include "tailwise/policy.hpp"
#include "values.hpp"

namespace tailwise::python {

/// A matrix, or a pandas, Polars or Arrow table.
class GivenTable {
 protected:
  /// Nothing for any other value. With `ids`, the column named "id" goes there.
  std::optional<FeatureTable> read_table(nb::handle table, IdsBuilder* ids);

 private:
  std::optional<FeatureTable> read_pandas(nb::handle frame, IdsBuilder* ids);

  Numbers matrix_;
  nb::object values_;
};

class GivenOffer : GivenTable {
 public:
  explicit GivenOffer(nb::handle actions);

  [[nodiscard]] const Offer& actions() const { return *actions_; }
  /// A tuple of the caller's own objects; null for the rows of an array or of a table.
  [[nodiscard]] const nb::object& items() const { return items_; }
  [[nodiscard]] nb::object item(std::size_t index) const {
    return items_.is_valid() ? nb::borrow(items_of(items_)[index]) : nb::object();
  }

 private:
  void read_items(nb::handle sequence);

  nb::object items_;
  std::optional<Offer> actions_;
};

class GivenBatch : GivenTable {
 public:
  GivenBatch(nb::handle actions, nb::handle given_contexts);

  FeatureTable contexts;
  std::vector<Offer> offers;
  nb::list items;  ///< of each offer, or None

 private:
  std::optional<GivenOffer> shared_;
};

}  // namespace tailwise::python
