// What each format of lines supplies.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/check.hpp"
#include "event/table_builder.hpp"
#include "log/line_log.hpp"
#include "tailwise/limits.hpp"

namespace tailwise {

/// Turns one format's lines into rows.
class LineParser {
 public:
  enum class Event : std::uint8_t { none, unlabelled, row };

  LineParser() = default;
  LineParser(const LineParser&) = delete;
  LineParser& operator=(const LineParser&) = delete;
  virtual ~LineParser() = default;

  /// What the line completes. An event's lines stay in memory, and get the same `row`, until it is
  /// complete; that row may hold any earlier event. A reward is NaN if it is missing, and without
  /// `features` the context and the actions may be left unread.
  virtual Event read(std::string_view line, bool features, LogRow& row) = 0;
};

inline void check_choices(std::size_t count) {
  if (count <= limits::actions) return;
  fail("the event has over ", limits::actions, " actions. Shortlist them first.");
}

/// The actions' names as ids. Null unless each action has a name of its own.
std::shared_ptr<const Ids> distinct_ids(const auto& actions, const auto& name_of) {
  if (std::ranges::any_of(actions, &std::string_view::empty, name_of)) return nullptr;
  IdsBuilder ids;
  for (const auto& action : actions) ids.add(name_of(action));
  if (!ids.is_known()) {
    std::vector<std::string_view> sorted(actions.size());
    std::ranges::transform(actions, sorted.begin(), name_of);
    std::ranges::sort(sorted);
    if (std::ranges::adjacent_find(sorted) != sorted.end()) return nullptr;
  }
  return std::move(ids).build();
}

// Without `offers`, a parser may read the features of the chosen action only.

std::unique_ptr<LineParser> own_parser(bool offers);
std::unique_ptr<LineParser> dsjson_parser(bool offers);
std::unique_ptr<LineParser> vw_adf_parser(bool offers);
/// `ids` are the actions 1 to K, or null while K is unknown.
std::unique_ptr<LineParser> vw_cb_parser(std::shared_ptr<const Ids> ids);

std::optional<LineFormat> detect_json(std::string_view line);
std::optional<LineFormat> detect_vw(std::span<const std::string_view> lines);

}  // namespace tailwise
