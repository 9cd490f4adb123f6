// Which columns of a log, or of a table of actions, hold what.
#include <algorithm>
#include <iterator>
#include <utility>

#include "base/check.hpp"
#include "base/text.hpp"
#include "log/id_index.hpp"
#include "log/table_log.hpp"
#include "table/batch_table.hpp"
#include "tailwise/limits.hpp"

namespace tailwise {
namespace {

using Type = ColumnRequest::Type;
using Names = std::initializer_list<std::string_view>;

std::optional<std::string> first_present(const TablePart& part, Names names) {
  for (const std::string_view name : names) {
    if (part.find(name)) return std::string(name);
  }
  return std::nullopt;
}

}  // namespace

LogColumns::LogColumns(const TablePart& part, const TableLogOptions& options)
    : probability(options.probability),
      unit(options.unit),
      time(options.time),
      position(options.position) {
  const bool open_bandit = is_open_bandit(part);
  action = options.action.value_or(open_bandit ? "item_id" : "action");
  reward = options.reward.value_or(open_bandit ? "click" : "reward");
  if ((!options.action && !part.find(action)) || (!options.reward && !part.find(reward))) {
    fail(part.name, " is read as a table, so name its action and reward columns. It has ",
         list_names(part.columns), ".");
  }
  if (!probability && !options.even_split) {
    probability = first_present(part, {"probability", "propensity", "propensity_score"});
  }
  action = part.columns[part.position(action)];
  reward = part.columns[part.position(reward)];
  for (std::optional<std::string>* name : {&unit, &time, &position}) {
    if (*name) *name = part.columns[part.position(**name)];
  }
}

std::vector<ColumnRequest> LogColumns::requests() const {
  std::vector<ColumnRequest> list = {{.name = action, .type = Type::text},
                                     {.name = reward, .type = Type::number}};
  if (probability) list.push_back({.name = *probability, .type = Type::number});
  std::ranges::move(extras(), std::back_inserter(list));
  return list;
}

std::vector<ColumnRequest> LogColumns::extras() const {
  std::vector<ColumnRequest> list;
  if (unit) list.push_back({.name = *unit, .type = Type::text});
  if (position) list.push_back({.name = *position, .type = Type::number});
  if (time) list.push_back({.name = *time});
  return list;
}

void LogColumns::declare_context(const TablePart& part, const TableLogOptions& options,
                                 LogFacts& facts) const {
  std::vector<bool> taken(part.columns.size());
  const auto take = [&](const std::string& name) {
    const std::size_t place = part.position(name);
    if (taken[place]) {
      fail("column ", in_quotes(name), " is named twice among the action, the reward, the ",
           "probability, the unit, the time, the position and the context. Give each column one "
           "role.");
    }
    taken[place] = true;
  };
  for (const ColumnRequest& request : requests()) take(request.name);
  if (options.context) {
    if (time) taken[part.position(*time)] = false;  // its weekday and hour may matter too
    facts.context = *options.context;
    std::ranges::for_each(facts.context, take);
    return;
  }
  const bool own_context = is_open_bandit(part) && !options.action && !options.all_context;
  for (std::size_t i = 0; i < taken.size(); ++i) {
    const std::string name(trim(part.columns[i]));
    if (taken[i] || name.empty()) continue;  // a column without a name is a saved index
    if (!own_context) {
      (options.all_context ? facts.context : facts.undeclared).push_back(name);
    } else if (name == "position" || name.starts_with("user_feature_") ||
               name.find("affinity_") != std::string::npos) {
      facts.context.push_back(name);
    }
  }
}

bool is_open_bandit(const TablePart& part) {
  return part.find("item_id") && part.find("click") && part.find("position") &&
         first_present(part, {"propensity_score", "propensity"});
}

Offer read_action_table(const TableParts& parts, std::string_view id_column) {
  const TablePart& part = *parts.at(0);
  const std::size_t id =
      part.position(first_present(part, {id_column, IdsBuilder::key, "item_id"}).value_or("id"));
  std::vector<ColumnRequest> requests = {{.name = part.columns[id], .type = Type::text}};
  for (std::size_t i = 0; i < part.columns.size(); ++i) {
    const std::string name(trim(part.columns[i]));
    if (i != id && !name.empty()) requests.push_back({.name = name});
  }
  std::vector<ArrowBatch> batches;
  std::size_t count = 0;
  read_table(parts, requests, [&](const TableRows& rows) {
    batches.push_back(static_cast<const ArrowBatch&>(rows));
    batches.back().columns[0].rename(std::string(IdsBuilder::key));
    return (count += rows.rows) <= limits::actions;
  });
  const Offer actions = read_offer(batches);
  check_finite(actions.table(), 0, actions.size());
  if (!actions.ids())
    fail(part.name, " has no ids in its column ", in_quotes(part.columns[id]), ".");
  std::vector<std::string> names = actions.ids()->names();
  const bool integers = respell_integers(names);
  return Offer(actions.table(), std::make_shared<const Ids>(std::move(names), integers));
}

}  // namespace tailwise
