// The rivals that give each of a decision's pulls to its own ridge regression. All share one V.
#include <algorithm>
#include <cmath>
#include <limits>

#include "linear/catalogue.hpp"
#include "linear/rule.hpp"

namespace tailwise::linear {
namespace {

class EnsembleRule : public Rule {
 protected:
  EnsembleRule(const LinearOptions& options, double pulls) : Rule(options, Estimate::free, pulls) {
    constexpr std::size_t most = 10'000;
    if (this->pulls() > most) fail("pulls is ", this->pulls(), "; the limit here is ", most, ".");
    estimates_.reset(options.dimension, this->pulls());
    products_.reset(1, this->pulls());
  }

  /// The product of `vector` with each column. It is valid until the next call.
  std::span<double> multiply(const Matrix<double>& columns, const double* vector) {
    kernels().weigh_rows(first_rows(columns, columns.rows()), vector, products_[0]);
    return {products_[0], pulls()};
  }

  Matrix<double> estimates_;  // one in each column

 private:
  /// Sets the centre from the estimates.
  virtual void summarize(std::span<double> centre) = 0;

  void update(std::span<const double> arm, std::span<double> rewards) final {
    add_multiple(rewards, -1, multiply(estimates_, arm.data()).data());
    estimator_.probe(arm);
    const auto direction = estimator_.add_probed(1);
    for (std::size_t i = 0; i < arm.size(); ++i) {
      add_multiple({estimates_[i], pulls()}, direction[i], rewards.data());
    }
    estimator_.move_centre([this](std::span<double> centre) { summarize(centre); });
  }
  void store_more(Archive archive) final {
    archive(estimates_);
    archive.require(estimates_.rows() == options_.dimension && estimates_.columns() == pulls());
  }

  Matrix<double> products_;
};

// Shao, Yu, King and Lyu (2018).
class Menu final : public EnsembleRule {
 public:
  explicit Menu(const LinearOptions& options)
      : EnsembleRule(
            options,
            std::ceil(24 * (1 + std::log(static_cast<double>(options.horizon) / options.delta)))) {}

  [[nodiscard]] double theory_radius() const override {
    if (steps() == 0) return 1;
    return (3 * std::pow(9 * d_ * options_.moment, 1 / p_) * growth(n())) + (3 * prior_radius_);
  }

 private:
  // The estimate whose median distance from the others, in the norm of V, is least.
  void summarize(std::span<double> centre) override {
    const auto read = [&](std::size_t j) {
      for (std::size_t i = 0; i < centre.size(); ++i) centre[i] = estimates_[i][j];
    };
    Matrix<double> white(centre.size(), pulls());
    for (std::size_t j = 0; j < pulls(); ++j) {
      read(j);
      estimator_.whiten(centre.data(), centre.data());
      for (std::size_t i = 0; i < centre.size(); ++i) white[i][j] = centre[i];
    }
    std::vector<double> distances(pulls());
    std::size_t best = 0;
    double least = std::numeric_limits<double>::infinity();
    for (std::size_t j = 0; j < pulls() && pulls() > 1; ++j) {
      std::ranges::fill(distances, 0);
      for (std::size_t i = 0; i < centre.size(); ++i) {
        const double* row = white[i];
        const double own = row[j];
        for (std::size_t k = 0; k < distances.size(); ++k)
          distances[k] += (row[k] - own) * (row[k] - own);
      }
      for (double& distance : distances) distance = std::sqrt(distance);
      std::swap(distances[j], distances[0]);
      const double middle = median(std::span(distances).subspan(1));
      if (middle < least) {
        least = middle;
        best = j;
      }
    }
    read(best);
  }
};

// Xue, Wang, Wang and Zhang (2020), without the elimination stages. Its number of pulls grows with
// the logarithm of the number of arms, which is not known in advance, so we take 20.
class Bmm final : public EnsembleRule {
 public:
  explicit Bmm(const LinearOptions& options) : EnsembleRule(options, pulls_for(options)) {}

  [[nodiscard]] double theory_radius() const override {
    return steps() == 0 ? 1 : std::pow(12 * options_.moment, 1 / p_) * growth(n());
  }
  void predict(std::span<const double> arms, std::span<double> means) override {
    for (std::size_t k = 0; k < means.size(); ++k) {
      means[k] = median(multiply(estimates_, &arms[k * options_.dimension]));
    }
  }

 private:
  static double pulls_for(const LinearOptions& options) {
    constexpr double arms = 20;
    const double horizon = std::max(static_cast<double>(options.horizon), 2.0);
    return std::ceil(8 * std::log(2 * arms * horizon * std::log(horizon) / options.delta));
  }
  // Only for show: its choices use no single estimate.
  void summarize(std::span<double> centre) override {
    for (std::size_t i = 0; i < centre.size(); ++i) centre[i] = mean({estimates_[i], pulls()});
  }
};

}  // namespace

std::unique_ptr<Rule> make_menu(const LinearOptions& options) {
  return std::make_unique<Menu>(options);
}
std::unique_ptr<Rule> make_bmm(const LinearOptions& options) {
  return std::make_unique<Bmm>(options);
}

}  // namespace tailwise::linear
