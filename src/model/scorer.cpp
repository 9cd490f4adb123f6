#include "model/scorer.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "model/covariance_sum.hpp"

namespace tailwise {
namespace {

using Heads = std::array<std::span<const double>, head_count>;

// Below this, a triangular product costs little more than a sketch.
constexpr std::size_t least_sketched_width = 48;

bool has_sketch(std::size_t width, std::size_t context_width) {
  return width >= least_sketched_width && context_width == 1;
}

void write_heads(const Heads& heads, float* rows, std::size_t stride) {
  for (std::size_t head = 0; head < head_count; ++head) {
    for (std::size_t i = 0; i < heads[head].size(); ++i) {
      rows[(i * stride) + head] = static_cast<float>(heads[head][i]);
    }
  }
}

const Matrix<double>& own_of(const Covariances& covariances, std::size_t block) {
  static const Matrix<double> none;
  return block < covariances.own.size() ? covariances.own[block] : none;
}

}  // namespace

Scorer::Scorer(Models models, const Covariances& of_chance, const Covariances& of_size,
               double sized_share, std::uint64_t seed)
    : blend_(models.chance, *models.size, sized_share) {
  const Regression& body = models.size->body();
  CovarianceSum covariance;
  const std::size_t width = body.sums.width();
  const std::size_t own_width = body.sums.own_width();
  covariance.reset(width);
  std::span<const double> odds;
  if (models.chance != nullptr) {
    covariance.add(blend_.chance_weight(), of_chance.shared);
    odds = models.chance->regression.coefficients.shared;
  }
  covariance.add(blend_.body_weight(), of_size.shared);
  const Heads heads{odds, body.coefficients.shared, models.size->tail().coefficients.shared};
  shared_.reset(width, head_count + width);
  write_heads(heads, shared_[0], shared_.stride());
  covariance.write_factor(shared_[0] + head_count, shared_.stride());
  if (has_sketch(width, own_width)) {
    sketch_.reset(width, head_count + CovarianceSum::projections);
    write_heads(heads, sketch_[0], sketch_.stride());
    covariance.write_projection(seed, sketch_[0] + head_count, sketch_.stride());
  }

  const std::size_t blocks = std::max(of_chance.own.size(), of_size.own.size());
  own_.reset((1 + blocks) * own_width, head_count + own_width);
  write_block(no_block, models, {}, {});
  for (std::size_t block = 0; block < blocks; ++block) {
    write_block(block, models, own_of(of_chance, block), own_of(of_size, block));
  }
}

void Scorer::write_block(std::size_t block, Models models, const Matrix<double>& of_chance,
                         const Matrix<double>& of_size) {
  thread_local CovarianceSum covariance;
  covariance.reset(own_width());
  const auto add = [&](double weight, const Matrix<double>& root, const Regression& regression) {
    if (root.rows() > 0) {
      covariance.add(weight, root);
    } else {
      covariance.add_independent(weight, regression.prior.variances().own);
    }
  };
  const Regression& body = models.size->body();
  const Tail& tail = models.size->tail();
  std::span<const double> odds;
  if (models.chance != nullptr) {
    add(blend_.chance_weight(), of_chance, models.chance->regression);
    odds = models.chance->regression.coefficients.own_of(block);
  }
  add(blend_.body_weight() * models.size->noisiness(block), of_size, body);
  covariance.add_independent(blend_.tail_weight(),
                             std::array{tail.open_variance(body.sums, block)});
  float* const rows = own_[(block + 1) * own_width()];  // no_block + 1 is 0
  write_heads({odds, body.coefficients.own_of(block), tail.coefficients.own_of(block)}, rows,
              own_.stride());
  covariance.write_factor(rows + head_count, own_.stride());
}

void Scorer::set_block(std::size_t block, Models models, const Matrix<double>& of_chance,
                       const Matrix<double>& of_size) {
  const std::size_t first = (block + 1) * own_width();
  const std::size_t size = own_width() * own_.stride();
  const std::size_t known = own_.rows();
  own_.reshape(std::max(known, first + own_width()), own_.columns());
  for (std::size_t row = known; row < first; row += own_width())
    std::copy_n(own_[0], size, own_[row]);
  std::fill_n(own_[first], size, 0.0F);
  write_block(block, models, of_chance, of_size);
}

bool Scorer::fits(const Layout& layout) const {
  const std::size_t own = layout.context_width();
  const std::size_t width = layout.width();
  if (knows_nothing()) return sketch_.rows() == 0;
  return shared_.rows() == width && shared_.columns() == head_count + width &&
         own_.columns() == head_count + own && own_.rows() >= own && own_.rows() % own == 0 &&
         (has_sketch(width, own) ? sketch_.rows() == width &&
                                       sketch_.columns() == head_count + CovarianceSum::projections
                                 : sketch_.rows() == 0);
}

}  // namespace tailwise
