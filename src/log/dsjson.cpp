// The Decision Service's JSON, which Azure Personalizer exported. docs/logs.md gives the rules.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/check.hpp"
#include "base/text.hpp"
#include "event/json.hpp"
#include "event/time.hpp"
#include "log/line_parser.hpp"
#include "log/outcome.hpp"

namespace tailwise {
namespace {

namespace json = boost::json;

std::optional<double> number_at(const json::object& object, std::string_view key) {
  const json::value* value = object.if_contains(key);
  if (value == nullptr || value->is_null()) return std::nullopt;
  if (!value->is_number()) fail(in_quotes(key), " is not a number. Correct it.");
  return value->to_number<double>();
}

std::string_view text_at(const json::object& object, std::string_view key) {
  const json::value* value = object.if_contains(key);
  return value != nullptr && value->is_string() ? value->get_string() : std::string_view();
}

const json::array* list_at(const json::object& object, std::string_view key) {
  const json::value* value = object.if_contains(key);
  return value == nullptr ? nullptr : value->if_array();
}

void read_namespace(const json::object& object, std::string_view space, Features& features);

void read_list(const json::array& list, std::string_view key, Features& features) {
  for (std::size_t position = 0; position < list.size(); ++position) {
    const json::value& item = list[position];
    if (item.is_object()) {
      read_namespace(item.get_object(), key, features);
    } else if (!item.is_number() && !item.is_null()) {
      fail("the list ", in_quotes(key), " must hold only objects or numbers.");
    } else if (item.is_number() && item.to_number<double>() != 0) {
      features.add(join(key, ".", position), item.to_number<double>());
    }
  }
}

// Recursion is bounded by the parser's limit on nesting.
void read_namespace(const json::object& object, std::string_view space, Features& features) {
  std::string name;
  for (const auto& item : object) {
    const std::string_view key = item.key();
    const json::value& value = item.value();
    name.assign(space).append(space.empty() ? "" : ".").append(key);
    if (key == "_text" && value.is_string()) {
      for (std::string_view text = value.get_string(); !(text = trim(text)).empty();) {
        const std::string_view word = text.substr(0, text.find_first_of(" \t"));
        features.add(name, word);
        text.remove_prefix(word.size());
      }
    } else if (key.starts_with('_')) {
      continue;
    } else if (value.is_object()) {
      read_namespace(value.get_object(), key, features);
    } else if (value.is_array()) {
      read_list(value.get_array(), key, features);
    } else if (value.is_string()) {
      features.add(name, std::string_view(value.get_string()));
    } else if (value.is_bool() && value.get_bool()) {
      features.add(name, 1.0);
    } else if (value.is_number() && value.to_number<double>() != 0) {
      features.add(name, value.to_number<double>());
    }
  }
}

void read_object(const json::object& object, Features& features) {
  features.clear();
  read_namespace(object, {}, features);
}

// The actions' tags are their ids, if each has its own.
std::shared_ptr<const Ids> read_ids(const json::array& actions) {
  if (!std::ranges::all_of(actions, &json::value::is_object)) {
    fail("'_multi' must hold an object for each action.");
  }
  const auto tag_of = [](const json::value& action) {
    return text_at(action.get_object(), "_tag");
  };
  return distinct_ids(actions, tag_of);
}

// In the order of the offer. Returns whether "a" and "p" give a whole distribution.
bool read_probabilities(const json::object& event, std::span<double> probabilities) {
  const json::array* actions = list_at(event, "a");
  const json::array* chances = list_at(event, "p");
  if (actions == nullptr || chances == nullptr || actions->size() != chances->size()) return false;
  for (std::size_t i = 0; i < actions->size(); ++i) {
    const auto* action = (*actions)[i].if_int64();
    const double chance = (*chances)[i].is_number() ? (*chances)[i].to_number<double>() : -1;
    if (action == nullptr || *action < 1 || std::cmp_greater(*action, probabilities.size()) ||
        chance < 0 || chance > 1) {
      return false;
    }
    probabilities[*action - 1] = chance;
  }
  return std::abs(std::reduce(probabilities.begin(), probabilities.end()) - 1) < 1e-3;
}

std::size_t played_index(const json::object& event, std::size_t choices) {
  auto index = number_at(event, "_labelIndex");
  if (!index) index = number_at(event, "_label_Action").value_or(0) - 1;
  if (!(*index >= 0 && *index < static_cast<double>(choices) && *index == std::trunc(*index))) {
    fail("'_labelIndex' is ", *index, "; it must be from 0 to ", choices - 1, ".");
  }
  return static_cast<std::size_t>(*index);
}

// Of the context, and of each action in it.
bool is_feature(std::size_t depth, std::string_view key) {
  return (depth == 2 && key != "_multi") || (depth == 3 && key != "_tag");
}

class DsjsonParser final : public LineParser {
 public:
  explicit DsjsonParser(bool offers) : offers_(offers) {}

  Event read(std::string_view line, bool features, LogRow& row) override {
    if (!trim(line).starts_with('{')) return Event::none;  // such as a checkpoint
    const ParsedJson parsed(line, features ? nullptr : is_feature);
    const json::object& event = (*parsed).get_object();
    if (event.contains("RewardValue") && !event.contains("a")) return Event::unlabelled;
    const json::object* context = event.contains("c") ? event.at("c").if_object() : nullptr;
    const json::array* actions = context == nullptr ? nullptr : list_at(*context, "_multi");
    if (actions == nullptr || actions->empty()) {
      fail("it has no actions in 'c._multi', so it is not a DSJSON event of a contextual bandit.");
    }
    const auto cost = number_at(event, "_label_cost");
    const json::value* skip = event.if_contains("_skipLearn");
    if (!cost || (skip != nullptr && *skip == true)) return Event::unlabelled;

    Decision& decision = row.decision;
    row.reward = 0 - *cost;
    check_choices(row.choices = actions->size());
    decision.index = played_index(event, row.choices);
    decision.probability = number_at(event, "_label_probability").value_or(std::nan(""));
    check_probability(decision.probability);
    const double dropped = number_at(event, "pdrop").value_or(0);
    if (!(dropped >= 0 && dropped < 1))
      fail("'pdrop' is ", dropped, "; it must be from 0 to below 1.");
    row.weight = 1 / (1 - dropped);
    decision.probabilities.assign(row.choices, 0);
    if (!read_probabilities(event, decision.probabilities)) decision.probabilities.clear();
    decision.ids = read_ids(*actions);
    decision.id.given = text_at(event, "EventId");
    decision.time = parse_time(text_at(event, "Timestamp")).value_or(0);
    row.actions = nullptr;
    if (!features) return Event::row;

    read_object(*context, decision.context);
    read_object((*actions)[decision.index].get_object(), decision.action_features);
    if (!offers_) return Event::row;
    TableBuilder described;
    described.reserve(row.choices);
    for (const json::value& action : *actions) {
      read_object(action.get_object(), scratch_);
      described.add_row(scratch_);
    }
    row.actions =
        std::make_shared<const Offer>(std::move(described).build(row.choices), decision.ids);
    return Event::row;
  }

 private:
  bool offers_;
  Features scratch_;
};

}  // namespace

std::unique_ptr<LineParser> dsjson_parser(bool offers) {
  return std::make_unique<DsjsonParser>(offers);
}

}  // namespace tailwise
