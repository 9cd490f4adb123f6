#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>
#include <vector>

#include "base/check.hpp"
#include "event/json.hpp"
#include "event/time.hpp"

namespace tailwise {
namespace {

void write_list(std::string& out, const auto& items, const auto& write_item) {
  out += '[';
  for (const auto& item : items) {
    write_item(item);
    out += ',';
  }
  if (out.back() == ',') out.pop_back();
  out += ']';
}

// The values that share one name: numbers as their sum, and several categories as a list. A number
// among categories is a label, and is written as text: in a list it would be named by its position.
void write_values(std::string& out, const Features& features,
                  std::span<const Features::Entry> entries) {
  const auto write_one = [&](const Features::Entry& entry) {
    if (entry.kind == Features::Kind::number) {
      write_json(out, to_text(entry.number));
    } else if (entry.kind == Features::Kind::time) {
      write_json(out, format_time(entry.number));
    } else {
      write_json(out, features.text(entry));
    }
  };
  if (std::ranges::all_of(entries, [](auto& e) { return e.kind == Features::Kind::number; })) {
    double sum = 0;
    for (const Features::Entry& entry : entries) sum += entry.number;
    constexpr double largest = std::numeric_limits<double>::max();
    write_json(out, std::clamp(sum, -largest, largest));
  } else if (entries.size() == 1) {
    write_one(entries.front());
  } else {
    write_list(out, entries, write_one);
  }
}

}  // namespace

void write_json(std::string& out, double number) {
  if (std::isfinite(number)) {
    append_text(out, number);
  } else {
    out += "null";
  }
}

void write_json(std::string& out, std::string_view text) {
  const auto needs_escape = [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; };
  if (std::ranges::any_of(text, needs_escape)) {
    out += boost::json::serialize(boost::json::string_view(text));
  } else {
    ((out += '"') += text) += '"';
  }
}

void write_json(std::string& out, std::span<const double> numbers) {
  write_list(out, numbers, [&](double number) { write_json(out, number); });
}

void write_json(std::string& out, const Ids& ids) {
  write_list(out, ids.names(), [&](const std::string& name) {
    if (ids.integers()) {
      out += name;
    } else {
      write_json(out, name);
    }
  });
}

void write_json(std::string& out, const Features& features) {
  if (!features.vector().empty()) {
    write_json(out, features.vector());
    return;
  }
  std::vector<Features::Entry> entries(features.entries().begin(), features.entries().end());
  std::ranges::sort(entries, {}, [&](const Features::Entry& entry) {
    return std::tuple(features.name(entry), entry.offset);
  });
  out += '{';
  for (auto first = entries.begin(); first != entries.end();) {
    const auto last =
        std::find_if(first, entries.end(), [&](auto& entry) { return entry.key != first->key; });
    if (first != entries.begin()) out += ',';
    write_json(out, features.name(*first));
    out += ':';
    write_values(out, features, {first, last});
    first = last;
  }
  out += '}';
}

std::string Decision::to_json() const {
  std::string out;
  out.reserve(1000);
  out += R"({"id":)";
  write_json(out, id.text());
  const auto field = [&](std::string_view key, const auto& value) {
    ((out += ",\"") += key) += "\":";
    write_json(out, value);
  };
  const auto count = [&](std::string_view key, std::uint64_t value) {
    out += join(",\"", key, "\":", value);
  };
  field("time", time);
  if (!context.empty()) field("context", context);
  if (ids) field("actions", *ids);
  if (!action_features.empty()) field("action_features", action_features);
  if (!offered.empty()) {
    out += R"(,"offered":)";
    write_list(out, offered, [&](const Features& features) { write_json(out, features); });
  }
  count("index", index);
  field("probability", probability);
  if (!probabilities.empty()) field("probabilities", probabilities);
  if (!expected.empty()) field("expected", expected);
  if (goal == Goal::minimize) out += R"(,"goal":"minimize")";
  if (position != 0) count("position", position);
  if (holdout) out += R"(,"holdout":true)";
  if (!unit.empty()) field("unit", unit);
  if (pulls != 1) count("pulls", pulls);
  if (learned) count("learned", *learned);
  out += '}';
  return out;
}

void write_log_line(std::string& out, std::string_view decision_json, double reward) {
  check_reward(reward);
  out += decision_json.substr(0, decision_json.size() - 1);
  out += R"(,"reward":)";
  write_json(out, reward);
  out += "}\n";
}

}  // namespace tailwise
