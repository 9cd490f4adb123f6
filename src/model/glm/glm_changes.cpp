// What the Glm does when the rewards change.
#include <algorithm>
#include <cmath>
#include <limits>

#include "base/tuning.hpp"
#include "linalg/vector.hpp"
#include "model/glm/glm.hpp"
#include "model/glm/variance_components.hpp"

namespace tailwise {
namespace {

constexpr std::size_t most_changes = 32;  // that a summary can list

}  // namespace

// The detector knows the place only roughly, so the rows around it are looked at one by one. The
// span's end is the likeliest place, and its start the earliest that is nearly as likely.
RewardSpan Glm::place_change(const ChangeDetector::Alarm& alarm) const {
  const std::uint64_t earliest =
      std::max({timeline_.present().start, archive_.end, sample_.rows().front().number}) + 1;
  const std::uint64_t lag = learned_ - std::min(alarm.start, learned_);
  const std::uint64_t first = learned_ - std::min(learned_, 2 * (lag + 1));
  Examples examples = examples_since(std::max(earliest, first));
  // An id that is as new as these rows was fitted to them, and cannot show the change.
  std::vector<std::uint64_t> counts(roster_.size() + 1);
  for (const Example& example : examples.all) ++counts[example.block + 1];
  const auto is_new = [&](std::size_t block) {
    return first > 1 && block != no_block && counts[block + 1] == roster_.members()[block].rewards;
  };
  RewardSpan place{.first = std::max(earliest, learned_ - lag),
                   .last = std::max(earliest, learned_ - lag)};
  double most = 0;
  Likelihood latest;
  for (std::size_t i = examples.size(); i-- > 0;) {
    Example& example = examples.all[i];
    if (alarm.lane && ChangeDetector::lane_of(example.block) != *alarm.lane) continue;
    if (is_new(example.block)) continue;
    fit_.hurdle.split(example, roster_, timeline_);
    const Surprise surprise = fit_.surprise(fit_.linearize(example, examples.row(i)), total_);
    latest.precision += surprise.information[alarm.stream];
    latest.score += surprise.score[alarm.stream];
    const double skew = alarm.stream == location ? 0 : std::max(latest.score, 0.0) / 3;
    const double evidence = square(latest.score) / (latest.precision + skew) / 2;
    if (evidence > most) {
      most = evidence;
      place.last = example.source->number;
    }
    if (most > 0 && evidence > most - 1) place.first = example.source->number;
  }
  return place;
}

void Glm::open_epoch(const ChangeDetector::Alarm& alarm) {
  const auto [first, start] = place_change(alarm);
  sample_.discard(first, start);  // they may belong to either side
  timeline_.open(start, learned_);
  fit_.tail.forgotten.clear();
  roster_.open_epoch();
  retire_step(Term::Kind::epoch);
  update_time_terms();
  detector_ = {};
  const auto rounds = static_cast<double>(learned_ + 1 - start);
  counts_.sizes_since_change = rounds * counts_.sizes / counts_.rewards;
  counts_.since_change = rounds;
  if (changes_.size() >= most_changes) changes_.erase(changes_.begin());
  changes_.push_back({.kind = Change::Kind::shift, .start = start});
}

// While the rewards keep changing, their level may move at any time, whether or not that shows at
// once. It is then a random walk, with steps at regular times, so that no action is credited with
// the season in which it was played.
bool Glm::knot_is_due() const {
  if (timeline_.epochs().size() == 1 || !watches_time()) return false;
  const double spacing = std::clamp(static_cast<double>(learned_) / (4 * tuning::most_steps),
                                    tuning::longest_wait / 4, tuning::longest_wait);
  const std::uint64_t last = timeline_.steps().empty() ? 0 : timeline_.steps().back().start();
  return static_cast<double>(learned_ - std::min(last, learned_)) >= spacing &&
         static_cast<double>(learned_ - timeline_.present().start) <
             2 * tuning::most_steps * spacing;
}

void Glm::add_knot() {
  timeline_.add_step(Term::Kind::knot, learned_ + 1);
  retire_step(Term::Kind::knot);
  update_time_terms();
  // It starts with the variance of the one before.
  const std::span<const Layout::Slot> slots = design_->layout().context();
  for (Regression& regression : fit_.regressions) {
    for (std::vector<double>* strengths :
         {&regression.strengths.shared, &regression.strengths.own}) {
      for (std::size_t i = 1; i < std::min(slots.size(), strengths->size()); ++i) {
        const bool follows =
            slots[i].role == Layout::Role::knot && slots[i - 1].role == Layout::Role::knot;
        if (follows && (*strengths)[i] == 0) (*strengths)[i] = (*strengths)[i - 1];
      }
    }
  }
}

// Past the limit, a step keeps only its shared part, as an offset: the oldest knot, or the epoch
// that told the ids apart least.
void Glm::retire_step(Term::Kind kind) {
  std::vector<Step*> steps;
  for (Step& step : timeline_.steps()) {
    if (step.term.kind == kind && !step.offsets) steps.push_back(&step);
  }
  if (steps.size() <= tuning::most_steps) return;
  steps.resize(kind == Term::Kind::knot ? 1 : steps.size() - 2);
  const auto column_of = [&](const Step* step) {
    const std::span<const Term> terms = design_->context().terms();
    return design_->context().first_term() +
           static_cast<std::size_t>(std::ranges::find(terms, step->term) - terms.begin());
  };
  Step* const weakest = *std::ranges::min_element(steps, {}, [&](const Step* step) {
    const std::size_t column = column_of(step);
    double squares = 0;
    for (const Regression& regression : fit_.regressions) {
      for (const std::vector<double>& own : regression.coefficients.own) {
        if (column < own.size()) squares += square(own[column]) / regression.signal;
      }
    }
    return squares;
  });
  const std::size_t column = column_of(weakest);
  PerPart<double>& offsets = weakest->offsets.emplace();
  for (const std::size_t part : both_parts) {
    const std::vector<double>& shared = fit_.regressions[part].coefficients.shared;
    if (column >= std::min(shared.size(), design_->layout().context_width())) continue;
    offsets[part] = shared[column];
    total_.sums[part].subtract_column(column, offsets[part]);
    archive_.statistics.sums[part].subtract_column(column, offsets[part]);
    if (past_) past_->statistics.sums[part].subtract_column(column, offsets[part]);
  }
}

// A step lets the intercepts change. If the slopes did too, the past must count for less: by the
// factor under which it best predicts the present (a power prior; Ibrahim and Chen, 2000).
void Glm::weigh_past(Refitted& sums) {
  double& discount = timeline_.present().discount;
  double best = -std::numeric_limits<double>::infinity();
  double factor = 1;
  for (const double tried : {1.0, 1.0 / 8, 1.0 / 64, 1.0 / 512}) {
    Statistics statistics = sums.past;
    statistics.scale(tried / discount);
    const double of_past = fit_.log_evidence(*design_, statistics);
    statistics.merge(sums.present);
    const double evidence = fit_.log_evidence(*design_, statistics) - of_past +
                            (tried == 1 ? tuning::continuity_odds : 0);
    if (!(evidence > best)) break;
    best = evidence;
    factor = tried / discount;
  }
  if (factor == 1) return;
  discount *= factor;
  archive_.statistics.scale(factor);
  sums.past.scale(factor);
  sums.total = sums.past;
  sums.total.merge(sums.present);
  fit_.effects = {};  // the next solve makes them from the sums
  fit_.solve(*design_, sums.total, true);
}

void Glm::discard_outage(RewardSpan span) {
  sample_.discard(span.first, span.last);
  const bool is_over = span.last <= learned_;
  if (is_over && archive_.end <= span.last) archive_.statistics = Statistics(design_->layout());
  if (!is_over) {
    // The alarms that it set off were not for changes.
    archive_.statistics.scale(1 / timeline_.close_from(span.first, archive_.end + 1));
    counts_.since_change =
        std::min(counts_.rewards,
                 static_cast<double>(span.first - std::min(span.first, timeline_.present().start)));
    counts_.sizes_since_change = counts_.since_change * counts_.sizes / counts_.rewards;
    std::erase_if(changes_, [&](const Change& change) {
      return change.kind != Change::Kind::outage && change.start > timeline_.present().start;
    });
  }
  if (changes_.size() >= most_changes) changes_.erase(changes_.begin());
  changes_.push_back(
      {.kind = Change::Kind::outage, .start = span.first, .end = is_over ? span.last : 0});
  detector_ = {};
  schedule_.alarm.reset();
  schedule_.rebuild_now = true;
  past_.reset();
}

void Glm::describe_change() {
  const std::span<const Epoch> epochs = timeline_.epochs();
  const auto change = std::ranges::find(changes_, epochs.back().start, &Change::start);
  if (change == changes_.end() || change->kind == Change::Kind::outage) return;
  change->kind = epochs.back().discount < 1 ? Change::Kind::relearn : Change::Kind::shift;
  if (epochs.back().unit != epochs[epochs.size() - 2].unit) change->kind = Change::Kind::unit;
}

}  // namespace tailwise
