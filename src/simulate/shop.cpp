#include <algorithm>
#include <array>
#include <cmath>

#include <boost/random/exponential_distribution.hpp>
#include <boost/random/normal_distribution.hpp>

#include "base/random.hpp"
#include "linalg/vector.hpp"
#include "model/link.hpp"
#include "tailwise/environment.hpp"

namespace tailwise {
namespace {

// A visitor is: 1, on a phone, from an advert, from an e-mail, and earlier visits from 0 to 9.
constexpr std::size_t traits = 5;
using Visitor = std::array<double, traits>;
constexpr double phone_share = 0.6;
constexpr double advert_share = 0.3;
constexpr double email_share = 0.2;
constexpr Visitor trait_means = {0, phone_share, advert_share, email_share, 4.5};
constexpr Visitor trait_deviations = {1, 0.49, 0.46, 0.4, 2.87};
constexpr double longest_standardised = 3.11;

struct Promotion {
  const char* name;
  Visitor log_odds;  // of an order, for each trait
  double order;      // the mean of an ordinary order
};

constexpr std::array<Promotion, 4> offers = {{
    {.name = "nothing", .log_odds = {-2.9, -0.3, -0.4, 0.3, 0.10}, .order = 50},
    {.name = "coupon", .log_odds = {-2.2, -0.3, 0.5, 0.0, -0.05}, .order = 40},
    {.name = "free shipping", .log_odds = {-2.9, 0.6, -0.4, 0.1, 0.05}, .order = 45},
    {.name = "bundle", .log_odds = {-3.4, -0.8, -0.5, 0.6, 0.16}, .order = 75},
}};
static_assert(Shop::dimension == offers.size() * traits);

// Orders are lognormal. A few are bulk orders, larger by a Pareto factor of infinite variance.
constexpr double order_sigma = 0.6;
constexpr double bulk_share = 0.03;
constexpr double bulk_least = 8;
constexpr double bulk_index = 1.5;
constexpr double bulk_lift = 1 + (bulk_share * ((bulk_least * bulk_index / (bulk_index - 1)) - 1));

class ShopRun final : public Environment {
 public:
  explicit ShopRun(std::uint64_t seed)
      : visitor_random_(combine(seed, 0)), order_random_(combine(seed, 1)) {}

  Round next_round() override {
    const bool phone = visitor_random_.uniform() < phone_share;
    const double source = visitor_random_.uniform();
    const bool advert = source < advert_share;
    const bool email = source >= 1 - email_share;
    const double visits = std::floor(10 * visitor_random_.uniform());
    const char* unpaid = email ? "e-mail" : "search";
    context_.clear();
    context_.add("device", phone ? "phone" : "desktop");
    context_.add("source", advert ? "advert" : unpaid);
    context_.add("visits", visits);

    const Visitor visitor = {1, phone ? 1.0 : 0.0, advert ? 1.0 : 0.0, email ? 1.0 : 0.0, visits};
    for (std::size_t k = 0; k < offers.size(); ++k) {
      chances_[k] = link_mean(Link::logistic, dot(visitor, offers[k].log_odds.data()));
      means_[k] = chances_[k] * offers[k].order * bulk_lift;
      for (std::size_t j = 0; j < traits; ++j) {
        matrix_[(k * Shop::dimension) + (k * traits) + j] =
            (visitor[j] - trait_means[j]) / (trait_deviations[j] * longest_standardised);
      }
    }
    return {.actions = &named_, .means = means_, .context = &context_, .arms = &arms_};
  }

  void pull(std::size_t index, std::span<double> rewards) override {
    for (double& reward : rewards) {
      // The same luck for a visitor whatever the offer, so that learners differ by their choices.
      Random random(order_random_());
      reward = 0;
      if (random.uniform() >= chances_[index]) continue;
      const double size =
          boost::random::normal_distribution<>(-order_sigma * order_sigma / 2, order_sigma)(random);
      reward = offers[index].order * std::exp(size);
      if (random.uniform() >= bulk_share) continue;
      reward *=
          bulk_least * std::exp(boost::random::exponential_distribution<>(bulk_index)(random));
    }
  }

 private:
  Random visitor_random_, order_random_;
  Features context_;
  Offer named_{offers[0].name, offers[1].name, offers[2].name, offers[3].name};
  std::array<double, offers.size() * Shop::dimension> matrix_{};
  Offer arms_{matrix_, Shop::dimension};
  std::array<double, offers.size()> chances_{}, means_{};
};

}  // namespace

std::unique_ptr<Environment> Shop::start(std::uint64_t seed) {
  return std::make_unique<ShopRun>(seed);
}

}  // namespace tailwise
