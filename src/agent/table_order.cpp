#include "agent/table_order.hpp"

#include <algorithm>
#include <utility>

#include "event/feature_bytes.hpp"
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
  entries_.push_back({.time = decision.time, .rank = rank, .offset = bytes_.bytes().size()});
  bytes_(row.reward, decision.index, decision.position, decision.context);
}

void WaitingRows::flush(const LogSource::Visit& visit) {
  std::ranges::sort(entries_, {},
                    [](const Entry& entry) { return std::pair(entry.time, entry.rank); });
  Decision& decision = row_.decision;
  for (const Entry& entry : entries_) {
    Reader(std::string_view(bytes_.bytes()).substr(entry.offset))(
        row_.reward, decision.index, decision.position, decision.context);
    if (const auto described = row_.actions->described(); !described.empty())
      decision.action_features = described[decision.index];
    visit(row_);
  }
  entries_.clear();
  bytes_.bytes().clear();
}

}  // namespace tailwise
