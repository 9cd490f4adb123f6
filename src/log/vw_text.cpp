// Vowpal Wabbit's --cb and --cb_adf text. docs/logs.md says how its features are named.
#include <algorithm>
#include <cmath>
#include <utility>

#include "base/check.hpp"
#include "base/text.hpp"
#include "log/line_parser.hpp"
#include "log/outcome.hpp"
#include "tailwise/limits.hpp"

namespace tailwise {
namespace {

constexpr auto npos = std::string_view::npos;

bool is_space(char c) { return c == ' ' || c == '\t'; }

// Empty at the end.
std::string_view take_word(std::string_view& text) {
  const auto* first = std::ranges::find_if_not(text, is_space);
  const auto* last = std::find_if(first, text.end(), is_space);
  text = {last, text.end()};
  return {first, last};
}

// The second part is absent if the mark is.
std::pair<std::string_view, std::optional<std::string_view>> split(std::string_view text,
                                                                   char mark) {
  const auto* at = std::ranges::find(text, mark);
  if (at == text.end()) return {text, std::nullopt};
  return {{text.begin(), at}, std::string_view(at + 1, text.end())};
}

std::optional<double> vw_number(std::string_view text) {
  return parse_number(text.starts_with('+') ? text.substr(1) : text);
}

double finite_number(std::string_view what, std::string_view text) {
  const auto number = vw_number(text);
  if (number && std::isfinite(*number)) return *number;
  fail(what, " is ", in_quotes(text), "; it must be a finite number.");
}

struct Label {
  bool shared = false;
  double largest_action = 0;
  // Of the item that has a probability above 0, if there is one.
  double action = 0, cost = 0, probability = 0;
};

Label read_label(std::string_view line) {
  std::string_view text = split(line, '|').first;
  if (text.size() < line.size() && text != "shared") {  // a word that touches the bar is a tag
    while (!text.empty() && !is_space(text.back())) text.remove_suffix(1);
  }
  Label label;
  for (auto word = take_word(text); !word.empty(); word = take_word(text)) {
    if (word.front() == '\'') continue;
    if (word == "shared") {
      label.shared = true;
      continue;
    }
    const auto [action_text, rest] = split(word, ':');
    const double action = finite_number("the action", action_text);
    label.largest_action = std::max(label.largest_action, action);
    const auto [cost, probability] = split(rest.value_or(""), ':');
    if (!probability || finite_number("the probability", *probability) == 0) continue;
    if (label.probability > 0) fail("it has two labels with a probability. Keep the played one.");
    label.action = action;
    label.cost = finite_number("the cost", cost);
    check_probability(label.probability = *vw_number(*probability));
  }
  return label;
}

// `name` holds the namespace and a dot, and is scratch space beyond `prefix`.
void add_feature(std::string_view word, double scale, std::string& name, std::size_t prefix,
                 Features& features) {
  const auto [key, value] = split(word, ':');
  const auto [category, level] = split(key, '=');
  const auto named = [&](std::string_view text) -> std::string_view {
    if (prefix == 0) return text;
    name.resize(prefix);
    return name += text;
  };
  const auto number = value ? vw_number(*value) : 1;
  if (!value && scale == 1 && level && !level->empty()) {
    features.add(named(category), *level);
  } else if (!number) {
    features.add(named(key), *value);
  } else if (*number * scale != 0) {
    features.add(named(key), *number * scale);
  }
}

void read_namespaces(std::string_view line, std::string& name, Features& features) {
  features.clear();
  for (auto rest = split(line, '|').second; rest;) {
    auto [text, after] = split(*rest, '|');
    rest = after;
    double scale = 1;
    name.clear();
    if (!text.empty() && !is_space(text.front())) {
      const auto [space, weight] = split(take_word(text), ':');
      if (weight) scale = finite_number("a namespace's weight", *weight);
      if (!space.empty()) name.append(space).append(".");
    }
    const std::size_t prefix = name.size();
    for (auto word = take_word(text); !word.empty(); word = take_word(text)) {
      add_feature(word, scale, name, prefix, features);
    }
  }
}

void take_label(const Label& label, std::size_t index, LogRow& row) {
  row.decision.index = index;
  row.decision.probability = label.probability;
  row.reward = 0 - label.cost;
}

class CbParser final : public LineParser {
 public:
  explicit CbParser(std::shared_ptr<const Ids> ids)
      : actions_(ids ? std::make_shared<const Offer>(std::move(ids)) : nullptr) {}

  Event read(std::string_view line, bool features, LogRow& row) override {
    if (trim(line).empty()) return Event::none;
    const Label label = read_label(line);
    if (label.shared) fail("a shared line belongs in --cb_adf text. Set format to \"vw_adf\".");
    if (label.probability == 0 || label.action == 0) return Event::unlabelled;
    const auto most = static_cast<double>(actions_ ? actions_->size() : limits::actions);
    if (label.action < 1 || label.action != std::trunc(label.action) ||
        label.largest_action > most) {
      fail("an action is ", label.action < 1 ? label.action : label.largest_action,
           "; it must be a whole number from 1 to ", most, ".");
    }
    take_label(label, static_cast<std::size_t>(label.action) - 1, row);
    row.choices = actions_ ? actions_->size() : static_cast<std::size_t>(label.largest_action);
    if (actions_ && !row.actions) {
      row.actions = actions_;
      row.decision.ids = actions_->ids();
    }
    if (features) read_namespaces(line, name_, row.decision.context);
    return Event::row;
  }

 private:
  std::shared_ptr<const Offer> actions_;
  std::string name_;
};

// The level, if all that the line says is one "name=level".
std::string_view sole_level(std::string_view line) {
  std::string_view text = split(line, '|').second.value_or("");
  if (text.find_first_of("|:") != npos) return {};
  if (!text.empty() && !is_space(text.front())) take_word(text);
  const std::string_view word = take_word(text);
  return take_word(text).empty() ? split(word, '=').second.value_or("") : "";
}

class AdfParser final : public LineParser {
 public:
  explicit AdfParser(bool offers) : offers_(offers) {}

  Event read(std::string_view line, bool features, LogRow& row) override {
    if (line.empty()) return close(features, row);
    if (trim(line).empty()) return Event::none;
    const Label label = read_label(line);
    if (!std::exchange(open_, true)) {
      row.decision.context.clear();
      lines_.clear();
      labelled_ = false;
      if (label.shared) {
        if (features) read_namespaces(line, name_, row.decision.context);
        return Event::none;
      }
    }
    if (label.probability > 0) {
      if (std::exchange(labelled_, true)) {
        fail(
            "the event has two labels. Label only the played action, and end each event with an "
            "empty line.");
      }
      take_label(label, lines_.size(), row);
    }
    check_choices(lines_.size() + 1);
    lines_.push_back(line.substr(std::min(line.find('|'), line.size())));
    return Event::none;
  }

 private:
  Event close(bool features, LogRow& row) {
    if (!std::exchange(open_, false)) return Event::none;
    if (!labelled_) return Event::unlabelled;
    if (!offer_ || !std::ranges::equal(lines_, offer_lines_)) {
      offer_ = read_offer(features && offers_);
      if (offer_) offer_lines_.assign(lines_.begin(), lines_.end());
    }
    row.choices = lines_.size();
    row.actions = offer_;
    row.decision.ids = offer_ ? offer_->ids() : nullptr;
    row.decision.action_features.clear();
    if (features && !row.decision.ids) {
      read_namespaces(lines_[row.decision.index], name_, row.decision.action_features);
    }
    return Event::row;
  }

  // Actions that are nothing but different names have those as ids.
  std::shared_ptr<const Offer> read_offer(bool features) {
    if (auto ids = distinct_ids(lines_, sole_level)) {
      return std::make_shared<const Offer>(std::move(ids));
    }
    if (!features) return nullptr;
    TableBuilder described;
    described.reserve(lines_.size());
    for (const std::string_view line : lines_) {
      read_namespaces(line, name_, scratch_);
      described.add_row(scratch_);
    }
    return std::make_shared<const Offer>(std::move(described).build(lines_.size()));
  }

  bool offers_;
  bool open_ = false, labelled_ = false;
  std::vector<std::string_view> lines_;  // of this event's actions, from the bar on
  std::shared_ptr<const Offer> offer_;   // the latest, which events often repeat
  std::vector<std::string> offer_lines_;
  Features scratch_;
  std::string name_;
};

// Whether a word before the bar is like "2:0.5:0.1", and if so whether its action is 0.
std::optional<bool> label_is_zero(std::string_view line) {
  const std::size_t bar = line.find('|');
  if (bar == npos) return std::nullopt;
  std::string_view text = line.substr(0, bar);
  for (auto word = take_word(text); !word.empty() && !text.empty(); word = take_word(text)) {
    const auto action = vw_number(split(word, ':').first);
    if (action && std::ranges::count(word, ':') == 2) return *action == 0;
  }
  return std::nullopt;
}

}  // namespace

std::unique_ptr<LineParser> vw_cb_parser(std::shared_ptr<const Ids> ids) {
  return std::make_unique<CbParser>(std::move(ids));
}

std::unique_ptr<LineParser> vw_adf_parser(bool offers) {
  return std::make_unique<AdfParser>(offers);
}

// --cb_adf shows in a shared line, in labels that all name action 0, or in groups of lines that
// mostly have one label among several actions.
std::optional<LineFormat> detect_vw(std::span<const std::string_view> lines) {
  std::size_t labels = 0;
  std::size_t zeros = 0;
  std::size_t grouped = 0;
  std::size_t group_lines = 0;
  std::size_t group_labels = 0;
  for (const std::string_view line : lines) {
    if (line.starts_with("shared |") || line.starts_with("shared '")) return LineFormat::vw_adf;
    if (line.empty()) {
      grouped += group_lines > 1 && group_labels == 1 ? 1 : 0;
      group_lines = group_labels = 0;
      continue;
    }
    ++group_lines;
    if (const auto zero = label_is_zero(line)) {
      ++labels;
      ++group_labels;
      zeros += *zero ? 1 : 0;
    }
  }
  if (labels == 0) return std::nullopt;
  return zeros == labels || 2 * grouped >= labels ? LineFormat::vw_adf : LineFormat::vw_cb;
}

}  // namespace tailwise
