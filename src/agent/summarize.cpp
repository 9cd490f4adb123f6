#include "agent/summarize.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <utility>

#include "agent/describe.hpp"
#include "stats/sample.hpp"

namespace tailwise {
namespace {

using Rows = std::vector<const Observation*>;

constexpr std::size_t most_listed = 1000;
constexpr std::size_t probe_contexts = 128;
constexpr std::size_t probe_actions = 16;

TailSummary summarize_tail(const Sample& rewards) {
  TailSummary tail{.index = rewards.tail_index(), .top_share = 0, .label = "light"};
  const std::vector<double> distances = rewards.deviations();
  if (!distances.empty()) {
    const auto top = std::min(std::ssize(distances),
                              1 + static_cast<std::ptrdiff_t>((rewards.size() - 1) / 100));
    tail.top_share = std::reduce(distances.begin(), distances.begin() + top) /
                     std::reduce(distances.begin(), distances.end());
  }
  if (distances.size() < 20) {
    tail.label = "unknown";
  } else if (tail.index && *tail.index < 4) {
    tail.label = *tail.index < 2 ? "very heavy" : "heavy";
  }
  return tail;
}

Rows evenly_spaced(const Rows& rows, std::size_t limit) {
  Rows some(std::min(limit, rows.size()));
  for (std::size_t i = 0; i < some.size(); ++i) some[i] = rows[i * rows.size() / some.size()];
  return some;
}

// Some actions, in some recent contexts, encoded so that a feature can be switched off.
class Probe {
 public:
  Probe(const Glm& model, const Rows& rows, std::span<const HashedFeatures* const> actions,
        std::vector<std::size_t> blocks)
      : predictor_(model.predictor().get()), blocks_(std::move(blocks)) {
    std::vector<const HashedFeatures*> contexts;
    for (const Observation* row : rows) contexts.push_back(&row->context);
    model.design().context().encode(contexts, contexts_);
    model.design().action().encode(actions, actions_);
    // The predictor does not know the ids that have come since it was made.
    for (std::size_t& block : blocks_)
      block = block < predictor_->parts().index->size() ? block : no_block;
  }

  /// Scores for each context.
  [[nodiscard]] std::vector<Scores> scores() const {
    std::vector<Scores> all(contexts_.rows.rows());
    for (std::size_t i = 0; i < all.size(); ++i)
      predictor_->predict_means(contexts_, i, actions_, blocks_, all[i]);
    return all;
  }

  /// A copy in which the columns and terms of these names hold their mean, and their levels are
  /// gone.
  [[nodiscard]] Probe without(bool of_action, std::span<const std::uint64_t> names) const {
    Probe copy = *this;
    Encoded& side = of_action ? copy.actions_ : copy.contexts_;
    const Design& design = *predictor_->parts().design;
    const Encoder& encoder = of_action ? design.action() : design.context();
    const auto is_named = [&](std::uint64_t name) { return std::ranges::count(names, name) > 0; };
    std::erase_if(side.rare_levels,
                  [&](const Encoded::RareLevel& level) { return is_named(level.category); });
    for (std::size_t place = 1; place < encoder.width(); ++place) {
      if (std::ranges::none_of(encoder.names_at(place), is_named)) continue;
      Matrix<float>& rows = side.rows;
      float sum = 0;
      for (std::size_t i = 0; i < rows.rows(); ++i) sum += rows[i][place];
      for (std::size_t i = 0; i < rows.rows(); ++i)
        rows[i][place] = sum / static_cast<float>(rows.rows());
    }
    return copy;
  }

 private:
  const GlmPredictor* predictor_;
  Encoded contexts_, actions_;
  std::vector<std::size_t> blocks_;
};

std::vector<ActionSummary> summarize_actions(const Glm& model, const Rows& rows, double sign) {
  const auto members = model.roster().members();
  std::vector<std::size_t> blocks(members.size());
  std::iota(blocks.begin(), blocks.end(), 0);
  std::erase_if(blocks, [&](std::size_t block) { return !members[block].has_id; });
  std::ranges::stable_sort(blocks, std::greater(),
                           [&](std::size_t b) { return members[b].rewards; });
  blocks.resize(std::min(blocks.size(), most_listed));
  if (blocks.empty()) return {};

  std::map<std::uint64_t, std::pair<double, const HashedFeatures*>> recent;
  for (const Observation* row : rows) recent[row->id] = {recent[row->id].first + 1, &row->action};
  std::vector<ActionSummary> actions;
  std::vector<const HashedFeatures*> features;
  for (const std::size_t block : blocks) {
    const Roster::Member& member = members[block];
    const auto [count, latest] = recent[model.roster().index().key(block)];
    features.push_back(latest != nullptr ? latest : &member.features);
    actions.push_back(
        {.id = member.id,
         .learned = member.rewards,
         .share = static_cast<double>(member.rewards) / static_cast<double>(model.learned()),
         .recent_share = count / static_cast<double>(rows.size())});
  }
  const std::vector<Scores> all =
      Probe(model, evenly_spaced(rows, 4 * probe_contexts), features, blocks).scores();
  for (const Scores& scores : all) {
    for (std::size_t k = 0; k < actions.size(); ++k) {
      actions[k].expected +=
          sign * (scores.base + (scores.unit * scores.means[k])) / static_cast<double>(all.size());
    }
  }
  return actions;
}

FeatureSummary effect_of(const std::vector<Scores>& with, const std::vector<Scores>& without) {
  double sum = 0;
  double squares = 0;
  double common_squares = 0;
  const auto actions = static_cast<double>(with[0].count);
  for (std::size_t i = 0; i < with.size(); ++i) {
    double mean = 0;
    for (std::size_t k = 0; k < with[i].count; ++k) {
      const double change = double{with[i].means[k]} - without[i].means[k];
      mean += change / actions;
      squares += change * change / actions;
    }
    sum += mean;
    common_squares += mean * mean;
  }
  const auto contexts = static_cast<double>(with.size());
  const auto deviation = [&](double total) {
    return with[0].unit * std::sqrt(std::max(0.0, total / contexts));
  };
  return {.name = {},
          .of_action = false,
          .effect = deviation(squares - (sum * sum / contexts)),
          .effect_on_choice = deviation(squares - common_squares)};
}

std::vector<FeatureSummary> summarize_features(const Glm& model, const Vocabularies& vocabularies,
                                               const Rows& rows) {
  // Different actions if there are any, so that a favourite does not hide what tells them apart.
  std::map<std::uint64_t, const Observation*> distinct;
  for (const Observation* row : rows)
    distinct[row->id != 0 ? row->id : row->action.fingerprint()] = row;
  const Design& design = model.design();
  const bool has_context = !design.context().columns().empty();
  std::vector<const HashedFeatures*> actions;
  std::vector<std::size_t> blocks;
  for (const auto& [key, row] : distinct) {
    if (actions.size() == (has_context ? probe_actions : probe_contexts)) break;
    actions.push_back(&row->action);
    blocks.push_back(model.block_of(*row));
  }
  // Each column is switched off in turn, so the work grows as the square of their number.
  const std::size_t width = design.context().width() + design.action().width();
  const std::size_t contexts =
      std::clamp<std::size_t>(8'000'000 / (width * width), 8, probe_contexts);
  const Probe probe(model, evenly_spaced(rows, has_context ? contexts : 1), actions, blocks);
  const std::vector<Scores> with = probe.scores();

  std::vector<FeatureSummary> features;
  for (const bool of_action : {false, true}) {
    std::map<std::string_view, std::vector<std::uint64_t>> keys_of;  // a date has two
    for (const Column& column : (of_action ? design.action() : design.context()).columns()) {
      keys_of[vocabularies[of_action ? 1 : 0].text(column.name)].push_back(column.name);
    }
    keys_of.erase("");
    for (const auto& [name, its] : keys_of) {
      FeatureSummary& feature =
          features.emplace_back(effect_of(with, probe.without(of_action, its).scores()));
      feature.name = name;
      feature.of_action = of_action;
    }
  }
  std::ranges::stable_sort(features, std::greater(), &FeatureSummary::effect);
  return features;
}

}  // namespace

Summary summarize(const Glm& model, std::span<const Schema, 2> schemas,
                  const Vocabularies& vocabularies, double sign) {
  Summary summary;
  summary.learned = model.learned();
  summary.model = describe_form(model, sign);
  summary.tail.label = "unknown";
  summary.terms = describe_terms(model, vocabularies);
  summary.changes = describe_changes(model);
  for (const bool of_action : {false, true}) {
    for (const Schema::Forms& forms : schemas[of_action ? 1 : 0].forms()) {
      if (forms.text.empty() || summary.mixed.size() == most_listed) continue;
      summary.mixed.push_back({.name = forms.text,
                               .of_action = of_action,
                               .numbers = forms.numbers,
                               .numbers_as_text = forms.numerals(),
                               .other_texts = forms.words});
    }
  }
  Rows rows;
  for (const Observation& row : model.sample().recent()) rows.push_back(&row);
  if (rows.empty()) return summary;
  std::vector<double> rewards;
  for (const Observation* row : rows) {
    rewards.push_back(sign * row->reward);
    summary.recent_mean += rewards.back() / static_cast<double>(rows.size());
  }
  summary.tail = summarize_tail(Sample(rewards));
  summary.actions = summarize_actions(model, rows, sign);
  summary.features = summarize_features(model, vocabularies, rows);
  return summary;
}

}  // namespace tailwise
