// Probabilities for a log that lacks them: a multinomial logistic regression of the action on the
// encoded context, fitted on an even sample of the rows.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/check.hpp"
#include "base/hash.hpp"
#include "features/encoder.hpp"
#include "features/survey.hpp"
#include "tailwise/evaluate.hpp"

namespace tailwise {
namespace {

// One row of weights for each action.
using Weights = std::vector<double>;

void softmax(const Weights& weights, std::span<const float> row, std::span<double> chances) {
  for (std::size_t k = 0; k < chances.size(); ++k) {
    chances[k] = std::transform_reduce(row.begin(), row.end(), &weights[k * row.size()], 0.0);
  }
  const double highest = std::ranges::max(chances);
  double total = 0;
  for (double& chance : chances) total += chance = std::exp(chance - highest);
  for (double& chance : chances) chance /= total;
}

class Regression {
 public:
  Regression(const Matrix<float>& rows, std::span<const std::size_t> played, std::size_t choices)
      : rows_(&rows), played_(played), choices_(choices), width_(rows.columns()) {}

  // Gradient descent with momentum, scaled by each weight's curvature at the start, and restarted
  // with a shorter step whenever the loss rises.
  [[nodiscard]] Weights solve() const {
    constexpr int most_steps = 200;
    Weights best(choices_ * width_);
    const Weights curvature = start(best);
    Weights gradient;
    double lowest = loss(best, gradient);
    Weights best_gradient = gradient;
    Weights velocity(best.size());
    double rate = 0.5;
    for (int step = 0; step < most_steps; ++step) {
      Weights trial = best;
      double promise = 0;
      for (std::size_t i = 0; i < best.size(); ++i) {
        trial[i] += velocity[i] = (0.8 * velocity[i]) - (rate * best_gradient[i] / curvature[i]);
        promise += best_gradient[i] * best_gradient[i] / curvature[i];
      }
      if (promise < 1e-3) break;
      const double found = loss(trial, gradient);
      if (found < lowest) {
        lowest = found;
        best = std::move(trial);
        std::swap(best_gradient, gradient);
        rate *= 1.1;
      } else {
        std::ranges::fill(velocity, 0);
        rate *= 0.6;
      }
    }
    return best;
  }

 private:
  static constexpr double ridge = 1;  // not on the intercept

  // Sets the intercepts to the actions' shares, and returns the curvature there.
  Weights start(Weights& weights) const {
    std::vector<double> shares(choices_, 0.5 / static_cast<double>(played_.size()));
    std::vector<double> squares(width_);
    for (std::size_t i = 0; i < played_.size(); ++i) {
      shares[played_[i]] += 1 / static_cast<double>(played_.size());
      for (std::size_t j = 0; j < width_; ++j) squares[j] += std::pow((*rows_)[i][j], 2);
    }
    Weights curvature(weights.size());
    for (std::size_t k = 0; k < choices_; ++k) {
      weights[k * width_] = std::log(shares[k]);
      for (std::size_t j = 0; j < width_; ++j)
        curvature[(k * width_) + j] = ridge + (shares[k] * squares[j]);
    }
    return curvature;
  }

  double loss(const Weights& weights, Weights& gradient) const {
    double total = 0;
    gradient.assign(weights.size(), 0);
    for (std::size_t i = 0; i < weights.size(); ++i) {
      if (i % width_ != 0) total += (gradient[i] = ridge * weights[i]) * weights[i] / 2;
    }
    std::vector<double> chances(choices_);
    for (std::size_t i = 0; i < played_.size(); ++i) {
      const std::span<const float> row((*rows_)[i], width_);
      softmax(weights, row, chances);
      total -= std::log(chances[played_[i]]);
      chances[played_[i]] -= 1;
      for (std::size_t k = 0; k < choices_; ++k) {
        for (std::size_t j = 0; j < width_; ++j) gradient[(k * width_) + j] += chances[k] * row[j];
      }
    }
    return total;
  }

  const Matrix<float>* rows_;
  std::span<const std::size_t> played_;
  std::size_t choices_, width_;
};

class EstimatedLog final : public LogSource {
 public:
  explicit EstimatedLog(Log log) : log_(std::move(log)) {
    constexpr std::size_t sample_rows = 50'000;
    constexpr std::size_t most_actions = 200;
    log_.require_context();
    facts = log_.facts();
    facts.rows = log_.size();
    facts.probabilities = Probabilities::estimated;
    if (!facts.ids || facts.ids->size() > most_actions) {
      fail("probabilities can be estimated only if every row offers the same actions, at most ",
           most_actions, ". Log the probabilities.");
    }
    std::vector<HashedFeatures> contexts;
    std::vector<std::size_t> played;
    std::size_t number = 0;
    log_.scan({}, [&](const LogRow& row) {
      if (mix(number++) % facts.rows >= sample_rows) return;
      contexts.emplace_back(row.decision.context);
      played.push_back(row.decision.index);
    });
    std::vector<const HashedFeatures*> addresses;
    addresses.reserve(contexts.size());
    for (const HashedFeatures& context : contexts) addresses.push_back(&context);
    const Encoder encoder(survey(addresses, {}, {}));
    Encoded encoded;
    const Matrix<float>& rows = encoded.rows;
    encoder.encode(addresses, encoded);
    const Weights weights = Regression(rows, played, facts.ids->size()).solve();

    // No row may stand for more than the whole log, and none is certain.
    const double least = 1 / static_cast<double>(facts.rows + 1);
    std::vector<double> chances(facts.ids->size());
    log_.scan({}, [&](const LogRow& row) {
      encoder.encode(row.decision.context, encoded);
      softmax(weights, {rows[0], rows.columns()}, chances);
      probabilities_.push_back(static_cast<float>(
          std::clamp(chances[row.decision.index], least, 1 - std::max(least, 1e-6))));
    });
  }

  void scan(const ScanOptions& options, std::size_t first, std::size_t last,
            const Visit& visit) const override {
    log_.slice(first, last).scan(options, [&](LogRow& row) {
      row.decision.probability = probabilities_[first++];
      visit(row);
    });
  }

 private:
  Log log_;
  std::vector<float> probabilities_;
};

}  // namespace

Log estimate_probabilities(const Log& log) {
  return Log(std::make_shared<const EstimatedLog>(log));
}

}  // namespace tailwise
