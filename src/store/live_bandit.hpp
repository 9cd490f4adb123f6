#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/random.hpp"
#include "store/history.hpp"
#include "store/lift.hpp"
#include "store/settings.hpp"
#include "store/store.hpp"
#include "store/vector_sizes.hpp"
#include "tailwise/bandit.hpp"

namespace tailwise::storage {

/// What is counted from a bandit's decisions. Like the model, it follows from the log.
/// Its bytes are part of the store's format.
struct Tallies {
  std::uint64_t learned = 0;
  std::uint64_t rewarded = 0;  ///< settled decisions that got a reward
  std::uint64_t refused = 0;   ///< settled decisions that the model could not learn
  double total_reward = 0;
  History history;
  Lift lift;
  VectorSizes vector_sizes;

  void store(auto& archive) {
    archive(learned, rewarded, refused, total_reward, history, lift, vector_sizes);
  }
};

enum class Joined : std::uint8_t { yes, unknown, late };

/// One served bandit: its model, its log and the join of rewards to decisions.
///
/// Call it within a transaction of the store. If that fails, this object is ahead of the disk and
/// must be loaded anew. A call that throws InputError has changed nothing.
class LiveBandit {
 public:
  /// Loads the last snapshot and replays the decisions after it. `clock` is the service clock.
  LiveBandit(Store& store, const double& clock, BanditRow row);
  static std::unique_ptr<LiveBandit> create(Store& store, const double& clock,
                                            std::string_view name, const Settings& settings);

  [[nodiscard]] BanditKey key() const { return row_.key; }
  [[nodiscard]] const std::string& name() const { return row_.name; }
  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] const Bandit& model() const { return *model_; }
  [[nodiscard]] const Tallies& tallies() const { return tallies_; }
  [[nodiscard]] std::uint64_t decisions() const { return decisions_; }
  [[nodiscard]] std::uint64_t settled() const { return row_.settled; }
  [[nodiscard]] std::uint64_t pending() const { return decisions_ - row_.settled; }
  [[nodiscard]] std::uint64_t late_rewards() const { return row_.late_rewards; }
  /// When the latest wait that it has seen began.
  [[nodiscard]] double last_start() const { return last_start_; }

  /// Draws the next decision, which `log` must then be given. An empty `id` makes a new one.
  [[nodiscard]] Decision choose(const DecisionRequest& offer, std::string_view id,
                                std::string_view unit);
  void log(const DecisionRequest& offer, const Decision& decision, std::string_view echo,
           bool deferred);
  /// A `reward_id` that is not empty counts once. `usual` applies unless the settings have a rule.
  Joined reward(std::string_view id, double value, std::string_view reward_id, Aggregation usual);
  Joined activate(std::string_view id);

  /// Visits the decision with this id, and returns whether there is one.
  bool visit(std::string_view id, const std::function<void(const DecisionRow&)>& visitor) const;
  void scan(std::uint64_t after, const std::function<bool(const DecisionRow&)>& visitor) const {
    store_->scan(key(), after, Reading::all, visitor);
  }
  /// The reward that a settled decision is learnt with, if it is learnt.
  [[nodiscard]] std::optional<double> final_reward(const Outcome& outcome) const;

  void change_settings(const Settings& settings);
  /// Goes on from a model that was trained elsewhere. Pending decisions are learnt on top of it.
  void replace_model(std::string_view bytes);

  /// Settles and learns decisions whose wait has ended, for as long as `go_on` allows.
  void settle(const std::function<bool()>& go_on);
  [[nodiscard]] bool is_due() const { return pending() > 0 && is_over(first_start_); }
  [[nodiscard]] bool wants_snapshot() const;
  [[nodiscard]] bool is_saving() const { return draft_.has_value(); }
  /// Writes the next part of a snapshot, which it takes first unless `is_saving`. A large model so
  /// holds no request up while it goes to disk.
  void save_part();
  /// Leaves a restart nothing to replay.
  void save();
  /// Deletes up to `count` settled decisions made before `time`. Returns how many.
  std::uint64_t prune(double time, std::uint64_t count);

 private:
  [[nodiscard]] bool is_over(double start) const {
    return start + settings_.reward_wait_seconds <= *clock_;
  }
  [[nodiscard]] bool is_closed(const Found& found) const {
    return found.number <= row_.settled || is_over(found.start);
  }
  void count(const Decision& decision, const DecisionRow& row);
  /// Returns why the model refused the decision, or nothing.
  std::string learn(const DecisionRow& row);
  void note_unsaved(std::size_t bytes);
  void take_snapshot();

  Store* store_;
  const double* clock_;
  BanditRow row_;
  Settings settings_;
  std::unique_ptr<Bandit> model_;
  Tallies tallies_;
  Random random_{entropy()};
  std::uint64_t decisions_ = 0;
  double first_start_ = 0;  // no pending decision began its wait before this
  double last_start_ = 0;

  std::uint64_t saved_settled_ = 0;
  std::size_t snapshot_bytes_ = 0;
  std::size_t unsaved_bytes_ = 0;  // of the records that a restart would replay
  double unsaved_since_ = 0;
  bool holds_up_retention_ = false;
  std::optional<Snapshot> draft_;
  std::uint64_t parts_written_ = 0;
};

}  // namespace tailwise::storage
