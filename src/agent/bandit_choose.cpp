// How a Bandit chooses: one action, a ranking, or an action for each row of a table.
#include <algorithm>
#include <memory>
#include <numeric>

#include <utility>

#include "agent/bandit_state.hpp"
#include "agent/prepare_batch.hpp"
#include "base/check.hpp"
#include "base/parallel.hpp"
#include "event/time.hpp"
#include "explore/policy.hpp"
#include "tailwise/bandit.hpp"

namespace tailwise {
namespace {

constexpr std::size_t least_scores_a_thread = 10'000;

std::optional<std::size_t> control_index(const BanditOptions& options, const Actions& actions) {
  if (options.holdout == 0 || !options.control) return std::nullopt;
  if (actions.ids()) {
    const auto& names = actions.ids()->names();
    const auto found = std::ranges::find(names, *options.control);
    if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  }
  fail("the control action ", in_quotes(*options.control),
       " is not among the ids offered. Offer it in every call, or leave control out.");
}

// The holdout branch's probabilities: all on the control, or once that has been ranked or if there
// is none, even over the actions that are left.
std::vector<double> holdout_probabilities(std::span<const double> own,
                                          std::optional<std::size_t> control) {
  std::vector<double> probabilities(own.size());
  if (control && own[*control] > 0) {
    probabilities[*control] = 1;
    return probabilities;
  }
  const auto left = static_cast<double>(std::ranges::count_if(own, [](double p) { return p > 0; }));
  for (std::size_t k = 0; k < own.size(); ++k) probabilities[k] = own[k] > 0 ? 1 / left : 0;
  return probabilities;
}

void mix_in(double share, std::span<const double> other, std::span<double> probabilities) {
  for (std::size_t k = 0; k < other.size(); ++k) {
    probabilities[k] = std::min(1.0, ((1 - share) * probabilities[k]) + (share * other[k]));
  }
}

// Makes the choice, and mixes the holdout branch, whose chance is `holdout_share`, into the
// probabilities. Returns that chance for someone who has seen the choice.
double draw(Decision& decision, const Actions& actions, std::optional<std::size_t> control,
            double holdout_share, Random& random) {
  double holdout_chance = 0;
  if (holdout_share == 0 && !decision.holdout) {
    decision.index = pick(decision.probabilities, random.uniform());
  } else {
    const std::vector<double> held = holdout_probabilities(decision.probabilities, control);
    decision.index = pick(decision.holdout ? held : decision.probabilities, random.uniform());
    mix_in(holdout_share, held, decision.probabilities);
    holdout_chance = holdout_share * held[decision.index];
  }
  decision.probability = decision.probabilities[decision.index];
  if (actions.has_features()) decision.action_features = actions.features(decision.index);
  return holdout_chance == 0 ? 0 : std::min(1.0, holdout_chance / decision.probability);
}

}  // namespace

void Bandit::State::score(const Actions& actions, const Features& context, Scores& found) const {
  if (!context.empty()) {
    Schema added;
    types.context.check(context, added);
  }
  types.action.check(actions);
  model.predictor()->predict(actions, context, found);
}

void Bandit::State::explore(const Scores& found, std::size_t open,
                            std::vector<double>& probabilities) const {
  tailwise::explore(found, open, lag, options.explore_floor, probabilities);
}

void Bandit::State::begin(Decision& decision, const Actions& actions, const ChooseOptions& choice,
                          Scores& found) const {
  score(actions, decision.context, found);
  decision.goal = options.goal;
  decision.learned = model.learned();
  if (!choice.unit.empty()) decision.unit = choice.unit;
  if (choice.keep_actions && actions.has_features()) {
    for (std::size_t k = 0; k < actions.size(); ++k)
      decision.offered.push_back(actions.features(k));
  }
  found.expected(sign(), decision.expected);
  explore(found, actions.size(), decision.probabilities);
}

DrawStream::Draw Bandit::State::next_draw(const ChooseOptions& choice) {
  if (choice.id.empty()) return draws.next();
  return {.stream = draws.stream(), .number = mix(hash(choice.id))};
}

Random Bandit::State::start_draw(Decision& decision, DrawStream::Draw drawn,
                                 const ChooseOptions& choice) const {
  if (choice.id.empty()) {
    decision.id.stream = drawn.stream;
    decision.id.draw = drawn.number;
  } else {
    decision.id.given = choice.id;
  }
  Random random = drawn.random();
  if (options.holdout > 0) {
    const std::uint64_t bits =
        choice.unit.empty() ? random() : combine(unit_salt, hash(choice.unit));
    decision.holdout = to_unit(bits) < options.holdout;
  }
  return random;
}

Decision Bandit::State::choose(const Actions& actions, Features&& context,
                               const ChooseOptions& choice) {
  const auto control = control_index(options, actions);
  Decision decision;
  decision.time = now();
  decision.ids = actions.ids();
  decision.context = std::move(context);
  begin(decision, actions, choice, scores);
  Random random = start_draw(decision, next_draw(choice), choice);
  draw(decision, actions, control, options.holdout, random);
  return decision;
}

Decision Bandit::decide(const Actions& actions, const Features& context) {
  return state_->choose(actions, Features(context), {});
}

Decision Bandit::choose(const Actions& actions, Features context, const ChooseOptions& options) {
  const auto guard = lock();
  return state_->choose(actions, std::move(context), options);
}

std::vector<double> Bandit::probabilities(const Actions& actions, const Features& context) const {
  const auto guard = lock();
  const auto control = control_index(state_->options, actions);
  state_->score(actions, context, state_->scores);
  std::vector<double> probabilities;
  state_->explore(state_->scores, actions.size(), probabilities);
  if (state_->options.holdout > 0) {
    mix_in(state_->options.holdout, holdout_probabilities(probabilities, control), probabilities);
  }
  return probabilities;
}

std::vector<Decision> Bandit::rank(const Actions& actions, const Features& context,
                                   std::size_t count, const ChooseOptions& options) {
  if (count == 0 || count > actions.size()) {
    fail("k is ", count, "; it must be from 1 to the number of actions, ", actions.size(), ".");
  }
  prepare_batch(count, actions, "Give a smaller k.");
  const auto guard = lock();
  State& state = *state_;
  const auto control = control_index(state.options, actions);
  Decision common;
  common.time = now();
  common.ids = actions.ids();
  common.context = context;
  state.begin(common, actions, options, state.scores);
  Random random = state.start_draw(common, state.next_draw(options), options);
  std::vector<double> probabilities = std::move(common.probabilities);
  common.probabilities.clear();
  std::vector<Decision> ranking(count, common);
  ranking[0].probabilities = std::move(probabilities);
  const std::string id = count > 1 ? common.id.text() + "-" : "";

  // The whole ranking is in one branch, so each pick changes the odds that it is the holdout.
  double holdout_share = state.options.holdout;
  for (std::size_t position = 0; position < count; ++position) {
    Decision& decision = ranking[position];
    if (position > 0) {
      decision.position = position;
      decision.id.given = id + std::to_string(position);
      state.explore(state.scores, actions.size() - position, decision.probabilities);
    }
    holdout_share = draw(decision, actions, control, holdout_share, random);
    state.scores.close(decision.index);
  }
  return ranking;
}

std::vector<Decision> Bandit::choose_many(const Actions& actions, const Table& contexts,
                                          std::span<const std::string> units, bool keep_actions) {
  prepare_batch(contexts.size(), actions);
  std::vector<Decision> decisions(contexts.size());
  std::vector<Decision*> places(decisions.size());
  std::iota(places.begin(), places.end(), decisions.data());
  choose_many(actions, contexts, places, units, keep_actions);
  return decisions;
}

void Bandit::choose_many(const Actions& actions, const Table& contexts,
                         std::span<Decision* const> decisions, std::span<const std::string> units,
                         bool keep_actions) {
  const std::size_t rows = contexts.size();
  const auto check_count = [&](std::size_t count, std::string_view what) {
    if (count != rows)
      fail("got ", count, " ", what, " for ", rows, " contexts; give one for each.");
  };
  check_count(decisions.size(), "decisions");
  if (!units.empty()) check_count(units.size(), "units");
  prepare_batch(rows, actions);
  const auto guard = lock();
  const State& state = *state_;
  const auto control = control_index(state.options, actions);
  DrawStream draws = state.draws;
  const DrawStream::Draw start = draws.next(rows);
  const double time = now();
  const auto choose_rows = [&](std::size_t first, std::size_t last) {
    Scores scores;
    // Its own count of owners, for which threads would otherwise fight in every row.
    const auto owner = std::make_shared<const std::shared_ptr<const Ids>>(actions.ids());
    const std::shared_ptr<const Ids> ids(owner, owner->get());
    for (std::size_t row = first; row < last; ++row) {
      try {
        Decision& decision = *decisions[row];
        decision.time = time;
        decision.ids = ids;
        contexts.read(row, decision.context);
        const ChooseOptions choice{.unit = units.empty() ? std::string_view() : units[row],
                                   .id = {},
                                   .keep_actions = keep_actions};
        state.begin(decision, actions, choice, scores);
        Random random = state.start_draw(
            decision, {.stream = start.stream, .number = start.number + row}, choice);
        draw(decision, actions, control, state.options.holdout, random);
      } catch (const InputError& error) {
        fail("row ", row, ": ", error.what());
      }
    }
  };
  const std::size_t parts = count_parts(rows * (actions.size() + 16), least_scores_a_thread);
  in_parallel(parts, [&](std::size_t part) {
    choose_rows(rows * part / parts, rows * (part + 1) / parts);
  });
  state_->draws = draws;
}

}  // namespace tailwise
