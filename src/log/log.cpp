#include "tailwise/log.hpp"

#include <cmath>
#include <numeric>

#include "base/check.hpp"
#include "base/file.hpp"
#include "base/host.hpp"
#include "base/text.hpp"
#include "log/line_log.hpp"

namespace tailwise {

void LogSource::scan_outcomes(std::size_t first, std::size_t last,
                              const VisitOutcomes& visit) const {
  scan(ScanOptions::without_features(), first, last, [&](const LogRow& row) {
    const Outcome outcome{.reward = row.reward,
                          .probability = row.decision.probability,
                          .index = static_cast<std::uint32_t>(row.decision.index)};
    visit({&outcome, 1});
  });
}

Log::Log(std::shared_ptr<const LogSource> source)
    : source_(std::move(source)), last_(source_->facts.rows) {}

Log Log::slice(std::size_t first, std::size_t last) const {
  if (first >= last || last > size()) {
    fail("rows ", first, " up to ", last, " of a log of ", size(),
         " are none, or are not all there. Each part needs at least one row.");
  }
  Log part = *this;
  part.first_ = first_ + first;
  part.last_ = first_ + last;
  return part;
}

std::pair<Log, Log> Log::split(double share) const {
  if (!(share > 0 && share < 1)) {
    fail("share is ", share, "; it must be above 0 and below 1. Try 0.7.");
  }
  const auto cut = static_cast<std::size_t>(std::round(share * static_cast<double>(size())));
  return {slice(0, cut), slice(cut, size())};
}

void Log::scan(const ScanOptions& options, const LogSource::Visit& visit,
               const Progress& progress) const {
  constexpr std::size_t progress_step = 4096;
  std::size_t rows = 0;
  source_->scan(options, first_, last_, [&](LogRow& row) {
    visit(row);
    if (++rows % 64 == 0) Host::check_interrupt();
    if (rows % progress_step == 0 && progress) progress(rows);
  });
}

void Log::require_context() const {
  if (facts().undeclared.empty()) return;
  fail(facts().name, " has other columns: ", list_names(facts().undeclared),
       ". Name as context those that were known before the action was chosen; one that was known "
       "only afterwards gives the reward away. context may also be \"all\", or empty for none.");
}

void LogOptions::validate() const {
  if (missing_reward && !std::isfinite(*missing_reward)) {
    fail("missing_reward is ", *missing_reward, "; it must be a finite number, or \"skip\".");
  }
}

Log read_log(const std::filesystem::path& path, const LogOptions& options) {
  LineFile file{.name = path.string(), .stream = [whole = absolute(path)](const auto& visit) {
                  stream_file(whole, visit);
                }};
  const auto format = detect_format(file);
  if (!format) {
    fail(file.name, " is not a tailwise log, Vowpal Wabbit text or DSJSON. Read tables and ",
         "gzipped files from Python or the command line.");
  }
  return read_line_log({std::move(file)}, *format, options, {});
}

void write_log(std::span<const Decision* const> decisions, std::span<const double> rewards,
               const std::filesystem::path& path) {
  check_rewards(decisions, rewards);
  append_file(path, [&](const Append& append) { format_log(decisions, rewards, append); });
}

void write_log(const Decisions& decisions, std::span<const double> rewards,
               const std::filesystem::path& path) {
  const std::vector<Decision> rows = decisions;
  std::vector<const Decision*> addresses(rows.size());
  std::iota(addresses.begin(), addresses.end(), rows.data());
  write_log(addresses, rewards, path);
}

}  // namespace tailwise
