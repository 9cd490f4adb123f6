#pragma once

#include <optional>
#include <span>

#include "model/bands.hpp"
#include "model/batch.hpp"
#include "model/regression.hpp"
#include "model/size_link.hpp"
#include "model/tail.hpp"
#include "model/window.hpp"

namespace tailwise {

/// The mean of the rewards that differ from the atom, or of all if there is none: a robust
/// regression for the body, and bands that put back as much of the tail as the data supports.
class SizeModel {
 public:
  SizeModel() = default;
  /// Chooses the link and the window that suit the batch, and fits it.
  SizeModel(const Layout& layout, const Batch& batch, std::optional<double> atom,
            const SizeModel* earlier);

  /// Adds a row at the present thresholds.
  void add(Row row, double reward, double weight);
  /// The same, and lets the thresholds follow the noise.
  void learn(Row row, double reward);

  Covariances fit(const Layout& layout);
  Matrix<double> fit_block(std::size_t block) { return body_.fit_block(block); }

  [[nodiscard]] const SizeLink& link() const { return link_; }
  [[nodiscard]] const Regression& body() const { return body_; }
  [[nodiscard]] const Tail& tail() const { return tail_; }
  [[nodiscard]] double highest_target() const { return highest_target_; }
  [[nodiscard]] bool has_news() const { return bands_.has_news(); }
  /// How much more one id's rewards surprise upwards than the others', as a factor on its variance.
  [[nodiscard]] double noisiness(std::size_t block) const;

  void clear();
  void scale(double factor);
  void merge(const SizeModel& other, std::span<const std::size_t> blocks);
  /// A fit must follow these two.
  void relayout(const Layout& layout, std::span<const std::size_t> continuations);
  void keep_blocks(std::span<const std::size_t> blocks);

  [[nodiscard]] bool fits(const Layout& layout, std::size_t blocks) const;
  void store(auto& archive) {
    archive(link_, window_, body_, bands_, tail_, tail_is_stale_, spread_, step_squares_,
            highest_target_);
    archive.require(spread_ > 0);
  }

 private:
  // The body's target, then the bands, then the square of any pleasant surprise.
  static constexpr std::size_t upside_target = 1 + Bands::count;
  static constexpr std::size_t target_count = upside_target + 1;

  /// Returns how much the features tell about the reward, in nats.
  double fit_body(const Layout& layout, const Batch& batch, bool discrete,
                  const SizeModel* earlier);
  /// Places the bands around the fitted body, and sums every target of the batch afresh.
  void fill_bands(const Batch& batch);
  /// Returns the residual.
  double add_targets(Row row, double reward, double weight);
  void estimate_noise();

  SizeLink link_;
  Window window_;
  Regression body_;
  Bands bands_;
  Tail tail_;
  bool tail_is_stale_ = true;
  double spread_ = 1;  // of the link's targets
  double step_squares_ = 0;
  double highest_target_ = 0;
};

}  // namespace tailwise
