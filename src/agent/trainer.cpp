#include "agent/trainer.hpp"

#include <algorithm>
#include <utility>

#include "agent/summarize.hpp"
#include "base/tuning.hpp"
#include "event/feature_checks.hpp"
#include "model/glm/format1.hpp"
#include "table/table_reader.hpp"

namespace tailwise {

Trainer::Trainer(const BanditOptions& options, double least_long)
    : sign_(sign_of(options.goal)),
      least_long_(least_long),
      categorical_(options.categorical),
      schemas_{Schema(categorical_), Schema(categorical_)},
      model_(std::make_shared<Glm>(options.half_life)) {
  publish(model_->predictor());
}

void Trainer::read_format1(Reader& reader) {
  *model_ = Format1::read(reader, schemas_, vocabularies_);
  reader(provenance_, lag_);
  learned_ = model_->learned();
  publish(model_->predictor());
}

const Glm& Trainer::model() const {
  if (refit_) refit_->wait();
  return *model_;
}

Trainer Trainer::copy() const {
  Trainer other = *this;
  other.model_ = std::make_shared<Glm>(model());
  other.refit_ = nullptr;
  return other;
}

void Trainer::publish(std::shared_ptr<const GlmPredictor> predictor) {
  fitted_ = std::make_shared<const Fitted>(Fitted{.context = schemas_[0].types(),
                                                  .action = schemas_[1].types(),
                                                  .predictor = std::move(predictor)});
}

void Trainer::check(const VectorSizes& sizes, std::optional<std::uint64_t> made_at,
                    VectorSizes& seen) const {
  for (std::size_t side = 0; side < sizes.size(); ++side) {
    const std::size_t known = schemas_[side].types().vector_size;
    if (made_at && (known == 0 || *made_at < sized_at_[side])) continue;
    check_vector_size(sizes[side], known != 0 ? known : seen[side]);
    seen[side] = std::max(seen[side], sizes[side]);
  }
}

void Trainer::learn(const Decision& decision, double reward) {
  if (decision.learned && *decision.learned <= learned_) {
    lag_ += (static_cast<double>(learned_ - *decision.learned) - lag_) / 16;
    if (lag_ < 1e-3) lag_ = 0;
  }
  ++learned_;
  std::array sides = {&decision.context, &decision.action_features};
  for (std::size_t side = 0; side < sides.size(); ++side) {
    if (sides[side]->empty()) continue;
    if (schemas_[side].types().vector_size == 0) sized_at_[side] = learned_;
    if (schemas_[side].add(*sides[side])) publish(fitted_->predictor);
    sides[side] = &schemas_[side].types().apply(*sides[side], scratch_[side]);
  }
  constexpr double greatest = Observation::greatest_reward;
  Observation observation{
      .context = HashedFeatures(*sides[0]),
      .action = HashedFeatures(*sides[1]),
      .id = decision.ids ? decision.ids->keys()[decision.index] : 0,
      .reward = std::clamp(sign_ * reward, -greatest, greatest) + 0.0,  // no -0
      .position = static_cast<std::uint32_t>(std::min(decision.position, limits::actions)),
      .from_long_offer = !decision.ids && decision.index >= Observation::longest_catalogue};
  if (due_ == 0) {
    model_->add(std::move(observation), decision.action());
  } else {
    queue_.push_back({.observation = std::move(observation), .id = std::string(decision.action())});
    if (learned_ == due_) take_effect();
  }
  if (due_ == 0 && model_->is_due()) refit(model_->fit_cost(), [](Glm& model) { model.fit(); });
  for (std::size_t side = 0; side < sides.size(); ++side) vocabularies_[side].note(*sides[side]);
  provenance_.add(decision, reward);
}

// The estimates then lag by a small share of the data.
std::uint64_t Trainer::delay() const {
  const auto share = static_cast<std::uint64_t>(tuning::rare_share * static_cast<double>(learned_));
  return std::min(1 + share, longest_delay);
}

void Trainer::refit(double cost, void (*work)(Glm&)) {
  if (cost > least_long_) {
    refit_ = std::make_shared<const Task>([work, model = model_] { work(*model); },
                                          Task::Kind::background);
    due_ = learned_ + delay();
    if (!in_log_) return;
  } else {
    if (cost > long_refit / 400) Host::before_long_work();
    work(*model_);
  }
  take_effect();
}

void Trainer::take_effect() {
  const Design& design = model().design();
  if (&design != fitted_->predictor->parts().design.get()) {
    for (const bool of_action : {false, true}) {
      vocabularies_[of_action ? 1 : 0].follow(of_action ? design.action() : design.context(),
                                              model_->sample().recent_features(of_action));
    }
  }
  publish(model_->predictor());
  refit_ = nullptr;
  due_ = 0;
  if (!queue_.empty()) Host::before_long_work();
  for (Queued& row : queue_) model_->add(std::move(row.observation), row.id);
  queue_.clear();
}

std::shared_ptr<const Task> Trainer::awaited(std::uint64_t rewards) const {
  return due_ - learned_ <= rewards ? refit_ : nullptr;
}

bool Trainer::is_long(std::uint64_t rows, std::size_t values) const {
  return rows > delay() && (due_ > 0 || model_->rebuild_cost(rows, values) > least_long_);
}

void Trainer::begin_log(Glm::Order order) {
  if (due_ > 0) take_effect();
  in_log_ = true;
  model_->set_order(order);
}

void Trainer::converge() {
  refit(model_->rebuild_cost(0, 0), [](Glm& model) { model.converge(); });
}

void Trainer::end_log() {
  refit(model_->rebuild_cost(0, 0), [](Glm& model) {
    model.converge();
    model.set_order(Glm::Order::in_time);
  });
  in_log_ = false;
}

void Trainer::become_shard() {
  if (due_ > 0) take_effect();
  model_->become_shard();
  for (Schema& schema : schemas_) schema.clear_counts();
  provenance_ = {};
  learned_ = 0;
}

void Trainer::merge(const Trainer& shard) {
  begin_log(Glm::Order::in_time);
  in_log_ = false;
  model_->merge(shard.model());
  learned_ = model_->learned();
  for (std::size_t side = 0; side < schemas_.size(); ++side)
    schemas_[side].merge(shard.schemas_[side]);
  provenance_.merge(shard.provenance_);
  take_effect();
}

std::optional<std::vector<std::string>> Trainer::bare_ids() const {
  if (!model().design().action().columns().empty()) return std::nullopt;
  std::vector<std::string> ids;
  for (const Roster::Member& member : model_->roster().members()) {
    if (member.has_id) ids.push_back(member.id);
  }
  return ids;
}

ScanOptions Trainer::scan_options() const {
  ScanOptions options{.known = {}, .categorical = categorical_};
  const auto add = [&](const std::string& name) {
    const auto holds = [&](const ContextColumn& known) {
      return known.name == name || (!known.kind && column_holds(known.name, name));
    };
    if (std::ranges::any_of(options.known, holds)) return;
    options.known.push_back({.name = name, .kind = schemas_[0].kind_of(hash(name))});
  };
  for (const std::string& name : provenance_.columns) add(name);
  for (const Column& column : fitted_->predictor->parts().design->context().columns()) {
    const std::string name(vocabularies_[0].text(column.name));
    if (name.empty()) continue;
    add(name);
    const auto known = std::ranges::find(options.known, name, &ContextColumn::name);
    const std::string_view level = vocabularies_[0].text(column.level);
    if (!level.empty() && known != options.known.end()) known->levels.emplace_back(level);
  }
  return options;
}

Summary Trainer::summary() const {
  if (due_ == 0) return summarize(*model_, schemas_, vocabularies_, sign_);
  Trainer settled = copy();
  settled.take_effect();
  return settled.summary();
}

}  // namespace tailwise
