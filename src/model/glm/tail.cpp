// Each component is a weighted sum of the targets, and is regressed on the same columns as the
// location. A Bayes factor says whether the actions matter to it. One that is believed also speaks
// for a share of those after it, which it measures with less noise, and they keep what it does not
// explain. Believing all therefore gives least squares, and believing none gives the robust fit.
#include "model/glm/tail.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "base/tuning.hpp"
#include "linalg/vector.hpp"
#include "model/glm/id_rates.hpp"

namespace tailwise {
namespace {

using Mix = std::vector<double>;  // a weight for each target

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

// Of two numbers, from their logarithms.
double log_mean(double first, double second) {
  return std::max(first, second) + std::log((1 + std::exp(-std::abs(first - second))) / 2);
}

// A posterior probability, sharpened: what is probably noise should add nothing at all. The higher
// the stakes, the more evidence is asked, and the less of a belief it takes to overturn the rest.
double belief_from(double log_odds, double stakes) {
  const double value = sigmoid((2 + stakes) * (log_odds - stakes));
  return value < tuning::negligible_share ? 0 : value;
}

Mix only(std::size_t which, double weight = 1) {
  Mix mix(target::count);
  mix[which] = weight;
  return mix;
}

struct Component {
  Mix mix;
  double effect = 0;  // the standard deviation that a group of columns would cause in it, if any
  double prior_odds = 0;  // the logarithm, of its being money
  double events = 0;      // how many rows have any of it
  double event_size = 0;  // a typical one's, if they are rare
  double truncated = 1;   // how many times their mean would grow if no reward were truncated
};

// What the regressions of a component show.
struct Evidence {
  double of_actions = 0;  // log Bayes factors: that the actions matter, against their not doing so
  double of_context = 0;  // and that the context does, against nothing
  Coefficients by_context;
};

class TailFit {
 public:
  TailFit(const Design& design, const Statistics& statistics, const SizeScale& scale,
          double choice_variance, Tail& tail)
      : design_(&design),
        statistics_(&statistics),
        sums_(&statistics.sums[location]),
        scale_(&scale),
        choice_variance_(choice_variance),
        tail_(&tail) {}

  void run() {
    Mix whole = only(target::skew);
    for (const std::size_t side : {0U, 1U}) add_multiple(whole, 1, bands_of(side).data());
    tail_->level = mean(whole);

    const Mix spread = only(target::spread, dot(whole, scale_->spread_slopes.data()));
    spread_belief_ = judge({.mix = spread,
                            .effect = tuning::tail_effect / 2 * std::abs(mean(spread)),
                            .prior_odds = tuning::shape_odds,
                            .events = sums_->weight()});
    const Mix skew = only(target::skew);
    judge({.mix = skew,
           .effect = std::sqrt(square(tuning::location_signal) * variance(skew)),
           .prior_odds = tuning::shape_odds,
           .events = sums_->weight()});
    judge_side(0);
    judge_side(1);
  }

 private:
  static double total(const Mix& mix, const Sums::Part& part, std::size_t column = 0) {
    double sum = 0;
    for (std::size_t t = target::spread; t < target::count && !part.empty(); ++t)
      sum += mix[t] * part.moments[t][column];
    return sum;
  }
  [[nodiscard]] double mean(const Mix& mix) const {
    return total(mix, sums_->shared()) / sums_->weight();
  }
  [[nodiscard]] double variance(const Mix& mix) const {
    double sum = 0;
    for (std::size_t s = target::spread; s < target::count; ++s) {
      for (std::size_t t = target::spread; t < target::count && mix[s] != 0; ++t) {
        sum += mix[s] * mix[t] * statistics_->product(s, t);
      }
    }
    return std::max((sum / sums_->weight()) - square(mean(mix)), 0.0);
  }

  // The truncation: a lone reward counts as far as the first band that no other reaches.
  [[nodiscard]] Mix bands_of(std::size_t side) const {
    Mix mix(target::count);
    for (std::size_t number = 0; number < target::bands_of_side; ++number) {
      mix[target::band(side, number)] = 1;
      if (statistics_->events(target::band(side, number)) < 1.5) break;
    }
    return mix;
  }

  [[nodiscard]] Component of_events(Mix mix, double mass, double prior_odds, double events) const {
    const double size = mass > 0 ? (variance(mix) + square(mass)) / mass : 0;
    return {.mix = std::move(mix),
            .effect = tuning::tail_effect * mass,
            .prior_odds = prior_odds,
            .events = events,
            .event_size = size};
  }

  // The inner bands nearly count the events, where the outer ones weigh them, with far more noise.
  void judge_side(std::size_t side) {
    Mix outer = bands_of(side);
    Mix inner(target::count);
    const double mass = std::abs(mean(outer));
    std::size_t number = 0;
    for (; number < target::bands_of_side && std::abs(mean(inner)) <= mass / 3; ++number) {
      std::swap(inner[target::band(side, number)], outer[target::band(side, number)]);
    }
    const auto events = [&](std::size_t band) {
      return band < target::bands_of_side ? statistics_->events(target::band(side, band)) : 0;
    };
    // Two tails that cancel are more likely the noise going on, and so is one that thins out.
    const double balance = std::min(1.0, 3 * std::abs(mean(bands_of(1 - side))) / (mass + 1e-300));
    const double thinning = std::max(0.0, 1 - (2 * events(1) / (events(0) + 1e-300)));
    const double odds =
        tuning::tail_odds + (tuning::shape_odds * std::min(1.0, (balance / 2) + thinning));

    const double ratio = mass > 0 ? mass / std::abs(mean(inner)) : 0;
    Mix rate(target::count);
    add_multiple(rate, ratio, inner.data());
    Component of_rate = of_events(rate, mass, odds, events(number - 1));
    Mix all(target::count);
    for (std::size_t band = 0; band < target::bands_of_side; ++band)
      all[target::band(side, band)] = 1;
    if (mass > 0) of_rate.truncated = std::min(std::abs(mean(all)) / mass, tuning::greatest_stakes);
    const double belief = judge(of_rate);
    Component beyond =
        of_events(outer, std::abs(mean(outer)), odds + tuning::shape_odds, events(number));
    add_multiple(beyond.mix, belief * (1 - ratio), inner.data());
    judge(beyond, false);
  }

  [[nodiscard]] PerColumn without_context(PerColumn ridge) const {
    const Layout& layout = design_->layout();
    for (std::size_t j = 1; j < layout.width(); ++j) {
      const bool is_of_action =
          j >= layout.context_width() && j + 1 < layout.context_width() + layout.action_width();
      ridge.shared[j] *= is_of_action ? 1 : 1e6;
      if (j < layout.context_width()) ridge.own[j] *= 1e6;
    }
    return ridge;
  }

  // The actions may matter with the context or without, and so may they not.
  [[nodiscard]] Evidence regress(const Regression& slab, const Response& response) const {
    Evidence evidence;
    const auto log_evidence = [&](const PerColumn& ridge) {
      Ridge solver(*sums_, ridge, response);
      evidence.by_context = std::move(solver.coefficients);
      return ((solver.explained / slab.noise) - solver.complexity(ridge)) / 2;
    };
    const PerColumn all = slab.ridge(*design_, *sums_);
    const auto leading = [&](std::size_t count) {
      return PerColumn{.shared = {all.shared.data(), all.shared.data() + count}, .own = {}};
    };
    const std::size_t context_width = design_->layout().context_width();
    const double of_all = log_evidence(all);
    const double of_actions = context_width == 1 ? of_all : log_evidence(without_context(all));
    const double of_nothing = log_evidence(leading(1));
    const double of_context = log_evidence(leading(context_width));
    evidence.of_actions = log_mean(of_all, of_actions) - log_mean(of_context, of_nothing);
    evidence.of_context = of_context - of_nothing;
    return evidence;
  }

  // For an id without data, and then for each block. They leave out the rows that are 1 in the
  // column `without`, unless that is 0.
  [[nodiscard]] std::vector<IdRates::Tally> tallies_of(const Component& component,
                                                       std::size_t without) const {
    std::vector<IdRates::Tally> tallies(1 + sums_->blocks().size());
    for (std::size_t block = 0; block < sums_->blocks().size(); ++block) {
      const Sums::Part& part = sums_->blocks()[block];
      if (part.empty()) continue;
      double sum =
          total(component.mix, part) - (without > 0 ? total(component.mix, part, without) : 0);
      double trials = part.weight() - (without > 0 ? part.gram[0][without] : 0);
      if (block < tail_->forgotten.size()) {
        sum += dot(component.mix, tail_->forgotten[block].data());
        trials += tail_->forgotten[block][target::location];
      }
      tallies[1 + block] = {.events = std::abs(sum) / component.event_size,
                            .trials = std::max(trials, 0.0)};
    }
    return tallies;
  }

  // The step of the last change, if the events have been far commoner since; else 0.
  [[nodiscard]] std::size_t step_of_surge(const Component& component) const {
    const std::span<const Layout::Slot> slots = design_->layout().context();
    std::size_t column = slots.size() - 1;
    while (column > 0 && slots[column].role != Layout::Role::epoch) --column;
    const Sums::Part& all = sums_->shared();
    const double before = std::abs(total(component.mix, all, column));
    const double since = std::abs(total(component.mix, all)) - before;
    const bool has_surged =
        column > 0 && since > 3 * component.event_size &&
        since * all.gram[0][column] > 3 * before * (all.weight() - all.gram[0][column]);
    return has_surged ? column : 0;
  }

  // Regret counts relative to what is at stake, so a component that would overturn the rest needs
  // more evidence than one that would nudge it.
  [[nodiscard]] double stakes(double signal) const {
    return tuning::stakes_weight *
           std::log1p(std::min(signal / choice_variance_, tuning::greatest_stakes));
  }

  // Adds the next component to the tail as far as it is believed, and returns that belief.
  double judge(Component component, bool may_count = true) {
    double& belief = tail_->beliefs[next_];
    Regression& regression = tail_->regressions[next_++];
    belief = 0;
    std::vector<IdRates::Tally> tallies;
    std::optional<IdRates> rates;
    std::size_t surge = 0;
    const double by_spread = spread_belief_ * dot(component.mix, scale_->spread_slopes.data());
    const bool is_explained =
        std::abs(by_spread * mean(only(target::spread))) > std::abs(mean(component.mix)) / 4;
    if (may_count && !is_explained && component.event_size > 0 && sums_->blocks().size() > 1) {
      surge = step_of_surge(component);
      rates.emplace(tallies = tallies_of(component, surge));
    }
    // If the ids have rates of their own, a typical one's may be far from that of all rows.
    const double of_ids = rates ? square(rates->typical * component.event_size) : 0;

    component.mix[target::spread] -= by_spread;
    const Regression slab{.signal = square(component.effect),
                          .noise = variance(component.mix),
                          .strengths = {},
                          .coefficients = {}};
    // What is small beside the error of the rest could neither be found nor change a choice.
    const double least = choice_variance_ / std::sqrt(sums_->weight() + 1);
    if (!(std::max(slab.signal, of_ids) > least && slab.signal > 0 && slab.noise > 0)) return 0;
    const Response response{.mix = component.mix, .offset = mean(component.mix)};
    Evidence evidence;
    if (component.events > 2.5) evidence = regress(slab, response);
    const bool by_counts = rates && rates->log_bayes_factor > evidence.of_actions;
    const double odds =
        component.prior_odds +
        (rates ? log_mean(evidence.of_actions, rates->log_bayes_factor) : evidence.of_actions);
    const double signal = by_counts ? std::max(slab.signal, of_ids) : slab.signal;

    if (component.events > 2.5 || (by_counts && component.events > 1.5))
      belief = belief_from(odds, stakes(signal));
    const double in_context =
        (1 - belief) * belief_from(evidence.of_context - 1, stakes(slab.signal));
    if (in_context > 0) tail_->coefficients.add(in_context, evidence.by_context);
    if (rates) doubt(sigmoid(odds), belief, component, *rates, tallies);
    if (belief == 0) return 0;
    regression.signal = slab.signal;
    regression.noise = slab.noise;
    regression.update_prior(*design_, *sums_, regression.fit(*design_, *sums_, response),
                            {.event_size = component.event_size});
    for (const std::size_t column : {std::size_t{0}, surge}) {
      double& strength = regression.strengths.own[column];
      if (by_counts)
        strength = std::max(strength, signal / (slab.signal * design_->guesses().own[column]));
    }
    regression.coefficients = {};
    const Ridge solver(*sums_, regression.ridge(*design_, *sums_), response);
    tail_->coefficients.add(belief, solver.coefficients);
    choice_variance_ += belief * slab.signal;
    return belief;
  }

  // Events that are believed still leave a little doubt, about each id's rate. No error bar has it,
  // so without this an id that was unlucky would only ever get the trials that it is owed.
  void doubt(double chance, double belief, const Component& component, const IdRates& rates,
             std::span<const IdRates::Tally> tallies) {
    // While events are few, no affordable share of the traffic would meet enough of them.
    const double worth = chance * (1 - belief + (tuning::rare_share * belief)) *
                         std::min(1.0, component.events / 2) *
                         std::min(1.0, rates.typical * rates.trials / tuning::few_rows);
    const double direction = mean(component.mix) * scale_->link.unit > 0 ? 1 : -1;
    const double weight = worth * rates.typical * component.event_size;
    if (weight <= weightiest_doubt_) return;
    weightiest_doubt_ = weight;
    tail_->doubt = worth;
    tail_->hopes.clear();
    for (const IdRates::Tally id : tallies) {
      const double hope = ((1 - belief) * direction * (rates.mean(id) - rates.pooled)) +
                          std::sqrt(rates.variance(id));
      tail_->hopes.push_back(std::max(hope, 0.0) * component.event_size *
                             (direction > 0 ? component.truncated : 1));
    }
  }

  const Design* design_;
  const Statistics* statistics_;
  const Sums* sums_;
  const SizeScale* scale_;
  double choice_variance_;
  Tail* tail_;
  std::size_t next_ = 0;
  double spread_belief_ = 0, weightiest_doubt_ = 0;
};

}  // namespace

void Tail::fit(const Design& design, const Statistics& statistics, const SizeScale& scale,
               double choice_variance) {
  Tail fitted;
  fitted.regressions = std::move(regressions);
  fitted.forgotten = std::move(forgotten);
  fitted.events.assign(statistics.products[0], statistics.products[0] + target::count);
  if (statistics.sums[location].weight() > 0) {
    TailFit(design, statistics, scale, choice_variance, fitted).run();
  }
  *this = std::move(fitted);
}

void Tail::remember(const Sums& sums, double factor) {
  const double kept = std::pow(factor, 1 / tuning::tail_memory);
  forgotten.resize(sums.blocks().size());
  for (std::size_t block = 0; block < forgotten.size(); ++block) {
    const Sums::Part& part = sums.blocks()[block];
    for (std::size_t t = 0; t < target::count && !part.empty(); ++t) {
      const double sum = t == target::location ? part.weight() : part.moments[t][0];
      forgotten[block][t] = (kept * forgotten[block][t]) + ((kept - factor) * sum);
      if (std::abs(forgotten[block][t]) < 1e-100) forgotten[block][t] = 0;
    }
  }
}

bool Tail::is_stale(const Statistics& statistics) const {
  for (std::size_t t = 0; t < events.size(); ++t) {
    if (statistics.events(t) > 0.5 + (tuning::tail_growth * events[t])) return true;
  }
  return events.empty();
}

void Tail::relayout(const Layout& layout, std::span<const Layout::Move> moves) {
  coefficients.relayout(layout, moves);
  for (Regression& regression : regressions) regression.relayout(layout, moves);
}

bool Tail::fits(const Layout& layout) const {
  return coefficients.fit(layout) && events.size() <= target::count && doubt >= 0 && doubt <= 1 &&
         std::ranges::all_of(regressions,
                             [&](const Regression& each) { return each.fits(layout); });
}

}  // namespace tailwise
