// Logs that are lines of text: ours, Vowpal Wabbit's and DSJSON.
#pragma once

#include <cstdint>
#include <functional>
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

/// Refuses rewards that `write_log` cannot write for these decisions.
void check_rewards(std::span<const Decision* const> decisions, std::span<const double> rewards);
/// Hands the lines that `write_log` appends to `visit`, many at a time. Check them first.
void format_log(std::span<const Decision* const> decisions, std::span<const double> rewards,
                const std::function<void(std::string_view)>& visit);

}  // namespace tailwise
