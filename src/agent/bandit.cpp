#include "tailwise/bandit.hpp"

#include <algorithm>

#include <utility>

#include "agent/bandit_state.hpp"
#include "agent/summarize.hpp"
#include "base/archive.hpp"
#include "base/check.hpp"

namespace tailwise {

void Bandit::State::learn(const Decision& decision, double reward) {
  if (decision.learned && *decision.learned <= estimator.learned()) {
    lag += (static_cast<double>(estimator.learned() - *decision.learned) - lag) / 16;
    if (lag < 1e-3) lag = 0;
  }
  estimator.learn(decision, sign() * reward);
  provenance.add(decision, reward);
}

Bandit::Bandit(BanditOptions options) : state_(std::make_unique<State>()) {
  options.validate();
  state_->draws = DrawStream(options.seed);
  state_->unit_salt = mix(state_->draws.stream());
  state_->estimator = Estimator(options.categorical, options.half_life);
  state_->options = std::move(options);
}

Bandit::Bandit(Reader& reader) : state_(std::make_unique<State>()) {
  reader(*state_);
  state_->options.validate();
}

Bandit::~Bandit() = default;

void Bandit::write(Writer& writer) const { writer(*state_); }

Bandit::State Bandit::snapshot() const {
  const auto guard = lock();
  return *state_;
}

BanditOptions Bandit::options() const {
  const auto guard = lock();
  return state_->options;
}

void Bandit::update(const Decision& decision, std::span<const double> rewards) {
  NewTypes added;
  state_->estimator.check(decision, added);
  state_->estimator.accept(added);
  for (const double reward : rewards) state_->learn(decision, reward);
}

void Bandit::learn_many(std::span<Decision* const> decisions, std::span<const double> rewards) {
  if (decisions.size() != rewards.size()) {
    fail("got ", rewards.size(), " rewards for ", decisions.size(),
         " decisions; give one for each.");
  }
  const auto guard = lock();
  NewTypes added;
  std::size_t claimed = 0;
  try {
    for (; claimed < decisions.size(); ++claimed) {
      state_->estimator.check(*decisions[claimed], added);
      claim(*decisions[claimed], rewards.subspan(claimed, 1));
    }
  } catch (const InputError& error) {
    for (Decision* decision : decisions.first(claimed)) release(*decision);
    fail("row ", claimed, ": ", error.what());
  }
  state_->estimator.accept(added);
  for (std::size_t row = 0; row < decisions.size(); ++row)
    state_->learn(*decisions[row], rewards[row]);
}

void Bandit::reseed(std::optional<std::uint64_t> seed) {
  const auto guard = lock();
  state_->options.seed = seed;
  state_->draws = DrawStream(seed);
}

void Bandit::continue_from(const Bandit& trained) {
  State theirs = trained.snapshot();
  const auto guard = lock();
  const auto require_same = [](std::string_view option, bool same) {
    if (!same) fail("the model has another ", option, " than this bandit. Give both the same.");
  };
  const BanditOptions& own = state_->options;
  require_same("goal", own.goal == theirs.options.goal);
  require_same("half_life", own.half_life == theirs.options.half_life);
  require_same("categorical",
               std::ranges::is_permutation(own.categorical, theirs.options.categorical));
  state_->estimator = std::move(theirs.estimator);
  state_->provenance = std::move(theirs.provenance);
}

void Bandit::copy_types(Schema& context, Schema& action) const {
  const auto guard = lock();
  context = state_->estimator.context_schema();
  action = state_->estimator.action_schema();
}

std::uint64_t Bandit::learned() const {
  const auto guard = lock();
  return state_->estimator.learned();
}

Summary Bandit::summary() const {
  const auto guard = lock();
  return summarize(state_->estimator, state_->sign());
}

std::unique_ptr<Bandit> Bandit::shard() const {
  auto copy = std::make_unique<Bandit>();
  *copy->state_ = snapshot();
  copy->state_->estimator.become_shard();
  copy->state_->provenance = {};
  return copy;
}

void Bandit::merge(const Bandit& shard) {
  const State theirs = shard.snapshot();
  const auto guard = lock();
  state_->estimator.merge(theirs.estimator);
  state_->provenance.merge(theirs.provenance);
}

}  // namespace tailwise
