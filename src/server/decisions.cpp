// The routes of decisions, their rewards and their log.
#include <charconv>

#include "base/check.hpp"
#include "server/handlers.hpp"

namespace tailwise::server {
namespace {

namespace json = boost::json;
using storage::DecisionRow;

// The chosen item as it was sent, unless the record's id says it all. It is the row's echo.
std::string item_to_echo(const json::value& item, const Decision& decision) {
  if (item.is_string() || (item.is_int64() && decision.ids->integers())) return {};
  return ObjectWriter().add("action", Json{json::serialize(item)}).finish();
}

std::string action_json(const Decision& decision, std::string_view echo) {
  constexpr std::string_view prefix = R"({"action":)";
  if (echo.starts_with(prefix)) {
    return std::string(echo.substr(prefix.size(), echo.size() - prefix.size() - 1));
  }
  return decision.ids->integers() ? std::string(decision.action())
                                  : storage::json_text(decision.action());
}

Response answer(const Decision& decision, std::string_view echo) {
  return {.status = 201,
          .body = ObjectWriter(512)
                      .add("id", decision.id.given)
                      .add("index", decision.index)
                      .add("action", Json{action_json(decision, echo)})
                      .add("probability", decision.probability)
                      .add("probabilities", decision.probabilities)
                      .add("holdout", decision.holdout)
                      .finish()};
}

std::string_view status_of(const LiveBandit& bandit, const DecisionRow& row) {
  if (row.number > bandit.settled()) return row.outcome.deferred ? "deferred" : "pending";
  if (!row.outcome.refusal.empty()) return "refused";
  return bandit.final_reward(row.outcome) ? "learned" : "skipped";
}

std::uint64_t count_parameter(const Request& request, std::string_view name, std::uint64_t usual) {
  const std::optional<std::string_view> text = request.parameter(name);
  if (!text) return usual;
  const char* const end = std::to_address(text->end());
  const auto [stop, error] = std::from_chars(std::to_address(text->begin()), end, usual);
  if (error != std::errc() || stop != end) fail(name, " must be a whole number from 0.");
  return usual;
}

}  // namespace

Response post_decision(const Call& call) {
  LiveBandit& bandit = call.bandit();
  const Body body(*call.request);
  const Fields fields(*body, "the body");
  fields.allow_only({"actions", "context", "id", "unit"});
  const std::string id = read_id(fields, "id");
  const std::string unit = fields.text("unit").value_or("");
  const json::value& items = read_action_list(fields);
  const Actions actions = read_actions(items);
  Features context;
  if (const json::value* given = fields.find("context")) read_features(*given, context);

  Response first;
  if (!id.empty() && bandit.visit(id, [&](const DecisionRow& row) {
        first = answer(Decision::from_json(row.record), row.echo);
      })) {
    return first;
  }
  const Decision decision = bandit.choose(actions, std::move(context), id, unit);
  const std::string echo = item_to_echo(items.get_array()[decision.index], decision);
  bandit.log(decision, echo, false);
  return answer(decision, echo);
}

Response get_decision(const Call& call) {
  const LiveBandit& bandit = call.bandit();
  Response response;
  const bool found = bandit.visit(call.id, [&](const DecisionRow& row) {
    const std::string_view status = status_of(bandit, row);
    ObjectWriter out(row.record);
    out.add("action", Json{action_json(Decision::from_json(row.record), row.echo)})
        .add("reward", status == "learned" ? bandit.final_reward(row.outcome) : row.outcome.reward)
        .add("rewarded", row.outcome.reward.has_value())
        .add("status", status)
        .add("sequence", row.number);
    if (status == "refused") out.add("refusal", row.outcome.refusal);
    response.body = out.finish();
  });
  if (!found) call.refuse_unknown_decision();
  return response;
}

Response post_reward(const Call& call) {
  LiveBandit& bandit = call.bandit();
  const Body body(*call.request);
  const Fields fields(*body, "the body");
  fields.allow_only({"value", "id"});
  const storage::Joined joined =
      bandit.reward(call.id, read_reward(fields), read_id(fields, "id"), storage::Aggregation::sum);
  if (joined == storage::Joined::unknown) call.refuse_unknown_decision();
  if (joined == storage::Joined::yes) return {.status = 204};
  return error_response(409, "RewardTooLate",
                        join("the wait for decision ", in_quotes(call.id), " ended after ",
                             bandit.settings().reward_wait_seconds,
                             " seconds. Raise reward_wait_seconds with PATCH."));
}

Response get_log(const Call& call) {
  const LiveBandit& bandit = call.bandit();
  const std::uint64_t last = bandit.settled();
  // Each part is read in a transaction of its own, so a slow client holds nothing up.
  auto next_part = [ledger = call.ledger, name = bandit.name(), key = bandit.key(), last,
                    done = count_parameter(*call.request, "after", 0)](std::string& part) mutable {
    constexpr std::size_t part_bytes = 262'144;
    const LiveBandit* source = ledger->find(name);
    if (source == nullptr || source->key() != key) fail("the bandit was deleted.");
    std::size_t bytes_read = 0;
    source->scan(done, [&](const DecisionRow& row) {
      if (row.number > last) return false;
      if (const auto reward = source->final_reward(row.outcome)) {
        write_log_line(part, row.record, *reward);
      }
      done = row.number;
      bytes_read += row.record.size();
      return bytes_read < part_bytes;
    });
    return bytes_read >= part_bytes;
  };
  return {.content_type = "application/x-ndjson",
          .headers = join("Tailwise-Sequence: ", last, "\r\n"),
          .next_part = std::move(next_part)};
}

}  // namespace tailwise::server
