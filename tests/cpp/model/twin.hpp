// A plain, slow twin of the default model, written as docs/learner.md writes it: one dense matrix
// with a set of columns for each id, and no sums, schedule or kernel. It takes from the model only
// what the data chose, which is the columns, the thresholds and the variances.
#pragma once

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <vector>

#include "model/glm/glm.hpp"

namespace tailwise::twin {

using Eigen::MatrixXd;
using Eigen::VectorXd;

inline double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

/// log N(y; 0, noise I + X V X'), where V is diagonal.
inline double log_marginal_likelihood(const MatrixXd& x, const VectorXd& y,
                                      const VectorXd& variances, double noise) {
  const MatrixXd covariance = (noise * MatrixXd::Identity(y.size(), y.size())) +
                              (x * variances.asDiagonal() * x.transpose());
  const Eigen::LLT<MatrixXd> factor(covariance);
  return (-y.dot(factor.solve(y)) / 2) - factor.matrixLLT().diagonal().array().log().sum();
}

/// inverse(X' W X + inverse(V))
inline MatrixXd posterior_covariance(const MatrixXd& x, const VectorXd& weights,
                                     const VectorXd& variances) {
  const MatrixXd precision =
      (x.transpose() * weights.asDiagonal() * x) + MatrixXd(variances.cwiseInverse().asDiagonal());
  return precision.llt().solve(MatrixXd::Identity(x.cols(), x.cols()));
}

/// The b at which X' score(X b) = inverse(V) b, by Newton's method.
VectorXd solve(const MatrixXd& x, const VectorXd& variances, const auto& score,
               const auto& curvature) {
  VectorXd b = VectorXd::Zero(x.cols());
  for (int step = 0; step < 100; ++step) {
    const VectorXd predictor = x * b;
    b += posterior_covariance(x, curvature(predictor), variances) *
         ((x.transpose() * score(predictor)) - b.cwiseQuotient(variances));
  }
  return b;
}

/// For ids with a context, in a world that has not changed.
class Model {
 public:
  explicit Model(const Glm& glm) : glm_(&glm), fit_(&glm.parameters()) {
    const auto rows = glm.sample().rows();
    MatrixXd all(rows.size(), width() * (1 + glm.roster().size()));
    VectorXd differences(rows.size());
    std::vector<Eigen::Index> sized;
    for (Eigen::Index i = 0; const Observation& row : rows) {
      all.row(i) = x(row.context, row.id);
      differences[i] = row.reward - usual(row.id);
      if (!fit_->hurdle.exists || differences[i] != 0) sized.push_back(i);
      ++i;
    }
    if (fit_->hurdle.exists) fit_chance(all, (differences.array() != 0).cast<double>());
    fit_size(all(sized, Eigen::seqN(0, all.cols())), differences(sized));
  }

  /// usual + chance * (origin + unit * size), with all of the tail or with only its mean.
  [[nodiscard]] double expected(const HashedFeatures& context, std::uint64_t id,
                                bool tail_is_money) const {
    const VectorXd row = x(context, id);
    const SizeLink& link = fit_->scale.link;
    const double p = fit_->hurdle.exists ? sigmoid(row.dot(chance_)) : 1;
    const double m = row.dot(location_);
    const double u = tail_is_money ? row.dot(tail_) : mean_excess_;
    const double size = link.logarithmic ? link.mean_ratio * std::exp(m) * (1 + u) : m + u;
    return usual(id) + (p * (link.origin + (link.unit * size)));
  }

 private:
  [[nodiscard]] Eigen::Index width() const {
    return static_cast<Eigen::Index>(glm_->design().context().width());
  }
  [[nodiscard]] double usual(std::uint64_t id) const {
    return fit_->hurdle.exists ? fit_->hurdle.usual(glm_->roster(), glm_->roster().index().find(id))
                               : 0;
  }
  // The encoded context, and the same again in the id's own columns.
  [[nodiscard]] VectorXd x(const HashedFeatures& context, std::uint64_t id) const {
    Encoded encoded;
    glm_->design().context().encode(std::array{&context}, encoded);
    VectorXd row = VectorXd::Zero(width() * static_cast<Eigen::Index>(1 + glm_->roster().size()));
    const auto block = static_cast<Eigen::Index>(glm_->roster().index().find(id));
    row.head(width()) = Eigen::Map<const Eigen::VectorXf>(encoded.rows[0], width()).cast<double>();
    row.segment((1 + block) * width(), width()) = row.head(width());
    return row;
  }
  [[nodiscard]] VectorXd prior(std::size_t part) const {
    const PerColumn variances = fit_->regressions[part].prior_variances(glm_->design());
    const auto ids = static_cast<Eigen::Index>(glm_->roster().size());
    VectorXd all(width() * (1 + ids));
    all << VectorXd::Map(variances.shared.data(), width()),
        VectorXd::Map(variances.own.data(), width()).replicate(ids, 1);
    return all;
  }

  void fit_chance(const MatrixXd& rows, const VectorXd& is_sized) {
    const auto p = [](const VectorXd& log_odds) -> VectorXd {
      return log_odds.unaryExpr(&sigmoid);
    };
    chance_ = solve(
        rows, prior(chance), [&](const VectorXd& eta) -> VectorXd { return is_sized - p(eta); },
        [&](const VectorXd& eta) -> VectorXd { return p(eta).array() * (1 - p(eta).array()); });
  }

  void fit_size(const MatrixXd& rows, const VectorXd& amounts) {
    const SizeScale& scale = fit_->scale;
    const double noise = fit_->regressions[location].noise;
    const VectorXd targets =
        amounts.unaryExpr([&](double amount) { return scale.link.target(amount); });
    const auto huber = [&](const VectorXd& m) -> VectorXd {
      return (targets - m).unaryExpr([&](double residual) { return scale.window.step(residual); });
    };
    const VectorXd ones = VectorXd::Ones(amounts.size());
    location_ = solve(
        rows, prior(location), [&](const VectorXd& m) -> VectorXd { return huber(m) / noise; },
        [&](const VectorXd&) -> VectorXd { return ones / noise; });

    const VectorXd m = rows * location_;
    const VectorXd excess = amounts.binaryExpr(m, [&](double amount, double at) {
      return scale.link.excess(amount, at);
    }) - huber(m);
    mean_excess_ = excess.mean();
    tail_ = posterior_covariance(rows, ones, VectorXd::Constant(rows.cols(), 1e6)) *
            rows.transpose() * excess;
  }

  const Glm* glm_;
  const Fit* fit_;
  VectorXd chance_, location_, tail_;
  double mean_excess_ = 0;
};

}  // namespace tailwise::twin
