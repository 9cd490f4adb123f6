// The routes that make, show, change and delete a bandit.
#include <array>
#include <cmath>

#include "base/check.hpp"
#include "server/handlers.hpp"

namespace tailwise::server {
namespace {

using storage::History;
using storage::json_list;

std::string summary_json(const Summary& summary) {
  const std::string tail = ObjectWriter()
                               .add("index", summary.tail.index)
                               .add("top_share", summary.tail.top_share)
                               .add("label", summary.tail.label)
                               .finish();
  const std::string actions = json_list(summary.actions, [](const ActionSummary& action) {
    return ObjectWriter()
        .add("id", action.id)
        .add("learned", action.learned)
        .add("share", action.share)
        .add("recent_share", action.recent_share)
        .add("expected", action.expected)
        .finish();
  });
  const std::string features = json_list(summary.features, [](const FeatureSummary& feature) {
    return ObjectWriter()
        .add("name", feature.name)
        .add("of_action", feature.of_action)
        .add("effect", feature.effect)
        .add("effect_on_choice", feature.effect_on_choice)
        .finish();
  });
  const std::string terms = json_list(summary.terms, storage::json_text);
  const std::string changes = json_list(summary.changes, [](const ChangeSummary& change) {
    return ObjectWriter()
        .add("kind", change.kind)
        .add("first", change.first)
        .add("last", change.last)
        .finish();
  });
  const std::string mixed = json_list(summary.mixed, [](const MixedSummary& feature) {
    return ObjectWriter()
        .add("name", feature.name)
        .add("of_action", feature.of_action)
        .add("numbers", feature.numbers)
        .add("numbers_as_text", feature.numbers_as_text)
        .add("other_texts", feature.other_texts)
        .finish();
  });
  return ObjectWriter()
      .add("learned", summary.learned)
      .add("recent_mean", summary.recent_mean)
      .add("model", summary.model)
      .add("tail", Json{tail})
      .add("actions", Json{actions})
      .add("features", Json{features})
      .add("terms", Json{terms})
      .add("changes", Json{changes})
      .add("mixed", Json{mixed})
      .finish();
}

std::string lift_json(const LiveBandit& bandit) {
  const BanditOptions& options = bandit.settings().options;
  if (options.holdout == 0) return "null";
  const storage::Lift::Estimate estimate = bandit.tallies().lift.estimate();
  std::optional<double> lift;
  if (estimate.bandit_mean && estimate.holdout_mean) {
    lift = *estimate.bandit_mean - *estimate.holdout_mean;
  }
  std::string interval;
  std::string_view verdict = "undecided";
  if (const auto half_width = estimate.half_width) {
    write_json(interval, std::array{*lift - *half_width, *lift + *half_width});
    const bool better = (*lift > 0) == (options.goal == Goal::maximize);
    if (std::abs(*lift) > *half_width) verdict = better ? "better" : "worse";
  }
  return ObjectWriter()
      .add("value", lift)
      .add("interval", Json{interval.empty() ? "null" : std::string_view(interval)})
      .add("verdict", verdict)
      .add("bandit_mean", estimate.bandit_mean)
      .add("bandit_decisions", estimate.bandit_rows)
      .add("holdout_mean", estimate.holdout_mean)
      .add("holdout_decisions", estimate.holdout_rows)
      .finish();
}

ObjectWriter counts(const LiveBandit& bandit) {
  const storage::Tallies& tallies = bandit.tallies();
  ObjectWriter out;
  out.add("name", bandit.name())
      .add("decisions", bandit.decisions())
      .add("pending", bandit.pending())
      .add("learned", tallies.learned)
      .add("skipped", bandit.settled() - tallies.learned - tallies.refused)
      .add("refused", tallies.refused)
      .add("rewarded", tallies.rewarded)
      .add("late_rewards", bandit.late_rewards())
      .add("mean_reward", tallies.total_reward / static_cast<double>(tallies.learned));
  return out;
}

Response describe(const LiveBandit& bandit, int status = 200) {
  return {.status = status,
          .body = counts(bandit)
                      .add("options", Json{bandit.settings().to_json()})
                      .add("lift", Json{lift_json(bandit)})
                      .add("summary", Json{summary_json(bandit.model().summary())})
                      .finish()};
}

std::string period_json(const History::Period& period) {
  const std::string traffic = json_list(period.traffic, [](const History::Traffic& item) {
    return ObjectWriter().add("action", item.action).add("decisions", item.decisions).finish();
  });
  return ObjectWriter()
      .add("start", period.start)
      .add("decisions", period.decisions)
      .add("learned", period.learned)
      .add("mean_reward", period.total_reward / static_cast<double>(period.learned))
      .add("traffic", Json{traffic})
      .finish();
}

}  // namespace

Response list_bandits(const Call& call) {
  const std::string bandits = json_list(
      call.ledger->bandits(), [](const auto& named) { return counts(*named.second).finish(); });
  return {.body = ObjectWriter().add("bandits", Json{bandits}).finish()};
}

Response put_bandit(const Call& call) {
  const auto settings = storage::Settings::from_json(*Body(*call.request));
  const LiveBandit* bandit = call.ledger->find(call.name);
  if (bandit == nullptr) return describe(call.create(settings), 201);
  if (bandit->settings() == settings) return describe(*bandit);
  throw Refusal(409, "Conflict",
                join("the bandit ", in_quotes(call.name), " exists with other options: ",
                     bandit->settings().to_json(), ". Send those, or use another name."));
}

Response get_bandit(const Call& call) { return describe(call.bandit()); }

Response patch_bandit(const Call& call) {
  LiveBandit& bandit = call.bandit();
  bandit.change_settings(bandit.settings().patched(*Body(*call.request)));
  return describe(bandit);
}

Response delete_bandit(const Call& call) {
  call.ledger->remove(call.bandit());
  return {.status = 204};
}

Response get_history(const Call& call) {
  const History& history = call.bandit().tallies().history;
  std::size_t resolution = 0;
  const std::string series = json_list(History::steps, [&](std::uint64_t step) {
    return ObjectWriter()
        .add("step_seconds", step)
        .add("periods", Json{json_list(history.periods(resolution++), period_json)})
        .finish();
  });
  return {.body = ObjectWriter().add("series", Json{series}).finish()};
}

Response get_model(const Call& call) {
  const LiveBandit& bandit = call.bandit();
  return {.body = bandit.model().serialize(),
          .content_type = "application/octet-stream",
          .headers = join("Tailwise-Sequence: ", bandit.settled(), "\r\n")};
}

Response put_model(const Call& call) {
  call.bandit().replace_model(call.request->body);
  return {.status = 204};
}

}  // namespace tailwise::server
