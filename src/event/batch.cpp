#include "event/batch.hpp"

#include <utility>

#include "base/check.hpp"
#include "tailwise/limits.hpp"

namespace tailwise {
namespace {

template <class T>
void allocate(Decisions::Columns::Array<T>& array, std::size_t size) {
  array.reset(new T[size]);
}

}  // namespace

void check_probability_count(std::size_t decisions, std::size_t actions, std::string_view remedy) {
  if (decisions <= limits::probabilities / actions) return;
  fail(decisions, " decisions among ", actions, " actions pass the limit of ",
       limits::probabilities, " probabilities in one call. ", remedy);
}

Batch::Batch(std::vector<Offer> given_offers, FeatureTable given_contexts)
    : offers(std::move(given_offers)), contexts(std::move(given_contexts)) {
  if (offers.size() != 1 && offers.size() != size()) {
    fail("got ", offers.size(), " lists of actions for ", size(),
         " contexts; give one for each, or one for all.");
  }
  for (const Offer& each : offers)
    check_probability_count(size(), each.size(), "Divide the table.");
  if (offers.size() == 1) return;
  starts_.push_back(0);
  for (const Offer& each : offers) starts_.push_back(starts_.back() + each.size());
}

Decisions::Columns::Columns(Batch asked) : batch(std::move(asked)) {
  batch.contexts = batch.contexts.owned();
  for (Offer& offer : batch.offers) offer = offer.owned();
  allocate(indices, batch.size());
  allocate(probability, batch.size());
  allocate(holdout, batch.size());
  allocate(probabilities, batch.start(batch.size()));
  allocate(expected, batch.start(batch.size()));
}

Decisions::Columns::~Columns() { delete[] marks_.load(); }

LearntBy::Mark* Decisions::Columns::marks() const {
  LearntBy::Mark* known = marks_;
  if (known != nullptr) return known;
  Array<LearntBy::Mark> made(new LearntBy::Mark[batch.size()]);
  return marks_.compare_exchange_strong(known, made.get()) ? made.release() : known;
}

Decisions::Decisions(std::shared_ptr<const Columns> columns)
    : columns_(std::move(columns)), size_(columns_->batch.size()) {}

std::span<const std::int64_t> Decisions::indices() const {
  return {columns_->indices.get() + first_, size_};
}

std::span<const double> Decisions::probability() const {
  return {columns_->probability.get() + first_, size_};
}

std::span<const bool> Decisions::holdout() const {
  return {columns_->holdout.get() + first_, size_};
}

std::span<const double> Decisions::probabilities() const {
  const double* const all = columns_->probabilities.get();
  return {all + columns_->batch.start(first_), all + columns_->batch.start(first_ + size_)};
}

std::span<const double> Decisions::expected() const {
  return {columns_->expected.get() + columns_->batch.start(first_), probabilities().size()};
}

const Offer& Decisions::offer(std::size_t row) const { return columns_->batch.offer(first_ + row); }

std::size_t Decisions::context_width() const { return columns_->batch.contexts.width(); }

Decisions Decisions::slice(std::size_t first, std::size_t last) const {
  if (first > last || last > size_) {
    fail("rows ", first, " up to ", last, " are not all in a batch of ", size_, ".");
  }
  Decisions part = *this;
  part.first_ += first;
  part.size_ = last - first;
  return part;
}

LearntBy Decisions::learnt_by(std::size_t row) const {
  return LearntBy({columns_, columns_->marks() + first_ + row});
}

void Decisions::read(std::size_t row, Decision& decision) const {
  if (row >= size_) fail("there is no row ", row, " in a batch of ", size_, ".");
  const Columns& all = *columns_;
  const Offer& offered = offer(row);
  decision.learnt_by = learnt_by(row);
  row += first_;
  decision.id = all.first_id;
  decision.id.draw += row;
  decision.time = all.time;
  all.batch.contexts.read(row, decision.context);
  decision.ids = offered.ids();
  decision.index = static_cast<std::size_t>(all.indices[row]);
  decision.take_features(offered, all.keeps_actions);
  decision.probability = all.probability[row];
  const auto copy = [&](const double* column, std::vector<double>& entries) {
    entries.assign(column + all.batch.start(row), column + all.batch.start(row + 1));
  };
  copy(all.probabilities.get(), decision.probabilities);
  copy(all.expected.get(), decision.expected);
  decision.goal = all.goal;
  decision.position = 0;
  decision.holdout = all.holdout[row];
  decision.unit = all.units.empty() ? std::string_view() : all.units[row];
  decision.pulls = 1;
  decision.learned = all.learned;
}

Decision Decisions::operator[](std::size_t row) const {
  Decision decision;
  read(row, decision);
  return decision;
}

Decisions::operator std::vector<Decision>() const {
  std::vector<Decision> rows(size_);
  for (std::size_t row = 0; row < size_; ++row) read(row, rows[row]);
  return rows;
}

}  // namespace tailwise
