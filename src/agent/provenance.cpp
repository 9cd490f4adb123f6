#include "agent/provenance.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "base/check.hpp"
#include "event/row_marks.hpp"

namespace tailwise {
namespace {

constexpr std::uint64_t content_bits = (std::uint64_t{1} << 24U) - 1;

// The same for a decision's own id and for that id as text. Its `content_bits` are clear.
std::uint64_t id_mark(const DecisionId& id) {
  std::uint64_t stream = id.stream;
  std::uint64_t draw = id.draw;
  if (!id.given.empty()) {
    const auto is_hex = [&](std::size_t start, std::uint64_t& part) {
      const char* first = id.given.data() + start;
      return std::from_chars(first, first + 16, part, 16).ptr == first + 16;
    };
    if (id.given.size() != 32 || !is_hex(0, stream) || !is_hex(16, draw)) {
      return hash(id.given) & ~content_bits;
    }
  }
  return mix(stream + (draw * golden_step)) & ~content_bits;
}

std::uint64_t content_mark(const Decision& decision, double reward) {
  return combine(outcome_mark(decision, reward),
                 features_mark(decision.context) + (3 * features_mark(decision.action_features)));
}

// Bandits with one seed give the same ids to different decisions, so the content counts too, and a
// decision that has next to none gets no mark. Most are not sampled, which the id alone shows.
std::optional<std::uint64_t> decision_mark(const MarkSample& sample, const Decision& decision,
                                           double reward) {
  const std::uint64_t id = id_mark(decision.id);
  if (!sample.samples(id)) return std::nullopt;
  if (reward == 0 && decision.context.empty() && decision.action_features.empty()) {
    return std::nullopt;
  }
  return id |
         (mix(content_mark(decision, reward) ^ number_mark(decision.probability)) & content_bits);
}

}  // namespace

bool has_id(const Decision& decision) {
  return decision.id.stream != 0 || !decision.id.given.empty();
}

void check_same_goal(Goal goal, const Log& log) {
  if (goal == log.facts().goal) return;
  fail("the bandit's goal is to ", to_string(goal), ", but that of ", log.facts().name, " is to ",
       to_string(log.facts().goal), ". Give both the same goal.");
}

RowMarker::Marks RowMarker::next(const LogRow& row) {
  // A polynomial in the last outcomes.
  constexpr std::uint64_t oldest = [] {
    std::uint64_t power = golden_step;
    for (std::size_t i = 1; i < run_length; ++i) power *= golden_step;
    return power;
  }();
  std::uint64_t& slot = recent_[rows_++ % recent_.size()];
  const std::uint64_t outcome = outcome_mark(row.decision, row.reward);
  run_ = (run_ * golden_step) + outcome - (slot * oldest);
  slot = outcome;
  return {.content = content_mark(row.decision, row.reward), .run = mix(run_)};
}

void Provenance::add(const Decision& decision, double reward) {
  if (!has_id(decision)) return;
  if (const auto mark = decision_mark(decisions, decision, reward)) decisions.add_distinct(*mark);
}

void Provenance::add(const RowMarker::Marks& marks) {
  contents.add(marks.content);
  runs.add(marks.run);
}

void Provenance::add_column(const std::string& name) {
  if (std::ranges::find(columns, name) == columns.end()) columns.push_back(name);
}

void Provenance::add_span(const Span& span) {
  if (spans.size() >= most_spans) spans.erase(spans.begin());
  spans.push_back(span);
}

void Provenance::merge(const Provenance& other) {
  decisions.merge(other.decisions);
  contents.merge(other.contents);
  runs.merge(other.runs);
  for (const Span& span : other.spans) add_span(span);
  for (const std::string& name : other.columns) add_column(name);
}

FreshnessCheck::Matches::Matches(const MarkSample& learnt) : sample_(learnt) {
  const std::vector<std::uint64_t> marks = learnt.sorted();
  for (auto first = marks.begin(); first != marks.end();) {
    const auto last = std::upper_bound(first, marks.end(), *first);
    if (last - first == 1) singles_.push_back(*first);
    if (last - first == 2) ++doubles_;
    first = last;
  }
  matched_.resize(singles_.size());
}

void FreshnessCheck::Matches::add(std::uint64_t mark) {
  ++rows_;
  if (!sample_.samples(mark)) return;
  ++sampled_;
  const auto found = std::ranges::lower_bound(singles_, mark);
  if (found == singles_.end() || *found != mark || matched_[found - singles_.begin()]) return;
  matched_[found - singles_.begin()] = true;
  ++hits_;
}

// Different customers can look alike. By Good and Turing's estimate, a fresh row matches one that
// was learnt once with the chance 2 * (number learnt twice) / (rows learnt).
bool FreshnessCheck::Matches::beyond_chance(double run) const {
  if (hits_ == 0) return false;
  const double chance = 2 * (doubles_ + 1) / static_cast<double>(sample_.added());
  const double expected = chance * rows_;
  const double lump = std::max(1.0, run * sampled_ / rows_);
  return hits_ > (2 * expected) + (4 * std::sqrt(expected * lump)) + (4 * lump);
}

bool FreshnessCheck::Matches::frequent() const {
  const double possible = std::min(sampled_, static_cast<double>(singles_.size()));
  return hits_ > 0 && hits_ >= std::min(possible, std::max(8.0, possible / 20));
}

FreshnessCheck::FreshnessCheck(const Provenance& learnt, const Log& log)
    : name_(log.facts().name),
      has_rows_without_ids_(learnt.runs.added() > 0),
      decisions_(learnt.decisions),
      contents_(learnt.contents),
      runs_(learnt.runs) {
  for (const Provenance::Span& span : learnt.spans) {
    if (span.fingerprint == log.facts().fingerprint && span.first < log.offset() + log.size() &&
        log.offset() < span.last) {
      refuse();
    }
  }
}

void FreshnessCheck::add(const LogRow& row) {
  if (has_id(row.decision)) {
    if (const auto mark = decision_mark({}, row.decision, row.reward)) decisions_.add(*mark);
  } else if (has_rows_without_ids_) {
    const RowMarker::Marks marks = marker_.next(row);
    contents_.add(marks.content);
    runs_.add(marks.run);
  }
}

void FreshnessCheck::finish() const {
  if (decisions_.frequent() || contents_.beyond_chance(1) ||
      runs_.beyond_chance(RowMarker::run_length))
    refuse();
}

void FreshnessCheck::refuse() const {
  fail("the bandit has learnt rows of ", name_, ", so they would flatter it. Use backtest with a ",
       "new bandit, or split the log, fit on the earlier part and evaluate on the later.");
}

}  // namespace tailwise
