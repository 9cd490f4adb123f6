// The Glm's work for each reward, and when it does more. Every interval grows with the cost of the
// work that it spaces out, so that a round's mean time depends on neither the rounds nor the ids.
#include "model/glm/glm.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/tuning.hpp"
#include "linalg/vector.hpp"
#include "model/glm/publish.hpp"

namespace tailwise {
namespace {

bool has_grown(std::uint64_t before, std::uint64_t now, double factor) {
  return now > before && static_cast<double>(now) >= factor * static_cast<double>(before);
}

}  // namespace

Glm::Glm(std::optional<double> half_life) : half_life_(half_life) {
  set_design({}, {});
  solve(false);
}

std::size_t Glm::block_of(const Observation& observation) const {
  if (observation.id != 0) return roster_.index().find(observation.id);
  return is_catalogue_ ? roster_.index().find(observation.action.fingerprint()) : no_block;
}

std::size_t Glm::enrol(const Observation& observation) {
  if (observation.id == 0 && !is_catalogue_) return no_block;
  const std::size_t block =
      roster_.enrol(observation.id != 0 ? observation.id : observation.action.fingerprint());
  Roster::Member& member = roster_.members()[block];
  if (member.rewards++ == 0 && observation.id != 0) member.features = observation.action;
  member.trials += observation.position == 0 ? 1 : 0;
  member.has_id = observation.id != 0;
  member.last_reward = learned_;
  // Optimism about a little known id must not wait for news of the others.
  if (member.rewards > member.fitted + (member.fitted / 2)) schedule_.solve_soon = true;
  fit_.hurdle.observe(member, observation.reward);
  return block;
}

void Glm::add(Observation observation, std::string_view id) {
  observation.number = ++learned_;
  const std::size_t block = enrol(observation);
  if (observation.id != 0 && roster_.members()[block].id.empty()) roster_.members()[block].id = id;
  if (is_frozen()) {
    learn(observation, block);
    return;
  }
  if (observation.position > schedule_.last_position) {
    schedule_.rebuild_now =
        schedule_.rebuild_now ||
        std::bit_width(observation.position) > std::bit_width(schedule_.last_position) ||
        observation.position < 8;
    schedule_.last_position = observation.position;
  }
  // Whatever is common enough to earn a column also shows in a sample of the rows.
  if (!schedule_.saw_novelty && mix(learned_) % 8 == 0) {
    schedule_.saw_novelty = !design_->context().covers(observation.context) ||
                            !design_->action().covers(observation.action);
  }
  const Observation& kept = sample_.add(std::move(observation));
  if (watches_time()) watch_for_outage(kept, block);
  if (watches_time() && outage_.in_outage()) {
    sample_.discard(learned_, learned_ + 1);
  } else {
    learn(kept, block);
  }
}

void Glm::watch_for_outage(const Observation& observation, std::size_t block) {
  const bool was_suspicious = outage_.is_suspicious();
  const bool was_out = outage_.in_outage();
  const bool is_known = block != no_block;
  const RewardSpan span =
      outage_.add(learned_, observation.reward, block, is_known ? roster_.size() : 1);
  if (span.last > span.first) discard_outage(span);
  if (was_out && !outage_.in_outage()) {
    for (Change& change : changes_) {
      if (change.kind == Change::Kind::outage && change.end == 0) change.end = learned_;
    }
  }
  if (was_suspicious != outage_.is_suspicious() || was_out != outage_.in_outage())
    schedule_.solve_soon = true;
}

void Glm::learn(const Observation& observation, std::size_t block) {
  latest_.all.assign(1, {.source = &observation,
                         .block = block,
                         .epoch = timeline_.epochs().size() - 1,
                         .weight = observation.weight});
  Example& example = latest_.all[0];
  fit_.hurdle.split(example, roster_, timeline_);
  latest_.encode(*design_);
  fit_.set_effects(latest_);
  const Row row = latest_.row(0);
  const Linearized linearized = fit_.linearize(example, row);
  Fit::add(example, row, linearized, total_);
  for (const Examples::Level& level : latest_.levels()) {
    for (const std::size_t part : both_parts) {
      fit_.add_level(latest_, level, part, linearized.weights[part], linearized.residuals[part],
                     total_);
    }
  }
  ++counts_.rewards;
  ++counts_.since_change;
  if (example.is_sized) {
    ++schedule_.sizes;
    ++counts_.sizes;
    ++counts_.sizes_since_change;
    fit_.scale.raise_ceiling(example.amount);
  }
  if (is_frozen()) return;
  if (example.is_sized) {
    double& noise = fit_.regressions[location].noise;
    const double remembered =
        std::min<double>(counts_.sizes + tuning::guess_rows, RowSample::recent_rows);
    noise = std::max({noise + ((square(linearized.targets.step) - noise) / remembered),
                      fit_.scale.least_noise, 1e-6 * square(tuning::negligible_share)});
  }
  // An id's first rewards are a surprise only because it is new.
  const bool is_known =
      block == no_block || roster_.members()[block].fitted >= tuning::few_rows / 4;
  if (!watches_time() || !is_known || counts_.sizes < tuning::few_rows / 4.0 ||
      counts_.rewards < tuning::few_rows)
    return;
  Surprise surprise = fit_.surprise(linearized, total_);
  // The test knows that counts are skewed upwards, so it counts whichever outcome is the rarer.
  if (2 * counts_.sizes > counts_.rewards) surprise.score[chance] *= -1;
  // So are all sizes while the location has few of them for each coefficient.
  const bool has_sizes =
      counts_.sizes > tuning::few_rows + (8 * fit_.regressions[location].determined);
  for (std::size_t stream = location; stream < Surprise::stream_count; ++stream) {
    if (!has_sizes || (stream > location ? block == no_block : !fit_.location_matters))
      surprise.score[stream] = surprise.information[stream] = 0;
  }
  if (const auto alarm = detector_.add(learned_, block, surprise)) schedule_.alarm = alarm;
}

bool Glm::solve_is_due() const {
  const auto waiting = static_cast<double>(learned_ - schedule_.solved);
  // About as many rounds as cost what one solve does.
  const auto width = static_cast<double>(design_->layout().width());
  const double affordable =
      ((width * (1 + (width / 128))) + static_cast<double>(roster_.size())) / 2;
  if (waiting == 0 || waiting < std::min(affordable, counts_.since_change / 4)) return false;
  const auto sizes = static_cast<double>(schedule_.sizes - schedule_.sizes_solved);
  return schedule_.solve_soon ||
         waiting >= std::min(tuning::solve_share * counts_.since_change,
                             std::max(tuning::longest_wait, 8 * affordable)) ||
         sizes > tuning::solve_share * counts_.sizes_since_change || fit_.tail.is_stale(total_);
}

bool Glm::rebuild_is_due() const {
  // The first rows settle the form, and one term that is admitted often uncovers the next.
  const auto growth = [&](std::uint64_t rows) {
    const bool is_settled = rows > RowSample::recent_rows && !schedule_.admitted;
    return is_settled ? square(tuning::rebuild_growth) : tuning::rebuild_growth;
  };
  return schedule_.rebuild_now || roster_.size() > schedule_.roster_limit ||
         has_grown(schedule_.rebuilt, learned_, growth(learned_)) ||
         has_grown(schedule_.sizes_rebuilt, schedule_.sizes, growth(schedule_.sizes)) ||
         static_cast<double>(learned_ - schedule_.rebuilt) > 2 * tuning::sample_rows;
}

bool Glm::epoch_rebuild_is_due() const {
  return past_ && has_grown(schedule_.epoch_rebuilt + 1 - past_->end, learned_ + 1 - past_->end,
                            tuning::rebuild_growth);
}

bool Glm::survey_is_due() const {
  // A number that has shrunk to a sliver of its range shows in no single row.
  return learned_ - schedule_.surveyed >= RowSample::recent_rows * (schedule_.saw_novelty ? 1 : 2);
}

bool Glm::is_due() const {
  if (is_frozen()) return false;
  if (watches_time() && outage_.in_outage()) return schedule_.rebuild_now || sample_.is_full();
  return schedule_.alarm || sample_.is_full() || solve_is_due() || rebuild_is_due() ||
         epoch_rebuild_is_due() || survey_is_due();
}

double Glm::solve_cost(double width) const {
  const double own = std::min(width, static_cast<double>(design_->layout().context_width()));
  return (width * width * width) +
         (static_cast<double>(roster_.size()) * (16'384 + (4 * own * width * width)));
}

double Glm::rebuild_cost(std::uint64_t more_rows, std::size_t values) const {
  // The columns that it will have are not known yet.
  if (!sample_.rows().empty())
    values = std::max(values,
                      sample_.rows().back().context.size() + sample_.rows().back().action.size());
  const auto width = static_cast<double>(std::max(design_->layout().width(), values));
  const auto rows = static_cast<double>(sample_.rows().size() + more_rows);
  return (4 * solve_cost(width)) + (rows * (4096 + (width * (256 + width))));
}

double Glm::fit_cost() const {
  const bool reads_rows = schedule_.alarm || sample_.is_full() || rebuild_is_due() ||
                          epoch_rebuild_is_due() || survey_is_due();
  return reads_rows ? rebuild_cost(0, 0)
                    : solve_cost(static_cast<double>(design_->layout().width()));
}

std::shared_ptr<const Predictor> Glm::fit() {
  forget();
  if (const auto alarm = std::exchange(schedule_.alarm, std::nullopt)) {
    open_epoch(*alarm);
    rebuild_epoch();
  } else if (!rebuild_is_due() && epoch_rebuild_is_due()) {
    rebuild_epoch();
  }
  if (survey_is_due() && !rebuild_is_due()) schedule_.rebuild_now = survey_columns();
  if (rebuild_is_due()) rebuild();
  if (sample_.is_full()) make_room();
  if (knot_is_due()) add_knot();
  solve(schedule_.epoch_rebuilt == learned_);
  return predictor_;
}

void Glm::converge() {
  constexpr int most_turns = 8;
  if (is_frozen() || learned_ == 0) return;
  if (!has_grown(schedule_.rebuilt, learned_, 1 + tuning::solve_share)) {
    fit();
    return;
  }
  for (int turn = 0; turn < most_turns && (turn == 0 || schedule_.admitted); ++turn) {
    schedule_.rebuild_now = true;
    fit();
  }
}

// The sums hold no prior, so what they forget falls back to it, and an idle column stays finite.
void Glm::forget() {
  if (!half_life_) return;
  const double factor =
      std::exp2(-std::min(static_cast<double>(learned_ - schedule_.solved) / *half_life_, 200.0));
  for (double* count :
       {&counts_.rewards, &counts_.sizes, &counts_.since_change, &counts_.sizes_since_change}) {
    *count = *count == 0 ? 0 : std::max(*count * factor, 1e-9);
  }
  fit_.tail.remember(total_.sums[location], factor);
  total_.scale(factor);
}

void Glm::solve(bool in_full) {
  GlmPredictor::Parts parts;
  parts.design = design_;
  parts.index = roster_.published_index();
  parts.is_catalogue = is_catalogue_;
  parts.inverse_link.base = fit_.hurdle.common;
  parts.rewards = counts_.since_change;
  parts.events = events();
  if (counts_.sizes > 0) {
    const auto since_update = static_cast<double>(learned_ - schedule_.prior_updated);
    const bool with_prior =
        in_full || since_update > (tuning::tail_growth - 1) * counts_.since_change;
    if (with_prior) schedule_.prior_updated = learned_;
    const PerPart<Covariances> covariances = fit_.solve(*design_, total_, with_prior);
    fit_.solve_levels(total_, with_prior && !in_full);
    if (with_prior || fit_.tail.is_stale(total_)) fit_.solve_tail(*design_, total_);
    parts.even_share = outage_.is_suspicious() ? 0.5 : 0;
    publish({.fit = fit_,
             .statistics = total_,
             .covariances = covariances,
             .roster = roster_,
             .unit = timeline_.present().unit,
             .sized_share = (counts_.sizes + 0.5) / (std::max(counts_.rewards, counts_.sizes) + 1),
             .learned = learned_},
            parts);
    // In an outage nothing is learnt, so errors count for nothing. But any action may end it.
    if (outage_.in_outage()) {
      parts.inverse_link.usual_variance = 1e30;
      parts.doubt_share = 0;
      parts.even_share = tuning::rare_share;
    }
  }
  predictor_ = std::make_shared<const GlmPredictor>(std::move(parts));
  for (Roster::Member& member : roster_.members()) member.fitted = member.rewards;
  schedule_.solved = learned_;
  schedule_.sizes_solved = schedule_.sizes;
  schedule_.solve_soon = false;
}

bool Glm::is_consistent() const {
  const Layout& layout = design_->layout();
  const auto fits = [&](const Statistics& statistics) {
    return statistics.fits(layout, roster_.size());
  };
  return fit_.fits(layout) && fits(total_) && fits(archive_.statistics) &&
         (!past_ || fits(past_->statistics)) && (!half_life_ || *half_life_ > 0) &&
         (!schedule_.alarm || schedule_.alarm->stream < Surprise::stream_count) &&
         (sample_.rows().empty() || sample_.rows().back().number <= learned_);
}

}  // namespace tailwise
