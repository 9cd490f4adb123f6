// Which columns, terms and ids the Glm has.
#include <algorithm>
#include <numeric>
#include <utility>

#include "base/tuning.hpp"
#include "features/survey.hpp"
#include "model/glm/glm.hpp"
#include "model/glm/selection.hpp"

namespace tailwise {
namespace {

constexpr std::size_t most_ids = 100'000;
constexpr double most_id_bytes = 2e9;
constexpr std::ptrdiff_t most_selected = 16;  // terms of one side

std::vector<Term> terms_where(const Encoder& encoder, const auto& is_kept) {
  std::vector<Term> terms;
  std::ranges::copy_if(encoder.terms(), std::back_inserter(terms), is_kept);
  return terms;
}

Encoder with_terms(const Encoder& encoder, std::vector<Term> terms) {
  return Encoder({encoder.columns().begin(), encoder.columns().end()}, std::move(terms));
}

// A step down for each of the first places, and then for each doubling.
void add_position_terms(std::uint32_t last_position, std::vector<Term>& terms) {
  for (std::uint64_t place = 1; place <= last_position; place += place < 8 ? 1 : place) {
    terms.push_back({.kind = Term::Kind::position, .low = static_cast<double>(place)});
  }
}

bool have_same_columns(const Encoder& first, const Encoder& second) {
  return std::ranges::equal(first.columns(), second.columns(), {}, &Column::identity,
                            &Column::identity) &&
         first.width() == second.width();
}

bool is_needed(const Fit& fit, const Layout& layout, bool has_ids, bool of_action,
               std::size_t place) {
  double most = 0;
  for (const std::size_t part : fit.telling_parts()) {
    const PerColumn& strengths = fit.regressions[part].strengths;
    if (strengths.shared.size() != layout.width()) return true;
    if (of_action) most = std::max(most, strengths.shared[layout.column(0, place)]);
    for (std::size_t j = 0; !of_action && j < layout.action_width(); ++j) {
      most = std::max(
          {most, strengths.shared[layout.column(place, j)], has_ids ? strengths.own[place] : 0});
    }
  }
  return most > 2 * tuning::negligible_share;
}

}  // namespace

void Glm::set_design(Encoder context, Encoder action) {
  const auto before =
      std::exchange(design_, std::make_shared<const Design>(std::move(context), std::move(action)));
  const Layout& layout = design_->layout();
  fit_.relayout(layout, layout.moves_from(before->layout()));
  const std::vector<Layout::Move> moves = layout.moves_of_past_from(before->layout());
  archive_.statistics.relayout(layout, moves);
  if (past_) past_->statistics.relayout(layout, moves);
  total_.relayout(layout, moves);
}

bool Glm::survey_columns() {
  const bool from_scratch = learned_ <= RowSample::recent_rows && archive_.end == 0;
  const auto make = [&](const Encoder& encoder, bool of_action) {
    const SurveyOptions options{
        .chosen = of_action, .few_levels = of_action ? most_levels_of_one : most_levels_of_one / 2};
    const Encoder made(survey(sample_.recent_features(of_action),
                              from_scratch ? std::span<const Column>() : encoder.columns(),
                              options));
    std::vector<Term> terms =
        terms_where(encoder, [](const Term& term) { return term.kind != Term::Kind::bump; });
    if (of_action) std::ranges::copy(default_curves(made), std::back_inserter(terms));
    return with_terms(made, std::move(terms));
  };
  Encoder context = make(design_->context(), false);
  Encoder action = make(design_->action(), true);
  schedule_.surveyed = learned_;
  schedule_.saw_novelty = false;
  if (!from_scratch && have_same_columns(context, design_->context()) &&
      have_same_columns(action, design_->action())) {
    return false;
  }
  set_design(std::move(context), std::move(action));
  return true;
}

void Glm::update_time_terms() {
  std::vector<Term> terms =
      terms_where(design_->context(), [](const Term& term) { return term.has_columns(); });
  std::ranges::copy(timeline_.terms(), std::back_inserter(terms));
  add_position_terms(schedule_.last_position, terms);
  if (std::ranges::equal(terms, design_->context().terms())) return;
  set_design(with_terms(design_->context(), std::move(terms)), design_->action());
}

bool Glm::select_terms(const Examples& examples) {
  const Layout& layout = design_->layout();
  const PerPart<std::vector<Likelihood>> residuals = fit_.residuals(examples);
  schedule_.admitted = false;
  const auto revise = [&](const Encoder& encoder, bool of_action, std::size_t partners) {
    std::vector<Term> terms;
    for (std::size_t t = 0; t < encoder.terms().size(); ++t) {
      const Term& term = encoder.terms()[t];
      // A term goes again if every prior has shrunk it away, unless the archive rests on it.
      if (!term.was_selected() || archive_.end > 0 ||
          is_needed(fit_, layout, roster_.size() > 0, of_action, encoder.first_term() + t))
        terms.push_back(term);
    }
    for (const std::size_t part : fit_.telling_parts()) {
      for (const Term& term : tailwise::select_terms(examples, encoder, of_action, residuals[part],
                                                     fit_.regressions[part].signal, learned_)) {
        const bool has_room =
            std::ranges::count_if(terms, &Term::was_selected) < most_selected &&
            (layout.is_hashed() ||
             (encoder.first_term() + terms.size() + 1) * partners <= Layout::most_products);
        if (!has_room || std::ranges::count(terms, term.identity(), &Term::identity) > 0) continue;
        terms.push_back(term);
        schedule_.admitted = true;
      }
    }
    return with_terms(encoder, std::move(terms));
  };
  Encoder context = revise(design_->context(), false, layout.action_width() - 1);
  Encoder action = revise(design_->action(), true, layout.crossed_width() - 1);
  if (std::ranges::equal(context.terms(), design_->context().terms()) &&
      std::ranges::equal(action.terms(), design_->action().terms())) {
    return false;
  }
  set_design(std::move(context), std::move(action));
  return true;
}

// Actions without ids that come from a short list get their fingerprints for ids, since their
// features seldom say all there is to say about them.
void Glm::update_catalogue() {
  KeyMap<bool> distinct;
  std::size_t rows = 0;
  bool is_short = true;
  for (const Observation& row : sample_.recent()) {
    if (row.id != 0 || row.action.empty() || !is_short) continue;
    ++rows;
    distinct.emplace(row.action.fingerprint(), true);
    is_short = !row.from_long_offer && distinct.size() <= Observation::longest_catalogue;
  }
  const bool was_catalogue = std::exchange(is_catalogue_, is_short && 2 * distinct.size() < rows);
  if (is_catalogue_ && !was_catalogue) {
    for (const Observation& row : sample_.since(archive_.end)) {
      if (row.id == 0) enrol(row);
    }
  }
  const auto bytes = 64 * static_cast<double>((design_->layout().context_width() + 8) *
                                              (design_->layout().width() + 8));
  const std::size_t limit = std::min(most_ids, static_cast<std::size_t>(most_id_bytes / bytes) + 2);
  schedule_.roster_limit =
      is_catalogue_ ? std::min(limit, roster_.size() + (4 * Observation::longest_catalogue))
                    : limit;
  if (roster_.size() <= limit && (is_catalogue_ || !was_catalogue)) return;
  std::vector<std::size_t> kept = roster_.latest(roster_.size() <= limit ? limit : limit * 3 / 4);
  std::erase_if(
      kept, [&](std::size_t block) { return !is_catalogue_ && !roster_.members()[block].has_id; });
  keep_blocks(kept);
}

void Glm::keep_blocks(std::span<const std::size_t> blocks) {
  roster_.keep_blocks(blocks);
  archive_.statistics.keep_blocks(blocks);
  total_.keep_blocks(blocks);
  past_.reset();
  detector_ = {};
  fit_.effects = {};
  fit_.tail = {};
  for (Regression& regression : fit_.regressions) regression.coefficients.keep_blocks(blocks);
}

}  // namespace tailwise
