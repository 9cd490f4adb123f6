#include "linear.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include <cmath>
#include <utility>

#include "base/check.hpp"
#include "linear/catalogue.hpp"
#include "module.hpp"
#include "values.hpp"

namespace tailwise::python {
namespace {

using nb::literals::operator""_a;

decltype(LinearOptions::radius) read_radius(nb::handle radius) {
  if (radius.is_none()) return Radius::practical;
  if (!PyUnicode_Check(radius.ptr())) return to_number("radius", radius);
  if (text_of(radius) == "theory") return Radius::theory;
  fail("radius is ", describe(radius), "; give 'theory' or a number, or leave it out.");
}

template <Algorithm algorithm>
void bind_algorithm(nb::module_& module) {
  using Type = LinearLearnerOf<algorithm>;
  using nb::handle;
  const linear::Entry& entry = linear::entry(algorithm);
  const LinearOptions usual;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are literals
  nb::class_<Type, LinearLearner>(module, entry.name.data(), entry.description, nb::is_final())
      .def(
          "__init__",
          [](Type* learner, handle dimension, handle horizon, handle link, handle epsilon,
             handle moment, handle norm_bound, handle ridge, handle delta, handle radius,
             handle radius_scale, handle pulls, handle seed) {
            new (learner) Type({.dimension = to_count("dimension", dimension),
                                .horizon = to_horizon(horizon),
                                .link = parse_link(to_id("link", link)),
                                .epsilon = to_number("epsilon", epsilon),
                                .moment = to_number("moment", moment),
                                .norm_bound = to_number("norm_bound", norm_bound),
                                .ridge = to_number("ridge", ridge),
                                .delta = to_number("delta", delta),
                                .radius = read_radius(radius),
                                .radius_scale = to_number("radius_scale", radius_scale),
                                .pulls = optional_count("pulls", pulls),
                                .seed = optional_count("seed", seed)});
          },
          "dimension"_a.none(), "horizon"_a.none(), "link"_a.none() = to_string(usual.link),
          "epsilon"_a.none() = usual.epsilon, "moment"_a.none() = usual.moment,
          "norm_bound"_a.none() = usual.norm_bound, "ridge"_a.none() = usual.ridge,
          "delta"_a.none() = usual.delta, "radius"_a = nb::none(),
          "radius_scale"_a.none() = usual.radius_scale, "pulls"_a = nb::none(),
          "seed"_a = nb::none());
}

double distance(const LinearLearner& learner, nb::handle parameter) {
  Numbers numbers;
  numbers.open_sequence("parameter", parameter);
  return learner.distance(numbers.values());
}

}  // namespace

std::uint64_t to_horizon(nb::handle horizon) {
  if (!PyFloat_Check(horizon.ptr())) return to_count("horizon", horizon);
  const double number = PyFloat_AS_DOUBLE(horizon.ptr());
  const bool whole = std::isfinite(number) && number == std::trunc(number);
  return to_count("horizon", whole ? nb::int_(horizon) : horizon);
}

nb::dict to_keywords(const LinearOptions& options) {
  nb::dict keywords;
  keywords["dimension"] = options.dimension;
  keywords["horizon"] = options.horizon;
  keywords["link"] = to_string(options.link);
  keywords["epsilon"] = options.epsilon;
  keywords["moment"] = options.moment;
  keywords["norm_bound"] = options.norm_bound;
  keywords["ridge"] = options.ridge;
  keywords["delta"] = options.delta;
  if (const double* number = std::get_if<double>(&options.radius)) {
    keywords["radius"] = *number;
  } else {
    const bool theory = std::get<Radius>(options.radius) == Radius::theory;
    keywords["radius"] = theory ? nb::object(nb::str("theory")) : nb::none();
  }
  keywords["radius_scale"] = options.radius_scale;
  keywords["pulls"] = options.pulls;
  keywords["seed"] = options.seed;
  return keywords;
}

void bind_linear(nb::module_& module) {
  nb::class_<LinearLearner, Learner>(module, "LinearLearner",
                                     "CRTM, CRMM and their rivals, which take a K x d array.")
      .def_prop_ro(
          "options", [](const LinearLearner& learner) { return to_keywords(learner.options()); },
          "The constructor's keywords.")
      .def_prop_ro(
          "theta", [](const LinearLearner& learner) { return to_array(learner.theta()); },
          "A copy of the estimate of the parameter.")
      .def_prop_ro("radius", &LinearLearner::radius, "The radius that the next choice will use.")
      .def_prop_ro("theory_radius", &LinearLearner::theory_radius, "The theorem's radius now.")
      .def_prop_ro("pulls", &LinearLearner::pulls, "How many rewards each decision wants.")
      .def_prop_ro("steps", &LinearLearner::steps, "How many decisions it has learnt.")
      .def_prop_ro("truncations", &LinearLearner::truncations, "Steps that cut their reward.")
      .def_prop_ro("projections", &LinearLearner::projections, "Steps that left the norm ball.")
      .def("distance", distance, "parameter"_a, "How far it is from theta, in the norm of V.")
      .def(
          "reseed",
          [](LinearLearner& learner, nb::handle seed) {
            learner.reseed(optional_count("seed", seed));
          },
          "seed"_a = nb::none(), "Start a new stream of draws, and keep what has been learnt.")
      .def("__repr__", [](const LinearLearner& learner) {
        const LinearOptions options = learner.options();
        return nb::str("<{}: dimension {}, {} link, {} steps>")
            .format(learner.name(), options.dimension, to_string(options.link), learner.steps());
      });
  [&]<std::size_t... index>(std::index_sequence<index...>) {
    (bind_algorithm<static_cast<Algorithm>(index)>(module), ...);
  }(std::make_index_sequence<algorithm_count>());
}

}  // namespace tailwise::python
