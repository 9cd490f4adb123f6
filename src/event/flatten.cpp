#include "event/flatten.hpp"

#include <cmath>
#include <limits>
#include <memory>
#include <utility>

#include "base/check.hpp"
#include "tailwise/limits.hpp"

namespace tailwise {

Flattener::Flattener(Features& features) : features_(&features) { features.clear(); }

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
  if (vector_) features_->assign(*vector_);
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
  for (const double value : *vector_) features_->add(to_text(scopes_.back().position++), value);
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
    features_->add(next_name(true), value);
  }
}

void Flattener::text(std::string_view value) {
  // A value in the outermost list has no name to share, as in a table's row given as a tuple.
  features_->add(next_name(scopes_.size() == 1), value);
}

void Flattener::time(double seconds_since_1970) {
  features_->add_time(next_name(true), seconds_since_1970);
}

void Flattener::missing() {
  if (!scopes_.empty()) number(std::numeric_limits<double>::quiet_NaN());
}

void ActionsBuilder::add_id(std::string_view id) {
  ids_.emplace_back(id);
  integers_ = false;
}

void ActionsBuilder::add_id(std::int64_t id) { ids_.push_back(to_text(id)); }

void ActionsBuilder::add_id(double id) {
  if (!(std::abs(id) <= 0x1p53 && id == std::trunc(id))) {
    fail("an action's id is ", id, "; it must be a string or an integer. Actions that are numbers ",
         "go in a K x d array.");
  }
  add_id(static_cast<std::int64_t>(id));
}

std::shared_ptr<const Ids> ActionsBuilder::build_ids() && {
  if (ids_.empty()) return nullptr;
  thread_local std::shared_ptr<const Ids> last;
  if (!last || last->integers() != integers_ || last->names() != ids_) {
    last = std::make_shared<const Ids>(std::move(ids_), integers_);
  }
  return last;
}

Actions ActionsBuilder::build(std::size_t count) && {
  if (!described_.empty() && described_.size() != count) {
    fail(described_.size(), " of the ", count,
         " actions have features, and the rest are bare ids. ", "Give each as a dict with an id.");
  }
  std::vector<Features> described = std::move(described_);
  auto ids = std::move(*this).build_ids();
  if (described.empty()) return Actions(std::move(ids));
  return Actions(std::move(described), std::move(ids));
}

}  // namespace tailwise
