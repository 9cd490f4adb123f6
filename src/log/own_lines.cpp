// Our own log: a line of JSON for each decision, with its reward.
#include <algorithm>
#include <limits>
#include <utility>

#include "base/check.hpp"
#include "base/pipeline.hpp"
#include "base/text.hpp"
#include "event/json.hpp"
#include "log/line_parser.hpp"
#include "log/outcome.hpp"
#include "tailwise/limits.hpp"

namespace tailwise {
namespace {

namespace json = boost::json;

double read_reward(const json::object& record) {
  const json::value* reward = record.if_contains("reward");
  if (reward == nullptr || reward->is_null()) return std::numeric_limits<double>::quiet_NaN();
  if (!reward->is_number()) fail("'reward' is not a number. Correct it.");
  return reward->to_number<double>();
}

bool is_context(std::size_t depth, std::string_view key) { return depth == 1 && key == "context"; }

class OwnParser final : public LineParser {
 public:
  explicit OwnParser(bool offers) : offers_(offers) {}

  Event read(std::string_view line, bool features, LogRow& row) override {
    if (trim(line).empty()) return Event::none;
    const ParsedJson parsed(line, features ? nullptr : is_context);
    Decision& decision = row.decision;
    read_decision(*parsed, decision);
    check_probability(decision.probability);
    row.reward = read_reward((*parsed).get_object());
    row.choices = std::max({decision.ids ? decision.ids->size() : 0, decision.probabilities.size(),
                            decision.offered.size()});
    if (row.choices == 0) fail("it lists neither 'actions' nor 'probabilities'. Add them.");
    check_choices(row.choices);
    const bool wanted = features && offers_;
    if (wanted && !decision.offered.empty()) {
      row.actions = std::make_shared<const Offer>(decision.offered, decision.ids);
    } else if (wanted && decision.ids && decision.action_features.empty()) {
      if (!row.actions || row.actions->has_features() || row.actions->ids() != decision.ids)
        row.actions = std::make_shared<const Offer>(decision.ids);
    } else {
      row.actions = nullptr;
    }
    decision.offered.clear();
    return Event::row;
  }

 private:
  bool offers_;
};

}  // namespace

std::unique_ptr<LineParser> own_parser(bool offers) { return std::make_unique<OwnParser>(offers); }

std::optional<LineFormat> detect_json(std::string_view line) try {
  const ParsedJson parsed(line);
  const json::object& object = (*parsed).as_object();
  const auto is_list = [&](std::string_view key) {
    return object.contains(key) && object.at(key).is_array();
  };
  if (object.contains("_label_cost") || (is_list("a") && is_list("p") && object.contains("c"))) {
    return LineFormat::dsjson;
  }
  if (object.contains("index") && object.contains("probability") &&
      (is_list("actions") || is_list("probabilities"))) {
    return LineFormat::tailwise;
  }
  return std::nullopt;
} catch (const InputError&) {
  // Its keys still show which reader should say what is wrong with it.
  const auto has = [&](std::string_view key) { return line.find(key) != std::string_view::npos; };
  if (has(R"("_label_cost")")) return LineFormat::dsjson;
  const bool ours = has(R"("index")") && has(R"("probability")") &&
                    (has(R"("actions")") || has(R"("probabilities")"));
  return ours ? std::optional(LineFormat::tailwise) : std::nullopt;
}

void check_rewards(std::span<const Decision* const> decisions, std::span<const double> rewards) {
  if (decisions.size() != rewards.size()) {
    fail("got ", rewards.size(), " rewards for ", decisions.size(),
         " decisions; give one for each.");
  }
  for (const double reward : rewards) check_reward(reward);
}

void format_log(std::span<const Decision* const> decisions, std::span<const double> rewards,
                const std::function<void(std::string_view)>& visit) {
  struct Lines {
    std::size_t first = 0, last = 0;
    std::string text;
  };
  const auto format = [&](Lines& lines) {
    lines.text.clear();
    for (std::size_t i = lines.first; i < lines.last; ++i) {
      const std::size_t before = lines.text.size();
      write_log_line(lines.text, decisions[i]->to_json(), rewards[i]);
      if (lines.text.size() - before <= limits::event_bytes) continue;
      fail("decision ", i, " takes more than ", limits::event_bytes >> 20U,
           " MB as a line of a log. Shortlist its actions first.");
    }
  };
  Pipeline<Lines> pipeline(format, [&](const Lines& lines) { visit(lines.text); });
  for (std::size_t next = 0; next < decisions.size(); pipeline.send()) {
    constexpr std::size_t slot_values = 32'768;
    Lines& lines = pipeline.open();
    lines.first = next;
    for (std::size_t values = 0; next < decisions.size() && values < slot_values; ++next) {
      values += 16 + decisions[next]->probabilities.size();
    }
    lines.last = next;
  }
  pipeline.finish();
}

}  // namespace tailwise
