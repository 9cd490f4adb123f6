#include "log/line_log.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "base/check.hpp"
#include "base/names.hpp"
#include "event/json.hpp"
#include "event/row_marks.hpp"
#include "table/arrow.hpp"

namespace tailwise {
namespace {

constexpr std::array<std::string_view, 4> format_names = {"tailwise", "vw_cb", "vw_adf", "dsjson"};

// Calls `visit(line, number)`, without line ends, until it returns false. Returns whether it never
// did.
bool for_each_line(const LineFile& file, const auto& visit) {
  constexpr std::size_t longest = std::size_t{64} << 20U;
  std::string begun;
  std::size_t number = 0;
  bool going = true;
  const auto finish = [&](std::string_view line) {
    if (++number == 1 && line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
    if (line.ends_with('\r')) line.remove_suffix(1);
    going = visit(line, number);
    begun.clear();
  };
  file.stream([&](std::string_view piece) {
    for (std::size_t end = 0; going && (end = piece.find('\n')) != std::string_view::npos;) {
      finish(begun.empty() ? piece.substr(0, end) : std::string_view(begun.append(piece, 0, end)));
      piece.remove_prefix(end + 1);
    }
    if (going) begun += piece;
    if (begun.size() > longest) {
      fail(file.name, ", line ", number + 1, ": it is longer than ", longest,
           " bytes. Write one event on each line.");
    }
    return going;
  });
  if (going && !begun.empty()) finish(begun);
  return going && visit(std::string_view(), number);
}

class OwnParser final : public LineParser {
 public:
  Event read(std::string_view line, bool features, LogRow& row) override {
    if (trim(line).empty()) return Event::none;
    boost::json::value json = parse_json(line);
    if (!features && json.is_object()) json.get_object().erase("context");
    const auto earlier_ids = std::move(row.decision.ids);
    Decision& decision = row.decision = read_decision(json);
    if (earlier_ids && decision.ids && earlier_ids->names() == decision.ids->names()) {
      decision.ids = earlier_ids;  // learners know a list that they have seen by its address
    }
    const auto* reward = json.get_object().if_contains("reward");
    row.reward = std::numeric_limits<double>::quiet_NaN();
    if (reward != nullptr && !reward->is_null()) {
      if (!reward->is_number()) fail("'reward' is not a number. Correct it.");
      row.reward = reward->to_number<double>();
    }
    row.choices = std::max({decision.ids ? decision.ids->size() : 0, decision.probabilities.size(),
                            decision.offered.size()});
    if (row.choices == 0) fail("it lists neither 'actions' nor 'probabilities'. Add them.");
    row.actions = nullptr;
    if (features && !decision.offered.empty()) {
      row.actions = std::make_shared<const Actions>(std::move(decision.offered), decision.ids);
    } else if (features && decision.ids && decision.action_features.empty()) {
      row.actions = std::make_shared<const Actions>(decision.ids);
    }
    decision.offered.clear();
    return Event::row;
  }
};

class LineLog final : public LogSource {
 public:
  LineLog(std::vector<LineFile> files, LineFormat format, const LogOptions& options,
          const Progress& progress)
      : files_(std::move(files)), format_(format), options_(options) {
    facts.name = files_.at(0).name;
    if (format != LineFormat::tailwise && options.goal == Goal::minimize) {
      fail(facts.name,
           " holds costs, which are read as rewards of the other sign. Leave goal out.");
    }
    std::size_t most_choices = 0;
    std::optional<Goal> goal;
    const ScanOptions outcomes = ScanOptions::without_features();
    facts.skipped = read(outcomes, 0, std::numeric_limits<std::size_t>::max(), [&](LogRow& row) {
      if (goal && goal != row.decision.goal) {
        fail("its goal differs from that of earlier lines. Keep each bandit's log apart.");
      }
      goal = row.decision.goal;
      most_choices = std::max(most_choices, row.choices);
      facts.has_units |= !row.decision.unit.empty();
      facts.fingerprint = extend_mark(facts.fingerprint, outcome_mark(row.decision, row.reward));
      if (++facts.rows % 16'384 == 0 && progress) progress(facts.rows);
    });
    if (facts.rows == 0) fail(facts.name, " holds no event with a reward. Check its format.");
    if (goal == Goal::minimize && options.goal == Goal::maximize) {
      fail(facts.name, " was written by a bandit that minimises. Leave goal out.");
    }
    facts.goal = options.goal.value_or(*goal);
    if (format == LineFormat::vw_cb) {
      std::vector<std::string> names;
      for (std::size_t id = 1; id <= most_choices; ++id) names.push_back(to_text(id));
      facts.ids = std::make_shared<const Ids>(std::move(names), true);
    }
  }

  void scan(const ScanOptions& options, std::size_t first, std::size_t last,
            const Visit& visit) const override {
    read(options, first, last, visit);
  }

 private:
  [[nodiscard]] std::unique_ptr<LineParser> make_parser(bool offers) const {
    if (format_ == LineFormat::vw_cb) return vw_cb_parser(facts.ids);
    if (format_ == LineFormat::vw_adf) return vw_adf_parser(offers);
    if (format_ == LineFormat::dsjson) return dsjson_parser();
    return std::make_unique<OwnParser>();
  }

  // Returns how many events were skipped.
  std::size_t read(const ScanOptions& options, std::size_t first, std::size_t last,
                   const Visit& visit) const {
    const auto parser = make_parser(options.offers);
    LogRow row;
    std::size_t rows = 0;
    std::size_t skipped = 0;
    for (const LineFile& file : files_) {
      const bool finished = for_each_line(file, [&](std::string_view line, std::size_t number) {
        try {
          const auto event = parser->read(line, options.features && rows >= first, row);
          if (event == LineParser::Event::row && settle_reward(options_, row.reward)) {
            if (rows++ >= first) visit(row);
          } else if (event != LineParser::Event::none) {
            ++skipped;
          }
        } catch (const InputError& error) {
          fail(file.name, ", line ", number, ": ", error.what());
        }
        return rows < last;
      });
      if (!finished) break;
    }
    return skipped;
  }

  std::vector<LineFile> files_;
  LineFormat format_;
  LogOptions options_;
};

std::optional<LineFormat> detect_json(std::string_view line) try {
  const boost::json::value json = parse_json(line);
  const auto& object = json.as_object();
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
  return std::nullopt;  // whichever reader gets the file reports this line
}

}  // namespace

LineFormat parse_line_format(std::string_view name) {
  return parse_name<LineFormat>("format", name, format_names);
}

std::string_view to_string(LineFormat format) {
  return format_names.at(static_cast<std::size_t>(format));
}

bool settle_reward(const LogOptions& options, double& reward) {
  if (std::isinf(reward)) fail("the reward is infinite. Correct it.");
  if (!std::isnan(reward)) return true;
  if (!options.missing_reward && !options.skip_missing_rewards) {
    fail("the reward is empty. Set missing_reward to a number, such as 0, or to \"skip\".");
  }
  reward = options.missing_reward.value_or(0);
  return !options.skip_missing_rewards;
}

void check_probability(double probability) {
  if (probability > 0 && probability <= 1) return;
  fail("the probability is ", std::isnan(probability) ? "empty" : to_text(probability),
       "; it must be above 0 and at most 1.",
       probability > 1 && probability <= 100 ? " Divide percentages by 100." : "");
}

std::optional<LineFormat> detect_format(const LineFile& file) {
  constexpr std::size_t enough_bytes = std::size_t{1} << 19U;
  const LineFile head{.name = file.name, .stream = [&](const auto& visit) {
                        file.stream([&](std::string_view piece) {
                          // A table's lines may end in CR alone, so only JSON may be this long.
                          return visit(piece) && piece.find('{') != std::string_view::npos;
                        });
                      }};
  std::vector<std::string> lines;
  std::size_t bytes = 0;
  std::optional<LineFormat> format;
  for_each_line(head, [&](std::string_view line, std::size_t /*number*/) {
    if (trim(line).starts_with('{')) format = detect_json(line);
    lines.emplace_back(line);
    return !format && (bytes += line.size() + 1) < enough_bytes;
  });
  lines.pop_back();  // the empty line after the file, or one that may be cut short
  return format ? format : detect_vw(lines);
}

Log read_line_log(std::vector<LineFile> files, LineFormat format, const LogOptions& options,
                  const Progress& progress) {
  options.validate();
  return Log(std::make_shared<const LineLog>(std::move(files), format, options, progress));
}

std::string log_lines(std::span<const Decision* const> decisions, std::span<const double> rewards) {
  if (decisions.size() != rewards.size()) {
    fail("got ", rewards.size(), " rewards for ", decisions.size(),
         " decisions; give one for each.");
  }
  std::string lines;
  for (std::size_t i = 0; i < decisions.size(); ++i) {
    write_log_line(lines, decisions[i]->to_json(), rewards[i]);
  }
  return lines;
}

}  // namespace tailwise
