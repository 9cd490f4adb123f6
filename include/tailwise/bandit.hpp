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
#include "tailwise/scan.hpp"
#include "tailwise/summary.hpp"
#include "tailwise/table.hpp"

namespace tailwise {

class Log;
class Reader;
struct Provenance;
class Schema;

// NOLINTBEGIN(readability-redundant-member-init): GCC warns of options left out without one
struct BanditOptions {
  /// With a seed, the same calls give the same decisions. Without one, every load and fork draws
  /// its own stream.
  std::optional<std::uint64_t> seed = std::nullopt;
  Goal goal = Goal::maximize;
  /// After this many further rewards, a reward counts half. Changes are followed without it.
  std::optional<double> half_life = std::nullopt;
  /// Features whose numbers are labels, such as a postcode.
  std::vector<std::string> categorical{};
  /// The share of traffic that is spread evenly, so that each of K actions has at least
  /// explore_floor / K. The bandit explores without it; it makes logs better for evaluation.
  double explore_floor = 0;
  /// The share of decisions that go to `control`, or to an even split without one.
  double holdout = 0;
  std::optional<std::string> control = std::nullopt;

  void validate() const;
  bool operator==(const BanditOptions&) const = default;
};

struct ChooseOptions {
  /// Keeps a user in one branch of the holdout.
  std::string_view unit{};
  /// Names the decision. The draw then follows from the seed and this id, not from earlier calls.
  std::string_view id{};
  /// Keeps every action's features in the decision, which evaluating another policy needs.
  bool keep_actions = false;
};
// NOLINTEND(readability-redundant-member-init)

/// The default learner. It needs no tuning and no scaling; docs/learner.md says how it works.
class Bandit final : public Learner {
 public:
  explicit Bandit(BanditOptions options = {});
  Bandit(Reader& reader, std::uint32_t format);
  ~Bandit() override;

  /// As `tailwise::load` and `deserialize`, but another learner's model is an InputError.
  static std::unique_ptr<Bandit> load(const std::filesystem::path& path);
  static std::unique_ptr<Bandit> deserialize(std::string_view bytes);

  [[nodiscard]] std::string_view name() const override { return "Bandit"; }
  [[nodiscard]] BanditOptions options() const;

  using Learner::choose;
  Decision choose(const Actions& actions, Features context, const ChooseOptions& options);
  /// `count` different actions, best first. Each probability is conditional on the earlier picks.
  std::vector<Decision> rank(const Actions& actions, const Features& context, std::size_t count,
                             const ChooseOptions& options = {});
  /// One decision for each row, the same as that many calls of `choose`. `units` is empty, or has
  /// one for each row.
  std::vector<Decision> choose_many(const Actions& actions, const Table& contexts,
                                    std::span<const std::string> units = {},
                                    bool keep_actions = false);
  /// The same into empty decisions that the caller holds, one for each row.
  void choose_many(const Actions& actions, const Table& contexts,
                   std::span<Decision* const> decisions, std::span<const std::string> units,
                   bool keep_actions);
  /// The same as that many calls of `learn`, except that one bad row refuses them all.
  void learn_many(std::span<Decision* const> decisions, std::span<const double> rewards);
  /// A warm start: learns the log's rows, or none of them if one is bad. A table's order matters
  /// only if it has no times and the bandit has a `half_life`.
  void fit(const Log& log, const Progress& progress = {});

  /// The chances that `choose` would give the actions. Changes nothing.
  [[nodiscard]] std::vector<double> probabilities(const Actions& actions,
                                                  const Features& context = {}) const;
  /// Starts a new stream of draws, and keeps what has been learnt.
  void reseed(std::optional<std::uint64_t> seed);
  /// Replaces what has been learnt with what `trained` has, and keeps this one's options, draws and
  /// holdout. The two must agree in `goal`, `half_life` and `categorical`.
  void continue_from(const Bandit& trained);
  /// The types that the context's features and the actions' have had. For the server.
  void copy_types(Schema& context, Schema& action) const;
  /// How many rewards have been learnt.
  [[nodiscard]] std::uint64_t learned() const;
  [[nodiscard]] Summary summary() const;
  /// The ids that it has learnt, or nothing if it has learnt from its actions' features.
  [[nodiscard]] std::optional<std::vector<std::string>> bare_ids() const;
  /// The context that it has learnt from, for reading a table in the same way.
  [[nodiscard]] ScanOptions scan_options() const;
  /// Which rows it has learnt. For evaluation.
  [[nodiscard]] Provenance provenance() const;

  /// A copy with the same columns and thresholds, frozen, and with empty sums. Shards can learn
  /// different rows on different machines, and `merge` then adds what they learnt.
  [[nodiscard]] std::unique_ptr<Bandit> shard() const;
  void merge(const Bandit& shard);

 private:
  Decision decide(const Actions& actions, const Features& context) override;
  void update(const Decision& decision, std::span<const double> rewards) override;
  void write(Writer& writer) const override;

  class LogFit;
  struct State;
  /// A copy taken under the lock, so that two bandits' locks are never held together.
  [[nodiscard]] State snapshot() const;

  std::unique_ptr<State> state_;
};

}  // namespace tailwise
