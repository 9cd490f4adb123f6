#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tailwise/features.hpp"
#include "tailwise/goal.hpp"
#include "tailwise/offer.hpp"

namespace tailwise {

/// Names a decision: by the caller's text, or else by the draw that made it.
struct DecisionId {
  std::string given;
  std::uint64_t stream = 0;
  std::uint64_t draw = 0;

  /// The given text, or 32 hexadecimal digits.
  [[nodiscard]] std::string text() const;
};

/// The learners of this process that have learnt one decision. It is never stored. A copy goes its
/// own way, unless the decision is a row of a batch. Different learners may use it at once.
class LearntBy {
 public:
  /// A list that only grows, and so needs no lock. Its head is nearly always all there is.
  struct Mark {
    Mark() = default;
    Mark(const Mark& other) noexcept { *this = other; }
    Mark& operator=(const Mark& other) noexcept;
    ~Mark();

    std::atomic<std::uint64_t> learner = 0;
    std::atomic<Mark*> next = nullptr;
  };

  LearntBy() = default;
  explicit LearntBy(std::shared_ptr<Mark> shared) : shared_(std::move(shared)) {}

  /// False if it was there already.
  bool add(std::uint64_t learner);
  void remove(std::uint64_t learner);

 private:
  Mark own_;
  std::shared_ptr<Mark> shared_;
};

/// The record of one decision. It owns all that learning needs, as raw values, so its reward may
/// come late, in any order, and in another process.
struct Decision {
  DecisionId id;
  double time = 0;  ///< seconds since 1970
  Features context;
  std::shared_ptr<const Ids> ids;  ///< of the actions offered; null if they had none
  Features action_features;        ///< of the chosen action
  std::vector<Features> offered;   ///< of every action; kept only on request

  std::size_t index = 0;              ///< the chosen action's position among those offered
  double probability = 1;             ///< the exact chance that it had
  std::vector<double> probabilities;  ///< of every action offered; empty if a log lacks them
  std::vector<double> expected;       ///< every action's expected reward; empty if unknown

  Goal goal = Goal::maximize;  ///< of the learner that made it
  std::size_t position = 0;    ///< its place in a ranking, from 0
  bool holdout = false;        ///< whether it was made in the holdout branch
  std::string unit;            ///< who was kept in one branch, if anyone
  std::size_t pulls = 1;       ///< how many rewards of the chosen action the learner wants
  /// How many rewards the learner had when it chose, which tells it how late this one is.
  std::optional<std::uint64_t> learned;
  LearntBy learnt_by;

  /// The chosen action's id, or nothing if the actions had no ids.
  [[nodiscard]] std::string_view action() const {
    return ids ? std::string_view(ids->names()[index]) : std::string_view();
  }
  /// Sets `action_features`, and with `keep_all` also `offered`.
  void take_features(const Offer& offer, bool keep_all);
  /// Throws InputError if the fields contradict each other.
  void validate() const;

  /// One line of JSON, which `from_json` turns back into the same record.
  [[nodiscard]] std::string to_json() const;
  static Decision from_json(std::string_view json);
};

}  // namespace tailwise
