#include "store/live_bandit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "base/archive.hpp"
#include "event/json.hpp"

namespace tailwise::storage {
namespace {

// A restart replays at most this much, however long the log is. A model that is not small is saved
// less often, in proportion, or its snapshots would be most of what is written.
constexpr std::size_t replay_bytes = std::size_t{32} << 20U;
constexpr double replay_seconds = 60;
constexpr double small_model_bytes = 4e6;

std::string bytes_of(const Tallies& tallies) {
  Writer writer;
  writer(tallies);
  return std::move(writer.bytes());
}

}  // namespace

LiveBandit::LiveBandit(Store& store, const double& clock, BanditRow row)
    : store_(&store),
      clock_(&clock),
      row_(std::move(row)),
      settings_(Settings::from_json(parse_json(row_.settings))) {
  Snapshot snapshot = store.snapshot(key());
  snapshot_bytes_ = snapshot.model.size();
  model_ = Bandit::deserialize(std::exchange(snapshot.model, {}));
  Reader(snapshot.tallies)(tallies_);
  decisions_ = snapshot.decisions;
  saved_settled_ = snapshot.settled;

  // From one before, so as to see the latest start even if nothing is new.
  scan(std::max<std::uint64_t>(decisions_, 1) - 1, [&](const DecisionRow& next) {
    last_start_ = next.start;
    if (next.number <= decisions_) return true;
    try {
      const Decision decision = next.record.decision();
      count(decision, next);
      tallies_.vector_sizes.claim(decision.context.vector().size(),
                                  decision.action_features.vector().size());
    } catch (const InputError&) {
      decisions_ = next.number;  // no record may stop a start; settling it will report the fault
    }
    return true;
  });
  store.scan(key(), snapshot.settled, Reading::lesson, [&](const DecisionRow& next) {
    if (next.number <= row_.settled) learn(next);
    return next.number < row_.settled;
  });
}

std::unique_ptr<LiveBandit> LiveBandit::create(Store& store, const double& clock,
                                               std::string_view name, const Settings& settings) {
  const Bandit model(settings.options);
  BanditRow row{.name = std::string(name), .settings = settings.to_json()};
  row.key = store.add_bandit(name, row.settings);
  store.set_snapshot(row.key, {.model = model.serialize(), .tallies = bytes_of({})});
  return std::make_unique<LiveBandit>(store, clock, std::move(row));
}

Decision LiveBandit::choose(const DecisionRequest& offer, std::string_view id,
                            std::string_view unit) {
  const std::string made = id.empty() ? Store::make_id(decisions_ + 1, random_()) : std::string();
  return model_->choose(offer.actions, offer.context, {.unit = unit, .id = id.empty() ? made : id});
}

void LiveBandit::log(const DecisionRequest& offer, const Decision& decision, std::string_view echo,
                     bool deferred) {
  const std::string choice = choice_bytes(decision);
  tallies_.vector_sizes.claim(offer.context.vector().size(), offer.actions.width());
  const DecisionRow row{.number = decisions_ + 1,
                        .start = *clock_,
                        .record = Record::of(offer, decision, choice),
                        .echo = echo,
                        .outcome = {.reward = {}, .deferred = deferred, .refusal = {}}};
  store_->add_decision(key(), row);
  count(decision, row);
}

void LiveBandit::count(const Decision& decision, const DecisionRow& row) {
  decisions_ = row.number;
  last_start_ = row.start;
  if (decision.ids) {
    tallies_.history.add_decision(decision.time, decision.action());
  } else {
    tallies_.history.add_decision(decision.time, join("position ", decision.index));
  }
  note_unsaved(row.record.size());
}

Joined LiveBandit::reward(std::string_view id, double value, std::string_view reward_id,
                          Aggregation usual) {
  std::optional<Found> found = store_->find(key(), id);
  if (!found) return Joined::unknown;
  std::optional<double>& reward = found->outcome.reward;
  const bool earliest = settings_.reward_aggregation.value_or(usual) == Aggregation::earliest;
  // A repeat succeeds even after the wait: its first copy was counted.
  if (reward && (earliest ||
                 (!reward_id.empty() && store_->has_reward_id(key(), found->number, reward_id)))) {
    return Joined::yes;
  }
  if (is_closed(*found)) {
    ++row_.late_rewards;
    store_->update_bandit(row_);
    return Joined::late;
  }
  reward = reward.value_or(0) + value;
  if (!std::isfinite(*reward)) {
    fail("value is ", value, ", which makes the decision's reward infinite. Use a larger unit.");
  }
  store_->set_outcome(key(), found->number, found->outcome);
  if (!reward_id.empty()) store_->add_reward_id(key(), found->number, reward_id);
  return Joined::yes;
}

Joined LiveBandit::activate(std::string_view id) {
  std::optional<Found> found = store_->find(key(), id);
  if (!found) return Joined::unknown;
  if (!found->outcome.deferred) return Joined::yes;
  if (is_closed(*found)) return Joined::late;
  found->outcome.deferred = false;
  store_->set_outcome(key(), found->number, found->outcome);
  return Joined::yes;
}

bool LiveBandit::visit(std::string_view id,
                       const std::function<void(const DecisionRow&)>& visitor) const {
  const std::optional<Found> found = store_->find(key(), id);
  if (!found) return false;
  scan(found->number - 1, [&](const DecisionRow& row) {
    visitor(row);
    return false;
  });
  return true;
}

std::optional<double> LiveBandit::final_reward(const Outcome& outcome) const {
  if (outcome.deferred || !outcome.refusal.empty()) return std::nullopt;
  return outcome.reward ? outcome.reward : settings_.default_reward;
}

void LiveBandit::change_settings(const Settings& settings) {
  settings_ = settings;
  row_.settings = settings.to_json();
  store_->update_bandit(row_);
}

void LiveBandit::replace_model(std::string_view bytes) {
  model_->continue_from(*Bandit::deserialize(bytes));
  tallies_.vector_sizes = {};
  take_snapshot();
  save();
}

std::string LiveBandit::learn(const DecisionRow& row) {
  note_unsaved(row.record.size());
  tallies_.rewarded += row.outcome.reward ? 1 : 0;
  tallies_.refused += row.outcome.refusal.empty() ? 0 : 1;
  const std::optional<double> reward = final_reward(row.outcome);
  if (!reward) return {};
  try {
    // Always from the record, so that a restart and a replay of the log learn the same.
    Decision decision = row.record.lesson();
    model_->learn(decision, *reward);

    constexpr double largest = 1e140;  // so that sums of squares stay finite
    const double shown = std::clamp(*reward, -largest, largest);
    ++tallies_.learned;
    tallies_.total_reward += shown;
    tallies_.history.add_reward(decision.time, shown);
    tallies_.lift.add(decision.holdout,
                      decision.unit.empty() ? mix(row.number) : hash(decision.unit), shown);
    return {};
  } catch (const InputError& error) {
    ++tallies_.refused;
    return error.what();
  }
}

void LiveBandit::settle(const std::function<bool()>& go_on) {
  const std::uint64_t before = row_.settled;
  std::vector<std::pair<std::uint64_t, Outcome>> refused;
  store_->scan(key(), before, Reading::lesson, [&](const DecisionRow& row) {
    first_start_ = row.start;
    if (!is_over(row.start)) return false;
    if (std::string refusal = learn(row); !refusal.empty()) {
      refused.emplace_back(row.number, row.outcome).second.refusal = std::move(refusal);
    }
    row_.settled = row.number;
    return go_on();
  });
  for (const auto& [number, outcome] : refused) store_->set_outcome(key(), number, outcome);
  if (row_.settled != before) store_->update_bandit(row_);
}

void LiveBandit::note_unsaved(std::size_t bytes) {
  if (unsaved_bytes_ == 0) unsaved_since_ = *clock_;
  unsaved_bytes_ += bytes;
}

bool LiveBandit::wants_snapshot() const {
  if (unsaved_bytes_ == 0) return false;
  const double patience = std::max(1.0, static_cast<double>(snapshot_bytes_) / small_model_bytes);
  return unsaved_bytes_ >= std::max(replay_bytes, 4 * snapshot_bytes_) ||
         *clock_ >= unsaved_since_ + (patience * (holds_up_retention_ ? 1 : replay_seconds));
}

void LiveBandit::take_snapshot() {
  draft_.reset();  // first, so that two large ones are not held together
  draft_ = {.settled = row_.settled,
            .decisions = decisions_,
            .model = model_->serialize(),
            .tallies = bytes_of(tallies_)};
  parts_written_ = 0;
  snapshot_bytes_ = draft_->model.size();
  unsaved_bytes_ = 0;
  holds_up_retention_ = false;
}

void LiveBandit::save_part() {
  if (!draft_) take_snapshot();
  if (!store_->write_snapshot_part(key(), *draft_, parts_written_++)) return;
  saved_settled_ = draft_->settled;
  draft_.reset();
}

void LiveBandit::save() {
  if (unsaved_bytes_ > 0) take_snapshot();
  while (draft_) save_part();
}

std::uint64_t LiveBandit::prune(double time, std::uint64_t count) {
  // Those after the snapshot must stay until there is a newer one, since a restart replays them.
  const OldRows old = store_->old_rows(key(), time, saved_settled_, count);
  if (old.count > 0) {
    store_->delete_through(key(), old.last);
  } else if (row_.settled > saved_settled_ && !draft_) {
    holds_up_retention_ = store_->old_rows(key(), time, row_.settled, 1).count > 0;
  }
  return old.count;
}

}  // namespace tailwise::storage
