#include "features/survey.hpp"

#include <algorithm>
#include <iterator>
#include <tuple>
#include <utility>

#include "base/key_map.hpp"
#include "base/tuning.hpp"
#include "features/values.hpp"

namespace tailwise {
namespace {

using Kind = Column::Kind;

struct NumberTally {
  std::uint64_t name = 0;
  std::size_t count = 0;
  std::vector<double> values;
  std::vector<Column> columns;
};

struct LevelTally {
  std::uint64_t name = 0, level = Column::no_level;
  std::size_t count = 0;
  const Column* existing = nullptr;
};

Column indicator(Kind kind, std::uint64_t name, std::uint64_t level, double share) {
  Column column;
  column.kind = kind;
  column.name = name;
  column.level = level;
  share = std::min(share, 1.0);
  column.variance = share * (1 - share);
  return column;
}

class Survey {
 public:
  Survey(std::span<const HashedFeatures* const> rows, std::span<const Column> existing,
         const SurveyOptions& options)
      : rows_(rows.size()),
        enough_(options.chosen ? 2 : std::max<std::size_t>(2, rows.size() / 200)),
        few_levels_(options.few_levels),
        has_history_(!existing.empty()) {
    for (const Column& column : existing) remember(column);
    KeyMap<bool> seen;
    for (const HashedFeatures* row : rows) {
      count(*row, !options.chosen || seen.emplace(row->fingerprint(), true).second);
    }
  }

  std::vector<Column> columns() && {
    add_numbers();
    add_levels();
    // A vector's columns follow its positions.
    std::ranges::sort(columns_, {}, [](const Column& c) {
      return std::make_tuple(c.kind, position_of(c.name), c.name, c.level);
    });
    return std::move(columns_);
  }

 private:
  void remember(const Column& column) {
    const std::uint64_t key = column.name;
    if (column.kind == Kind::other) {
      others_[key] = {.name = column.name, .count = 0, .existing = &column};
    } else if (column.kind == Kind::level) {
      levels_[combine(key, column.level)] = {
          .name = column.name, .level = column.level, .count = 0, .existing = &column};
    } else {
      numbers_[key].name = column.name;
      numbers_[key].columns.push_back(column);
    }
  }

  // Rows mostly have the same numbers in the same order, which saves looking them up.
  NumberTally& number_at(std::size_t position, std::uint64_t key) {
    if (position < last_row_.size() && last_row_[position].first == key)
      return *last_row_[position].second;
    const auto [place, is_new] = numbers_.try_emplace(key);
    if (is_new) last_row_.clear();  // the tallies may have moved
    if (position <= last_row_.size()) {
      last_row_.resize(position);
      last_row_.emplace_back(key, &place->second);
    }
    return place->second;
  }

  void count(const HashedFeatures& row, bool distinct) {
    std::size_t position = 0;
    row.for_each(
        [&](std::uint64_t name, double value) {
          NumberTally& tally = number_at(position++, name);
          if (tally.count++ == 0) tally.name = name;
          if (distinct) tally.values.push_back(std::clamp(value, -1e300, 1e300));
        },
        [&](std::uint64_t name, std::uint64_t level) {
          LevelTally& tally = levels_[combine(name, level)];
          if (tally.count++ > 0) return;
          tally.name = name;
          tally.level = level;
        });
  }

  [[nodiscard]] double share(std::size_t count) const {
    return static_cast<double>(count) / static_cast<double>(rows_);
  }

  // Whether the old scaling no longer serves. If the values left its range, the old range joins
  // them, so that a number that keeps growing needs new columns ever more rarely.
  [[nodiscard]] static bool outgrown(NumberTally& tally) {
    if (tally.values.empty()) return false;
    const Scaling scaling = tally.columns.front().scaling;
    if (scaling.inverse_scale == 0) {
      if (std::ranges::count(tally.values, scaling.centre) == std::ssize(tally.values))
        return false;
      tally.values.push_back(scaling.centre);
      return true;
    }
    const std::size_t size = tally.values.size();
    if (size < 32) return false;
    const auto outside = static_cast<std::size_t>(
        std::ranges::count_if(tally.values, [&](double x) { return !scaling.covers(x); }));
    if (2 * outside > size) {  // a burst of placeholders is less
      tally.values.insert(tally.values.end(), size / 8,
                          scaling.centre + (scaling.low / scaling.inverse_scale));
      tally.values.insert(tally.values.end(), size / 8,
                          scaling.centre + (scaling.high / scaling.inverse_scale));
      return true;
    }
    // Shrunk to a sliver of its range. One that only moves slowly looks the same, so this is
    // believed just a few times.
    const auto ends = std::ranges::minmax(tally.values);
    const double width = (ends.max - ends.min) * scaling.inverse_scale;
    return width > 0 && width < 0.2 && tally.columns.front().generation < 4;
  }

  void define(NumberTally& tally) const {
    const std::uint64_t generation =
        tally.columns.empty() ? 0 : tally.columns.front().generation + 1;
    const NumberColumns made = number_columns(tally.name, tally.values);
    tally.columns = {made.linear};
    if (made.logarithm) tally.columns.push_back(*made.logarithm);
    for (Column& column : tally.columns) column.variance *= std::min(1.0, share(tally.count));
    if (has_history_)
      tally.columns.push_back(
          indicator(Kind::present, tally.name, Column::no_level, share(tally.count)));
    for (Column& column : tally.columns) column.generation = generation;
  }

  // The commonest first. Those that have a column rank above newcomers, unless they have gone.
  template <class Tally>
  static std::vector<Tally*> by_rank(KeyMap<Tally>& tallies, const auto& established) {
    std::vector<std::tuple<bool, std::size_t, std::uint64_t, Tally*>> order;
    order.reserve(tallies.size());
    for (auto& [key, tally] : tallies) {
      order.emplace_back(established(tally) && tally.count > 0, tally.count, key, &tally);
    }
    std::ranges::sort(order, std::greater());
    std::vector<Tally*> ranked;
    ranked.reserve(order.size());
    for (const auto& item : order) ranked.push_back(std::get<Tally*>(item));
    return ranked;
  }

  void add_numbers() {
    std::size_t kept = 0;
    for (NumberTally* tally : by_rank(numbers_, [](auto& t) { return !t.columns.empty(); })) {
      const bool is_new = tally->columns.empty();
      if (is_new && tally->count < std::min(enough_, rows_)) continue;
      if (++kept > most_numbers) break;
      if (is_new || outgrown(*tally)) define(*tally);
      const bool marked = tally->columns.back().kind >= Kind::missing;
      if (!marked && tally->count + enough_ <= rows_) {
        tally->columns.push_back(
            indicator(Kind::missing, tally->name, Column::no_level, share(tally->count)));
      }
      std::ranges::move(tally->columns, std::back_inserter(columns_));
    }
  }

  void add(Kind kind, const LevelTally& tally) {
    columns_.push_back(tally.existing != nullptr
                           ? *tally.existing
                           : indicator(kind, tally.name, tally.level, share(tally.count)));
  }

  void add_levels() {
    const auto established = [](const LevelTally& tally) { return tally.existing != nullptr; };
    const auto recurs = [&](const LevelTally& t) { return established(t) || t.count >= enough_; };
    KeyMap<std::size_t> levels_of;
    for (const auto& [key, tally] : levels_) ++levels_of[tally.name];
    const auto earned = [&](const LevelTally& t) {
      return recurs(t) && !is_day(t.level) &&
             (established(t) || levels_of[t.name] <= few_levels_ ||
              share(t.count) >= tuning::rare_share);
    };
    KeyMap<std::size_t> kept_of;
    std::size_t kept = 0;
    for (const LevelTally* tally : by_rank(levels_, established)) {
      const std::uint64_t key = tally->name;
      if (earned(*tally) && kept < most_levels && kept_of[key] < most_levels_of_one) {
        ++kept;
        ++kept_of[key];
        add(Kind::level, *tally);
      } else {
        others_[key].name = tally->name;
        others_[key].count += tally->count;
      }
    }
    kept = 0;
    for (const LevelTally* tally : by_rank(others_, established)) {
      if (recurs(*tally) && ++kept <= most_levels_of_one) add(Kind::other, *tally);
    }
  }

  std::size_t rows_, enough_, few_levels_;
  bool has_history_;
  KeyMap<NumberTally> numbers_;
  std::vector<std::pair<std::uint64_t, NumberTally*>> last_row_;
  KeyMap<LevelTally> levels_, others_;
  std::vector<Column> columns_;
};

}  // namespace

std::vector<Column> survey(std::span<const HashedFeatures* const> rows,
                           std::span<const Column> existing, const SurveyOptions& options) {
  return Survey(rows, existing, options).columns();
}

}  // namespace tailwise
