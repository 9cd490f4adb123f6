#include "tailwise/evaluate.hpp"

#include <array>
#include <memory>

#include "base/check.hpp"
#include "base/names.hpp"
#include "base/pipeline.hpp"
#include "base/spool.hpp"
#include "evaluate/forecast.hpp"
#include "evaluate/partial.hpp"
#include "evaluate/segments.hpp"

namespace tailwise {
namespace {

constexpr std::array<std::string_view, 3> method_names = {"snips", "ips", "dr"};
constexpr std::size_t slice_rows = 500'000;

// Two models of the reward, each of which has learnt half of the rows.
std::vector<Policy> cross_fit(const Log& log, ScanOptions options, const Progress& progress) {
  BanditOptions settings;
  settings.seed = 0;
  settings.goal = log.facts().goal;
  settings.categorical = options.categorical;
  std::array models = {std::make_unique<Bandit>(settings), std::make_unique<Bandit>(settings)};
  options.offers = false;
  std::size_t number = 0;
  log.scan(
      options, [&](LogRow& row) { learn_row(*models[fold_of(row, number++)], row); }, progress);
  return {models[0]->policy(), models[1]->policy()};
}

// Whether the log's kept outcomes are all that is needed.
bool is_simple(const Log& log, const Candidate& policy, const EvaluateOptions& options) {
  return is_fixed(policy) && (!options.baseline || is_fixed(*options.baseline)) &&
         !options.segments && options.estimator != Method::dr && log.facts().keeps_outcomes;
}

// Turns a log's rows into terms.
class Terms {
 public:
  Terms(const Log& log, const Candidate& policy, const EvaluateOptions& options, Bandit* learner)
      : log_(&log), progress_(options.progress), policy_(policy, log, learner) {
    options.validate();
    if (log.facts().probabilities == Probabilities::absent) {
      fail(log.facts().name, " has no probabilities. Name their column as probability; or give ",
           R"("uniform" if every action had the same chance, or "estimate" to estimate them.)");
    }
    if (options.baseline) baseline_.emplace(*options.baseline, log);
    scan_.offers = options.estimator == Method::dr;
    scan_.features = options.segments || scan_.offers;
    for (const Policy* model : {baseline_ ? baseline_->model() : nullptr, policy_.model()}) {
      if (model == nullptr) continue;
      const ScanOptions& its = model->scan_options();
      scan_.features = scan_.offers = true;
      scan_.known.insert(scan_.known.begin(), its.known.begin(), its.known.end());
      scan_.categorical.insert(scan_.categorical.end(), its.categorical.begin(),
                               its.categorical.end());
    }
    models_.policies = {learner != nullptr ? nullptr : policy_.model(),
                        baseline_ ? baseline_->model() : nullptr};
    if (options.estimator != Method::dr) return;
    folds_ = cross_fit(log, scan_, progress_);
    models_.folds = {&folds_.front(), &folds_.back()};
  }

  [[nodiscard]] const ScanOptions& scan_options() const { return scan_; }

  // Visits each term with its row.
  void for_each(const auto& visit) {
    std::size_t number = 0;
    const auto visit_row = [&](LogRow& row, const Forecast& forecast) {
      const std::span<const double> expected = forecast.expected;
      const double predicted = expected.empty() ? 0 : expected[row.decision.index];
      Term term;
      term.reward = row.reward;
      term.residual = row.reward - predicted;
      term.weight = row.weight;
      term.unit = unit_of(row);
      policy_.play(row, number, forecast.chances[0], expected, term.plays[0]);
      if (baseline_) {
        baseline_->play(row, number, forecast.chances[1], expected, term.plays[1]);
      } else {
        term.plays[1] = {.direct = predicted};
      }
      ++number;
      visit(term, row);
    };
    if (models_.policies[0] != nullptr || models_.policies[1] != nullptr || !folds_.empty()) {
      scan_forecasts(*log_, scan_, models_, visit_row, progress_);
    } else {
      const Forecast none;
      log_->scan(scan_, [&](LogRow& row) { visit_row(row, none); }, progress_);
    }
    policy_.finish();
    if (baseline_) baseline_->finish();
  }

  // For what `is_simple`: it visits the terms in small batches, which is several times as fast.
  void for_each_batch(const auto& visit) {
    std::vector<Term> batch(256);
    Term first;
    log_->slice(0, 1).scan(scan_, [&](LogRow& row) {
      policy_.play(row, 0, {}, {}, first.plays[0]);
      if (baseline_) baseline_->play(row, 0, {}, {}, first.plays[1]);
    });
    log_->scan_outcomes([&](std::span<const Outcome> outcomes) {
      while (!outcomes.empty()) {
        const auto terms = std::span(batch).first(std::min(batch.size(), outcomes.size()));
        for (std::size_t i = 0; i < terms.size(); ++i) {
          const auto [reward, probability, index] = outcomes[i];
          terms[i].reward = terms[i].residual = reward;
          policy_.play_again(index, probability, terms[i].plays[0]);
          if (baseline_) baseline_->play_again(index, probability, terms[i].plays[1]);
        }
        visit(terms);
        outcomes = outcomes.subspan(terms.size());
      }
    });
  }

 private:
  const Log* log_;
  Progress progress_;
  Player policy_;
  std::optional<Player> baseline_;
  std::vector<Policy> folds_;
  FixedModels models_;
  ScanOptions scan_;
};

struct KeptTerm {
  Term term;
  Segmenter::Membership segments;

  void add_to(auto& parts) const {
    for (const std::uint8_t segment : segments) {
      if (segment != 0) parts[segment - 1].add(term);
    }
  }
};

// Slices of a long log whose rows need no reading, on all cores. How many there are depends on the
// log alone, and so does the result.
PartialEvaluation tally_slices(const Log& log, const Candidate& policy, EvaluateOptions options,
                               const Totals* whole) {
  const Progress progress = std::exchange(options.progress, nullptr);
  struct Slice {
    std::size_t first = 0;
    PartialEvaluation tally;
  };
  const auto tally = [&](Slice& slice) {
    const Log part = log.slice(slice.first, std::min(slice.first + slice_rows, log.size()));
    slice.tally = evaluate_part(part, policy, options, whole);
  };
  PartialEvaluation merged;
  Pipeline<Slice> slices(tally, [&](const Slice& slice) {
    merged.merge(slice.tally);
    if (progress) progress(merged.totals.rows);
  });
  for (std::size_t first = 0; first < log.size(); first += slice_rows) {
    slices.open().first = first;
    slices.send();
  }
  slices.finish();
  return merged;
}

Evaluation run(const Log& log, const Candidate& policy, const EvaluateOptions& options,
               Bandit* learner) {
  Terms terms(log, policy, options, learner);
  const Segmenter segmenter = options.segments ? Segmenter(log, terms.scan_options()) : Segmenter();
  PartialEvaluation whole;
  std::vector<Totals> totals(segmenter.names().size());
  Spool<KeptTerm, std::size_t{128} << 20U> spool;
  terms.for_each([&](const Term& term, const LogRow& row) {
    KeptTerm& kept = spool.add();
    kept = {.term = term, .segments = segmenter.assign(row.decision.context)};
    whole.totals.add(term);
    kept.add_to(totals);
  });

  whole.influences = Influences(whole.totals, options.estimator);
  std::vector<Influences> parts;
  parts.reserve(totals.size());
  for (const Totals& part : totals) parts.emplace_back(part, options.estimator);
  spool.for_each(0, spool.size(), [&](const KeptTerm& kept) {
    whole.influences.add(kept.term);
    kept.add_to(parts);
  });
  whole.influences.close_units();

  Evaluation result = conclude(whole, log.facts(), policy, options);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (totals[i].rows == 0) continue;
    parts[i].close_units();
    Segment& segment = result.segments.emplace_back();
    static_cast<Comparison&>(segment) = parts[i].compare(result.goal, options.level);
    segment.feature = segmenter.names()[i].feature;
    segment.level = segmenter.names()[i].level;
  }
  return result;
}

}  // namespace

Method parse_method(std::string_view name) {
  return parse_name<Method>("estimator", name, method_names);
}

std::string_view to_string(Method method) {
  return method_names.at(static_cast<std::size_t>(method));
}

std::string_view to_string(Verdict verdict) {
  constexpr std::array<std::string_view, 3> names = {"undecided", "better", "worse"};
  return names.at(static_cast<std::size_t>(verdict));
}

void EvaluateOptions::validate() const { check_between("level", level, 0.5, 0.999); }

Evaluation evaluate(const Log& log, const Candidate& policy, const EvaluateOptions& options) {
  if (!is_simple(log, policy, options)) return run(log, policy, options, nullptr);
  const Totals totals = tally_slices(log, policy, options, nullptr).totals;
  return conclude(tally_slices(log, policy, options, &totals), log.facts(), policy, options);
}

Evaluation backtest(const Log& log, const Bandit& bandit, const EvaluateOptions& options) {
  const std::unique_ptr<Bandit> copy = bandit.clone();
  return run(log, copy->policy(), options, copy.get());
}

void PartialEvaluation::merge(const PartialEvaluation& other) {
  if (totals.rows == 0) {
    influences = other.influences;
  } else {
    influences.merge(other.influences);
  }
  totals.merge(other.totals);
}

PartialEvaluation evaluate_part(const Log& part, const Candidate& policy,
                                const EvaluateOptions& options, const Totals* whole) {
  if (options.estimator == Method::dr) {
    fail(
        "the estimator 'dr' fits a model, which needs the log in one place. Use 'snips' or 'ips'.");
  }
  PartialEvaluation result;
  if (whole != nullptr) result.influences = Influences(*whole, options.estimator);
  const auto add = [&](std::span<const Term> filled) {
    result.totals.add(filled);
    if (whole != nullptr) result.influences.add(filled);
  };
  Terms terms(part, policy, options, nullptr);
  if (is_simple(part, policy, options)) {
    terms.for_each_batch(add);
  } else {
    terms.for_each([&](const Term& term, const LogRow&) { add({&term, 1}); });
  }
  result.influences.close_units();
  return result;
}

}  // namespace tailwise
