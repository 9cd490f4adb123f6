#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tailwise/decisions.hpp"
#include "tailwise/goal.hpp"
#include "tailwise/offer.hpp"
#include "tailwise/scan.hpp"

namespace tailwise {

struct LogRow {
  Decision decision;
  double reward = 0;
  double weight = 1;        ///< how many events it stands for, in a log that was sampled
  std::size_t choices = 0;  ///< how many actions were offered
  /// The offer, if it was asked for and the log holds every action's features.
  std::shared_ptr<const Offer> actions;
};

/// What was done on a row, and what came of it.
struct Outcome {
  double reward, probability;
  std::uint32_t index;
};

enum class Probabilities : std::uint8_t { absent, logged, even_split, estimated };

/// What the first pass found, of the whole source: `Log::split` changes none of it.
struct LogFacts {
  std::string name;
  std::size_t rows = 0;
  std::size_t skipped = 0;  ///< events without a label, and rows that `missing_reward` skipped
  Goal goal = Goal::maximize;
  Probabilities probabilities = Probabilities::logged;
  bool is_table = false;
  bool has_units = false;
  bool has_times = false;   ///< of a table: a column gives each decision its time
  bool times_rise = false;  ///< and its rows are in that order
  /// The outcomes are in memory, for several threads at once, and are all that a fixed policy
  /// needs: each row offers `ids`, and has no unit, weight or other actions' probabilities.
  bool keeps_outcomes = false;
  std::vector<std::string> context;     ///< a table's context columns
  std::vector<std::string> undeclared;  ///< its other columns, if no context was declared
  std::shared_ptr<const Ids> ids;       ///< what every row offered; null if offers may differ
  std::uint64_t fingerprint = 0;        ///< of the actions and rewards, in order
};

/// A format's reader.
class LogSource {
 public:
  using Visit = std::function<void(LogRow&)>;
  using VisitOutcomes = std::function<void(std::span<const Outcome>)>;

  LogSource() = default;
  LogSource(const LogSource&) = delete;
  LogSource& operator=(const LogSource&) = delete;
  virtual ~LogSource() = default;

  /// Visits all the rows from `first` up to `last`, on this thread. An InputError from `visit`
  /// gains the row's place.
  virtual void scan(const ScanOptions& options, std::size_t first, std::size_t last,
                    const Visit& visit) const = 0;
  /// The same for the outcomes alone, a few at a time.
  virtual void scan_outcomes(std::size_t first, std::size_t last, const VisitOutcomes& visit) const;

  LogFacts facts;
};

/// Past decisions with their rewards. It streams from its source on every pass.
class Log {
 public:
  explicit Log(std::shared_ptr<const LogSource> source);

  [[nodiscard]] std::size_t size() const { return last_ - first_; }
  /// Where its rows start in the source.
  [[nodiscard]] std::size_t offset() const { return first_; }
  [[nodiscard]] const LogFacts& facts() const { return source_->facts; }

  /// The earlier `share` of the rows, and the rest.
  [[nodiscard]] std::pair<Log, Log> split(double share) const;
  /// The rows from `first` up to `last`.
  [[nodiscard]] Log slice(std::size_t first, std::size_t last) const;
  /// `visit` gets the rows in order, and must not keep them.
  void scan(const ScanOptions& options, const LogSource::Visit& visit,
            const Progress& progress = {}) const;
  void scan_outcomes(const LogSource::VisitOutcomes& visit) const {
    source_->scan_outcomes(first_, last_, visit);
  }
  /// Refuses a table that has other columns and no declared context.
  void require_context() const;

 private:
  std::shared_ptr<const LogSource> source_;
  std::size_t first_ = 0, last_;
};

struct LogOptions {
  std::optional<Goal> goal;              ///< without it, what the log says, or else to maximise
  std::optional<double> missing_reward;  ///< stands in for an empty reward
  bool skip_missing_rewards = false;

  void validate() const;
};

/// Reads a log of ours, Vowpal Wabbit text or DSJSON, which it knows by their content.
Log read_log(const std::filesystem::path& path, const LogOptions& options = {});

/// Appends a line for each decision. If one is refused, none is written.
void write_log(std::span<const Decision* const> decisions, std::span<const double> rewards,
               const std::filesystem::path& path);
void write_log(const Decisions& decisions, std::span<const double> rewards,
               const std::filesystem::path& path);

}  // namespace tailwise
