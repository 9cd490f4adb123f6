// Microseconds a round, choose and learn, through the public C++ interface. run.py runs it.
//
//     tailwise_round Bandit|CRTM|batch ACTIONS FEATURES CONTEXT ROUNDS
//
// With 0 features, the actions are ids. `batch` times only `choose_many`, on ids and a table of
// ROUNDS rows, with a Bandit that has learnt.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>
#include <limits>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <boost/random/normal_distribution.hpp>
#include <boost/random/student_t_distribution.hpp>

#include "base/random.hpp"
#include "tailwise/bandit.hpp"
#include "tailwise/linear.hpp"

namespace {

using std::size_t;

std::vector<double> unit_rows(size_t count, size_t dimension, tailwise::Random& random) {
  std::vector<double> rows(count * dimension);
  boost::random::normal_distribution<> normal;
  for (size_t i = 0; i < count; ++i) {
    const auto row = std::span(rows).subspan(i * dimension, dimension);
    std::ranges::generate(row, [&] { return normal(random); });
    const double length = std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0));
    for (double& value : row) value /= length;
  }
  return rows;
}

struct Shape {
  size_t actions, features, context, rounds;
};

std::unique_ptr<tailwise::Learner> make_learner(const std::string& name, const Shape& shape) {
  if (name == "CRTM") {
    tailwise::LinearOptions options;
    options.dimension = shape.features;
    options.horizon = static_cast<decltype(options.horizon)>(shape.rounds);
    return std::make_unique<tailwise::CRTM>(options);
  }
  tailwise::BanditOptions options;
  options.seed = 0;
  return std::make_unique<tailwise::Bandit>(options);
}

tailwise::Offer numbered(size_t count) {
  std::vector<std::string> names(count);
  for (size_t k = 0; k < count; ++k) names[k] = std::to_string(k);
  return tailwise::Offer(names);
}

double microseconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

double time_rounds(tailwise::Learner& learner, const Shape& shape) {
  const auto [count, width, context_size, rounds] = shape;
  tailwise::Random random(0);
  const size_t pool = std::clamp<size_t>(2'000'000 / (count * std::max<size_t>(width, 1)), 2, 1000);
  const std::vector<double> arms = unit_rows(pool * count, width, random);
  const std::vector<double> contexts = unit_rows(pool, context_size, random);
  std::vector<double> noise(rounds);
  std::ranges::generate(noise, [&] { return boost::random::student_t_distribution<>(3)(random); });
  std::vector<double> id_means(count);
  for (size_t k = 0; k < count; ++k) id_means[k] = std::sin(k % 97);
  const tailwise::Offer ids = numbered(count);

  const auto start = std::chrono::steady_clock::now();
  for (size_t round = 0, at = 0; round < rounds; ++round, at = at + 1 == pool ? 0 : at + 1) {
    const auto offer = std::span(arms).subspan(at * count * width, count * width);
    const auto context = std::span(contexts).subspan(at * context_size, context_size);
    auto decision = width == 0 ? learner.choose(ids, tailwise::Features(context))
                               : learner.choose({offer, width}, tailwise::Features(context));
    const size_t k = decision.index;
    double mean = 0;
    if (width == 0) {
      mean = context.empty() ? id_means[k] : context[k % context_size];
    } else {
      mean = offer[k * width] + (context.empty() ? 0 : offer[(k * width) + 1] * context[0]);
    }
    learner.learn(decision, mean + noise[round]);
  }
  return microseconds_since(start) / static_cast<double>(rounds);
}

class Contexts final : public tailwise::Table {
 public:
  Contexts(std::vector<double> values, size_t width) : values_(std::move(values)), width_(width) {}
  [[nodiscard]] size_t size() const override { return values_.size() / width_; }
  void read(size_t index, tailwise::Features& row) const override {
    row.assign(std::span(values_).subspan(index * width_, width_));
  }

 private:
  std::vector<double> values_;
  size_t width_;
};

double time_batch(const Shape& shape) {
  tailwise::Bandit bandit;
  time_rounds(bandit,
              {.actions = shape.actions, .features = 0, .context = shape.context, .rounds = 5000});
  tailwise::Random random(1);
  const Contexts contexts(unit_rows(shape.rounds, shape.context, random), shape.context);
  const tailwise::Offer ids = numbered(shape.actions);
  double best = std::numeric_limits<double>::infinity();
  for (int run = 0; run < 5; ++run) {
    const auto start = std::chrono::steady_clock::now();
    static_cast<void>(bandit.choose_many(ids, contexts));
    best = std::min(best, microseconds_since(start));
  }
  return best / static_cast<double>(shape.rounds);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const Shape shape{.actions = std::stoul(words.at(1)),
                    .features = std::stoul(words.at(2)),
                    .context = std::stoul(words.at(3)),
                    .rounds = std::stoul(words.at(4))};
  std::cout << (words.at(0) == "batch" ? time_batch(shape)
                                       : time_rounds(*make_learner(words.at(0), shape), shape))
            << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what()
            << "\nusage: tailwise_round Bandit|CRTM|batch ACTIONS FEATURES CONTEXT ROUNDS\n";
  return 2;
}
