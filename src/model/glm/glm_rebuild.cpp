// How the Glm makes its sums again from the sample of rows.
#include <algorithm>
#include <cmath>
#include <utility>

#include "base/tuning.hpp"
#include "model/glm/glm.hpp"
#include "model/glm/scale_fit.hpp"

namespace tailwise {
namespace {

std::size_t first_from(const Examples& examples, std::uint64_t number) {
  const auto found = std::ranges::lower_bound(examples.all, number, {},
                                              [](const Example& e) { return e.source->number; });
  return static_cast<std::size_t>(found - examples.all.begin());
}

std::size_t count_sized(const Examples& examples, std::size_t first) {
  return static_cast<std::size_t>(
      std::ranges::count(std::span(examples.all).subspan(first), true, &Example::is_sized));
}

}  // namespace

Examples Glm::examples_since(std::uint64_t number, std::uint64_t end) const {
  constexpr double negligible = 1e-5;
  const std::span<const Observation> rows = sample_.between(number, end);
  Examples examples;
  examples.all.reserve(rows.size());
  // Backwards, gathering what the later epochs and steps do to a row.
  Example next{.epoch = timeline_.epochs().size() - 1};
  auto step = timeline_.steps().rbegin();
  for (std::size_t i = rows.size(); i-- > 0;) {
    const Observation& row = rows[i];
    while (timeline_.epochs()[next.epoch].start > row.number)
      next.weight *= timeline_.epochs()[next.epoch--].discount;
    for (; step != timeline_.steps().rend() && step->start() > row.number; ++step) {
      for (const std::size_t part : both_parts)
        next.steps[part] += step->offsets ? (*step->offsets)[part] : 0;
    }
    const double weight =
        row.weight *
        (half_life_ ? std::exp2(-static_cast<double>(learned_ - row.number) / *half_life_) : 1);
    if (weight < negligible) continue;
    Example& example = examples.all.emplace_back(next);
    example.source = &row;
    example.block = block_of(row);
    example.weight *= weight;
  }
  std::ranges::reverse(examples.all);
  examples.encode(*design_);
  fit_.set_effects(examples);
  return examples;
}

void Glm::age_prefixes() {
  const auto rounds = static_cast<double>(learned_ - std::exchange(schedule_.aged, learned_));
  if (!half_life_) return;
  const double factor = std::exp2(-std::min(rounds / *half_life_, 200.0));
  archive_.statistics.scale(factor);
  if (past_) past_->statistics.scale(factor);
}

// The hurdle and the link. Returns whether either changed, so that the fit must start again.
bool Glm::choose_form(Examples& examples, std::size_t first_typical) {
  const bool had_hurdle = fit_.hurdle.exists;
  const bool was_empty = schedule_.sizes_linked == 0;
  fit_.hurdle.decide(examples.all, roster_, timeline_);
  const bool flipped = had_hurdle != fit_.hurdle.exists;
  const bool relinks = flipped || was_empty || schedule_.sizes >= 2 * schedule_.sizes_linked ||
                       schedule_.sizes < tuning::few_rows ||
                       timeline_.present().start > schedule_.rebuilt ||
                       (fit_.scale.link.logarithmic &&
                        has_contrary_id(examples, first_typical, fit_.scale.link.unit));
  const bool relinked = relinks && choose_link(fit_, *design_, examples, first_typical);
  if (relinks) schedule_.sizes_linked = schedule_.sizes;
  const auto restart = [&](std::size_t part) {
    fit_.regressions[part].coefficients = {};
    fit_.effects[part] = {};
    for (Step& step : timeline_.steps()) {
      if (step.offsets) (*step.offsets)[part] = 0;
    }
    for (Example& example : examples.all) example.steps[part] = example.effects[part] = 0;
  };
  if (flipped) archive_.statistics = Statistics(design_->layout());
  if (flipped || was_empty) {
    restart(chance);
    double sized = 0.5;
    double usual = 0.5;
    for (const Example& example : examples.all)
      (example.is_sized ? sized : usual) += example.weight;
    if (fit_.hurdle.exists)
      fit_.regressions[chance].coefficients.shared = {std::log(sized / usual)};
  }
  if (flipped || relinked) {
    restart(location);
    fit_.tail = {};
    detector_ = {};
    archive_.statistics.clear_sizes(design_->layout());
  }
  return flipped || relinked;
}

void Glm::rebuild() {
  age_prefixes();
  past_.reset();
  if (schedule_.surveyed < learned_) survey_columns();
  update_catalogue();
  update_time_terms();
  timeline_.find_units(sample_, timeline_.place_of(archive_.end) + 1);
  Examples examples = examples_since(archive_.end);
  fit_.hurdle.follow(examples.all, roster_, timeline_);

  // The archive's sums hold only for the form that they were made in. So that stays, once they hold
  // most of the evidence, until something changes.
  const bool has_changed = timeline_.present().start > archive_.end;
  const std::size_t first_present =
      has_changed ? first_from(examples, timeline_.present().start) : 0;
  const auto sized = static_cast<double>(count_sized(examples, 0));
  const bool is_free = sized >= archive_.statistics.sums[location].weight() ||
                       (has_changed && sized >= tuning::few_rows);
  const std::size_t first_typical =
      count_sized(examples, first_present) >= 4 * tuning::few_rows ? first_present : 0;
  const bool restarts = is_free && choose_form(examples, first_typical);

  if (!restarts && sized >= tuning::few_rows && select_terms(examples)) examples.encode(*design_);
  keep(refit(fit_, *design_, examples, archive_.statistics,
             {.first_present = first_present,
              .from_afar = restarts,
              .thresholds_from = is_free ? std::optional(first_typical) : std::nullopt,
              .steps = restarts ? 2 : 1}),
       has_changed);
  recount(examples);
  schedule_.rebuilt = learned_;
  schedule_.sizes_rebuilt = schedule_.sizes;
  schedule_.rebuild_now = false;
}

void Glm::rebuild_epoch() {
  age_prefixes();
  const Prefix& base = past_ ? *past_ : archive_;
  timeline_.find_units(sample_, timeline_.epochs().size() - 1);
  Examples examples = examples_since(base.end);
  fit_.hurdle.follow(examples.all, roster_, timeline_);
  const std::size_t first_present = first_from(examples, timeline_.present().start);
  const bool is_young = examples.size() - first_present < 8 * tuning::few_rows || first_present > 0;
  keep(refit(fit_, *design_, examples, base.statistics,
             {.first_present = first_present,
              .from_afar = is_young,
              .thresholds_from = {},
              .steps = is_young ? 2 : 1}),
       true);
  if (residual_spread(fit_, examples, first_present) > 2 * fit_.scale.residual_spread &&
      count_sized(examples, first_present) >= 4 * tuning::few_rows) {
    schedule_.rebuild_now = true;
  }
}

void Glm::keep(Refitted sums, bool has_past) {
  if (has_past) {
    weigh_past(sums);
    past_ = {.statistics = std::move(sums.past), .end = timeline_.present().start};
    describe_change();
  }
  total_ = std::move(sums.total);
  schedule_.epoch_rebuilt = learned_;
}

// The form decides which rewards have a size.
void Glm::recount(const Examples& examples) {
  counts_.sizes = total_.sums[location].weight();
  if (archive_.end > 0) return;
  counts_ = {.sizes = counts_.sizes};
  for (const Example& example : examples.all) {
    counts_.rewards += example.weight;
    if (example.epoch + 1 < timeline_.epochs().size()) continue;
    counts_.since_change += example.weight;
    counts_.sizes_since_change += example.is_sized ? example.weight : 0;
  }
}

// The usual rewards are thinned, and if that is not enough, the oldest rows go to the archive.
void Glm::make_room() {
  sample_.thin([&](const Observation& row) -> std::uint64_t {
    const std::size_t block = block_of(row);
    const bool is_usual = fit_.hurdle.exists && row.reward == fit_.hurdle.usual(roster_, block);
    return is_usual && row.number >= archive_.end
               ? combine(combine(block, row.position), timeline_.place_of(row.number))
               : 0;
  });
  const std::uint64_t end = sample_.halfway();
  if (Examples oldest = examples_since(archive_.end, end); oldest.size() > 0) {
    age_prefixes();
    // On copies, since the usual rewards of those times must not replace today's.
    Roster roster = fit_.hurdle.exists ? roster_ : Roster();
    Hurdle(fit_.hurdle).follow(oldest.all, roster, timeline_);
    absorb(fit_, oldest, archive_.statistics);
    archive_.end = end;
  }
  sample_.drop_before(end);
  timeline_.forget_before(end);
  if (past_ && past_->end <= archive_.end) past_.reset();
}

}  // namespace tailwise
