#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <vector>

namespace tailwise {

/// Some numbers in rising order, and what follows from their order. There is at least one.
class Sample {
 public:
  /// Keeps at most `limit` of the values, evenly spaced. NaN, which has no order, counts as 0.
  explicit Sample(std::span<const double> values,
                  std::size_t limit = std::numeric_limits<std::size_t>::max());

  [[nodiscard]] std::span<const double> sorted() const { return sorted_; }
  [[nodiscard]] std::size_t size() const { return sorted_.size(); }
  [[nodiscard]] std::size_t rank(double share) const;
  /// Always one of the values.
  [[nodiscard]] double quantile(double share) const { return sorted_[rank(share)]; }

  /// A standard deviation that outliers do not move. It is 0 only if all values are equal.
  [[nodiscard]] double spread() const;
  /// +1 if the upper tail is `ratio` times as long as the lower, -1 for the reverse, else 0.
  [[nodiscard]] int skew(double ratio) const;
  /// The differential entropy, from the spacing of quantiles.
  [[nodiscard]] double entropy() const;
  /// Hill's estimate, on distances from the median. Nothing if too few values differ from it.
  [[nodiscard]] std::optional<double> tail_index() const;

  struct Mode {
    double value, share;
  };
  /// The commonest value; of several, the one nearest to 0.
  [[nodiscard]] Mode mode() const;
  /// The distances from the median that are not 0, largest first.
  [[nodiscard]] std::vector<double> deviations() const;

 private:
  std::vector<double> sorted_;
};

}  // namespace tailwise
