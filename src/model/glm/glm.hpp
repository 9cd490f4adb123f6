#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "model/glm/change_detector.hpp"
#include "model/glm/fit.hpp"
#include "model/glm/outage.hpp"
#include "model/glm/refit.hpp"
#include "model/glm/timeline.hpp"
#include "model/reward_model.hpp"
#include "model/row_sample.hpp"

namespace tailwise {

/// The default model of the reward: a robust generalised linear mixed model with change points.
/// docs/learner.md has its formulas.
///
/// It learns at three paces. Each reward adds one Newton step to sums. Every so often the sums are
/// solved. And as the rows grow in number, or when something has changed, the sums are rebuilt from
/// the sample of rows, with new columns, terms and thresholds. Rows that leave the sample stay in
/// an archive of sums, so nothing is lost.
class Glm final : public RewardModel {
 public:
  /// What it has seen happen to the rewards.
  struct Change {
    enum class Kind : std::uint8_t { shift, unit, relearn, outage };
    Kind kind = Kind::shift;
    std::uint64_t start = 0, end = 0;  ///< rewards' numbers; only an outage that is over has an end
    void store(auto& archive) {
      archive.fields("kind", kind, "start", start, "end", end);
      archive.require(kind <= Kind::outage);
    }
  };

  explicit Glm(std::optional<double> half_life = std::nullopt);

  void add(Observation observation, std::string_view id) override;
  [[nodiscard]] bool is_due() const override;
  [[nodiscard]] double fit_cost() const override;
  /// The same for a rebuild, after so many more rows that have so many values each.
  [[nodiscard]] double rebuild_cost(std::uint64_t more_rows, std::size_t values) const;
  std::shared_ptr<const Predictor> fit() override;

  /// How the rows that are added from now on relate to each other.
  enum class Order : std::uint8_t {
    in_time,
    shuffled,  ///< so no change is looked for
    any,       ///< so the fit is frozen, and they go straight to the sums. Only if `can_shard`
  };
  void set_order(Order order);
  /// Rebuilds until no more terms are admitted, as is worth doing at the end of a log.
  void converge();

  /// Empties the sums and freezes all else, so that what is learnt from here on can be merged.
  void become_shard();
  void merge(const Glm& shard);
  [[nodiscard]] bool can_shard() const { return !half_life_ && counts_.sizes > 0; }
  [[nodiscard]] bool is_shard() const { return shard_of_.has_value(); }

  [[nodiscard]] std::uint64_t learned() const { return learned_; }
  /// How many rewards have told something: for rare ones, a few for each that was not the usual
  /// one.
  [[nodiscard]] double events() const { return std::min(counts_.rewards, 4 * counts_.sizes); }
  [[nodiscard]] const std::shared_ptr<const GlmPredictor>& predictor() const { return predictor_; }
  [[nodiscard]] const Design& design() const { return *design_; }
  [[nodiscard]] const Fit& parameters() const { return fit_; }
  [[nodiscard]] const RowSample& sample() const { return sample_; }
  [[nodiscard]] const Roster& roster() const { return roster_; }
  [[nodiscard]] std::span<const Change> changes() const { return changes_; }
  /// The block of the observation's action, if it has one.
  [[nodiscard]] std::size_t block_of(const Observation& observation) const;

  void store(auto& archive) {
    archive.fields("half life", half_life_, "learned", learned_, "predictor", predictor_, "sample",
                   sample_, "roster", roster_, "is catalogue", is_catalogue_, "timeline", timeline_,
                   "fit", fit_, "total", total_, "archive", archive_, "past", past_, "detector",
                   detector_, "outage", outage_, "changes", changes_, "counts", counts_, "schedule",
                   schedule_, "shard of", shard_of_);
    if (!archive.reading) return;
    archive.require(predictor_ != nullptr);
    design_ = predictor_->parts().design;
    fit_.effects = predictor_->parts().effects;
    archive.require(is_consistent());
  }

 private:
  friend class Format1;

  /// The sums of all rows before some reward.
  struct Prefix {
    Statistics statistics;
    std::uint64_t end = 0;
    void store(auto& archive) { archive.fields("statistics", statistics, "end", end); }
  };

  /// After forgetting.
  struct Counts {
    double rewards = 0, sizes = 0;
    double since_change = 0, sizes_since_change = 0;
    void store(auto& archive) {
      archive.fields("rewards", rewards, "sizes", sizes, "since change", since_change,
                     "sizes since change", sizes_since_change);
    }
  };

  /// Most entries are the number of rewards or of sizes at which something was last done.
  struct Schedule {
    std::uint64_t sizes = 0;
    std::uint64_t solved = 0, sizes_solved = 0, prior_updated = 0;
    std::uint64_t rebuilt = 0, sizes_rebuilt = 0, sizes_linked = 0, epoch_rebuilt = 0, aged = 0;
    std::uint64_t surveyed = 0, roster_limit = 0;
    bool saw_novelty = false, admitted = false;
    bool solve_soon = false, rebuild_now = false;
    std::uint32_t last_position = 0;  // the lowest place in a ranking that has had a reward
    std::optional<ChangeDetector::Alarm> alarm;
    void store(auto& archive) {
      archive.fields("sizes", sizes, "solved", solved, "sizes solved", sizes_solved,
                     "prior updated", prior_updated, "rebuilt", rebuilt, "sizes rebuilt",
                     sizes_rebuilt, "sizes linked", sizes_linked, "epoch rebuilt", epoch_rebuilt,
                     "aged", aged, "surveyed", surveyed, "roster limit", roster_limit,
                     "saw novelty", saw_novelty, "admitted", admitted, "solve soon", solve_soon,
                     "rebuild now", rebuild_now, "last position", last_position, "alarm", alarm);
    }
  };

  [[nodiscard]] bool is_consistent() const;
  [[nodiscard]] bool is_frozen() const { return shard_of_ || order_ == Order::any; }
  [[nodiscard]] bool watches_time() const { return order_ == Order::in_time; }

  // In glm_shards.cpp: learning in any order.
  [[nodiscard]] std::uint64_t shard_signature() const;
  void archive_all();

  // In glm.cpp: each reward, and when to do more.
  std::size_t enrol(const Observation& observation);
  void watch_for_outage(const Observation& observation, std::size_t block);
  void learn(const Observation& observation, std::size_t block);
  [[nodiscard]] bool solve_is_due() const;
  [[nodiscard]] bool rebuild_is_due() const;
  [[nodiscard]] bool epoch_rebuild_is_due() const;
  [[nodiscard]] bool survey_is_due() const;
  [[nodiscard]] double solve_cost(double width) const;
  void forget();
  void solve(bool in_full);

  // In glm_columns.cpp: the design.
  void set_design(Encoder context, Encoder action);
  /// Returns whether the columns changed.
  bool survey_columns();
  void update_time_terms();
  bool select_terms(const Examples& examples);
  void update_catalogue();
  void keep_blocks(std::span<const std::size_t> blocks);

  // In glm_rebuild.cpp: the sums.
  [[nodiscard]] Examples examples_since(std::uint64_t number,
                                        std::uint64_t end = ~std::uint64_t{0}) const;
  void rebuild();
  void rebuild_epoch();
  void age_prefixes();
  bool choose_form(Examples& examples, std::size_t first_typical);
  void keep(Refitted sums, bool has_past);
  void recount(const Examples& examples);
  void make_room();

  // In glm_changes.cpp: time.
  [[nodiscard]] RewardSpan place_change(const ChangeDetector::Alarm& alarm) const;
  void open_epoch(const ChangeDetector::Alarm& alarm);
  [[nodiscard]] bool knot_is_due() const;
  void add_knot();
  void retire_step(Term::Kind kind);
  void weigh_past(Refitted& sums);
  void discard_outage(RewardSpan span);
  void describe_change();

  std::optional<double> half_life_;
  std::uint64_t learned_ = 0;
  std::shared_ptr<const GlmPredictor> predictor_;
  std::shared_ptr<const Design> design_ = std::make_shared<const Design>();
  RowSample sample_;
  Roster roster_;
  bool is_catalogue_ = false;
  Timeline timeline_;
  Fit fit_;
  Statistics total_;
  Prefix archive_;              // the rows that are no longer fitted from the sample
  std::optional<Prefix> past_;  // all rows before the present epoch, while that is young
  ChangeDetector detector_;
  OutageWatch outage_;
  std::vector<Change> changes_;
  Counts counts_;
  Schedule schedule_;
  std::optional<std::uint64_t> shard_of_;

  Order order_ = Order::in_time;
  Examples latest_;  // scratch space
};

}  // namespace tailwise
