#include "tailwise/learner.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>

#include "decision.hpp"
#include "long_call.hpp"
#include "model/model_file.hpp"
#include "module.hpp"
#include "offer.hpp"
#include "saving.hpp"
#include "values.hpp"

namespace tailwise::python {
namespace {

using nb::literals::operator""_a;

HeldDecision choose(Learner& learner, nb::handle actions, nb::handle context) {
  const GivenOffer offer(actions);
  const Features features = to_context(context);
  HeldDecision held{.record = maybe_long([&] { return learner.choose(offer.actions(), features); }),
                    .action = {}};
  held.action = offer.item(held.record.index);
  return held;
}

void learn(Learner& learner, nb::handle decision, nb::handle reward) {
  Decision& record = record_of(decision);
  if (record.pulls == 1 && !PyList_Check(reward.ptr())) {
    const double number = to_number("reward", reward);
    maybe_long([&] { learner.learn(record, number); });
    return;
  }
  Numbers rewards;
  rewards.open_sequence("rewards", reward);
  maybe_long([&] { learner.learn(record, rewards.values()); });
}

nb::object from_bytes(std::string_view bytes) {
  if (ModelFile::name_in(bytes) == "Policy")
    return nb::cast(without_gil([&] { return Policy::deserialize(bytes); }));
  return nb::cast(without_gil([&] { return deserialize(bytes); }));
}

}  // namespace

void bind_learner(nb::module_& module) {
  nb::class_<Learner> learner(module, "Learner", "What every algorithm offers.");
  bind_saving(learner)
      .def("choose", choose, "actions"_a.none(), "context"_a = nb::none(),
           "Pick one of the actions.")
      .def("learn", learn, "decision"_a.none(), "reward"_a.none(),
           "Learn from a decision's reward, or from one reward for each of its pulls.");
  module.def(
      "load", [](const std::filesystem::path& path) { return load_model(path, from_bytes); },
      "path"_a, "The learner or the policy in a model file.");
  module.def(
      "from_bytes",
      [](const nb::bytes& bytes) { return from_bytes({bytes.c_str(), bytes.size()}); }, "data"_a,
      "The learner or the policy whose to_bytes() gave these bytes.");
}

}  // namespace tailwise::python
