#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "features/term.hpp"
#include "model/glm/statistics.hpp"
#include "model/row_sample.hpp"

namespace tailwise {

/// A stretch of rewards between two changes.
struct Epoch {
  std::uint64_t start = 0;    ///< the number of its first reward
  std::uint64_t noticed = 0;  ///< and of the one that set off the alarm
  double unit = 1;            ///< its rewards are divided by this
  double discount = 1;        ///< the weight that is left to all before it

  void store(auto& archive) {
    archive.fields("start", start, "noticed", noticed, "unit", unit, "discount", discount);
    archive.require(unit > 0 && discount > 0);
  }
};

/// By how much all rewards before some time differ from those after it. The present is the
/// reference, so predictions have no steps.
struct Step {
  Term term;
  /// Once it has lost its column, the earlier rows have its shared coefficient as an offset.
  std::optional<PerPart<double>> offsets;

  [[nodiscard]] std::uint64_t start() const { return static_cast<std::uint64_t>(term.low); }
  void store(auto& archive) {
    archive.fields("term", term, "offsets", offsets);
    archive.require(term.low >= 0 && term.low < 1e19);
  }
};

/// The epochs and the steps, oldest first.
class Timeline {
 public:
  [[nodiscard]] std::span<const Epoch> epochs() const { return epochs_; }
  [[nodiscard]] std::span<const Step> steps() const { return steps_; }
  [[nodiscard]] std::span<Step> steps() { return steps_; }
  [[nodiscard]] const Epoch& present() const { return epochs_.back(); }
  [[nodiscard]] Epoch& present() { return epochs_.back(); }
  /// The place of the epoch that holds reward `number`.
  [[nodiscard]] std::size_t place_of(std::uint64_t number) const;
  /// One for each step that has a column.
  [[nodiscard]] std::vector<Term> terms() const;

  /// Starts an epoch, with its step.
  void open(std::uint64_t start, std::uint64_t noticed);
  void add_step(Term::Kind kind, std::uint64_t start);
  /// Joins the epochs that were noticed from `number` on to the one before, unless they start
  /// before `earliest`. Returns their discount.
  double close_from(std::uint64_t number, std::uint64_t earliest);
  /// Drops what matters only to the rows before `number`.
  void forget_before(std::uint64_t number);
  /// Notices if the rewards of an epoch from `first` on came in another unit, such as cents.
  void find_units(const RowSample& sample, std::size_t first);

  void store(auto& archive) {
    archive.fields("epochs", epochs_, "steps", steps_);
    archive.require(!epochs_.empty() && epochs_[0].start == 0 &&
                    std::ranges::is_sorted(epochs_, {}, &Epoch::start));
  }

 private:
  std::vector<Epoch> epochs_{1};
  std::vector<Step> steps_;
};

}  // namespace tailwise
