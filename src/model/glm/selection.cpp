// Histograms and one matrix of products give every candidate a rough score in a single pass. The
// best few are then scored exactly, by what they add to the columns that they are made of.
#include "model/glm/selection.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

#include "base/key_map.hpp"
#include "base/tuning.hpp"
#include "linalg/vector.hpp"
#include "linalg/vectorized.hpp"

namespace tailwise {
namespace {

constexpr std::size_t most_columns = 32;  // that are looked at in one turn
constexpr std::size_t most_groups = 16;   // of ids that are told apart; the others share the last
constexpr std::size_t bin_count = 32;     // from -2 to 2 standard deviations
constexpr float bins_of_unit = 8;
constexpr std::size_t finalists = 2;  // of each kind
constexpr double beyond = 1e30;
constexpr double band_cost =
    2.5 * std::numbers::ln2;  // the log of the root of the bins, for a second end

double edge_of(std::size_t bin) {
  if (bin == 0 || bin == bin_count) return bin == 0 ? -beyond : beyond;
  return (static_cast<double>(bin) - (bin_count / 2.0)) / bins_of_unit;
}

struct Candidate {
  Term term;
  std::size_t first = 0, second = 0;  // its columns' places in a row
  double score = 0;
};

// The log Bayes factor of a standardised term, with a coefficient for each group around a shared
// one.
class RoughEvidence {
 public:
  explicit RoughEvidence(double variance) : variance_(variance) {}
  void add(double precision, double score) {
    const double kept = 1 / (1 + (variance_ * std::max(precision, 0.0)));
    squares_ += variance_ * score * score * kept;
    shrinkage_ *= kept;
    all_ = {.precision = all_.precision + precision, .score = all_.score + score};
  }
  [[nodiscard]] double log_factor() const {
    const double spread = 1 + (variance_ * std::max(all_.precision, 0.0));
    const double shared = (variance_ * square(all_.score) / spread) - std::log(spread);
    return std::max(squares_ + std::log(shrinkage_ + 1e-300), shared) / 2;
  }

 private:
  double variance_, squares_ = 0, shrinkage_ = 1;
  Likelihood all_;
};

class Selection {
 public:
  Selection(const Examples& examples, const Encoder& encoder, bool of_action,
            std::span<const Likelihood> residuals, double signal, std::uint64_t turn)
      : rows_(of_action ? &examples.actions() : &examples.contexts()),
        encoder_(&encoder),
        residuals_(residuals),
        variance_(tuning::minor_share * signal),
        groups_(examples.size()) {
    for (std::size_t j = 0; j < encoder.columns().size(); ++j) {
      if (encoder.columns()[j].variance > 0) places_.push_back(1 + j);
    }
    if (places_.size() > most_columns) {
      std::ranges::sort(places_, {}, [&](std::size_t place) { return combine(turn, place); });
      places_.resize(most_columns);
      std::ranges::sort(places_);
    }
    if (!of_action) assign_groups(examples);
  }

  std::vector<Term> run() {
    if (places_.empty()) return {};
    tally();
    const auto columns = static_cast<double>(encoder_->columns().size());
    std::vector<Term> terms;
    const auto admit = [&](const std::vector<Candidate>& candidates, double count) {
      const double cost = tuning::admission_cost * std::log(count);
      for (Candidate candidate : candidates) {
        const bool is_known =
            std::ranges::count(encoder_->terms(), candidate.term.identity(), &Term::identity) > 0;
        if (!is_known && candidate.score > cost / 2 && exact_evidence(candidate) > cost)
          terms.push_back(candidate.term);
      }
    };
    admit(best_intervals(), columns * bin_count);
    admit(best_products(), columns * (columns + 8));
    return terms;
  }

 private:
  using Bins = std::array<Likelihood, bin_count>;

  [[nodiscard]] const Column& column(std::size_t index) const {
    return encoder_->columns()[places_[index] - 1];
  }
  [[nodiscard]] bool is_number(std::size_t index) const {
    return column(index).kind <= Column::Kind::logarithm;
  }

  void assign_groups(const Examples& examples) {
    std::vector<std::pair<double, std::size_t>> traffic;
    for (std::size_t i = 0; i < examples.size(); ++i) {
      const std::size_t place = examples.all[i].block + 1;
      while (traffic.size() <= place) traffic.emplace_back(0, traffic.size());
      traffic[place].first += residuals_[i].precision;
    }
    std::ranges::sort(traffic, std::greater());
    std::vector<std::uint8_t> group_of(traffic.size(), most_groups - 1);
    for (std::uint8_t rank = 0;
         rank < std::min(traffic.size(), most_groups) && traffic[rank].first > 0; ++rank) {
      group_of[traffic[rank].second] = rank;
      group_count_ = rank + 1U;
    }
    for (std::size_t i = 0; i < examples.size(); ++i)
      groups_[i] = group_of[examples.all[i].block + 1];
  }

  void tally() {
    const std::size_t count = places_.size();
    const auto numbers =
        static_cast<std::size_t>(std::ranges::count_if(places_, [&](std::size_t place) {
          return encoder_->columns()[place - 1].kind <= Column::Kind::logarithm;
        }));
    histograms_.resize(group_count_ * count);
    products_.assign(group_count_, Matrix<float>(count, count));
    weights_.resize(group_count_);
    std::array<float, most_columns> x{};
    std::array<std::int32_t, most_columns> bins{};
    vectorized([&] {
      for (std::size_t i = 0; i < residuals_.size(); ++i) {
        const Likelihood residual = residuals_[i];
        if (residual.precision == 0) continue;
        for (std::size_t j = 0; j < count; ++j) x[j] = (*rows_)[i][places_[j]];
        for_padded(count, [&](std::size_t j, std::size_t) {
          const float bin = (x[j] * bins_of_unit) + (bin_count / 2.0F);
          bins[j] = static_cast<std::int32_t>(lesser(greater(bin, 0.0F), bin_count - 1.0F));
        });
        weights_[groups_[i]] += residual.precision;
        Bins* const histograms = &histograms_[groups_[i] * count];
        for (std::size_t j = 0; j < numbers; ++j) {
          Likelihood& bin = histograms[j][static_cast<std::size_t>(bins[j])];
          bin = {.precision = bin.precision + residual.precision,
                 .score = bin.score + residual.score};
        }
        for (std::size_t j = 0; j < count; ++j) {
          for_padded(j + 1, [&, sums = products_[groups_[i]][j],
                             factor = static_cast<float>(residual.score) * x[j]](
                                std::size_t k, std::size_t) { sums[k] += factor * x[k]; });
        }
      }
    });
  }

  // One group's histogram of a column, added up from the left, with the line through it taken out.
  struct Cumulative {
    std::array<double, bin_count + 1> weight{}, lever{}, score{};
    double inverse_weight = 0;

    explicit Cumulative(const Bins& bins) {
      double moment = 0;
      double total = 0;
      for (std::size_t bin = 0; bin < bin_count; ++bin) {
        weight[bin + 1] = weight[bin] + bins[bin].precision;
        moment += bins[bin].precision * static_cast<double>(bin);
        total += bins[bin].score;
      }
      inverse_weight = 1 / (weight.back() + 1e-30);
      const auto x = [&](std::size_t bin) {
        return static_cast<double>(bin) - (moment * inverse_weight);
      };
      double squares = 1e-30;
      double along = 0;
      for (std::size_t bin = 0; bin < bin_count; ++bin) {
        squares += bins[bin].precision * square(x(bin));
        along += bins[bin].score * x(bin);
      }
      for (std::size_t bin = 0; bin < bin_count; ++bin) {
        const double fitted = (total * inverse_weight) + (along / squares * x(bin));
        lever[bin + 1] = lever[bin] + (bins[bin].precision * x(bin) / std::sqrt(squares));
        score[bin + 1] = score[bin] + bins[bin].score - (bins[bin].precision * fitted);
      }
    }
  };

  // The best interval of a column whose ends are multiples of `step` bins.
  [[nodiscard]] Candidate best_interval(std::size_t index, std::size_t step) const {
    std::vector<Cumulative> sums;
    sums.reserve(group_count_);
    for (std::size_t group = 0; group < group_count_; ++group) {
      sums.emplace_back(histograms_[(group * places_.size()) + index]);
    }
    const double all = std::reduce(weights_.begin(), weights_.end());
    Candidate best{.term = {}, .first = places_[index], .second = places_[index], .score = -beyond};
    for (std::size_t low = step; low < bin_count; low += step) {
      for (std::size_t high = low + step; high <= bin_count; high += step) {
        double share = 0;
        for (const Cumulative& sum : sums) share += (sum.weight[high] - sum.weight[low]) / all;
        if (!(share > 0.01 && share < 0.99)) continue;
        RoughEvidence evidence(variance_ / std::max(share * (1 - share), tuning::rare_share));
        for (const Cumulative& sum : sums) {
          const double inside = sum.weight[high] - sum.weight[low];
          evidence.add((inside * (1 - (inside * sum.inverse_weight))) -
                           square(sum.lever[high] - sum.lever[low]),
                       sum.score[high] - sum.score[low]);
        }
        const double score = evidence.log_factor() - (high < bin_count ? band_cost : 0);
        if (score <= best.score) continue;
        best.score = score;
        best.term = {.kind = Term::Kind::interval,
                     .first = column(index).identity(),
                     .second = column(index).identity(),
                     .low = edge_of(low),
                     .high = edge_of(high)};
      }
    }
    return best;
  }

  static std::vector<Candidate> best_of(std::vector<Candidate> candidates) {
    const auto count = static_cast<std::ptrdiff_t>(std::min(finalists, candidates.size()));
    std::ranges::partial_sort(candidates, candidates.begin() + count, std::greater(),
                              &Candidate::score);
    candidates.resize(static_cast<std::size_t>(count));
    return candidates;
  }

  [[nodiscard]] std::vector<Candidate> best_intervals() const {
    KeyMap<Candidate> of_feature;  // a number and its logarithm have the same intervals
    for (std::size_t index = 0; index < places_.size() && is_number(index); ++index) {
      const Candidate coarse = best_interval(index, 4);
      const auto [known, is_new] = of_feature.emplace(column(index).name, coarse);
      if (coarse.score > known->second.score) known->second = coarse;
    }
    std::vector<Candidate> candidates;
    for (const auto& named : of_feature) candidates.push_back(named.second);
    std::ranges::sort(candidates, {}, &Candidate::first);
    candidates = best_of(std::move(candidates));
    for (Candidate& candidate : candidates) {
      const auto index = std::ranges::find(places_, candidate.first) - places_.begin();
      if (candidate.score > 1) candidate = best_interval(static_cast<std::size_t>(index), 1);
    }
    return candidates;
  }

  [[nodiscard]] std::vector<Candidate> best_products() const {
    std::vector<Candidate> candidates;
    for (std::size_t j = 0; j < places_.size(); ++j) {
      for (std::size_t k = 0; k <= j; ++k) {
        if (column(j).name == column(k).name && !(j == k && is_number(j))) continue;
        const double variance = column(j).variance * column(k).variance * (j == k ? 2 : 1);
        RoughEvidence evidence(variance_ / std::max(variance, tuning::rare_share));
        for (std::size_t group = 0; group < group_count_; ++group) {
          evidence.add(weights_[group] * variance, products_[group][j][k]);
        }
        const double score = evidence.log_factor();
        if (score <= 0) continue;
        candidates.push_back({.term = {.kind = Term::Kind::product,
                                       .first = column(k).identity(),
                                       .second = column(j).identity()},
                              .first = places_[k],
                              .second = places_[j],
                              .score = score});
      }
    }
    return best_of(std::move(candidates));
  }

  // Also standardises the term.
  double exact_evidence(Candidate& candidate) const {
    // For each group, the weighted products of 1, the two columns and the term, and their scores.
    constexpr std::size_t size = 4;
    std::vector<std::array<std::array<double, size + 1>, size>> sums(group_count_);
    for (std::size_t i = 0; i < residuals_.size(); ++i) {
      if (residuals_[i].precision == 0) continue;
      const float x = (*rows_)[i][candidate.first];
      const float y = (*rows_)[i][candidate.second];
      const std::array<double, size> values = {1, x, y, candidate.term.value(x, y)};
      for (std::size_t a = 0; a < size; ++a) {
        for (std::size_t b = 0; b < size; ++b)
          sums[groups_[i]][a][b] += residuals_[i].precision * values[a] * values[b];
        sums[groups_[i]][a][size] += residuals_[i].score * values[a];
      }
    }
    const auto mean_of = [&](std::size_t a, std::size_t b) {
      double sum = 0;
      for (const auto& of_group : sums) sum += of_group[a][b];
      return sum / std::reduce(weights_.begin(), weights_.end());
    };
    candidate.term.centre = mean_of(0, 3);
    const double variance = std::max(mean_of(3, 3) - square(mean_of(0, 3)), tuning::rare_share);
    candidate.term.inverse_scale = 1 / std::sqrt(variance);

    std::vector<Likelihood> family;
    for (auto& matrix : sums) {
      const double ridge = 1e-6 * matrix[0][0];
      for (std::size_t a = 0; a + 1 < size; ++a) {
        for (std::size_t b = a + 1; b < size; ++b) {
          add_multiple(matrix[b], -matrix[b][a] / (matrix[a][a] + ridge + 1e-30), matrix[a].data());
        }
      }
      family.push_back({.precision = std::max(matrix[3][3], 0.0), .score = matrix[3][size]});
    }
    VarianceEvidence evidence;
    evidence.add(family, variance_ / variance, variance_ / variance);
    const VarianceEvidence::OnGrid factors = evidence.log_factors();
    const bool is_band =
        candidate.term.kind == Term::Kind::interval && candidate.term.high < beyond;
    return std::ranges::max(std::span(factors).first(6)) - (is_band ? band_cost : 0);
  }

  const Matrix<float>* rows_;
  const Encoder* encoder_;
  std::span<const Likelihood> residuals_;
  double variance_;  // the guess for a standardised term
  std::vector<std::size_t> places_;
  std::vector<std::uint8_t> groups_;
  std::size_t group_count_ = 1;
  std::vector<double> weights_;
  std::vector<Bins> histograms_;
  std::vector<Matrix<float>> products_;
};

}  // namespace

std::vector<Term> select_terms(const Examples& examples, const Encoder& encoder, bool of_action,
                               std::span<const Likelihood> residuals, double signal,
                               std::uint64_t turn) {
  return Selection(examples, encoder, of_action, residuals, signal, turn).run();
}

std::vector<Term> default_curves(const Encoder& action) {
  std::vector<const Column*> numbers;
  for (const Column& column : action.columns()) {
    if (column.kind > Column::Kind::logarithm || column.variance == 0) continue;
    std::erase_if(numbers, [&](const Column* other) { return other->name == column.name; });
    numbers.push_back(&column);
  }
  std::vector<Term> terms;
  if (numbers.size() > 2) return terms;
  for (const Column* column : numbers) {
    for (const double centre : {-1.2, -0.4, 0.4, 1.2}) {
      terms.push_back({.kind = Term::Kind::bump,
                       .first = column->identity(),
                       .second = column->identity(),
                       .low = centre,
                       .high = tuning::bump_width,
                       .centre = 1.0 / 3,
                       .inverse_scale = 3});
    }
  }
  return terms;
}

}  // namespace tailwise
