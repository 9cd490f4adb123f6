// Three simulated backends. In a real service this file is your network call.
#pragma once

#include <cmath>
#include <cstddef>
#include <random>
#include <string>
#include <string_view>

struct Request {
  std::string region;
  std::size_t kilobytes;
};

inline Request next_request(std::mt19937_64& random) {
  return {.region = std::bernoulli_distribution(0.6)(random) ? "europe" : "america",
          .kilobytes = std::uniform_int_distribution<std::size_t>(1, 200)(random)};
}

/// "paris" and "ohio" are quick for their own region, and "spare" is middling for both. Any of them
/// may stall, with a tail of infinite variance. An overloaded "paris" is slower, and stalls twenty
/// times as often.
inline double response_ms(std::string_view backend, const Request& request, bool overloaded,
                          std::mt19937_64& random) {
  const bool near = backend == (request.region == "europe" ? "paris" : "ohio");
  const double far_ms = backend == "spare" ? 50 : 100;
  const bool slow = overloaded && backend == "paris";
  const double usual_ms =
      (near ? 20 : far_ms) + (slow ? 60 : 0) + (0.05 * static_cast<double>(request.kilobytes));
  const bool stalls = std::bernoulli_distribution(slow ? 0.2 : 0.01)(random);
  const double stall_ms = stalls ? 300 * std::exp(std::exponential_distribution(1.2)(random)) : 0;
  return (usual_ms * std::lognormal_distribution(0.0, 0.25)(random)) + stall_ms;
}
