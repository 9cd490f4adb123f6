#include "model/row_sample.hpp"

#include <utility>

#include "base/key_map.hpp"
#include "base/tuning.hpp"

namespace tailwise {
namespace {

constexpr double most_values = 1U << 21U;  // 16 or 32 MB, which bounds a sample of wide rows

std::size_t values_of(const Observation& row) { return row.context.size() + row.action.size(); }

}  // namespace

const Observation& RowSample::add(Observation observation) {
  values_ += values_of(observation);
  return rows_.emplace_back(std::move(observation));
}

std::vector<const HashedFeatures*> RowSample::recent_features(bool of_action) const {
  std::vector<const HashedFeatures*> features;
  features.reserve(recent().size());
  for (const Observation& row : recent())
    features.push_back(of_action ? &row.action : &row.context);
  return features;
}

double RowSample::load() const {
  const auto size = static_cast<double>(rows_.size());
  const double by_width =
      std::min(static_cast<double>(values_) / most_values, size / recent_rows / 2);
  return std::max(size / tuning::sample_rows, by_width);
}

void RowSample::count_values() {
  values_ = 0;
  for (const Observation& row : rows_) values_ += values_of(row);
}

std::span<const Observation> RowSample::since(std::uint64_t number) const {
  return {std::ranges::lower_bound(rows_, number, {}, &Observation::number), rows_.end()};
}

void RowSample::discard(std::uint64_t first, std::uint64_t last) {
  for (Observation& row : std::span(rows_).last(since(first).size())) {
    if (row.number < last) row.weight = 0;
  }
}

void RowSample::thin(const std::function<std::uint64_t(const Observation&)>& kind_of) {
  const std::span<Observation> older = std::span(rows_).first(rows_.size() - recent().size());
  std::vector<std::uint64_t> kinds;
  KeyMap<double> weight_of_kind;
  double common = 0;
  double rare = 0;
  for (const Observation& row : older) {
    kinds.push_back(kind_of(row));
    weight_of_kind[kinds.back()] += row.weight;
    (kinds.back() == 0 ? rare : common) += row.weight;
  }
  // With c controls for each case, a logistic regression keeps c / (c + 1) of its information.
  const double controls = tuning::controls_per_case;
  const double heaviest = common / (controls * (rare + controls));
  KeyMap<Observation*> unpaired;
  for (std::size_t i = 0; i < older.size(); ++i) {
    Observation& row = older[i];
    const double limit = std::min(heaviest, weight_of_kind[kinds[i]] / (controls * controls));
    if (kinds[i] == 0 || row.weight == 0 || 2 * row.weight > limit) continue;
    Observation*& partner = unpaired[combine(kinds[i], static_cast<std::uint64_t>(row.weight))];
    if (partner == nullptr) {
      partner = &row;
      continue;
    }
    const float both = std::exchange(row.weight, 0) + std::exchange(partner->weight, 0);
    ((mix(row.number) & 1U) == 0 ? row : *partner).weight = both;
    partner = nullptr;
  }
  const std::uint64_t first_recent = recent().front().number;
  std::erase_if(
      rows_, [&](const Observation& row) { return row.weight == 0 && row.number < first_recent; });
  count_values();
}

std::uint64_t RowSample::halfway() const {
  const auto kept = static_cast<std::size_t>(static_cast<double>(rows_.size()) / (2 * load()));
  return rows().last(std::clamp(kept, recent().size(), rows_.size())).front().number;
}

void RowSample::drop_before(std::uint64_t number) {
  rows_.erase(rows_.begin(), rows_.end() - std::ssize(since(number)));
  count_values();
}

}  // namespace tailwise
