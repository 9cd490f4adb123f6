#include "event/flatten.hpp"

#include <limits>

#include "base/check.hpp"
#include "tailwise/limits.hpp"

namespace tailwise {

void Flattener::begin(bool is_list) {
  if (scopes_.size() >= limits::nesting) {
    fail("feature ", in_quotes(path_), " is nested more than ", limits::nesting,
         " deep. Flatten it first.");
  }
  if (!scopes_.empty()) {
    next_name(is_list);
  } else if (is_list) {
    vector_.emplace();
  }
  scopes_.push_back({.path_size = path_.size(), .is_list = is_list});
}

void Flattener::end() {
  scopes_.pop_back();
  if (vector_) std::visit([&](auto* row) { row->assign(*vector_); }, row_);
}

void Flattener::begin_object() { begin(false); }
void Flattener::end_object() { end(); }
void Flattener::begin_list() { begin(true); }
void Flattener::end_list() { end(); }
void Flattener::key(std::string_view name) { extend(name); }

void Flattener::extend(std::string_view part) {
  path_.resize(scopes_.back().path_size);
  if (!path_.empty()) path_ += '.';
  path_ += part;
}

void Flattener::name_the_vector() {
  if (!vector_) return;
  for (const double value : *vector_)
    std::visit([&](auto* row) { row->add(to_text(scopes_.back().position++), value); }, row_);
  vector_.reset();
}

std::string_view Flattener::next_name(bool by_position) {
  if (scopes_.empty()) {
    fail("features were given as a single value. Give a dict of named values, or a vector.");
  }
  name_the_vector();
  Scope& scope = scopes_.back();
  if (!scope.is_list) return path_;
  path_.resize(scope.path_size);
  if (by_position) extend(to_text(scope.position));
  ++scope.position;
  return path_;
}

void Flattener::number(double value) {
  if (vector_) {
    vector_->push_back(value);
  } else {
    std::visit([&](auto* row) { row->add(next_name(true), value); }, row_);
  }
}

void Flattener::text(std::string_view value) {
  // A value in the outermost list has no name to share, as in a table's row given as a tuple.
  std::visit([&](auto* row) { row->add(next_name(scopes_.size() == 1), value); }, row_);
}

void Flattener::time(double seconds_since_1970) {
  std::visit([&](auto* row) { row->add_time(next_name(true), seconds_since_1970); }, row_);
}

void Flattener::missing() {
  if (!scopes_.empty()) number(std::numeric_limits<double>::quiet_NaN());
}

}  // namespace tailwise
