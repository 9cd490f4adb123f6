// Logs that are lines of text: ours, Vowpal Wabbit's and DSJSON.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tailwise/log.hpp"

namespace tailwise {

enum class LineFormat : std::uint8_t { tailwise, vw_cb, vw_adf, dsjson };

LineFormat parse_line_format(std::string_view name);
std::string_view to_string(LineFormat format);

struct LineFile {
  std::string name;
  /// Hands the bytes to its argument piece by piece, until that returns false.
  std::function<void(const std::function<bool(std::string_view)>&)> stream;
};

/// From the file's first lines. Nothing if it is none of these, as a table is.
std::optional<LineFormat> detect_format(const LineFile& file);
Log read_line_log(std::vector<LineFile> files, LineFormat format, const LogOptions& options,
                  const Progress& progress);
/// The lines that `write_log` appends.
std::string log_lines(std::span<const Decision* const> decisions, std::span<const double> rewards);

/// Turns one format's lines into rows.
class LineParser {
 public:
  enum class Event : std::uint8_t { none, unlabelled, row };

  LineParser() = default;
  LineParser(const LineParser&) = delete;
  LineParser& operator=(const LineParser&) = delete;
  virtual ~LineParser() = default;

  /// What the line completes. An empty line follows each file. A row's reward is NaN if it is
  /// missing, and without `features` its context and actions may be left unread.
  virtual Event read(std::string_view line, bool features, LogRow& row) = 0;
};

/// `ids` are the actions 1 to K, or null while K is unknown.
std::unique_ptr<LineParser> vw_cb_parser(std::shared_ptr<const Ids> ids);
/// Without `offers`, it reads the features of the chosen action only.
std::unique_ptr<LineParser> vw_adf_parser(bool offers);
std::optional<LineFormat> detect_vw(std::span<const std::string> lines);
std::unique_ptr<LineParser> dsjson_parser();

/// Replaces or refuses a reward that is NaN or infinite. Returns whether its row counts.
bool settle_reward(const LogOptions& options, double& reward);
/// Refuses a probability that is not above 0 and at most 1.
void check_probability(double probability);

}  // namespace tailwise
