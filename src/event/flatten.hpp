#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "event/table_builder.hpp"

namespace tailwise {

/// The one rule that turns nested values into features. Dicts, Arrow and JSON all report what they
/// hold to this class, in order, as to a SAX parser.
///
/// - An object's keys are joined with dots: {"user": {"age": 3}} gives "user.age".
/// - Numbers and lists in a list are named by position: {"v": [1, 2]} gives "v.0" and "v.1".
/// - Texts and objects in a list share its name: {"tags": ["a", "b"]} is one category with two
///   levels, and [{"x": 1}, {"y": 2}] equals {"x": 1, "y": 2}.
/// - An outermost list that holds only numbers and missing values is a vector.
/// - A boolean is reported as the number 0 or 1.
class Flattener {
 public:
  /// These add to a row of its own, and to the open row of a table.
  explicit Flattener(Features& row) : row_(&row) {}
  explicit Flattener(TableBuilder& table) : row_(&table) {}

  void begin_object();
  void key(std::string_view name);
  void end_object();
  void begin_list();
  void end_list();

  void number(double value);
  void text(std::string_view value);
  void time(double seconds_since_1970);
  void missing();

  /// The name of the value that comes next, for error messages.
  [[nodiscard]] std::string_view name() const { return path_; }

 private:
  struct Scope {
    std::size_t path_size;
    bool is_list;
    std::size_t position = 0;
  };

  void begin(bool is_list);
  void end();
  void extend(std::string_view part);
  std::string_view next_name(bool by_position);
  void name_the_vector();

  std::variant<Features*, TableBuilder*> row_;
  std::string path_;
  std::vector<Scope> scopes_;
  std::optional<std::vector<double>> vector_;  // while the outermost list may still be a vector
};

/// Adds one member of an outermost object, which `report(flattener)` describes. Readers keep this
/// for nested values, and add a number or a text to the row themselves, which is faster.
void add_nested(auto& row, std::string_view name, const auto& report) {
  Flattener out(row);
  out.begin_object();
  out.key(name);
  report(out);
  out.end_object();
}

}  // namespace tailwise
