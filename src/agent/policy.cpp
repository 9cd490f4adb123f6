#include "tailwise/policy.hpp"

#include "agent/decider.hpp"
#include "model/glm/glm_predictor.hpp"
#include "model/model_file.hpp"

namespace tailwise {

// The archive finds it by its argument, which it would not in a nameless namespace.
void store(auto& archive, ContextColumn& column) {  // NOLINT(misc-use-internal-linkage)
  archive.fields("name", column.name, "kind", column.kind, "levels", column.levels);
}

namespace {

// Policies have no seed's stream, or two processes would give their decisions the same ids.
Draws& draws = *new Draws;

void store_policy(auto& archive, auto& parts, auto& state) {
  archive.fields("settings", parts.settings, "fitted", parts.fitted, "learned",
                 state.decider.learned, "lag", state.decider.lag, "provenance", state.provenance,
                 "columns", state.scan_options.known, "ids", state.bare_ids);
}

}  // namespace

void BanditOptions::validate() const {
  if (half_life) check_positive("half_life", *half_life);
  check_between("explore_floor", explore_floor, 0, 1);
  if (!(holdout >= 0 && holdout < 1)) {
    fail("holdout is ", holdout, "; it must be at least 0 and below 1. Try 0.05 for 5%.");
  }
}

void BanditSettings::validate() const {
  Reader::require(options.goal <= Goal::minimize);
  options.validate();
}

std::string Policy::serialize() const {
  Writer writer = begin_model_file("Policy", latest_format);
  store_policy(writer, *state_->decider.parts, *state_);
  return end_model_file(std::move(writer));
}

Policy Policy::deserialize(std::string_view bytes) {
  ModelFile file(bytes);
  file.require_name("Policy");
  Decider::Parts parts;
  State state;
  store_policy(file.state, parts, state);
  Reader::require(file.state.finished() && parts.fitted && state.decider.lag >= 0);
  state.scan_options.categorical = parts.settings.options.categorical;
  state.decider.parts = std::make_shared<const Decider::Parts>(std::move(parts));
  return Policy(std::make_shared<const State>(std::move(state)));
}

Policy Policy::load(const std::filesystem::path& path) { return load_model(path, deserialize); }

void Policy::save(const std::filesystem::path& path) const { replace_file(path, serialize()); }

BanditOptions Policy::options() const { return state_->decider.options(); }

std::uint64_t Policy::learned() const { return state_->decider.learned; }

const std::optional<std::vector<std::string>>& Policy::bare_ids() const { return state_->bare_ids; }

const ScanOptions& Policy::scan_options() const { return state_->scan_options; }

Decision Policy::choose(const Offer& actions, Features context,
                        const ChooseOptions& options) const {
  return state_->decider.choose(draws, actions, std::move(context), options);
}

std::vector<Decision> Policy::rank(const Offer& actions, const Features& context, std::size_t count,
                                   const ChooseOptions& options) const {
  return state_->decider.rank(draws, actions, context, count, options);
}

Decisions Policy::choose_many(Offers actions, const FeatureTable& contexts,
                              std::span<const std::string> units, bool keep_actions) const {
  return state_->decider.choose_many(draws, std::move(actions), contexts, units, keep_actions);
}

std::vector<double> Policy::probabilities(const Offer& actions, const Features& context) const {
  return state_->decider.probabilities(actions, context);
}

std::vector<double> Policy::predict(Offers actions, const FeatureTable& contexts) const {
  return state_->decider.predict(std::move(actions), contexts);
}

}  // namespace tailwise
