#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/boost_json.hpp"
#include "tailwise/actions.hpp"

namespace tailwise::server {

/// A list of objects that all have the same keys, as columns. That is the usual way to describe
/// actions, and columns are read, checked and scored faster than one description for each.
class ActionTable {
 public:
  /// Nothing unless each key always has a number, or always a string that is not empty. The actions
  /// view this object and `items`.
  std::optional<Actions> read(const boost::json::array& items);

 private:
  std::vector<ActionColumn> columns_;
  // A row for each action and a cell for each key; a column uses the one or the other.
  std::vector<double> numbers_;
  std::vector<std::string_view> texts_;
};

}  // namespace tailwise::server
