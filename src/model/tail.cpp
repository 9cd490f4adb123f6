// Each band is regressed on the features, and a Bayes factor says whether the actions matter to it.
// The band with the best case is believed first. A reward that reaches it often goes on to the
// bands beyond, so it speaks for their share too: it counts rare events, where they would weigh
// them, with far more noise. What it does not explain of the others stays open for the next turn.
// Believing every band therefore gives least squares, and believing none gives the robust fit.
#include "model/tail.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "linalg/vector.hpp"
#include "model/prior.hpp"
#include "model/ridge.hpp"

namespace tailwise {
namespace {

using PerBand = Bands::PerBand;

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

// A posterior probability, sharpened: a band that is probably noise should add nothing at all.
double belief(double log_odds) {
  const double value = sigmoid(3 * log_odds);
  return value < 0.02 ? 0 : value;
}

// The case for one band.
struct Claim {
  std::size_t band = 0;
  double noise = 0;   // the variance of what is left of it
  double effect = 0;  // the standard deviation that the features would cause in it, if any
  double factor = 0;  // the change in the mean reward that goes with a unit change in it
  Coefficients by_actions, by_context;
  double actions_odds = 0, context_odds = 0;  // logarithms
  double open_chance = 0;                     // that the actions matter, as exploration sees it
};

class Hearing {
 public:
  Hearing(const Bands& bands, const Sums& sums, std::size_t first_target, const Layout& layout,
          double body_signal)
      : bands_(&bands),
        sums_(&sums),
        layout_(&layout),
        first_target_(first_target),
        weight_(sums.shared().weight()),
        body_signal_(body_signal) {
    for (std::size_t band = 0; band < Bands::count; ++band) {
      means_[band] = sums.shared().moments[first_target + band][0] / weight_;
      tail_.level += means_[band];
      // A lone reward counts as far as the first band that no other reaches, and no further.
      if (bands.events(band) < 1.5) break;
      left_[band][band] = 1;
      open_.push_back(band);
    }
  }

  Tail verdict() && {
    while (hear_best_claim()) {
    }
    tail_.noise = covariance(believed_, believed_);
    return std::move(tail_);
  }

 private:
  // Of two weighted sums of the bands.
  [[nodiscard]] double covariance(const PerBand& first, const PerBand& second) const {
    double sum = 0;
    for (std::size_t j = 0; j < Bands::count; ++j) {
      for (std::size_t k = 0; first[j] != 0 && k < Bands::count; ++k) {
        sum += first[j] * second[k] * ((bands_->product(j, k) / weight_) - (means_[j] * means_[k]));
      }
    }
    return sum;
  }

  // The regression of band `other` on `band`. It is discounted by the share of the events that go
  // on that far, so that common events cannot vouch for a few glitches beyond them.
  [[nodiscard]] double implied(std::size_t other, std::size_t band, double noise) const {
    const double overlap = std::min(1.0, bands_->events(other) / bands_->events(band));
    return overlap * covariance(left_[other], left_[band]) / noise;
  }

  // 1 if the band's rewards all lie on one side. If they cancel, their rate hardly moves the mean.
  [[nodiscard]] double one_sidedness(std::size_t band) const {
    return std::min(1.0, std::abs(means_[band]) * weight_ / bands_->sizes(band));
  }

  [[nodiscard]] double likely_effect(std::size_t band, double noise) const {
    const double size = bands_->sizes(band) / weight_;
    // The first band holds the gap between the robust centre and the mean, which may be as large as
    // the centre's own differences. In the others, features would change the rate by a good factor.
    if (band == 0) return std::sqrt(square(0.3 * size) + (std::min(body_signal_, noise) / 2));
    return 0.7 * size * std::lerp(0.3, 1.0, one_sidedness(band));
  }

  // The log odds against the actions before any evidence. Jackpots that stand apart from the other
  // rewards, on one side, may well have a cause of their own. A tail that thins out band by band,
  // or on both sides, is more likely the noise going on.
  [[nodiscard]] double doubt(std::size_t band) const {
    if (band == 0) return 2;
    const double passing = std::max(bands_->events(band + 1) / bands_->events(band),
                                    band > 1 ? bands_->events(band) / bands_->events(band - 1) : 0);
    const double apart = std::clamp((passing / 0.3) - 1, 0.0, 1.0);
    return -0.5 + (2 * (1 - one_sidedness(band))) + (2.5 * (1 - apart));
  }

  [[nodiscard]] Claim claim_of(std::size_t band, double noise) const {
    Claim claim;
    claim.band = band;
    claim.noise = noise;
    claim.effect = likely_effect(band, noise);
    for (const std::size_t other : open_) claim.factor += implied(other, band, noise);

    Response response{.mix = std::vector<double>(first_target_),
                      .offset = dot(means_, left_[band].data())};
    response.mix.insert(response.mix.end(), left_[band].begin(), left_[band].end());
    PerColumn ridge = Prior(*layout_, square(claim.effect), 0.5).ridge(noise, weight_);
    const auto log_evidence = [&](Coefficients& coefficients) {
      Ridge solver(*sums_, ridge, response);
      coefficients = std::move(solver.coefficients);
      return ((solver.explained / noise) - solver.complexity(ridge)) / 2;
    };
    const double actions = log_evidence(claim.by_actions);
    ridge.own.clear();
    ridge.shared.resize(layout_->context_width());
    const double context = log_evidence(claim.by_context);
    ridge.shared.resize(1);
    Coefficients constant;
    const double nothing = log_evidence(constant);

    // A band that would overturn the robust fit needs more evidence than one that would nudge it.
    const double stakes =
        1.2 * std::log1p(square(claim.effect * claim.factor) / (8 * body_signal_));
    const double bayes_factor = actions - std::max(context, nothing);
    claim.actions_odds = bayes_factor - doubt(band) - stakes;
    claim.context_odds = context - nothing - stakes - 1;
    claim.open_chance = sigmoid(bayes_factor - doubt(band));
    return claim;
  }

  // Returns whether a band was believed, so that the others must be heard again without its part.
  bool hear_best_claim() {
    std::vector<Claim> claims;
    for (const std::size_t band : open_) {
      const double noise = covariance(left_[band], left_[band]);
      const bool has_rest = noise > 1e-4 * bands_->product(band, band) / weight_;
      if (bands_->events(band) >= 3 && has_rest) claims.push_back(claim_of(band, noise));
    }
    if (claims.empty()) return false;
    const Claim& best = *std::ranges::max_element(claims, {}, [](const Claim& claim) {
      return belief(claim.actions_odds) > 0 ? std::pair(1, claim.actions_odds)
                                            : std::pair(0, claim.context_odds);
    });
    const double in_actions = belief(best.actions_odds);
    const double in_context = (1 - in_actions) * belief(best.context_odds);
    if (in_actions > 0) tail_.coefficients.add(in_actions * best.factor, best.by_actions);
    if (in_context > 0) tail_.coefficients.add(in_context * best.factor, best.by_context);
    add_multiple(believed_, in_actions * best.factor, left_[best.band].data());

    if (in_actions < 0.5) {
      const auto signal = [](const Claim& c) {
        return c.open_chance * square(c.effect * c.factor);
      };
      const Claim& doubtful = *std::ranges::max_element(claims, {}, signal);
      tail_.open_signal = (1 - in_actions) * signal(doubtful);
      tail_.open_noise = tail_.open_signal * doubtful.noise / square(doubtful.effect);
      // While events are few, no affordable share of the traffic would meet enough of them.
      tail_.open_rewards = weight_ * std::clamp((bands_->events(doubtful.band) - 8) / 60, 0.0, 0.5);
      return false;
    }
    std::erase(open_, best.band);
    for (const std::size_t other : open_) {
      add_multiple(left_[other], -implied(other, best.band, best.noise), left_[best.band].data());
    }
    return true;
  }

  const Bands* bands_;
  const Sums* sums_;
  const Layout* layout_;
  std::size_t first_target_;
  double weight_, body_signal_;
  PerBand means_{};
  std::array<PerBand, Bands::count> left_{};  // of each band, as a weighted sum of all of them
  PerBand believed_{};
  std::vector<std::size_t> open_;
  Tail tail_;
};

}  // namespace

double Tail::open_variance(const Sums& sums, std::size_t block) const {
  const double hope = block < hopes.size() ? hopes[block] : 0;
  const double rewards = sums.has_block(block) ? sums.blocks()[block].weight() : 0;
  const double spent = rewards * static_cast<double>(sums.blocks().size());
  if (!(open_signal > 0 && spent < open_rewards)) return hope;
  return hope + ((1 - (spent / open_rewards)) / ((1 / open_signal) + (rewards / open_noise)));
}

Tail judge_tail(const Bands& bands, const Sums& sums, std::size_t first_target,
                const Layout& layout, double body_signal) {
  if (!(sums.shared().weight() > 0)) return {};
  return Hearing(bands, sums, first_target, layout, body_signal).verdict();
}

}  // namespace tailwise
