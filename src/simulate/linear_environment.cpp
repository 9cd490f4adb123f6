#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "linalg/vector.hpp"
#include "linear/catalogue.hpp"
#include "model/link.hpp"
#include "simulate/noise.hpp"
#include "tailwise/environment.hpp"
#include "tailwise/limits.hpp"

namespace tailwise {
namespace {

double norm_of(const LinearEnvironment& options) {
  return options.theta ? std::sqrt(squared_length(*options.theta)) : 1;
}

class LinearRun final : public Environment {
 public:
  LinearRun(const LinearEnvironment& options, std::uint64_t seed)
      : options_(options),
        theta_(options.theta.value_or(std::vector<double>(
            options.dimension, 1 / std::sqrt(static_cast<double>(options.dimension))))),
        noise_(options.noise),
        arm_random_(combine(seed, 0)),
        noise_random_(combine(seed, 1)),
        arms_(2, ((options.arms * options.dimension) + 1) / 2),
        actions_(arms_.flat().first(options.arms * options.dimension), options.dimension),
        head_(options.dimension, head_count),
        scores_(head_count + 1, options.arms) {
    for (std::size_t i = 0; i < theta_.size(); ++i) head_[i][0] = theta_[i];
    if (options.fixed_arms) draw_arms();
  }

  Round next_round() override {
    if (!options_.fixed_arms) draw_arms();
    return {.actions = &actions_, .means = {scores_[0], options_.arms}};
  }
  void pull(std::size_t index, std::span<double> rewards) override {
    noise_.draw(scores_[0][index], rewards, noise_random_);
  }
  [[nodiscard]] std::span<const double> theta() const override { return theta_; }

 private:
  void draw_arms() {
    const Kernels& kernel = kernels();
    const std::size_t count = options_.arms;
    const std::size_t dimension = options_.dimension;
    double* scores = scores_[0];
    kernel.draw(arm_random_(), !options_.positive_arms, arms_[0], arms_[1], arms_.stride());
    kernel.squared_lengths(arms_[0], count, dimension, scores);
    for (std::size_t k = 0; k < count; ++k) scores[k] = 1 / std::sqrt(scores[k]);
    kernel.scale_rows(arms_[0], count, dimension, scores);
    kernel.score_double({.rows = arms_[0],
                         .row_count = count,
                         .row_stride = dimension,
                         .features = dimension,
                         .matrix = head_[0],
                         .matrix_stride = head_.stride(),
                         .factor_columns = 0,
                         .triangular = false,
                         .scores = scores,
                         .score_stride = scores_.stride()});
    link_means(options_.link, scores, count);
  }

  LinearEnvironment options_;
  std::vector<double> theta_;
  NoiseSource noise_;
  // Two streams, so that every learner meets the same arms whatever it pulls.
  Random arm_random_, noise_random_;
  Matrix<double> arms_;  // its two rows, which are drawn together, are read as one
  Offer actions_;
  Matrix<double> head_, scores_;
};

}  // namespace

void LinearEnvironment::validate() const {
  check_between("dimension", static_cast<double>(dimension), 1, limits::vector_size);
  check_between("arms", static_cast<double>(arms), 1, limits::actions);
  check_between("arms times dimension", static_cast<double>(arms * dimension), 1, 1e8);
  noise.validate();
  if (theta && theta->size() != dimension) {
    fail("theta has ", theta->size(), " numbers; it must have ", dimension, ", the dimension.");
  }
  check_norm_bound("the length of theta", norm_of(*this), link);
}

std::unique_ptr<Environment> LinearEnvironment::start(std::uint64_t seed) const {
  validate();
  return std::make_unique<LinearRun>(*this, seed);
}

LinearOptions LinearEnvironment::learner_options(Algorithm algorithm, std::uint64_t horizon,
                                                 std::optional<double> epsilon) const {
  validate();
  const NoiseSource source(noise);
  const double most = source.tail_index() - 1;
  LinearOptions options{.dimension = dimension,
                        .horizon = horizon,
                        .link = link,
                        .epsilon = epsilon.value_or(most > 1 ? 1 : 0.9 * most),
                        .norm_bound = norm_of(*this)};
  options.validate(algorithm);
  if (options.epsilon >= most) {
    fail("epsilon is ", options.epsilon, ", and this noise has finite moments only for one below ",
         most, ". Lower it, or raise the shape.");
  }
  const double order = 1 + options.epsilon;
  const double largest_mean = link_bounds(link, options.norm_bound).largest_mean;
  options.moment = source.moment(order, largest_mean);
  if (linear::entry(algorithm).raw_moment) {
    // For noise of mean 0, E|m + noise|^p <= |m|^p + 2^(2 - p) E|noise|^p.
    options.moment = std::pow(largest_mean, order) + (std::pow(2, 2 - order) * options.moment);
  }
  options.moment = std::max(options.moment, 1e-30);  // the least that a learner takes
  return options;
}

}  // namespace tailwise
