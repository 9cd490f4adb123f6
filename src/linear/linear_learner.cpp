#include <algorithm>
#include <cmath>

#include "base/mutex.hpp"
#include "event/time.hpp"
#include "linear/catalogue.hpp"
#include "linear/rule.hpp"
#include "model/model_file.hpp"
#include "tailwise/linear.hpp"

namespace tailwise {
namespace {

// Arms that were normalised in single precision can be this long.
constexpr double longest_square = 1 + 2e-6;
// A larger reward is learnt as this one, so that no square overflows.
constexpr double largest_reward = 1e100;

[[noreturn]] void refuse_arm(std::size_t index, std::span<const double> arm) {
  for (const double value : arm) {
    if (!std::isfinite(value)) fail("arm ", index, " holds ", value, "; give finite numbers.");
  }
  fail("arm ", index, " has length ", std::sqrt(squared_length(arm)),
       "; it must be at most 1. Divide all arms by one number, the largest length that can occur.");
}

void store_options(auto& archive, LinearOptions& options) {
  const double* given = std::get_if<double>(&options.radius);
  bool is_number = given != nullptr;
  double number = is_number ? *given : 0;
  bool theory = options.radius == decltype(options.radius)(Radius::theory);
  archive(options.dimension, options.horizon, options.link, options.epsilon, options.moment,
          options.norm_bound, options.ridge, options.delta, is_number, number, theory,
          options.radius_scale, options.pulls, options.seed);
  if (theory) options.radius = Radius::theory;
  if (is_number) options.radius = number;
}

}  // namespace

struct LinearLearner::State {
  Mutex mutex{Mutex::Hold::slow};
  LinearOptions options;
  std::unique_ptr<linear::Rule> rule;
  DrawStream draws;
  // Scratch space.
  Matrix<double> scores;
  std::vector<double> gathered, squared_lengths, rewards;

  /// The checked and measured arms, as one row-major matrix.
  std::span<const double> arms_of(const Offer& actions) {
    const std::size_t dimension = options.dimension;
    if (actions.width() != dimension) {
      fail("an arm has ", actions.width(), " unnamed numbers, and dimension is ", dimension,
           "; give the actions as a K x ", dimension, " array.");
    }
    const std::span<const double> arms = actions.matrix();
    squared_lengths.resize(actions.size());
    rule->measure(arms, squared_lengths, scores);
    for (std::size_t k = 0; k < actions.size(); ++k) {
      if (!(squared_lengths[k] <= longest_square))
        refuse_arm(k, arms.subspan(k * dimension, dimension));
    }
    return arms;
  }
};

LinearLearner::LinearLearner(Algorithm algorithm, const LinearOptions& options)
    : algorithm_(algorithm), state_(std::make_unique<State>()) {
  options.validate(algorithm);
  state_->options = options;
  state_->rule = linear::entry(algorithm).make(options);
  state_->rule->refresh_radius();
  state_->draws = DrawStream(options.seed);
}

LinearLearner::~LinearLearner() = default;

Decision LinearLearner::decide(const Offer& actions, const Features& context) {
  if (!context.empty()) {
    fail(name(), " takes no context; put what is known into the arms, or use Bandit.");
  }
  State& state = *state_;
  const std::scoped_lock lock(state.mutex);
  linear::Rule& rule = *state.rule;
  const std::span<const double> arms = state.arms_of(actions);
  const std::size_t count = actions.size();
  const std::size_t dimension = state.options.dimension;

  Decision decision;
  const DrawStream::Draw draw = state.draws.next();
  decision.id.stream = draw.stream;
  decision.id.draw = draw.number;
  decision.time = now();
  decision.ids = actions.ids();
  decision.pulls = rule.pulls();
  decision.learned = rule.steps();
  decision.probabilities.resize(count);

  decision.index = rule.select(arms, state.squared_lengths, state.scores, draw.random());
  const std::span means(state.scores[0], count);
  decision.probabilities[decision.index] = 1;
  decision.action_features.assign(arms.subspan(decision.index * dimension, dimension));
  link_means(state.options.link, means.data(), count);
  decision.expected.assign(means.begin(), means.end());
  return decision;
}

void LinearLearner::update(const Decision& decision, std::span<const double> rewards) {
  State& state = *state_;
  const std::scoped_lock lock(state.mutex);
  const std::span<const double> arm = decision.action_features.vector();
  if (arm.size() != state.options.dimension || rewards.size() != state.rule->pulls()) {
    fail("the decision has an arm of ", arm.size(), " numbers and ", rewards.size(),
         " pulls, where this ", name(), " has ", state.options.dimension, " and ",
         state.rule->pulls(), ". Give it a decision that it made.");
  }
  if (!(squared_length(arm) <= longest_square)) refuse_arm(decision.index, arm);
  state.rewards.resize(rewards.size());
  std::ranges::transform(rewards, state.rewards.begin(), [](double reward) {
    return std::clamp(reward, -largest_reward, largest_reward);
  });
  state.rule->learn(arm, state.rewards);
}

std::string LinearLearner::serialize() const {
  Writer writer = begin_model_file(name(), 1);
  const std::scoped_lock lock(state_->mutex);
  store_options(writer, state_->options);
  writer(state_->draws);
  state_->rule->store({&writer});
  return end_model_file(std::move(writer));
}

std::unique_ptr<LinearLearner> LinearLearner::deserialize(std::string_view bytes) {
  ModelFile file(bytes);
  for (std::size_t index = 0; index < algorithm_count; ++index) {
    const auto algorithm = static_cast<Algorithm>(index);
    if (to_string(algorithm) != file.name) continue;
    LinearOptions options;
    store_options(file.state, options);
    auto learner = make_learner(algorithm, options);
    file.state(learner->state_->draws);
    learner->state_->rule->store({&file.state});
    Reader::require(file.state.finished());
    return learner;
  }
  fail("the model holds a learner called ", in_quotes(file.name),
       ", which this release does not have. Upgrade tailwise.");
}

LinearOptions LinearLearner::options() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->options;
}

std::vector<double> LinearLearner::theta() const {
  const std::scoped_lock lock(state_->mutex);
  const auto centre = state_->rule->estimator().centre();
  return {centre.begin(), centre.end()};
}

double LinearLearner::radius() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->rule->radius();
}

double LinearLearner::theory_radius() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->rule->theory_radius();
}

double LinearLearner::distance(std::span<const double> parameter) const {
  const std::scoped_lock lock(state_->mutex);
  const Ellipsoid& region = state_->rule->estimator();
  if (parameter.size() != region.dimension()) {
    fail("the parameter has ", parameter.size(), " numbers; it must have ", region.dimension(),
         ".");
  }
  std::vector<double>& difference = state_->gathered;
  difference.assign(parameter.begin(), parameter.end());
  add_multiple(difference, -1, region.centre().data());
  region.whiten(difference.data(), difference.data());
  return std::sqrt(squared_length(difference));
}

std::size_t LinearLearner::pulls() const { return state_->rule->pulls(); }

std::uint64_t LinearLearner::steps() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->rule->steps();
}

std::uint64_t LinearLearner::truncations() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->rule->truncations();
}

std::uint64_t LinearLearner::projections() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->rule->estimator().projections();
}

void LinearLearner::reseed(std::optional<std::uint64_t> seed) {
  const std::scoped_lock lock(state_->mutex);
  state_->options.seed = seed;
  state_->draws = DrawStream(seed);
}

}  // namespace tailwise
