#include "linear/shortlist.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <vector>

#include "base/random.hpp"
#include "linalg/vector.hpp"

namespace tailwise::linear {
namespace {

constexpr std::size_t dimension = 25;
constexpr std::size_t count = 131;

// Arms of several lengths. With a small `spread` they differ by less than single precision shows,
// and with none they tie.
std::vector<double> draw_arms(Random& random, double spread) {
  std::vector<double> arms(count * dimension);
  for (std::size_t i = 0; i < arms.size(); ++i) {
    const double fresh = (random.uniform() - 0.5) * (i / dimension % 3 == 0 ? 0.4 : 0.3);
    arms[i] = i < dimension ? fresh : ((1 - spread) * arms[i % dimension]) + (spread * fresh);
  }
  return arms;
}

void expect_the_choices_of_scoring_all(double ridge, double radius) {
  Random random(0);
  Ellipsoid region(dimension, ridge);
  Shortlist shortlist(ridge);
  Matrix<double> scores;
  std::vector<double> lengths(count);
  std::vector<double> bounds(count);
  for (std::uint64_t step = 0; step < 500; ++step) {
    const std::vector<double> matrix = draw_arms(random, std::array{1.0, 1.0, 1e-7, 0.0}[step % 4]);
    region.score(matrix, scores);
    for (std::size_t k = 0; k < count; ++k) {
      bounds[k] = scores[0][k] + (radius * std::sqrt(scores[head_count][k]));
    }
    region.predict(matrix, scores, lengths.data());
    const Arms arms{.matrix = matrix,
                    .squared_lengths = lengths,
                    .means = {scores[0], count},
                    .radius = radius};
    const std::size_t chosen = shortlist.best(region, step, arms);
    ASSERT_EQ(chosen, argmax(bounds))
        << "ridge " << ridge << ", radius " << radius << ", step " << step;
    region.probe(std::span(matrix).subspan(chosen * dimension, dimension));
    region.add_probed(1);
    region.move_centre(
        [&](std::span<double> centre) { centre[step % dimension] = random.uniform() - 0.5; });
  }
}

TEST(ShortlistTest, ChoosesAsScoringEveryArmDoes) {
  for (const double ridge : {1e-9, 1.0, 1e12}) {
    for (const double radius : {0.0, 2.0, 1e7}) expect_the_choices_of_scoring_all(ridge, radius);
  }
}

}  // namespace
}  // namespace tailwise::linear
