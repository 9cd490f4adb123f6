// Routes requests to whichever backend answers soonest, while one of them degrades and recovers.
// It exits with 1 if one of its conclusions does not hold.
#include <algorithm>
#include <filesystem>
#include <future>
#include <iomanip>
#include <iostream>
#include <map>
#include <numeric>
#include <vector>

#include <tailwise/bandit.hpp>

#include "backends.hpp"

namespace {

constexpr double timeout_ms = 1000;
constexpr double ms_between_requests = 5;  // on each thread, on a simulated clock
constexpr int threads = 4;

struct Phase {
  int requests_a_thread;
  bool overloaded;
  std::uint64_t seed;
};

const tailwise::Offer backends{"paris", "ohio", "spare"};

// One thread's share of the traffic. It returns the mean response time.
double serve(tailwise::Bandit& router, Phase phase, int thread) {
  struct Call {
    tailwise::Decision decision;
    double ms;
  };
  std::mt19937_64 random((phase.seed * threads) + thread);
  std::multimap<double, Call> in_flight;  // by the time at which each ends
  const auto finish_calls = [&](double now) {
    while (!in_flight.empty() && in_flight.begin()->first <= now) {
      Call call = std::move(in_flight.extract(in_flight.begin()).mapped());
      router.learn(call.decision, call.ms);  // late, and out of order
    }
  };

  double total_ms = 0;
  double now = 0;
  for (int count = 0; count < phase.requests_a_thread; ++count) {
    finish_calls(now += ms_between_requests);
    const Request request = next_request(random);
    tailwise::Decision decision =
        router.choose(backends, {{"region", request.region}, {"kilobytes", request.kilobytes}});
    // A call that times out costs the timeout. Leaving it out would favour a backend that hangs.
    const double ms =
        std::min(response_ms(decision.action(), request, phase.overloaded, random), timeout_ms);
    total_ms += ms;
    in_flight.emplace(now + ms, Call{.decision = std::move(decision), .ms = ms});
  }
  finish_calls(now + timeout_ms);
  return total_ms / phase.requests_a_thread;
}

// All threads share one bandit, with no lock of their own.
double run_phase(tailwise::Bandit& router, Phase phase) {
  std::vector<std::future<double>> means;
  means.reserve(threads);
  for (int thread = 0; thread < threads; ++thread) {
    means.push_back(std::async(std::launch::async, serve, std::ref(router), phase, thread));
  }
  double sum = 0;
  for (auto& mean : means) sum += mean.get();
  return sum / threads;
}

struct Result {
  double healthy_ms, overloaded_ms, recovered_ms;
  double paris_after_restart;  // its chance of getting a request from Europe
};

Result run_service(const char* label, const tailwise::BanditOptions& options) {
  auto router = std::make_unique<tailwise::Bandit>(options);
  Result result{};
  result.healthy_ms =
      run_phase(*router, {.requests_a_thread = 20'000, .overloaded = false, .seed = 0});

  router->save("router.tw");
  router = tailwise::Bandit::load("router.tw");  // as the next process would
  std::filesystem::remove("router.tw");
  result.paris_after_restart =
      router->probabilities(backends, {{"region", "europe"}, {"kilobytes", 50}})[0];

  result.overloaded_ms =
      run_phase(*router, {.requests_a_thread = 5000, .overloaded = true, .seed = 1});
  result.recovered_ms =
      run_phase(*router, {.requests_a_thread = 5000, .overloaded = false, .seed = 2});
  std::cout << std::left << std::setw(18) << label << std::right << std::fixed
            << std::setprecision(1);
  for (const double mean : {result.healthy_ms, result.overloaded_ms, result.recovered_ms}) {
    std::cout << std::setw(12) << mean;
  }
  std::cout << '\n';
  return result;
}

bool conclude(bool holds, const char* claim) {
  std::cout << (holds ? "" : "NOT SO: ") << claim << '\n';
  return holds;
}

}  // namespace

int main() try {
  constexpr auto goal = tailwise::Goal::minimize;
  std::cout << "mean response, ms      healthy  overloaded   recovered\n";
  const Result even = run_service("even split", {.goal = goal, .explore_floor = 1});
  const Result routed = run_service("tailwise", {.goal = goal});

  std::cout << '\n';
  bool right = conclude(routed.healthy_ms < 0.65 * even.healthy_ms, "Routing beats an even split.");
  right &= conclude(routed.paris_after_restart > 0.9, "After a restart it still knows the way.");
  right &= conclude(routed.overloaded_ms < 0.65 * even.overloaded_ms,
                    "It leaves a backend that is overloaded.");
  right &=
      conclude(routed.recovered_ms < 0.75 * routed.overloaded_ms, "It returns once that recovers.");
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
