// The routes of decisions, their rewards and their log.
#include <algorithm>
#include <charconv>
#include <memory>

#include "base/check.hpp"
#include "server/handlers.hpp"

namespace tailwise::server {
namespace {

namespace json = boost::json;
using storage::DecisionRow;

// Whether the record's id is all that there is to an item of "actions".
bool is_bare(const json::value& item, const Offer& actions) {
  return item.is_string() || (item.is_int64() && actions.ids()->integers());
}

// A row's echo has the chosen item as it was sent, unless that was bare.
std::string action_json(const Decision& decision, std::string_view echo) {
  constexpr std::string_view prefix = R"({"action":)";
  if (echo.starts_with(prefix)) {
    return std::string(echo.substr(prefix.size(), echo.size() - prefix.size() - 1));
  }
  return decision.ids->integers() ? std::string(decision.action())
                                  : storage::json_text(decision.action());
}

std::string answer(const Decision& decision, std::string_view echo) {
  return ObjectWriter(256 + (24 * decision.probabilities.size()))
      .add("id", decision.id.given)
      .add("index", decision.index)
      .add("action", Json{action_json(decision, echo)})
      .add("probability", decision.probability)
      .add("probabilities", decision.probabilities)
      .add("holdout", decision.holdout)
      .finish();
}

struct Decide {
  Response operator()(const Call& call) const {
    LiveBandit& bandit = call.bandit();
    if (auto first = repeated(answer, bandit, id)) return *std::move(first);
    Decision decision = bandit.choose(offer, id, unit);
    std::string echo;
    if (sent) {
      const json::value& item = (**sent).at("actions").at(decision.index);
      echo = ObjectWriter().add("action", Json{json::serialize(item)}).finish();
    }
    bandit.log(offer, decision, echo, false);
    return decided(answer, std::move(decision), std::move(echo));
  }

  DecisionRequest offer;
  std::string id;
  std::string unit;
  std::shared_ptr<const Body>
      sent;  ///< to echo the chosen action from; null if every action is bare
};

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

Task post_decision(const Request& request) {
  const auto sent = std::make_shared<const Body>(request);
  const Fields fields(**sent, "the body");
  fields.allow_only({"actions", "context", "id", "unit"});
  std::string id = read_id(fields, "id");
  std::string unit = fields.text("unit").value_or("");
  const json::value& items = read_action_list(fields);
  Offer actions = read_offer(items);
  Features context;
  if (const json::value* given = fields.find("context")) read_features(*given, context);
  const bool bare =
      std::ranges::all_of(items.get_array(), [&](auto& item) { return is_bare(item, actions); });
  return {.run = Decide{.offer = {std::move(actions), std::move(context)},
                        .id = std::move(id),
                        .unit = std::move(unit),
                        .sent = bare ? nullptr : sent},
          .bytes = sent->memory_bytes()};
}

Response get_decision(const Call& call) {
  const LiveBandit& bandit = call.bandit();
  Response response;
  const bool found = bandit.visit(call.id, [&](const DecisionRow& row) {
    const std::string_view status = status_of(bandit, row);
    const Decision decision = row.record.decision();
    ObjectWriter out(decision.to_json());
    out.add("action", Json{action_json(decision, row.echo)})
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

Task post_reward(const Request& request) {
  const Body body(request);
  const Fields fields(*body, "the body");
  fields.allow_only({"value", "id"});
  return {.run = [value = read_reward(fields), id = read_id(fields, "id")](const Call& call) {
    LiveBandit& bandit = call.bandit();
    const storage::Joined joined = bandit.reward(call.id, value, id, storage::Aggregation::sum);
    if (joined == storage::Joined::unknown) call.refuse_unknown_decision();
    if (joined == storage::Joined::yes) return Response{.status = 204};
    return error_response(409, "RewardTooLate",
                          join("the wait for decision ", in_quotes(call.id), " ended after ",
                               bandit.settings().reward_wait_seconds,
                               " seconds. Raise reward_wait_seconds with PATCH."));
  }};
}

Response get_log(const Call& call) {
  const LiveBandit& bandit = call.bandit();
  const std::uint64_t last = bandit.settled();
  // Each part is read in a transaction of its own, so a slow client holds nothing up.
  auto next_part = [ledger = call.ledger, name = bandit.name(), key = bandit.key(), last,
                    done = count_parameter(*call.request, "after", 0)](std::string& part) mutable {
    constexpr std::size_t part_bytes = 131'072;
    const LiveBandit* source = ledger->find(name);
    if (source == nullptr || source->key() != key) fail("the bandit was deleted.");
    std::size_t bytes_read = 0;
    source->scan(done, [&](const DecisionRow& row) {
      if (row.number > last) return false;
      if (const auto reward = source->final_reward(row.outcome)) {
        write_log_line(part, row.record.decision().to_json(), *reward);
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
