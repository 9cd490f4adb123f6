// Request bodies and paths, through the server's real handlers and a real store.
//
// An input is a short session, one step a line:
//   METHOD TARGET BODY   a request. "$id" in its target is the id that the last decision got
//   wait                 lets a second pass
//   crash                loads the bandits anew from the store
//   upload TARGET        PUTs the model that was last downloaded

#include <map>
#include <optional>

#include "base/check.hpp"
#include "driver/target.hpp"
#include "event/json.hpp"
#include "server/routes.hpp"
#include "store/ledger.hpp"

namespace tailwise::fuzz {
namespace {

using server::Response;
using server::take_until;

constexpr int most_steps = 24;

boost::json::value valid_json(std::string_view text) {
  try {
    return parse_json(text);
  } catch (const InputError& error) {
    require(false, join("the server wrote ", text, ": ", error.what()));
    return {};
  }
}

// Learning the exported log must give the served model.
void check_replay(const storage::LiveBandit& served) {
  if (!served.settings().options.seed) return;
  Bandit model(served.settings().options);
  served.scan(0, [&](const storage::DecisionRow& row) {
    Decision decision = Decision::from_json(row.record.decision().to_json());
    if (const auto reward = served.final_reward(row.outcome)) model.learn(decision, *reward);
    return true;
  });
  require(model.serialize() == served.model().serialize(), "the log gives another model");
}

class Session {
 public:
  Session() {
    std::filesystem::remove_all(folder_);
    ledger_.emplace(folder_, std::nullopt);
  }

  void step(std::string_view line) {
    const std::string_view word = take_until(line, ' ');
    if (word == "wait") {
      transact(1, [] {});
    } else if (word == "crash") {
      crash();
    } else if (word == "upload") {
      uploaded_ = true;
      send("PUT", std::string(line), model_);
    } else {
      const std::string target(take_until(line, ' '));
      send(word, target, line);
    }
  }

  /// Whatever was accepted must be learnt, exported and found again after a crash.
  void finish() {
    transact(0, [&] {
      for (const auto& [name, bandit] : ledger_->bandits()) {
        storage::Settings settings = bandit->settings();
        settings.reward_wait_seconds = 1;
        bandit->change_settings(settings);
      }
    });
    for (transact(1, [] {}); ledger_->is_behind();) transact(0, [] {});
    for (const auto& [name, bandit] : ledger_->bandits()) {
      require(bandit->pending() == 0, "a decision was never settled");
      require(uploaded_ || bandit->tallies().refused == 0, "an accepted decision was not learnt");
    }
    crash();
    if (!uploaded_)
      transact(0, [&] {
        for (const auto& [name, bandit] : ledger_->bandits()) check_replay(*bandit);
      });
  }

 private:
  void transact(double seconds, const std::function<void()>& work) {
    const bool committed = ledger_->transact(seconds, 1, work);
    require(committed, join("a transaction failed: ", ledger_->failure()));
  }

  void send(std::string_view method, std::string target, std::string_view body) {
    if (const auto at = target.find("$id"); at != std::string::npos) target.replace(at, 3, id_);
    server::Request request;
    request.method = method;
    request.body = body;
    try {
      request.set_target(target);
    } catch (const InputError&) {
      return;
    }
    Response response;
    transact(0, [&] {
      response = server::route(*ledger_, metrics_, request, server::prepare(request));
      response.complete();
      for (bool more = response.next_part != nullptr; more;)
        more = response.next_part(response.body);
    });
    check(response);
  }

  void check(const Response& response) {
    require(response.status < 500, join("status ", response.status, ": ", response.body));
    if (response.content_type == "application/octet-stream") {
      model_ = response.body;
    } else if (response.content_type == "application/x-ndjson") {
      for (std::string_view rest = response.body; !rest.empty();)
        valid_json(take_until(rest, '\n'));
    } else if (response.content_type == "application/json" && response.status != 204) {
      const boost::json::value answer = valid_json(response.body);
      for (const char* key : {"id", "eventId"}) {
        if (const auto* id = answer.as_object().if_contains(key)) id_ = id->as_string();
      }
    }
  }

  [[nodiscard]] std::map<std::string, std::string> state() const {
    std::map<std::string, std::string> bandits;
    for (const auto& [name, bandit] : ledger_->bandits()) {
      bandits[name] = join(bandit->decisions(), " ", bandit->settled(), " ", bandit->late_rewards(),
                           " ", bandit->tallies().total_reward, bandit->settings().to_json(),
                           bandit->model().serialize());
    }
    return bandits;
  }

  void crash() {
    const auto before = state();
    try {
      ledger_.emplace(folder_, std::nullopt);
    } catch (const InputError& error) {
      require(false, join("the store does not open again: ", error.what()));
    }
    require(state() == before, "a restart changed a bandit");
  }

  std::filesystem::path folder_ = scratch_folder() / "store";
  std::optional<storage::Ledger> ledger_;
  server::Metrics metrics_;
  std::string id_;
  std::string model_;
  bool uploaded_ = false;
};

}  // namespace

void run(std::string_view input) {
  Session session;
  for (int steps = 0; steps < most_steps && !input.empty(); ++steps) {
    session.step(take_until(input, '\n'));
  }
  session.finish();
}

}  // namespace tailwise::fuzz
