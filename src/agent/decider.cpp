#include "agent/decider.hpp"

#include <algorithm>
#include <utility>

#include "base/executor.hpp"
#include "event/batch.hpp"
#include "event/feature_checks.hpp"
#include "explore/draw.hpp"
#include "explore/probabilities.hpp"
#include "model/glm/glm_predictor.hpp"

namespace tailwise {
namespace {

// In scores. It takes from a tenth of a millisecond to a few.
constexpr std::size_t part_work = 16'384;

Holdout holdout_of(const BanditOptions& options, const Offer& actions) {
  if (options.holdout == 0 || !options.control) return {.share = options.holdout, .control = {}};
  if (actions.ids()) {
    const auto& names = actions.ids()->names();
    const auto found = std::ranges::find(names, *options.control);
    if (found != names.end()) return {.share = options.holdout, .control = found - names.begin()};
  }
  fail("the control action ", in_quotes(*options.control),
       " is not among the ids offered. Offer it in every call, or leave control out.");
}

bool is_held_out(const BanditSettings& settings, std::string_view unit, Random& random) {
  if (settings.options.holdout == 0) return false;
  const std::uint64_t bits = unit.empty() ? random() : combine(settings.unit_salt, hash(unit));
  return to_unit(bits) < settings.options.holdout;
}

// Nothing if the model can take the offer as it is.
std::optional<Offer> typed(const Fitted& fitted, const Offer& actions) {
  if (!actions.has_features()) return std::nullopt;
  check_vector_size(actions.width(), fitted.action.vector_size);
  const std::optional<FeatureTable> table = fitted.action.apply(actions.table());
  return table ? std::optional(Offer(*table, actions.ids())) : std::nullopt;
}

// The result lasts until this thread's next call.
[[gnu::noinline]] Scores& score(const Fitted& fitted, const Offer& actions,
                                const Features& context) {
  thread_local std::pair<Scores, Features> scratch;
  auto& [scores, changed] = scratch;
  check_vector_size(context.vector().size(), fitted.context.vector_size);
  const std::optional<Offer> other = typed(fitted, actions);
  fitted.predictor->predict(other ? *other : actions, fitted.context.apply(context, changed),
                            scores);
  return scores;
}

// Calls `visit(row, scores)` for each row, on all threads.
void score_rows(const Decider& decider, const Batch& batch, const Predictor::Visit& visit) {
  const Fitted& fitted = *decider.parts->fitted;
  if (batch.size() == 0) return;
  try {
    check_vector_size(batch.contexts.width(), fitted.context.vector_size);
    const FeatureTable contexts = fitted.context.apply(batch.contexts).value_or(batch.contexts);
    std::vector<Offer> offers;
    offers.reserve(batch.offers.size());
    for (const Offer& offer : batch.offers) offers.push_back(typed(fitted, offer).value_or(offer));
    const std::size_t width = fitted.predictor->parts().design->layout().width();
    const std::size_t work = (batch.start(batch.size()) + (16 * batch.size())) * (1 + (width / 64));
    const std::size_t parts = std::clamp<std::size_t>(work / part_work, 1, batch.size());
    in_parallel(parts, [&](std::size_t part) {
      fitted.predictor->predict(offers, contexts, batch.size() * part / parts,
                                batch.size() * (part + 1) / parts, visit);
    });
  } catch (const InputError&) {  // find the first bad row
    Features context;
    for (std::size_t row = 0; row < batch.size(); ++row) {
      at_row(row, [&] {
        batch.contexts.read(row, context);
        static_cast<void>(decider.probabilities(batch.offer(row), context));
      });
    }
    throw;
  }
}

// Fills in all that the places of a ranking share, and returns the generator for the choices.
Random begin(const Decider& decider, Draws& draws, const Offer& actions, const Scores& scores,
             const ChooseOptions& choice, Decision& decision) {
  const BanditOptions& options = decider.options();
  decision.time = now();
  decision.ids = actions.ids();
  decision.goal = options.goal;
  decision.learned = decider.learned;
  if (!choice.unit.empty()) decision.unit = choice.unit;
  decision.expected.resize(actions.size());
  scores.expected(sign_of(options.goal), decision.expected);
  DrawStream::Draw drawn{};
  if (choice.id.empty()) {
    drawn = draws.next(1);
    decision.id.stream = drawn.stream;
    decision.id.draw = drawn.number;
  } else {
    drawn = {.stream = (options.seed ? DrawStream(options.seed) : draws.copy()).stream(),
             .number = mix(hash(choice.id))};
    decision.id.given = choice.id;
  }
  Random random = drawn.random();
  decision.holdout = is_held_out(decider.parts->settings, choice.unit, random);
  return random;
}

void finish(const Decider& decider, const Offer& actions, const Scores& scores, Holdout& holdout,
            Random& random, bool keep_actions, Decision& decision) {
  decision.probabilities.resize(actions.size());
  explore(scores, actions.size() - decision.position, decider.lag, decider.options().explore_floor,
          decision.probabilities);
  decision.index = holdout.draw(decision.probabilities, decision.holdout, random.uniform());
  decision.probability = decision.probabilities[decision.index];
  decision.take_features(actions, keep_actions);
}

}  // namespace

Decision Decider::choose(Draws& draws, const Offer& actions, Features&& context,
                         const ChooseOptions& choice) const {
  Holdout holdout = holdout_of(options(), actions);
  const Scores& scores = score(*parts->fitted, actions, context);
  Decision decision;
  decision.context = std::move(context);
  Random random = begin(*this, draws, actions, scores, choice, decision);
  finish(*this, actions, scores, holdout, random, choice.keep_actions, decision);
  return decision;
}

std::vector<Decision> Decider::rank(Draws& draws, const Offer& actions, const Features& context,
                                    std::size_t count, const ChooseOptions& choice) const {
  if (count == 0 || count > actions.size()) {
    fail("k is ", count, "; it must be from 1 to the number of actions, ", actions.size(), ".");
  }
  check_probability_count(count, actions.size(), "Give a smaller k.");
  Holdout holdout = holdout_of(options(), actions);
  Scores scores = score(*parts->fitted, actions, context);
  Decision common;
  common.context = context;
  Random random = begin(*this, draws, actions, scores, choice, common);
  const std::string id = count > 1 ? common.id.text() + "-" : "";
  std::vector<Decision> ranking;
  ranking.reserve(count);
  if (count * actions.size() > part_work) Host::before_long_work();
  try {
    for (std::size_t position = 0; position < count; ++position) {
      if (position % 16 == 15) Host::check_interrupt();
      Decision& decision = ranking.emplace_back(common);
      decision.position = position;
      if (position > 0) decision.id.given = id + std::to_string(position);
      finish(*this, actions, scores, holdout, random, choice.keep_actions, decision);
      scores.close(decision.index);
    }
  } catch (...) {
    if (choice.id.empty()) draws.give_back(common.id.draw, 1);
    throw;
  }
  return ranking;
}

Decisions Decider::choose_many(Draws& draws, Offers actions, const FeatureTable& contexts,
                               std::span<const std::string> units, bool keep_actions) const {
  const std::size_t rows = contexts.size();
  if (!units.empty() && units.size() != rows)
    fail("got ", units.size(), " units for ", rows, " contexts; give one for each.");
  const auto columns =
      std::make_shared<Decisions::Columns>(Batch(std::move(actions.each), contexts));
  Decisions::Columns& out = *columns;
  const Batch& batch = out.batch;
  const bool is_shared = batch.offers.size() == 1;
  const Holdout shared_holdout = is_shared ? holdout_of(options(), batch.offers[0]) : Holdout();
  out.units.assign(units.begin(), units.end());
  out.keeps_actions = keep_actions;
  out.time = now();
  out.goal = options().goal;
  out.learned = learned;

  const DrawStream::Draw first = draws.next(rows);
  out.first_id = {.given = {}, .stream = first.stream, .draw = first.number};
  try {
    score_rows(*this, batch, [&](std::size_t row, const Scores& scores) {
      const std::span chances(&out.probabilities[batch.start(row)], scores.count);
      scores.expected(sign_of(out.goal), {&out.expected[batch.start(row)], scores.count});
      explore(scores, scores.count, lag, options().explore_floor, chances);
      Random random =
          DrawStream::Draw{.stream = first.stream, .number = first.number + row}.random();
      out.holdout[row] =
          is_held_out(parts->settings, units.empty() ? std::string_view() : units[row], random);
      Holdout holdout = is_shared ? shared_holdout : holdout_of(options(), batch.offers[row]);
      const std::size_t index = holdout.draw(chances, out.holdout[row], random.uniform());
      out.indices[row] = static_cast<std::int64_t>(index);
      out.probability[row] = chances[index];
    });
  } catch (...) {
    draws.give_back(first.number, rows);
    throw;
  }
  return Decisions(columns);
}

std::vector<double> Decider::probabilities(const Offer& actions, const Features& context) const {
  const Holdout holdout = holdout_of(options(), actions);
  std::vector<double> chances(actions.size());
  explore(score(*parts->fitted, actions, context), actions.size(), lag, options().explore_floor,
          chances);
  holdout.mix_into(chances);
  return chances;
}

std::vector<double> Decider::expected(const Offer& actions, const Features& context) const {
  std::vector<double> rewards(actions.size());
  score(*parts->fitted, actions, context).expected(sign_of(options().goal), rewards);
  return rewards;
}

std::vector<double> Decider::predict(Offers actions, const FeatureTable& contexts) const {
  const Batch batch(std::move(actions.each), contexts);
  const std::size_t count = batch.start(batch.size());
  std::vector<double> rewards;
  rewards.reserve(count);
  for (; rewards.size() < count; Host::check_interrupt())  // new memory is slow to touch
    rewards.resize(std::min(count, rewards.size() + (64 * part_work)));
  score_rows(*this, batch, [&](std::size_t row, const Scores& scores) {
    scores.expected(sign_of(options().goal), {&rewards[batch.start(row)], scores.count});
  });
  return rewards;
}

}  // namespace tailwise
