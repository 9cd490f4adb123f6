// When the Estimator solves, rebuilds and forgets. Every interval grows with the cost of the work
// that it spaces out, so that a round's mean time depends on neither the rounds nor the ids.
#include <algorithm>
#include <cmath>
#include <utility>

#include "features/survey.hpp"
#include "model/estimator.hpp"

namespace tailwise {
namespace {

constexpr std::size_t enough_sizes = 512;  // to settle the link and the thresholds
constexpr std::size_t most_ids = 100'000;
constexpr double most_id_bytes = 2e9;
constexpr std::uint64_t least_survey_patience = 64;
constexpr std::uint64_t quiet_survey_patience = 4 * History::capacity;

bool has_grown(std::uint64_t before, std::size_t now) {
  return static_cast<double>(now) >= std::max(1.0, 1.6 * static_cast<double>(before));
}

// Whether the rows with this reward are exactly those of one action.
bool is_one_constant_action(std::span<const Observation* const> rows, double reward) {
  const Observation& first = **std::ranges::find(rows, reward, &Observation::reward);
  const std::uint64_t features = fingerprint(first.action);
  return std::ranges::all_of(rows, [&](const Observation* row) {
    return (row->reward == reward) == (row->id == first.id && fingerprint(row->action) == features);
  });
}

}  // namespace

void Estimator::maintain(std::size_t block) {
  const bool first_size = !size_ && schedule_.unfitted_sizes > 0;
  if (schedule_.warming_up) {
    if (first_size || history_.size() == History::capacity ||
        has_grown(schedule_.rows_at_rebuild, history_.size()) ||
        (chance_ && size_ && has_grown(schedule_.sizes_at_rebuild, schedule_.sizes))) {
      rebuild();
      return;
    }
  } else {
    if (schedule_.unsurveyed >=
        (schedule_.saw_novelty ? schedule_.survey_patience : quiet_survey_patience)) {
      update_columns();
    }
    if (schedule_.sizes_warming_up && (has_grown(schedule_.sizes_at_rebuild, early_sizes_.size()) ||
                                       early_sizes_.size() >= enough_sizes)) {
      rebuild_early_sizes();
    }
  }
  if (refit_is_due()) {
    refit();
  } else if (block != no_block) {
    const Roster::Member& member = roster_.members()[block];
    const double known = std::min(roster_.weights()[block], 1024.0);
    if (static_cast<double>(member.unfitted) > known / 10) refit_block(block);
  }
}

bool Estimator::refit_is_due() const {
  if (schedule_.unfitted == 0) return false;
  const auto waiting = static_cast<double>(schedule_.unfitted);
  // About as many rounds as cost what one refit does.
  const auto width = static_cast<double>(layout_.width());
  const double affordable =
      ((width * (1 + (width / 128))) + static_cast<double>(roster_.size())) / 2;
  if (waiting < std::min(affordable, weight_ / 4)) return false;
  constexpr double share = 0.025;
  return waiting >= std::min(share * weight_, std::max(512.0, 8 * affordable)) ||
         (chance_ && static_cast<double>(schedule_.unfitted_sizes) > share * sized_weight()) ||
         (size_ && size_->has_news());
}

bool Estimator::survey_columns(bool from_scratch) {
  const std::vector<const Observation*> observations = history_.rows();
  const auto make = [&](const Encoder& encoder, const Schema& schema,
                        Features Observation::* side) {
    std::vector<const Features*> rows;
    rows.reserve(observations.size());
    for (const Observation* observation : observations) rows.push_back(&(observation->*side));
    const SurveyOptions options{.categorical = schema.categorical(),
                                .chosen = side == &Observation::action};
    return Encoder(
        survey(rows, from_scratch ? std::span<const Column>() : encoder.columns(), options),
        schema.categorical());
  };
  context_encoder_ = make(context_encoder_, context_schema_, &Observation::context);
  action_encoder_ = make(action_encoder_, action_schema_, &Observation::action);
  schedule_.unsurveyed = 0;
  schedule_.saw_novelty = false;
  const Layout before = std::exchange(layout_, Layout(context_encoder_, action_encoder_));
  if (from_scratch || layout_ == before) return false;
  const std::vector<std::size_t> continuations = layout_.continuations(before);
  if (chance_) chance_->regression.relayout(layout_, continuations);
  if (size_) size_->relayout(layout_, continuations);
  return true;
}

void Estimator::update_columns() {
  // A category with endless levels is always novel, and must not be surveyed all the time.
  schedule_.survey_patience =
      schedule_.saw_novelty
          ? std::min<std::uint64_t>(2 * schedule_.survey_patience, History::capacity)
          : least_survey_patience;
  if (!survey_columns(false)) return;
  // The history may hold both the old ways and the new, so look again soon.
  schedule_.saw_novelty = true;
  schedule_.survey_patience = std::max<std::uint64_t>(schedule_.survey_patience, 256);
  refit();
}

Batch Estimator::encode(std::span<const Observation* const> observations, Matrix<double>& rows) {
  rows.reset(observations.size(), layout_.width());
  Batch batch;
  for (const Observation* observation : observations) {
    double* const row = rows[batch.size()];
    encode(*observation, row);
    const auto age = static_cast<double>(learned_ - observation->number);
    batch.add(
        {.values = row, .block = observation->has_id ? roster_.enrol(observation->id) : no_block},
        observation->reward, half_life_ ? std::exp2(-std::min(age / *half_life_, 200.0)) : 1);
  }
  return batch;
}

void Estimator::rebuild_sizes(const Batch& batch) {
  schedule_.sizes_at_rebuild = batch.size();
  schedule_.sizes_warming_up = schedule_.warming_up || batch.size() < enough_sizes;
  if (batch.size() == 0) {
    size_.reset();
    return;
  }
  const auto atom = chance_ ? std::optional(chance_->atom) : std::nullopt;
  size_ = SizeModel(layout_, batch, atom, size_ ? &*size_ : nullptr);
}

void Estimator::rebuild() {
  survey_columns(true);
  const std::vector<const Observation*> observations = history_.rows();
  Matrix<double> rows;
  const Batch all = encode(observations, rows);
  const auto explained = [&](double reward) {
    return is_one_constant_action(observations, reward);
  };
  if (const auto atom = find_atom(Sample(all.rewards), explained)) {
    chance_ = ChanceModel(layout_, all, *atom, chance_ ? &*chance_ : nullptr);
  } else {
    chance_.reset();
  }
  schedule_.warming_up = all.size() < History::capacity;
  schedule_.rows_at_rebuild = all.size();
  schedule_.survey_patience = least_survey_patience;
  schedule_.unfitted = 0;  // the batch's weights have done their forgetting
  Batch sized;
  weight_ = 0;
  std::ranges::fill(roster_.weights(), 0);
  for (std::size_t i = 0; i < all.size(); ++i) {
    weight_ += all.weights[i];
    if (all.rows[i].block != no_block) roster_.weights()[all.rows[i].block] += all.weights[i];
    if (is_sized(all.rewards[i])) sized.add(all.rows[i], all.rewards[i], all.weights[i]);
  }
  schedule_.sizes = sized.size();
  rebuild_sizes(sized);
  early_sizes_.clear();
  for (const Observation* observation : observations) {
    if (schedule_.sizes_warming_up && !schedule_.warming_up && is_sized(observation->reward)) {
      early_sizes_.push_back(*observation);
    }
  }
  refit();
}

void Estimator::rebuild_early_sizes() {
  forget();
  std::vector<const Observation*> observations;
  observations.reserve(early_sizes_.size());
  for (const Observation& observation : early_sizes_) observations.push_back(&observation);
  Matrix<double> rows;
  rebuild_sizes(encode(observations, rows));
  if (!schedule_.sizes_warming_up) early_sizes_ = {};
  refit();
}

// The sums hold no prior, so what they forget falls back to it, and an idle column stays finite.
void Estimator::forget() {
  const auto rounds = static_cast<double>(std::exchange(schedule_.unfitted, 0));
  if (!half_life_ || rounds == 0) return;
  const double factor = std::exp2(-std::min(rounds / *half_life_, 200.0));
  weight_ *= factor;
  for (double& weight : roster_.weights()) weight = weight < 1e-6 ? 0 : weight * factor;
  if (chance_) chance_->regression.sums.scale(factor);
  if (size_) size_->scale(factor);
}

void Estimator::limit_ids() {
  const auto bytes =
      24 * static_cast<double>((layout_.context_width() + 8) * (layout_.width() + 8));
  const auto limit = std::min(most_ids, static_cast<std::size_t>(most_id_bytes / bytes) + 2);
  if (roster_.size() <= limit) return;
  const std::vector<std::size_t> kept = roster_.keep_latest(limit * 3 / 4);
  if (chance_) chance_->regression.keep_blocks(kept);
  if (size_) size_->keep_blocks(kept);
}

void Estimator::refit() {
  forget();
  limit_ids();
  schedule_.unfitted_sizes = 0;
  for (Roster::Member& member : roster_.members()) member.unfitted = 0;
  const Covariances of_chance = chance_ ? chance_->regression.fit() : Covariances();
  if (!size_) {
    scorer_ = Scorer(chance_ ? chance_->atom : 0);
    return;
  }
  const Covariances of_size = size_->fit(layout_);
  scorer_ = Scorer(models(), of_chance, of_size,
                   (sized_weight() + 0.5) / (std::max(weight_, sized_weight()) + 1), learned_);
}

void Estimator::refit_block(std::size_t block) {
  if (!size_) return;
  roster_.members()[block].unfitted = 0;
  const Matrix<double> of_chance =
      chance_ ? chance_->regression.fit_block(block) : Matrix<double>();
  const Matrix<double> of_size = size_->fit_block(block);
  scorer_.set_block(block, models(), of_chance, of_size);
}

}  // namespace tailwise
