#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tailwise/actions.hpp"
#include "tailwise/features.hpp"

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
  /// Clears `features`, and fills it.
  explicit Flattener(Features& features);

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

  Features* features_;
  std::string path_;
  std::vector<Scope> scopes_;
  std::optional<std::vector<double>> vector_;  // while the outermost list may still be a vector
};

/// Collects described actions, whatever they come from.
class ActionsBuilder {
 public:
  /// The key or column that holds an action's id. It is not a feature.
  static constexpr std::string_view id_key = "id";

  /// Starts the next action, and returns its features, to be filled.
  Features& add() { return described_.emplace_back(); }
  void reserve_ids(std::size_t count) { ids_.reserve(count); }
  void add_id(std::string_view id);
  void add_id(std::int64_t id);
  /// For an integer that a table stored as a float.
  void add_id(double id);
  /// Actions that are ids alone need no calls of `add`. `count` is how many were given.
  Actions build(std::size_t count) &&;
  /// Null if none were added. The same ids as this thread's last call give the same object.
  std::shared_ptr<const Ids> build_ids() &&;

 private:
  std::vector<Features> described_;
  std::vector<std::string> ids_;
  bool integers_ = true;
};

}  // namespace tailwise
