#include "explore/scores.hpp"

#include <cstdint>

#include "linalg/vectorized.hpp"

namespace tailwise {

void Scores::resize(std::size_t actions) {
  count = actions;
  for (auto* line : {&means, &errors, &doubts}) line->resize(padded<float>(actions));
}

void Scores::close_padding() {
  const std::size_t last = means.size() - lane_count;
  vectorized([used = static_cast<std::uint32_t>(count - last), each = &means[last],
              of_each = &errors[last]] {
    for_padded(lane_count, [=](std::size_t k, std::size_t) {
      const bool is_used = static_cast<std::uint32_t>(k) < used;
      const float mean = each[k];
      const float error = of_each[k];
      each[k] = is_used ? mean : closed;
      of_each[k] = is_used ? error : 1;
    });
  });
}

void Scores::expected(double sign, std::span<double> expectations) const {
  vectorized([count = count, from = sign * base, step = sign * unit, given = means.data(),
              each = expectations.data()] {
    for (std::size_t k = 0; k < count; ++k) {
      each[k] = lesser(greater(from + (step * given[k]), -1e308), 1e308);
    }
  });
}

}  // namespace tailwise
