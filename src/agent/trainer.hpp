#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/decider.hpp"
#include "base/archive.hpp"
#include "base/executor.hpp"
#include "features/schema.hpp"
#include "model/glm/glm.hpp"
#include "tailwise/summary.hpp"

namespace tailwise {

/// What learns. It takes one call at a time, and publishes what deciding needs.
///
/// A long refit has the model to itself, on another thread, while further rewards queue up. It
/// takes effect at a count of rewards that was fixed when it began, so the pace changes no result.
class Trainer {
 public:
  /// Some tens of milliseconds, in the unit of `Glm::fit_cost`.
  static constexpr double long_refit = 2e9;

  /// The lengths of the vectors of a decision's context and action, or 0.
  using VectorSizes = std::array<std::size_t, 2>;

  explicit Trainer(const BanditOptions& options = {}, double least_long = long_refit);
  Trainer(Trainer&&) = default;
  Trainer& operator=(Trainer&&) = default;
  ~Trainer() = default;
  [[nodiscard]] Trainer copy() const;

  /// Refuses vectors of another length than it has learnt, or than `seen`, which it updates. Those
  /// of a decision that was made before it knew a length pass, since that had been accepted.
  void check(const VectorSizes& sizes, std::optional<std::uint64_t> made_at,
             VectorSizes& seen) const;
  static VectorSizes vector_sizes(const Decision& decision) {
    return {decision.context.vector().size(), decision.action_features.vector().size()};
  }
  void learn(const Decision& decision, double reward);

  /// The refit that so many more rewards would have to wait for, if any.
  [[nodiscard]] std::shared_ptr<const Task> awaited(std::uint64_t rewards) const;
  /// Whether learning so many rows of so many values may take long, with such a wait left out.
  [[nodiscard]] bool is_long(std::uint64_t rows, std::size_t values) const;

  /// From the first until the second, every refit takes effect at once.
  void begin_log(Glm::Order order);
  void end_log();
  /// Refits until no more terms are admitted.
  void converge();

  void become_shard();
  void merge(const Trainer& shard);

  [[nodiscard]] const std::shared_ptr<const Fitted>& fitted() const { return fitted_; }
  [[nodiscard]] std::uint64_t learned() const { return learned_; }
  [[nodiscard]] double lag() const { return lag_; }
  void set_lag(double lag) { lag_ = lag; }
  Provenance& provenance() { return provenance_; }
  [[nodiscard]] const Provenance& provenance() const { return provenance_; }
  [[nodiscard]] std::optional<std::vector<std::string>> bare_ids() const;
  /// It may lack the rewards that are queued.
  [[nodiscard]] const Glm& model() const;
  [[nodiscard]] ScanOptions scan_options() const;
  [[nodiscard]] Summary summary() const;

  void store(auto& archive) {
    if (archive.reading) model_ = std::make_shared<Glm>();
    if (refit_) refit_->wait();
    std::optional<std::shared_ptr<const GlmPredictor>> in_effect;
    if (due_ > 0) in_effect = fitted_->predictor;
    archive.fields("schemas", schemas_, "sized at", sized_at_, "vocabularies", vocabularies_,
                   "model", *model_, "provenance", provenance_, "lag", lag_, "due", due_, "queue",
                   queue_, "in effect", in_effect);
    if (!archive.reading) return;
    learned_ = model_->learned() + queue_.size();
    archive.require(lag_ >= 0 && (in_effect ? due_ > learned_ && due_ - learned_ <= longest_delay
                                            : due_ == 0 && queue_.empty()));
    publish(in_effect.value_or(model_->predictor()));
  }
  void read_format1(Reader& reader);

 private:
  static constexpr std::uint64_t longest_delay = 256;

  struct Queued {
    Observation observation;
    std::string id;
    void store(auto& archive) { archive(observation, id); }
  };

  Trainer(const Trainer&) = default;
  Trainer& operator=(const Trainer&) = default;

  [[nodiscard]] std::uint64_t delay() const;
  void refit(double cost, void (*work)(Glm&));
  void take_effect();
  void publish(std::shared_ptr<const GlmPredictor> predictor);

  double sign_, least_long_;
  std::vector<std::string> categorical_;
  std::array<Schema, 2> schemas_;            // of contexts, and of actions
  std::array<std::uint64_t, 2> sized_at_{};  // how many rewards came before the first vector
  Vocabularies vocabularies_;
  Provenance provenance_;
  std::shared_ptr<Glm> model_;
  std::shared_ptr<const Fitted> fitted_;
  std::uint64_t learned_ = 0;
  double lag_ = 0;

  std::shared_ptr<const Task> refit_;  // null if it is known to have ended
  std::uint64_t due_ = 0;              // when it takes effect; 0 if there is none
  std::vector<Queued> queue_;
  bool in_log_ = false;
  std::array<Features, 2> scratch_;
};

/// How many numbers and levels a decision teaches.
inline std::size_t count_values(const Decision& decision) {
  const auto of = [](const Features& side) { return side.vector().size() + side.entries().size(); };
  return of(decision.context) + of(decision.action_features);
}

/// Learns all rows of a log.
void fit_log(Trainer& trainer, const Log& log, bool has_half_life, const Progress& progress);

}  // namespace tailwise
