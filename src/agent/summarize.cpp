#include "agent/summarize.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <utility>

#include "stats/sample.hpp"

namespace tailwise {
namespace {

using Rows = std::vector<const Observation*>;

constexpr std::size_t most_listed = 1000;
constexpr std::size_t probe_contexts = 128;
constexpr std::size_t probe_actions = 16;

std::string describe_model(const Estimator& estimator, double sign) {
  if (!estimator.size())
    return estimator.learned() == 0 ? "nothing learnt yet" : "all rewards equal so far";
  const bool multiplies = estimator.size()->link().logarithmic;
  const std::string_view size =
      multiplies ? "features multiply the reward" : "features add to the reward";
  if (!estimator.chance()) return std::string(size);
  return join("a chance that the reward is not ", (sign * estimator.chance()->atom) + 0.0,
              "; if so, ", size);
}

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

// Some actions, in some recent contexts, encoded so that a feature's columns can be switched off.
class Probe {
 public:
  Probe(const Estimator& estimator, const Rows& contexts, std::span<const Features> actions,
        std::vector<std::size_t> blocks)
      : estimator_(&estimator), blocks_(std::move(blocks)) {
    std::vector<Features> features;
    for (const Observation* row : contexts) features.push_back(row->context);
    Encoded encoded;
    estimator.context_encoder().encode(features, encoded);
    contexts_ = encoded.rows;
    estimator.action_encoder().encode(actions, encoded);
    actions_ = encoded.rows;
  }

  /// Scores for each context.
  [[nodiscard]] std::vector<Scores> scores() const {
    std::vector<Scores> all(contexts_.rows());
    Workspace work;
    work.scoring = Scoring::without_errors();
    for (std::size_t i = 0; i < all.size(); ++i) {
      estimator_->score_encoded(contexts_[i], actions_, blocks_, work);
      all[i] = work.scores;
    }
    return all;
  }

  /// A copy in which these columns hold their mean.
  [[nodiscard]] Probe without(bool of_action, std::span<const std::size_t> columns) const {
    Probe copy = *this;
    Matrix<float>& rows = of_action ? copy.actions_ : copy.contexts_;
    for (const std::size_t column : columns) {
      float sum = 0;
      for (std::size_t i = 0; i < rows.rows(); ++i) sum += rows[i][column];
      for (std::size_t i = 0; i < rows.rows(); ++i)
        rows[i][column] = sum / static_cast<float>(rows.rows());
    }
    return copy;
  }

 private:
  const Estimator* estimator_;
  Matrix<float> contexts_, actions_;
  std::vector<std::size_t> blocks_;
};

std::vector<ActionSummary> summarize_actions(const Estimator& estimator, const Rows& rows,
                                             double sign) {
  const auto members = estimator.roster().members();
  std::vector<std::size_t> blocks(members.size());
  std::iota(blocks.begin(), blocks.end(), 0);
  std::ranges::stable_sort(blocks, std::greater(),
                           [&](std::size_t b) { return members[b].rewards; });
  blocks.resize(std::min(blocks.size(), most_listed));
  if (blocks.empty()) return {};

  std::map<std::string_view, std::pair<double, const Features*>> recent;
  for (const Observation* row : rows) {
    if (row->has_id) recent[row->id] = {recent[row->id].first + 1, &row->action};
  }
  std::vector<ActionSummary> actions;
  std::vector<Features> features;
  for (const std::size_t block : blocks) {
    const Roster::Member& member = members[block];
    const auto [count, latest] = recent[member.id];
    features.push_back(latest != nullptr ? *latest : member.features);
    actions.push_back(
        {.id = member.id,
         .learned = member.rewards,
         .share = static_cast<double>(member.rewards) / static_cast<double>(estimator.learned()),
         .recent_share = count / static_cast<double>(rows.size())});
  }
  const std::vector<Scores> all =
      Probe(estimator, evenly_spaced(rows, 4 * probe_contexts), features, blocks).scores();
  for (const Scores& scores : all) {
    for (std::size_t k = 0; k < actions.size(); ++k) {
      actions[k].expected +=
          sign * (scores.base + (scores.unit * scores.values[k])) / static_cast<double>(all.size());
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
      const double change = with[i].values[k] - without[i].values[k];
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

std::vector<FeatureSummary> summarize_features(const Estimator& estimator, const Rows& rows) {
  // Different actions if there are any, so that a favourite does not hide what tells them apart.
  std::map<std::uint64_t, const Observation*> distinct;
  for (const Observation* row : rows)
    distinct[row->has_id ? hash(row->id) : fingerprint(row->action)] = row;
  const bool has_context = estimator.context_encoder().width() > 1;
  std::vector<Features> actions;
  std::vector<std::size_t> blocks;
  for (const auto& [key, row] : distinct) {
    if (actions.size() == (has_context ? probe_actions : probe_contexts)) break;
    actions.push_back(row->action);
    blocks.push_back(row->has_id ? estimator.roster().find(key) : no_block);
  }
  // Each column is switched off in turn, so the work grows as the square of their number.
  const std::size_t width =
      estimator.context_encoder().width() + estimator.action_encoder().width();
  const std::size_t contexts =
      std::clamp<std::size_t>(8'000'000 / (width * width), 8, probe_contexts);
  const Probe probe(estimator, evenly_spaced(rows, has_context ? contexts : 1), actions, blocks);
  const std::vector<Scores> with = probe.scores();

  std::vector<FeatureSummary> features;
  for (const bool of_action : {false, true}) {
    const auto columns =
        (of_action ? estimator.action_encoder() : estimator.context_encoder()).columns();
    std::map<std::string, std::vector<std::size_t>> columns_of;
    for (std::size_t j = 0; j < columns.size(); ++j) columns_of[columns[j].name].push_back(1 + j);
    for (const auto& [name, its] : columns_of) {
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

Summary summarize(const Estimator& estimator, double sign) {
  Summary summary;
  summary.learned = estimator.learned();
  summary.model = describe_model(estimator, sign);
  summary.tail.label = "unknown";
  const Rows rows = estimator.history().rows();
  if (rows.empty()) return summary;
  std::vector<double> rewards;
  for (const Observation* row : rows) {
    rewards.push_back(sign * row->reward);
    summary.recent_mean += rewards.back() / static_cast<double>(rows.size());
  }
  summary.tail = summarize_tail(Sample(rewards));
  summary.actions = summarize_actions(estimator, rows, sign);
  summary.features = summarize_features(estimator, rows);
  return summary;
}

}  // namespace tailwise
