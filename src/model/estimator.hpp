#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "features/encoder.hpp"
#include "features/layout.hpp"
#include "features/schema.hpp"
#include "model/chance_model.hpp"
#include "model/history.hpp"
#include "model/roster.hpp"
#include "model/scoring.hpp"
#include "model/size_model.hpp"
#include "tailwise/decision.hpp"

namespace tailwise {

/// The types that some decisions would add to an Estimator's.
struct NewTypes {
  Schema context, action;
};

/// What scoring an offer gives, and the space that it works in. Each thread needs its own.
struct Workspace {
  Scores scores;
  Encoded context, actions;
  Matrix<float> shortlist;
  Scoring scoring;
};

/// The default learner's model of the reward; docs/learner.md explains it. Higher is better.
///
/// It learns at three paces. Each reward is added to sums. Every so often the sums are solved. And
/// while all rows still fit in the history, everything is rebuilt from them as their number grows:
/// the columns, the form of the reward, the thresholds.
class Estimator {
 public:
  Estimator() = default;
  Estimator(std::span<const std::string> categorical, std::optional<double> half_life);

  /// Throws InputError for features that cannot be used. Several threads may score the ids that
  /// were scored last.
  void score(const Actions& actions, const Features& context, Workspace& work) const;

  /// Throws InputError if the decision's types contradict the known ones or `added`.
  void check(const Decision& decision, NewTypes& added) const;
  void accept(const NewTypes& added);
  /// For a decision whose types have been accepted.
  void learn(const Decision& decision, double reward);

  /// Empties the sums and freezes all else, so that what is learnt from here on can be merged.
  void become_shard();
  void merge(const Estimator& shard);

  [[nodiscard]] std::uint64_t learned() const { return learned_; }
  /// How many rewards the model rests on, after forgetting.
  [[nodiscard]] double weight() const { return weight_; }
  /// How many of those differ from the atom.
  [[nodiscard]] double sized_weight() const { return size_ ? size_->body().sums.weight() : 0; }
  [[nodiscard]] std::size_t coefficient_count() const {
    return layout_.width() + (roster_.size() * layout_.context_width());
  }
  [[nodiscard]] const History& history() const { return history_; }
  [[nodiscard]] const Roster& roster() const { return roster_; }
  [[nodiscard]] const Schema& context_schema() const { return context_schema_; }
  [[nodiscard]] const Schema& action_schema() const { return action_schema_; }
  [[nodiscard]] const Encoder& context_encoder() const { return context_encoder_; }
  [[nodiscard]] const Encoder& action_encoder() const { return action_encoder_; }
  [[nodiscard]] const std::optional<ChanceModel>& chance() const { return chance_; }
  [[nodiscard]] const std::optional<SizeModel>& size() const { return size_; }
  /// `score`, for rows that are already encoded.
  void score_encoded(const float* context, const Matrix<float>& actions,
                     std::span<const std::size_t> blocks, Workspace& work) const;

  void store(auto& archive) {
    archive(half_life_, context_schema_, action_schema_, context_encoder_, action_encoder_,
            history_, roster_, chance_, size_, early_sizes_, scorer_, learned_, weight_, opening_,
            schedule_, shard_of_);
    if (!archive.reading) return;
    archive.require(context_encoder_.width() < most_columns &&
                    action_encoder_.width() < most_columns);
    layout_ = Layout(context_encoder_, action_encoder_);
    archive.require(consistent());
  }

 private:
  static constexpr std::size_t most_columns = 4096;

  /// The run of equal rewards with which learning began.
  struct Opening {
    double reward = 0;
    std::uint64_t length = 0;
    std::uint64_t others = 0;  // rewards since then that differed
    void store(auto& archive) { archive(reward, length, others); }
  };

  struct Schedule {
    bool warming_up = true, sizes_warming_up = true;
    std::uint64_t rows_at_rebuild = 0, sizes_at_rebuild = 0, sizes = 0;
    std::uint64_t unfitted = 0, unfitted_sizes = 0;
    std::uint64_t unsurveyed = 0, survey_patience = 0;
    bool saw_novelty = false;
    void store(auto& archive) {
      archive(warming_up, sizes_warming_up, rows_at_rebuild, sizes_at_rebuild, sizes, unfitted,
              unfitted_sizes, unsurveyed, survey_patience, saw_novelty);
    }
  };

  [[nodiscard]] bool consistent() const;
  [[nodiscard]] Models models() const {
    return {.chance = chance_ ? &*chance_ : nullptr, .size = &*size_};
  }
  [[nodiscard]] bool is_sized(double reward) const { return !chance_ || reward != chance_->atom; }
  [[nodiscard]] std::uint64_t shard_signature() const;

  /// Writes the observation's row of the layout.
  void encode(const Observation& observation, double* row);
  Batch encode(std::span<const Observation* const> observations, Matrix<double>& rows);

  void add(const Observation& observation, std::size_t block);
  bool opening_was_idle(double reward);
  void maintain(std::size_t block);
  [[nodiscard]] bool refit_is_due() const;
  void rebuild();
  void rebuild_sizes(const Batch& batch);
  void rebuild_early_sizes();
  /// Returns whether the layout changed.
  bool survey_columns(bool from_scratch);
  void update_columns();
  void forget();
  void limit_ids();
  void refit();
  void refit_block(std::size_t block);

  std::optional<double> half_life_;
  Schema context_schema_, action_schema_;
  Encoder context_encoder_, action_encoder_;
  Layout layout_;
  History history_;
  Roster roster_;
  std::optional<ChanceModel> chance_;     // if the rewards have an atom
  std::optional<SizeModel> size_;         // once some reward has differed from it
  std::vector<Observation> early_sizes_;  // the first such rewards, which outlive the history
  Scorer scorer_;
  std::uint64_t learned_ = 0;
  double weight_ = 0;
  Opening opening_;
  Schedule schedule_;
  std::optional<std::uint64_t> shard_of_;

  // Scratch space for learning.
  Encoded context_row_, action_row_;
  Matrix<double> row_;
};

}  // namespace tailwise
