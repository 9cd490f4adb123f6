#include "features/schema.hpp"

#include <utility>

namespace tailwise {
namespace {

std::string_view describe(Features::Kind kind) {
  if (kind == Features::Kind::number) return "a number";
  return kind == Features::Kind::category ? "a category" : "a date";
}

}  // namespace

Schema::Schema(std::span<const std::string> categorical) {
  for (const std::string& name : categorical) categorical_.push_back(hash(name));
}

void Schema::check_vector_size(std::size_t size) const {
  if (vector_size_ == 0 || size == vector_size_) return;
  fail("a vector has ", size, " features where earlier ones had ", vector_size_,
       ". Keep its length, with NaN for missing values, or give features by name.");
}

void Schema::check_value(HashedText name, Features::Kind kind, Schema& added,
                         const auto& value) const {
  const auto known = kinds_.find(name.key);
  const Features::Kind before =
      known != kinds_.end() ? known->second : added.kinds_.emplace(name.key, kind).first->second;
  if (before == kind) return;
  fail("feature ", in_quotes(name.text), " is ", value(), ", ", describe(kind),
       ", but it has been ", describe(before),
       ". Keep one type, with None for a missing value; to treat its numbers as "
       "labels, name it in categorical.");
}

void Schema::check(const Features& features, Schema& added) const {
  if (const std::size_t size = features.vector().size(); size > 0) {
    check_vector_size(size);
    added.check_vector_size(size);
    if (vector_size_ != 0) return;  // the first vector gave every position its type
    added.vector_size_ = size;
    for (const HashedText name : position_names().first(size)) {
      const bool label = std::ranges::find(categorical_, name.key) != categorical_.end();
      check_value(name, label ? Features::Kind::category : Features::Kind::number, added,
                  [] { return "in a vector"; });
    }
    return;
  }
  for_each_value(
      features, categorical_,
      [&](HashedText name, double value) {
        check_value(name, Features::Kind::number, added, [&] { return value; });
      },
      [&](HashedText name, Features::Kind kind, HashedText level) {
        check_value(name, kind, added, [&] {
          return kind == Features::Kind::time ? join("on a ", level.text) : in_quotes(level.text);
        });
      });
}

void Schema::check(const Actions& actions) const {
  if (actions.width() > 0) check_vector_size(actions.width());
  if (actions.described().empty() && actions.columns().empty()) return;
  Schema added;
  for (const Features& features : actions.described()) check(features, added);
  const auto may_conflict = [&](const ActionColumn& column) {
    const auto given =
        column.numbers == nullptr ? Features::Kind::category : Features::Kind::number;
    return kind_of(hash(column.name)).value_or(given) != given;
  };
  if (std::ranges::none_of(actions.columns(), may_conflict)) return;
  for (std::size_t k = 0; k < actions.size(); ++k) check(actions.features(k), added);
}

void Schema::merge(const Schema& added) {
  if (added.vector_size_ != 0) vector_size_ = added.vector_size_;
  if (added.kinds_.empty() || kinds_.size() >= most_names) return;
  kinds_.insert(added.kinds_.begin(), added.kinds_.end());
}

}  // namespace tailwise
