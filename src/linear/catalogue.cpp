#include "linear/catalogue.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/names.hpp"
#include "model/link.hpp"
#include "tailwise/limits.hpp"

namespace tailwise {
namespace linear {
namespace {

// In the order of Algorithm.
// clang-format off
constexpr std::array<Entry, algorithm_count> entries = {{
    {.name = "CRTM", .make = make_crtm,
     .description = "Online Newton steps on rewards that are zeroed past a threshold.",
     .any_link = true, .raw_moment = true},
    {.name = "CRMM", .make = make_crmm,
     .description = "Online Newton steps on the median of several pulls, for symmetric noise.",
     .any_link = true, .repeats = true},
    {.name = "HvtUCB", .make = make_hvt_ucb,
     .description = "One-pass Huber regression."},
    {.name = "OL2M", .make = make_ol2m,
     .description = "Online Newton steps on raw rewards.", .any_link = true},
    {.name = "GLOC", .make = make_gloc,
     .description = "Ridge regression on an online learner's predictions.", .any_link = true},
    {.name = "OL2M_mom", .make = make_ol2m_mom,
     .description = "OL2M on the mean of medians of many pulls.",
     .any_link = true, .repeats = true},
    {.name = "GLOC_mom", .make = make_gloc_mom,
     .description = "GLOC on the mean of medians of many pulls.",
     .any_link = true, .repeats = true},
    {.name = "TOFU", .make = make_tofu,
     .description = "Truncates the whole history again in each round, along each axis.",
     .raw_moment = true},
    {.name = "MENU", .make = make_menu,
     .description = "The most central of many ridge estimates.", .repeats = true},
    {.name = "BTC", .make = make_btc,
     .description = "Truncates the whole history again in each round, for each arm.",
     .raw_moment = true},
    {.name = "BMM", .make = make_bmm,
     .description = "The median prediction of many ridge estimates.", .repeats = true},
    {.name = "CRT", .make = make_crt,
     .description = "Ridge regression on rewards that are zeroed past a growing threshold.",
     .raw_moment = true},
    {.name = "MoM", .make = make_mom,
     .description = "Ridge regression on the median of means of a batch.", .repeats = true},
    {.name = "LinUCB", .make = make_lin_ucb,
     .description = "Ridge regression with an upper confidence bound."},
    {.name = "LinTS", .make = make_lin_ts,
     .description = "Linear Thompson sampling."},
}};
// clang-format on

template <Algorithm algorithm>
std::unique_ptr<LinearLearner> construct(const LinearOptions& options) {
  return std::make_unique<LinearLearnerOf<algorithm>>(options);
}

}  // namespace

const Entry& entry(Algorithm algorithm) { return entries.at(static_cast<std::size_t>(algorithm)); }

}  // namespace linear

Algorithm parse_algorithm(std::string_view name) {
  std::array<std::string_view, algorithm_count> names;
  std::ranges::transform(linear::entries, names.begin(), &linear::Entry::name);
  return parse_name<Algorithm>("the algorithm", name, names);
}

std::string_view to_string(Algorithm algorithm) { return linear::entry(algorithm).name; }

std::unique_ptr<LinearLearner> make_learner(Algorithm algorithm, const LinearOptions& options) {
  constexpr auto constructors = []<std::size_t... index>(std::index_sequence<index...>) {
    return std::array{linear::construct<static_cast<Algorithm>(index)>...};
  }(std::make_index_sequence<algorithm_count>());
  return constructors.at(static_cast<std::size_t>(algorithm))(options);
}

// The outer ends of the ranges keep every intermediate number finite.
void LinearOptions::validate(Algorithm algorithm) const {
  const linear::Entry& entry = linear::entry(algorithm);
  check_between("dimension", static_cast<double>(dimension), 1, limits::vector_size);
  check_between("horizon", static_cast<double>(horizon), 1, 1e15);
  check_norm_bound("norm_bound", norm_bound, link);
  if (link != Link::identity && !entry.any_link) {
    fail("link is ", in_quotes(to_string(link)), ", and ", entry.name,
         " is linear; use 'identity', or an algorithm such as CRTM that takes any link.");
  }
  if (!(epsilon > 0 && epsilon <= 1)) {
    fail("epsilon is ", epsilon,
         "; it must be above 0 and at most 1. Use 1 if the variance is finite.");
  }
  check_between("moment", moment, 1e-30, 1e30);
  check_between("ridge", ridge, 1e-9, 1e12);
  if (!(delta >= 1e-100 && delta < 1)) {
    fail("delta is ", delta, "; it must be a chance from 1e-100 to below 1, such as 0.01.");
  }
  if (const double* given = std::get_if<double>(&radius)) check_between("radius", *given, 0, 1e30);
  check_between("radius_scale", radius_scale, 0, 1e30);
  if (pulls && !entry.repeats) {
    fail("pulls is ", *pulls, ", but ", entry.name, " pulls once in a decision; leave it out.");
  }
}

}  // namespace tailwise
