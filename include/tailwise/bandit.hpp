#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tailwise/learner.hpp"
#include "tailwise/policy.hpp"
#include "tailwise/scan.hpp"
#include "tailwise/summary.hpp"

namespace tailwise {

class Log;

/// The default learner. It needs no tuning and no scaling; docs/learner.md says how it works.
/// It decides from the latest Policy, and so never waits for learning.
class Bandit final : public Learner {
 public:
  explicit Bandit(BanditOptions options = {});
  ~Bandit() override;

  /// As `tailwise::load` and `deserialize`, but another learner's model is an InputError.
  static std::unique_ptr<Bandit> load(const std::filesystem::path& path);
  static std::unique_ptr<Bandit> deserialize(std::string_view bytes);
  [[nodiscard]] std::string serialize() const override;
  /// What saving and loading would give.
  [[nodiscard]] std::unique_ptr<Bandit> clone() const;

  [[nodiscard]] std::string_view name() const override { return "Bandit"; }
  [[nodiscard]] BanditOptions options() const;
  /// How many rewards have been learnt.
  [[nodiscard]] std::uint64_t learned() const;
  [[nodiscard]] Summary summary() const;
  [[nodiscard]] Policy policy() const;

  using Learner::choose;
  Decision choose(const Offer& actions, Features context, const ChooseOptions& options);
  /// `count` different actions, best first. Each probability is conditional on the earlier picks.
  std::vector<Decision> rank(const Offer& actions, const Features& context, std::size_t count,
                             const ChooseOptions& options = {});
  /// One decision for each row, the same as that many calls of `choose`. `units` is empty, or has
  /// one for each row.
  Decisions choose_many(Offers actions, const FeatureTable& contexts,
                        std::span<const std::string> units = {}, bool keep_actions = false);
  /// The chances that `choose` would give the actions. Changes nothing.
  [[nodiscard]] std::vector<double> probabilities(const Offer& actions,
                                                  const Features& context = {}) const;
  /// Each action's expected reward in each context, row after row. Changes nothing.
  [[nodiscard]] std::vector<double> predict(Offers actions, const FeatureTable& contexts) const;
  /// Starts a new stream of draws, and keeps what has been learnt.
  void reseed(std::optional<std::uint64_t> seed);

  /// The same as that many calls of `learn`, except that one bad row refuses them all.
  void learn_many(const Decisions& decisions, std::span<const double> rewards);
  void learn_many(std::span<Decision* const> decisions, std::span<const double> rewards);
  /// A warm start: learns the log's rows, or none of them if one is bad or `progress` throws. A
  /// table's order matters only if it has no times and the bandit has a `half_life`. Rewards that
  /// come meanwhile count at once, and in the end as if they had come after the log.
  void fit(const Log& log, const Progress& progress = {});
  /// Replaces what has been learnt with what `trained` has, and keeps this one's options, draws and
  /// holdout. The two must agree in `goal`, `half_life` and `categorical`.
  void continue_from(const Bandit& trained);

  /// A copy with the same columns and thresholds, frozen, and with empty sums. Shards can learn
  /// different rows on different machines, and `merge` then adds what they learnt.
  [[nodiscard]] std::unique_ptr<Bandit> shard() const;
  void merge(const Bandit& shard);

 private:
  struct State;
  explicit Bandit(std::unique_ptr<State> state);

  Decision decide(const Offer& actions, const Features& context) override;
  void update(const Decision& decision, std::span<const double> rewards) override;

  std::unique_ptr<State> state_;
};

}  // namespace tailwise
