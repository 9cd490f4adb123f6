// What a Bandit has learnt from, in bounded space, so that it is never judged on those rows.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "stats/mark_sample.hpp"
#include "tailwise/log.hpp"

namespace tailwise {

/// Marks the rows of a log that have no ids: each by its content, and by the run of actions and
/// rewards that ends with it. The first survives shuffling, and the second a change of context.
class RowMarker {
 public:
  static constexpr std::size_t run_length = 64;

  struct Marks {
    std::uint64_t content, run;
  };
  Marks next(const LogRow& row);

 private:
  std::array<std::uint64_t, run_length> recent_{};
  std::uint64_t run_ = 0;
  std::size_t rows_ = 0;
};

struct Provenance {
  struct Span {
    std::uint64_t fingerprint = 0, first = 0, last = 0;
    void store(auto& archive) { archive(fingerprint, first, last); }
  };
  static constexpr std::size_t most_spans = 64;

  MarkSample decisions;              ///< those with ids, however they were learnt
  MarkSample contents, runs;         ///< fitted rows without ids
  std::vector<Span> spans;           ///< the latest logs fitted
  std::vector<std::string> columns;  ///< the context columns of fitted tables

  void add(const Decision& decision, double reward);
  void add(const RowMarker::Marks& marks);
  void add_column(const std::string& name);
  void add_span(const Span& span);
  void merge(const Provenance& other);

  void store(auto& archive) { archive(decisions, contents, runs, spans, columns); }
};

bool has_id(const Decision& decision);
void check_same_goal(Goal goal, const Log& log);

/// Refuses a log that holds rows which were learnt: at once if it can, or else in `finish`.
class FreshnessCheck {
 public:
  FreshnessCheck(const Provenance& learnt, const Log& log);
  void add(const LogRow& row);
  void finish() const;

 private:
  // Counts the rows of the log that match a hash which was learnt just once.
  class Matches {
   public:
    explicit Matches(const MarkSample& learnt);
    void add(std::uint64_t mark);
    /// One coincidence can make `run` marks in a row match.
    [[nodiscard]] bool beyond_chance(double run) const;
    [[nodiscard]] bool frequent() const;

   private:
    MarkSample sample_;
    std::vector<std::uint64_t> singles_;
    std::vector<bool> matched_;
    double doubles_ = 0, rows_ = 0, sampled_ = 0, hits_ = 0;
  };

  [[noreturn]] void refuse() const;

  std::string name_;
  bool has_rows_without_ids_;
  RowMarker marker_;
  Matches decisions_, contents_, runs_;
};

}  // namespace tailwise
