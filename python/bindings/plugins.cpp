#include "plugins.hpp"

#include <nanobind/stl/string.h>

#include <optional>
#include <utility>

#include "base/check.hpp"
#include "offer.hpp"
#include "values.hpp"

namespace tailwise::python {
namespace {

nb::object actions_to_python(const Offer& actions) {
  if (actions.width() > 0) return to_array(actions.matrix()).attr("reshape")(-1, actions.width());
  nb::list items;
  for (std::size_t k = 0; k < actions.size(); ++k) {
    nb::object id;
    if (actions.ids()) id = nb::cast(actions.ids()->names()[k]);
    if (actions.ids() && actions.ids()->integers()) id = nb::int_(id);
    nb::object item = actions.has_features() ? to_python(actions.features(k)) : id;
    if (id.is_valid() && PyDict_Check(item.ptr())) item["id"] = id;
    items.append(item);
  }
  return items;
}

// What a factory made. It holds the interpreter's lock while it lives, which is far cheaper than
// taking it in each round. The interpreter still lends it to other threads as it runs Python code.
struct Plugin {
  Plugin(nb::handle factory, std::uint64_t seed) : object(factory(seed)) {}

  [[nodiscard]] nb::object method(const char* name) const {
    nb::object found = nb::getattr(object, name, nb::handle());
    if (!found.is_valid()) fail(describe(object), " has no method called ", name, "; add one.");
    return found;
  }

  nb::gil_scoped_acquire lock;
  nb::object object;
};

class PythonLearner final : public Learner {
 public:
  explicit PythonLearner(std::unique_ptr<Plugin> plugin) : plugin_(std::move(plugin)) {}

  [[nodiscard]] std::string_view name() const override { return "Python"; }

 private:
  Decision decide(const Offer& actions, const Features& context) override {
    const nb::object offer = actions_to_python(actions);
    choice_ = context.empty() ? choose_(offer) : choose_(offer, to_python(context));
    Decision decision;
    decision.index = to_count("the learner's choice", nb::getattr(choice_, "index", choice_));
    decision.pulls = to_count("pulls", nb::getattr(choice_, "pulls", nb::int_(1)));
    return decision;
  }
  void update(const Decision& /*decision*/, std::span<const double> rewards) override {
    learn_(choice_, rewards.size() == 1 ? nb::float_(rewards[0]) : to_array(rewards));
  }

  std::unique_ptr<Plugin> plugin_;  // first, so that its lock outlives the objects below
  nb::object choose_ = plugin_->method("choose");
  nb::object learn_ = plugin_->method("learn");
  nb::object choice_;
};

class PythonEnvironment final : public Environment {
 public:
  explicit PythonEnvironment(std::unique_ptr<Plugin> plugin) : plugin_(std::move(plugin)) {}

  Round next_round() override {
    const nb::object round = next_round_();
    if (!PyTuple_Check(round.ptr()) || nb::len(round) < 2 || nb::len(round) > 3) {
      fail("next_round gave ", describe(round),
           "; it must give (actions, means) or (actions, means, context).");
    }
    offer_.emplace(round[0]);
    Numbers means;
    means.open_sequence("means", round[1]);
    means_.assign(means.values().begin(), means.values().end());
    context_.clear();
    if (nb::len(round) == 3) add_values(round[2], context_, nullptr);
    return {.actions = &offer_->actions(), .means = means_, .context = &context_};
  }
  void pull(std::size_t index, std::span<double> rewards) override {
    for (double& reward : rewards) reward = to_number("the environment's reward", pull_(index));
  }

 private:
  std::unique_ptr<Plugin> plugin_;  // first, so that its lock outlives the objects below
  nb::object next_round_ = plugin_->method("next_round");
  nb::object pull_ = plugin_->method("pull");
  std::optional<GivenOffer> offer_;
  std::vector<double> means_;
  Features context_;
};

}  // namespace

MakeLearner learner_maker(nb::handle factory) {
  return [factory](std::uint64_t seed) -> std::unique_ptr<Learner> {
    auto plugin = std::make_unique<Plugin>(factory, seed);
    const nb::handle learner = plugin->object;
    if (nb::isinstance<Learner>(learner))
      return deserialize(nb::cast<Learner&>(learner).serialize());
    return std::make_unique<PythonLearner>(std::move(plugin));
  };
}

MakeEnvironment environment_maker(nb::handle environment) {
  if (nb::isinstance<Shop>(environment)) return Shop::start;
  if (nb::isinstance<LinearEnvironment>(environment)) {
    return [linear = nb::cast<LinearEnvironment>(environment)](std::uint64_t seed) {
      return linear.start(seed);
    };
  }
  if (PyCallable_Check(environment.ptr()) == 0) {
    fail("environment is ", describe(environment),
         "; give a LinearEnvironment, a Shop, or a class or function that makes one from a seed.");
  }
  return [environment](std::uint64_t seed) -> std::unique_ptr<Environment> {
    auto plugin = std::make_unique<Plugin>(environment, seed);
    const nb::handle made = plugin->object;
    if (nb::isinstance<Shop>(made) || nb::isinstance<LinearEnvironment>(made))
      return environment_maker(made)(seed);
    return std::make_unique<PythonEnvironment>(std::move(plugin));
  };
}

}  // namespace tailwise::python
