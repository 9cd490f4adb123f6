// An evaluation in parts, for a log that is spread over machines. Each part is tallied twice: the
// merged totals of the first round go into the second.
#pragma once

#include "evaluate/tally.hpp"
#include "tailwise/evaluate.hpp"

namespace tailwise {

struct PartialEvaluation {
  Totals totals;
  Influences influences;  ///< empty in the first round

  void merge(const PartialEvaluation& other);
  void store(auto& archive) { archive(totals, influences); }
};

/// `whole` is null in the first round. A unit's rows must all be in one part.
PartialEvaluation evaluate_part(const Log& part, const Candidate& policy,
                                const EvaluateOptions& options, const Totals* whole);
/// `facts` are those of any part, but for `skipped`, which counts all.
Evaluation conclude(const PartialEvaluation& merged, const LogFacts& facts, const Candidate& policy,
                    const EvaluateOptions& options);

}  // namespace tailwise
