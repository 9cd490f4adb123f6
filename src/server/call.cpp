#include "server/call.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "server/limits.hpp"

namespace tailwise::server {
namespace {

namespace json = boost::json;

// Flattening repeats a key in the name of every value below it, so a small body can become a large
// record. This measures it before it is made.
struct Flattened {
  std::size_t values = 0;
  std::size_t name_bytes = 0;

  void add(const json::value& value, std::size_t name_size) {
    if (const auto* object = value.if_object()) {
      for (const auto& item : *object) add(item.value(), name_size + item.key().size() + 1);
    } else if (const auto* list = value.if_array()) {
      for (const json::value& item : *list) add(item, name_size + 1);
    } else {
      ++values;
      name_bytes += name_size;
    }
  }
};

void check_id(std::string_view what, std::string_view id) {
  const auto characters = static_cast<std::size_t>(
      std::ranges::count_if(id, [](unsigned char byte) { return (byte >> 6U) != 2; }));
  if (characters == 0 || characters > limits::id_characters) {
    fail(what, " has ", characters, " characters; it must have from 1 to ", limits::id_characters,
         ".");
  }
  if (id == "." || id == "..") fail(what, " is '", id, "', which a URL cannot hold. Use another.");
}

}  // namespace

Body::Body(const Request& request)
    : ParsedJson(request.body.empty() ? "{}" : std::string_view(request.body)) {
  Flattened size;
  size.add(**this, 0);
  if (size.values > limits::values || size.name_bytes > limits::name_bytes) {
    fail("the body has ", size.values, " values, whose full names take ", size.name_bytes,
         " bytes; the limits are ", limits::values, " and ", limits::name_bytes,
         ". Leave some out.");
  }
  // Two bytes of text can become a JSON value of 24.
  memory_bytes_ =
      sizeof(Body) + (16 * request.body.size()) + (128 * size.values) + (2 * size.name_bytes);
}

LiveBandit& Call::bandit() const {
  if (LiveBandit* found = ledger->find(name)) return *found;
  throw Refusal(404, "ResourceNotFound",
                join("there is no bandit ", in_quotes(name), ". Create it with PUT first."));
}

LiveBandit& Call::create(const storage::Settings& settings) const {
  check_id("the bandit's name", name);
  if (ledger->bandits().size() >= limits::bandits) {
    throw Refusal(409, "TooManyBandits",
                  join("there are ", limits::bandits, " bandits, which is the limit. Delete one."));
  }
  return ledger->create(name, settings);
}

void Call::refuse_unknown_decision() const {
  throw Refusal(404, "ResourceNotFound",
                join("the bandit ", in_quotes(name), " has no decision ", in_quotes(id),
                     ". Give the id that its answer had."));
}

Response decided(Answer answer, Decision decision, std::string echo) {
  // A short answer is written sooner than its decision moves to another core's cache.
  constexpr std::size_t few_actions = 32;
  if (decision.probabilities.size() <= few_actions)
    return {.status = 201, .body = answer(decision, echo)};
  return {.status = 201,
          .write_body = [answer, decision = std::move(decision), echo = std::move(echo)] {
            return answer(decision, echo);
          }};
}

std::optional<Response> repeated(Answer answer, const LiveBandit& bandit, std::string_view id) {
  std::optional<Response> first;
  if (id.empty()) return first;
  bandit.visit(id, [&](const storage::DecisionRow& row) {
    // At once: a small request can ask for a large answer, and it may be refused.
    first = {.status = 201, .body = answer(row.record.decision(), row.echo)};
  });
  return first;
}

std::string read_id(const Fields& fields, std::string_view key) {
  const std::optional<std::string> id = fields.text(key);
  if (id) check_id(key, *id);
  return id.value_or("");
}

const json::value& read_action_list(const Fields& fields) {
  const std::size_t count = fields.list("actions").size();
  if (count > limits::actions) {
    fail("there are ", count, " actions; the limit is ", limits::actions,
         ". Shortlist them first.");
  }
  return fields.required("actions");
}

double read_reward(const Fields& fields) {
  const std::optional<double> value = fields.number("value");
  if (!value) fail("the body lacks 'value'. Give the reward there, as a number.");
  return *value;
}

}  // namespace tailwise::server
