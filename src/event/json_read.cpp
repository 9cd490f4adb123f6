#include <cmath>
#include <utility>

#include "base/check.hpp"
#include "event/flatten.hpp"
#include "event/json.hpp"

namespace tailwise {
namespace {

namespace json = boost::json;

// Recursion is bounded by the Flattener's limit on nesting.
void flatten(const json::value& value, Flattener& out) {
  if (const auto* object = value.if_object()) {
    out.begin_object();
    for (const auto& item : *object) {
      out.key(item.key());
      flatten(item.value(), out);
    }
    out.end_object();
  } else if (const auto* list = value.if_array()) {
    out.begin_list();
    for (const json::value& item : *list) flatten(item, out);
    out.end_list();
  } else if (const auto* text = value.if_string()) {
    out.text(*text);
  } else if (const auto* flag = value.if_bool()) {
    out.number(*flag ? 1 : 0);
  } else if (value.is_number()) {
    out.number(value.to_number<double>());
  } else {
    out.missing();
  }
}

void add_id(const json::value& id, IdsBuilder& builder) {
  if (const auto* text = id.if_string()) {
    builder.add(std::string_view(*text));
  } else if (id.is_int64()) {
    builder.add(id.get_int64());
  } else if (id.is_uint64()) {
    builder.add(to_text(id.get_uint64()));
  } else if (id.is_double()) {
    builder.add(id.get_double());
  } else {
    fail("an action's id is of JSON type ", std::string_view(to_string(id.kind())),
         "; it must be a string or an integer.");
  }
}

// `ids` is null for a context.
void add_values(const json::value& value, auto& row, IdsBuilder* ids) {
  if (!value.is_object()) {
    Flattener out(row);
    flatten(value, out);
    return;
  }
  for (const auto& item : value.get_object()) {
    const json::value& cell = item.value();
    if (ids != nullptr && item.key() == IdsBuilder::key) {
      if (!cell.is_null()) add_id(cell, *ids);
    } else if (cell.is_number()) {
      row.add(item.key(), cell.to_number<double>());
    } else if (cell.is_string()) {
      row.add(item.key(), std::string_view(cell.get_string()));
    } else {
      add_nested(row, item.key(), [&](Flattener& out) { flatten(cell, out); });
    }
  }
}

[[noreturn]] void refuse(std::string_view key, std::string_view wanted) {
  fail("a decision's ", in_quotes(key), " must be ", wanted, ". Give what to_json() wrote.");
}

void read(std::string_view key, const json::value& value, double& number) {
  if (!value.is_number() || !std::isfinite(value.to_number<double>())) refuse(key, "a number");
  number = value.to_number<double>();
}

void read(std::string_view key, const json::value& value, std::unsigned_integral auto& count) {
  if (!value.is_int64() || value.get_int64() < 0) refuse(key, "a whole number from 0");
  count = static_cast<std::uint64_t>(value.get_int64());
}

void read(std::string_view key, const json::value& value, std::optional<std::uint64_t>& count) {
  read(key, value, count.emplace());
}

void read(std::string_view key, const json::value& value, bool& flag) {
  if (!value.is_bool()) refuse(key, "true or false");
  flag = value.get_bool();
}

void read(std::string_view key, const json::value& value, std::string& text) {
  if (!value.is_string()) refuse(key, "a string");
  text = value.get_string();
}

void read(std::string_view key, const json::value& value, Goal& goal) {
  if (value != "maximize" && value != "minimize") refuse(key, R"("maximize" or "minimize")");
  goal = value == "minimize" ? Goal::minimize : Goal::maximize;
}

void read(std::string_view /*key*/, const json::value& value, Features& features) {
  read_features(value, features);
}

void read(std::string_view /*key*/, const json::value& value, std::shared_ptr<const Ids>& ids) {
  ids = read_offer(value).ids();
}

template <class T>
void read(std::string_view key, const json::value& value, std::vector<T>& items) {
  if (!value.is_array()) refuse(key, "a list");
  items.reserve(value.get_array().size());
  for (const json::value& item : value.get_array()) read(key, item, items.emplace_back());
}

}  // namespace

void read_features(const json::value& json, Features& features) {
  features.clear();
  if (const auto* object = json.if_object()) features.reserve(object->size());
  add_values(json, features, nullptr);
}

Offer read_offer(const json::value& json) {
  if (!json.is_array()) fail("actions must be a list of ids, of objects or of vectors.");
  const json::array& actions = json.get_array();
  OfferBuilder builder;
  for (const json::value& action : actions) {
    if (!action.is_structured()) {
      add_id(action, builder.ids);
      continue;
    }
    if (builder.features.rows() == 0) builder.features.reserve(actions.size());
    add_values(action, builder.features, &builder.ids);
    builder.features.end_row();
  }
  return std::move(builder).build(actions.size());
}

void read_decision(const json::value& json, Decision& decision) {
  const json::object* object = json.if_object();
  if (object == nullptr || !object->contains("index") || !object->contains("probability")) {
    fail(
        "a decision must be a JSON object with an index and a probability. Give what to_json() "
        "wrote.");
  }
  const auto field = [&](std::string_view key, auto& target) {
    const json::value* value = object->if_contains(key);
    const bool present = value != nullptr && !value->is_null();
    if (present) read(key, *value, target);
    return present;
  };
  Decision old = std::exchange(decision, {});
  const auto reuse = [&](auto member) { (decision.*member = std::move(old.*member)).clear(); };
  reuse(&Decision::context);
  reuse(&Decision::action_features);
  reuse(&Decision::probabilities);
  reuse(&Decision::expected);
  field("id", decision.id.given);
  field("time", decision.time);
  field("context", decision.context);
  field("actions", decision.ids);
  field("action_features", decision.action_features);
  field("offered", decision.offered);
  field("index", decision.index);
  field("probability", decision.probability);
  field("probabilities", decision.probabilities);
  field("expected", decision.expected);
  field("goal", decision.goal);
  field("position", decision.position);
  field("holdout", decision.holdout);
  field("unit", decision.unit);
  field("pulls", decision.pulls);
  field("learned", decision.learned);
  decision.validate();
  for (const double chance : decision.probabilities) {
    if (chance < 0 || chance > 1) refuse("probabilities", "numbers from 0 to 1");
  }
}

Decision Decision::from_json(std::string_view json) {
  Decision decision;
  read_decision(*ParsedJson(json), decision);
  return decision;
}

}  // namespace tailwise
