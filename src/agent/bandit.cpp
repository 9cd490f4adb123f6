#include "tailwise/bandit.hpp"

#include <algorithm>
#include <utility>

#include "agent/bandit_state.hpp"
#include "agent/summarize.hpp"
#include "base/archive.hpp"
#include "base/check.hpp"
#include "model/glm/format1.hpp"
#include "tailwise/limits.hpp"

namespace tailwise {

void Bandit::State::learn(const Decision& decision, double reward) {
  if (decision.learned && *decision.learned <= model.learned()) {
    lag += (static_cast<double>(model.learned() - *decision.learned) - lag) / 16;
    if (lag < 1e-3) lag = 0;
  }
  constexpr double greatest = Observation::greatest_reward;
  model.add({.context = {decision.context, types.context.categorical()},
             .action = {decision.action_features, types.action.categorical()},
             .id = decision.ids ? decision.ids->keys()[decision.index] : 0,
             .reward = std::clamp(sign() * reward, -greatest, greatest) + 0.0,  // no -0
             .position = static_cast<std::uint32_t>(std::min(decision.position, limits::actions)),
             .from_long_offer = !decision.ids && decision.index >= Observation::longest_catalogue});
  if (model.is_due()) model.fit();
  model.note_texts(decision);
  provenance.add(decision, reward);
}

void Bandit::State::read_format1(Reader& reader) {
  reader(options.seed, options.goal, options.half_life, options.categorical, options.explore_floor,
         options.holdout, options.control, draws, unit_salt);
  model = Format1::read(reader, types.context, types.action);
  reader(provenance, lag);
}

Bandit::Bandit(BanditOptions options) : state_(std::make_unique<State>()) {
  options.validate();
  state_->draws = DrawStream(options.seed);
  state_->unit_salt = mix(state_->draws.stream());
  state_->types = {.context = Schema(options.categorical), .action = Schema(options.categorical)};
  state_->model = Glm(state_->types.context.categorical(), options.half_life);
  state_->options = std::move(options);
}

Bandit::Bandit(Reader& reader, std::uint32_t format) : state_(std::make_unique<State>()) {
  if (format == 1) {
    state_->read_format1(reader);
  } else {
    reader(*state_);
  }
  Reader::require(state_->options.goal <= Goal::minimize);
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
  FeatureTypes added;
  state_->types.check(decision, added);
  state_->types.merge(added);
  for (const double reward : rewards) state_->learn(decision, reward);
}

void Bandit::learn_many(std::span<Decision* const> decisions, std::span<const double> rewards) {
  if (decisions.size() != rewards.size()) {
    fail("got ", rewards.size(), " rewards for ", decisions.size(),
         " decisions; give one for each.");
  }
  const auto guard = lock();
  FeatureTypes added;
  std::size_t claimed = 0;
  try {
    for (; claimed < decisions.size(); ++claimed) {
      state_->types.check(*decisions[claimed], added);
      claim(*decisions[claimed], rewards.subspan(claimed, 1));
    }
  } catch (const InputError& error) {
    for (Decision* decision : decisions.first(claimed)) release(*decision);
    fail("row ", claimed, ": ", error.what());
  }
  state_->types.merge(added);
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
  state_->types = std::move(theirs.types);
  state_->model = std::move(theirs.model);
  state_->provenance = std::move(theirs.provenance);
}

void Bandit::copy_types(Schema& context, Schema& action) const {
  const auto guard = lock();
  context = state_->types.context;
  action = state_->types.action;
}

std::uint64_t Bandit::learned() const {
  const auto guard = lock();
  return state_->model.learned();
}

Summary Bandit::summary() const {
  const auto guard = lock();
  return summarize(state_->model, state_->sign());
}

std::unique_ptr<Bandit> Bandit::shard() const {
  auto copy = std::make_unique<Bandit>();
  *copy->state_ = snapshot();
  copy->state_->model.become_shard();
  copy->state_->provenance = {};
  return copy;
}

void Bandit::merge(const Bandit& shard) {
  const State theirs = shard.snapshot();
  const auto guard = lock();
  state_->model.merge(theirs.model);
  state_->types.merge(theirs.types);
  state_->provenance.merge(theirs.provenance);
}

}  // namespace tailwise
