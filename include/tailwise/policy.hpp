#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tailwise/decisions.hpp"
#include "tailwise/error.hpp"
#include "tailwise/scan.hpp"

namespace tailwise {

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

/// One offer for all rows of a batch, or one for each row.
struct Offers {
  // NOLINTBEGIN(misc-explicit-constructor)
  Offers(Offer for_all) : each{std::move(for_all)} {}
  Offers(std::initializer_list<std::string> ids) : Offers(Offer(ids)) {}
  Offers(std::vector<Offer> for_each) : each(std::move(for_each)) {}
  // NOLINTEND(misc-explicit-constructor)

  std::vector<Offer> each;
};

/// What a Bandit decides by, at one moment. It never changes, holds none of the rows that were
/// learnt, and is cheap to copy, so any thread or process may decide from it. Its methods are the
/// Bandit's, which can learn its decisions. A draw follows from the seed only if it has an `id`.
class Policy {
 public:
  struct State;  // opaque
  explicit Policy(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  [[nodiscard]] const State& state() const { return *state_; }

  static Policy load(const std::filesystem::path& path);
  static Policy deserialize(std::string_view bytes);
  [[nodiscard]] std::string serialize() const;
  void save(const std::filesystem::path& path) const;

  [[nodiscard]] BanditOptions options() const;
  /// Its version: how many rewards the bandit had learnt.
  [[nodiscard]] std::uint64_t learned() const;
  /// The ids that it has learnt, or nothing if it has learnt from its actions' features.
  [[nodiscard]] const std::optional<std::vector<std::string>>& bare_ids() const;
  /// The context that it has learnt from, for reading a table in the same way.
  [[nodiscard]] const ScanOptions& scan_options() const;

  [[nodiscard]] Decision choose(const Offer& actions, Features context = {},
                                const ChooseOptions& options = {}) const;
  [[nodiscard]] std::vector<Decision> rank(const Offer& actions, const Features& context,
                                           std::size_t count,
                                           const ChooseOptions& options = {}) const;
  [[nodiscard]] Decisions choose_many(Offers actions, const FeatureTable& contexts,
                                      std::span<const std::string> units = {},
                                      bool keep_actions = false) const;
  [[nodiscard]] std::vector<double> probabilities(const Offer& actions,
                                                  const Features& context = {}) const;
  [[nodiscard]] std::vector<double> predict(Offers actions, const FeatureTable& contexts) const;

 private:
  std::shared_ptr<const State> state_;
};

}  // namespace tailwise
