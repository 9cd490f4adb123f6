#include "tailwise/bandit.hpp"

#include <algorithm>
#include <utility>

#include "agent/shared_trainer.hpp"
#include "event/batch.hpp"
#include "event/table_builder.hpp"
#include "model/model_file.hpp"

namespace tailwise {

using Turn = SharedTrainer::Turn;

struct Bandit::State : SharedTrainer {
  using SharedTrainer::SharedTrainer;

  Turn settled() { return {*this, all_rewards}; }

  // `check(trainer, row, seen)` refuses a row, and `read(row)` gives it. `values` is the width of
  // one.
  void learn_many(std::span<const double> rewards, std::size_t values, const auto& check,
                  const auto& read) {
    const auto check_all = [&](const Trainer& trainer) {
      Trainer::VectorSizes seen{};
      for (std::size_t row = 0; row < rewards.size(); ++row)
        at_row(row, [&] { check(trainer, row, seen); });
    };
    const auto teach = [&](const auto& learn) {
      for (std::size_t row = 0; row < rewards.size(); ++row) {
        if (row % 64 == 0) Host::check_interrupt();
        learn(read(row), rewards[row]);
      }
    };
    if (rewards.size() * (16 + values) > 16'384) Host::before_long_work();
    if (Turn turn(*this, rewards.size()); !turn->is_long(rewards.size(), values)) {
      check_all(*turn);
      teach(std::bind_front(&Turn::learn, &turn));
      turn.publish();
      return;
    }
    const auto change = [&](Trainer& trainer) {
      check_all(trainer);
      teach(std::bind_front(&Trainer::learn, &trainer));
    };
    change_aside(change, teach);
  }

  // Marks each row as learnt, and unless `work` then succeeds, takes the marks back.
  static void with_claims(std::size_t rows, std::span<const double> rewards, const auto& claim,
                          const auto& release, const auto& work) {
    if (rows != rewards.size())
      fail("got ", rewards.size(), " rewards for ", rows, " decisions; give one for each.");
    std::size_t claimed = 0;
    try {
      for (; claimed < rows; ++claimed) at_row(claimed, [&] { claim(claimed); });
      if (rows > 0) work();
    } catch (...) {
      while (claimed > 0) release(--claimed);
      throw;
    }
  }
};

Bandit::Bandit(std::unique_ptr<State> state) : state_(std::move(state)) {}

Bandit::Bandit(BanditOptions options) {
  options.validate();
  const DrawStream stream(options.seed);
  Trainer trainer(options);
  state_ = std::make_unique<State>(
      BanditSettings{.options = std::move(options), .unit_salt = mix(stream.stream())},
      std::move(trainer), stream);
}

Bandit::~Bandit() = default;

std::string Bandit::serialize() const {
  Host::before_long_work();
  Writer writer = begin_model_file(name(), latest_format);
  {
    const Turn turn = state_->settled();
    writer.fields("settings", state_->decider().parts->settings, "draws", state_->draws.copy());
    writer(*turn);
  }
  return end_model_file(std::move(writer));
}

std::unique_ptr<Bandit> Bandit::deserialize(std::string_view bytes) {
  ModelFile file(bytes);
  file.require_name("Bandit");
  BanditSettings settings;
  BanditOptions& options = settings.options;
  DrawStream stream;
  if (file.format == 1) {
    file.state(options.seed, options.goal, options.half_life, options.categorical,
               options.explore_floor, options.holdout, options.control, stream, settings.unit_salt);
    settings.validate();
  } else {
    file.state.fields("settings", settings, "draws", stream);
  }
  Trainer trainer(options);
  file.format == 1 ? trainer.read_format1(file.state) : file.state(trainer);
  Reader::require(file.state.finished());
  return std::unique_ptr<Bandit>(
      new Bandit(std::make_unique<State>(std::move(settings), std::move(trainer), stream)));
}

std::unique_ptr<Bandit> Bandit::load(const std::filesystem::path& path) {
  return load_model(path, deserialize);
}

std::unique_ptr<Bandit> Bandit::clone() const {
  Trainer trainer = state_->settled()->copy();
  const BanditSettings settings = state_->decider().parts->settings;
  return std::unique_ptr<Bandit>(new Bandit(std::make_unique<State>(
      settings, std::move(trainer), settings.options.seed ? state_->draws.copy() : DrawStream())));
}

BanditOptions Bandit::options() const { return state_->decider().options(); }

std::uint64_t Bandit::learned() const { return state_->decider().learned; }

Summary Bandit::summary() const {
  Host::before_long_work();
  return state_->settled()->summary();
}

Policy Bandit::policy() const {
  const Turn turn = state_->settled();
  Policy::State state{.decider = state_->decider(),
                      .provenance = turn->provenance(),
                      .scan_options = turn->scan_options(),
                      .bare_ids = turn->bare_ids()};
  return Policy(std::make_shared<const Policy::State>(std::move(state)));
}

Decision Bandit::decide(const Offer& actions, const Features& context) {
  return choose(actions, context, {});
}

Decision Bandit::choose(const Offer& actions, Features context, const ChooseOptions& options) {
  return state_->decider().choose(state_->draws, actions, std::move(context), options);
}

std::vector<Decision> Bandit::rank(const Offer& actions, const Features& context, std::size_t count,
                                   const ChooseOptions& options) {
  return state_->decider().rank(state_->draws, actions, context, count, options);
}

Decisions Bandit::choose_many(Offers actions, const FeatureTable& contexts,
                              std::span<const std::string> units, bool keep_actions) {
  return state_->decider().choose_many(state_->draws, std::move(actions), contexts, units,
                                       keep_actions);
}

std::vector<double> Bandit::probabilities(const Offer& actions, const Features& context) const {
  return state_->decider().probabilities(actions, context);
}

std::vector<double> Bandit::predict(Offers actions, const FeatureTable& contexts) const {
  return state_->decider().predict(std::move(actions), contexts);
}

void Bandit::reseed(std::optional<std::uint64_t> seed) { state_->reseed(seed); }

void Bandit::update(const Decision& decision, std::span<const double> rewards) {
  Turn turn(*state_, rewards.size());
  Trainer::VectorSizes seen{};
  turn->check(Trainer::vector_sizes(decision), decision.learned, seen);
  for (const double reward : rewards) turn.learn(decision, reward);
  turn.publish();
}

void Bandit::learn_many(std::span<Decision* const> decisions, std::span<const double> rewards) {
  State::with_claims(
      decisions.size(), rewards,
      [&](std::size_t row) { claim(*decisions[row], rewards.subspan(row, 1)); },
      [&](std::size_t row) { decisions[row]->learnt_by.remove(identity()); },
      [&] {
        state_->learn_many(
            rewards, count_values(*decisions[0]),
            [&](const Trainer& trainer, std::size_t row, Trainer::VectorSizes& seen) {
              trainer.check(Trainer::vector_sizes(*decisions[row]), decisions[row]->learned, seen);
            },
            [&](std::size_t row) -> const Decision& { return *decisions[row]; });
      });
}

void Bandit::learn_many(const Decisions& decisions, std::span<const double> rewards) {
  Decision decision;
  const auto read = [&](std::size_t row) -> Decision& {
    decisions.read(row, decision);
    return decision;
  };
  State::with_claims(
      decisions.size(), rewards,
      [&](std::size_t row) {
        // Only a row that is refused is made into a Decision, which then says why.
        if (!std::isfinite(rewards[row]) || !decisions.learnt_by(row).add(identity()))
          claim(read(row), rewards.subspan(row, 1));
      },
      [&](std::size_t row) { decisions.learnt_by(row).remove(identity()); },
      [&] {
        const Decision first = decisions[0];
        state_->learn_many(
            rewards, count_values(first),
            [&](const Trainer& trainer, std::size_t row, Trainer::VectorSizes& seen) {
              trainer.check({decisions.context_width(), decisions.offer(row).width()},
                            first.learned, seen);
            },
            read);
      });
}

void Bandit::fit(const Log& log, const Progress& progress) {
  const BanditOptions own = options();
  check_same_goal(own.goal, log);
  log.require_context();
  state_->change_aside(
      [&](Trainer& trainer) { fit_log(trainer, log, own.half_life.has_value(), progress); });
}

void Bandit::continue_from(const Bandit& trained) {
  const auto require_same = [](std::string_view option, bool same) {
    if (!same) fail("the model has another ", option, " than this bandit. Give both the same.");
  };
  const BanditOptions own = options();
  const BanditOptions theirs = trained.options();
  require_same("goal", own.goal == theirs.goal);
  require_same("half_life", own.half_life == theirs.half_life);
  require_same("categorical", std::ranges::is_permutation(own.categorical, theirs.categorical));
  Trainer trainer = trained.state_->settled()->copy();
  Turn turn(*state_, 0);
  trainer.set_lag(turn->lag());
  turn.change() = std::move(trainer);
  turn.publish();
}

std::unique_ptr<Bandit> Bandit::shard() const {
  std::unique_ptr<Bandit> copy = clone();
  Turn turn = copy->state_->settled();
  turn.change().become_shard();
  turn.publish();
  return copy;
}

void Bandit::merge(const Bandit& shard) {
  const Trainer theirs = shard.state_->settled()->copy();
  state_->change_aside([&](Trainer& trainer) { trainer.merge(theirs); });
}

}  // namespace tailwise
