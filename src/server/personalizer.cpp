// Azure AI Personalizer's rank, reward and activate, on the bandit "personalizer".
#include <algorithm>
#include <functional>
#include <set>
#include <tuple>

#include "base/check.hpp"
#include "event/flatten.hpp"
#include "server/handlers.hpp"

namespace tailwise::server {
namespace {

namespace json = boost::json;

// Personalizer ignores names that start with an underscore, and reads null as a word.
void apply_conventions(json::value& value) {
  if (auto* object = value.if_object()) {
    for (auto* item = object->begin(); item != object->end();) {
      if (item->key().starts_with('_')) {
        item = object->erase(item);
      } else {
        apply_conventions((item++)->value());
      }
    }
  } else if (auto* list = value.if_array()) {
    for (json::value& item : *list) apply_conventions(item);
  } else if (value.is_null()) {
    value = "null";
  }
}

Features read_feature_list(const Fields& fields, std::string_view key) {
  Features features;
  const auto items = fields.list(key);
  if (items.empty()) return features;
  json::array objects(items.front().storage());  // the body's own memory, which is quick to take
  objects.reserve(items.size());
  for (const json::value& item : items) {
    if (!item.is_object() && !item.is_null()) fail(key, " must be a list of objects.");
    if (item.is_object()) apply_conventions(objects.emplace_back(item));
  }
  if (objects.size() == 1) read_features(objects.front(), features);
  if (objects.size() > 1) read_features(std::move(objects), features);
  return features;
}

// `excluded` gets the ids that are listed but not offered.
DecisionRequest read_request(const Fields& fields, std::vector<std::string>& excluded) {
  const std::vector<std::string> listed = fields.texts("excludedActions");
  const std::set<std::string, std::less<>> unwanted(listed.begin(), listed.end());
  std::vector<std::string> ids;
  std::vector<Features> features;
  for (const json::value& item : read_action_list(fields).get_array()) {
    const Fields action(item, "an action");
    std::optional<std::string> id = action.text("id");
    if (!id) fail("an action lacks 'id'. Give one to each.");
    const bool wanted = !unwanted.contains(*id);
    (wanted ? ids : excluded).push_back(*std::move(id));
    if (wanted) features.push_back(read_feature_list(action, "features"));
  }
  if (!excluded.empty()) {
    const Ids distinct(excluded);
    if (ids.empty()) fail("all ", distinct.size(), " actions are excluded; leave at least one.");
  }
  if (std::ranges::all_of(features, &Features::empty)) features.clear();
  return {Offer(features, std::make_shared<const Ids>(std::move(ids))),
          read_feature_list(fields, "contextFeatures")};
}

// The choice comes first, then the others by falling probability, and last those excluded.
std::string answer(const Decision& decision, std::string_view echo) {
  if (!decision.ids) fail("eventId names a decision whose actions had no ids. Use another.");
  std::vector<std::pair<std::string, double>> ranking;
  ranking.reserve(decision.ids->size());
  for (std::size_t index = 0; index < decision.ids->size(); ++index) {
    ranking.emplace_back(decision.ids->names()[index], decision.probabilities[index]);
  }
  std::swap(ranking.front(), ranking[decision.index]);
  std::sort(ranking.begin() + 1, ranking.end(), [](auto& first, auto& second) {
    return std::tie(second.second, first.first) < std::tie(first.second, second.first);
  });
  if (!echo.empty()) {
    const json::value kept = parse_json(echo);
    for (const std::string& id : Fields(kept, "echo").texts("excluded"))
      ranking.emplace_back(id, 0);
  }
  const std::string list = storage::json_list(ranking, [](const auto& item) {
    return ObjectWriter().add("id", item.first).add("probability", item.second).finish();
  });
  return ObjectWriter()
      .add("ranking", Json{list})
      .add("eventId", decision.id.given)
      .add("rewardActionId", decision.action())
      .finish();
}

struct Rank {
  Response operator()(const Call& call) const {
    LiveBandit* bandit = call.ledger->find(call.name);
    if (bandit == nullptr) bandit = &call.create({});
    if (auto first = repeated(answer, *bandit, id)) return *std::move(first);
    Decision decision = bandit->choose(offer, id, {});
    bandit->log(offer, decision, echo, deferred);
    return decided(answer, std::move(decision), echo);
  }

  DecisionRequest offer;
  std::string id;
  std::string echo;
  bool deferred;
};

// A late event is no error to Personalizer's clients.
Response acknowledge(const Call& call, const std::function<storage::Joined(LiveBandit&)>& join_to) {
  LiveBandit* bandit = call.ledger->find(call.name);
  if (bandit == nullptr || join_to(*bandit) == storage::Joined::unknown) {
    call.refuse_unknown_decision();
  }
  return {.status = 204};
}

}  // namespace

Task rank(const Request& request) {
  const Body body(request);
  const Fields fields(*body, "the body");
  std::vector<std::string> excluded;
  Rank task{.offer = read_request(fields, excluded),
            .id = fields.text("eventId") == "" ? "" : read_id(fields, "eventId"),
            .echo = {},
            .deferred = fields.flag("deferActivation")};
  if (!excluded.empty()) {
    const std::string list = storage::json_list(excluded, storage::json_text);
    task.echo = ObjectWriter().add("excluded", Json{list}).finish();
  }
  return {.run = std::move(task), .bytes = body.memory_bytes()};
}

Response reward_event(const Call& call) {
  const Body body(*call.request);
  const double value = read_reward(Fields(*body, "the body"));
  // Its clients resend rewards, with nothing to tell a copy from a second reward.
  return acknowledge(call, [&](LiveBandit& bandit) {
    return bandit.reward(call.id, value, {}, storage::Aggregation::earliest);
  });
}

Response activate_event(const Call& call) {
  return acknowledge(call, [&](LiveBandit& bandit) { return bandit.activate(call.id); });
}

}  // namespace tailwise::server
