#include "agent/table_order.hpp"

#include <algorithm>
#include <utility>

#include "base/host.hpp"
#include "event/row_marks.hpp"

namespace tailwise {

std::uint64_t RowRanks::next(const LogRow& row) {
  // Past this many different rows, further ones are ranked by their place, which is as random.
  constexpr std::size_t most_counted = 1U << 21U;
  const Decision& decision = row.decision;
  const std::uint64_t content =
      combine(outcome_mark(decision, row.reward) + decision.position,
              features_mark(decision.context) + number_mark(decision.time));
  ++rows_;
  if (copies_.size() >= most_counted && !copies_.contains(content)) return combine(content, rows_);
  return combine(content, copies_[content]++);
}

void WaitingRows::add(const LogRow& row, std::uint64_t rank) {
  const Decision& decision = row.decision;
  if (!row_.actions) row_ = row;
  entries_.push_back({.time = decision.time,
                      .rank = rank,
                      .row = entries_.size(),
                      .reward = row.reward,
                      .index = static_cast<std::uint32_t>(decision.index),
                      .position = static_cast<std::uint32_t>(decision.position)});
  contexts_.add_row(decision.context);
}

void WaitingRows::flush(const LogSource::Visit& visit) {
  std::ranges::sort(entries_, {},
                    [](const Entry& entry) { return std::pair(entry.time, entry.rank); });
  Decision& decision = row_.decision;
  const FeatureTable contexts = std::exchange(contexts_, {}).build(entries_.size());
  for (std::size_t done = 0; const Entry& entry : entries_) {
    if (++done % 64 == 0) Host::check_interrupt();
    row_.reward = entry.reward;
    decision.index = entry.index;
    decision.position = entry.position;
    contexts.read(entry.row, decision.context);
    decision.take_features(*row_.actions, false);
    visit(row_);
  }
  entries_.clear();
}

}  // namespace tailwise
