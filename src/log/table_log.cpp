#include "log/table_log.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "base/check.hpp"
#include "base/key_map.hpp"
#include "base/spool.hpp"
#include "event/row_marks.hpp"
#include "log/line_log.hpp"
#include "table/batch_table.hpp"
#include "table/spelling.hpp"
#include "tailwise/limits.hpp"

namespace tailwise {
namespace {

using Type = ColumnRequest::Type;
using Names = std::initializer_list<std::string_view>;

std::optional<std::string> first_present(const TablePart& part, Names names) {
  for (const std::string_view name : names) {
    if (part.find(name)) return std::string(name);
  }
  return std::nullopt;
}

void declare_context(const TablePart& part, const LogColumns& roles, const TableLogOptions& options,
                     LogFacts& facts) {
  std::vector<bool> taken(part.columns.size());
  const auto take = [&](const std::string& name) {
    const std::size_t position = part.position(name);
    if (taken[position]) {
      fail("column ", in_quotes(name), " is named twice among the action, the reward, the ",
           "probability, the unit and the context. Give each column one role.");
    }
    taken[position] = true;
  };
  for (const ColumnRequest& request : roles.requests()) take(request.name);
  if (options.context) {
    facts.context = *options.context;
    std::ranges::for_each(facts.context, take);
    return;
  }
  const bool own_context = is_open_bandit(part) && !options.action && !options.all_context;
  for (std::size_t i = 0; i < taken.size(); ++i) {
    const std::string name(trim(part.columns[i]));
    if (taken[i] || name.empty()) continue;  // a column without a name is a saved index
    if (!own_context) {
      (options.all_context ? facts.context : facts.undeclared).push_back(name);
    } else if (name == "position" || name.starts_with("user_feature_") ||
               name.find("affinity_") != std::string::npos) {
      facts.context.push_back(name);
    }
  }
}

// "7", or "7.0" as a column of floats is saved; but not "007".
std::optional<std::int64_t> as_integer(std::string_view id) {
  if (id.ends_with(".0")) id.remove_suffix(2);
  const auto number = parse_number(id);
  if (!number || !(std::abs(*number) <= 0x1p53)) return std::nullopt;
  const auto integer = static_cast<std::int64_t>(*number);
  return to_text(integer) == id ? std::optional(integer) : std::nullopt;
}

// Numbers the ids as they first occur.
class IdIndex {
 public:
  struct Entry {
    std::uint64_t key = 0;
    std::uint32_t number = 0;
  };

  explicit IdIndex(const Ids* given) : fixed_(given != nullptr) {
    for (std::size_t i = 0; fixed_ && i < given->size(); ++i)
      add(given->keys()[i], given->names()[i]);
  }

  // `code` is the cell as a number, or NaN. Small whole numbers are spelt and hashed only once.
  Entry find(const ArrowColumn& column, std::size_t row, double code) {
    const auto slot = code >= 0 && code < small_codes ? static_cast<std::uint32_t>(code) : 0;
    const bool small = slot == code;
    if (small && small_[slot].key != 0) return small_[slot];
    const std::string_view id = column.label(row, digits_);
    const std::uint64_t key = hash(id);
    const Entry entry{.key = key, .number = find(key, id)};
    if (small) small_[slot] = entry;
    return entry;
  }

  // In their natural order, which no order of the rows changes. `ranks` gets each number's place.
  std::shared_ptr<const Ids> sorted(std::vector<std::uint32_t>& ranks, bool may_be_integers) const {
    const bool integers = may_be_integers && std::ranges::all_of(names_, [](const auto& id) {
                            return as_integer(id).has_value();
                          });
    std::vector<std::string> spelt = names_;
    for (std::string& id : spelt) id = integers ? to_text(*as_integer(id)) : id;
    const auto before = [&](const std::string& a, const std::string& b) {
      return integers ? as_integer(a) < as_integer(b) : a < b;
    };
    std::vector<std::string> names = spelt;
    std::ranges::sort(names, before);
    // NOLINTNEXTLINE(modernize-use-ranges): clang 14 cannot compile a subrange
    names.erase(std::unique(names.begin(), names.end()), names.end());
    for (const std::string& id : spelt) {
      ranks.push_back(
          static_cast<std::uint32_t>(std::ranges::lower_bound(names, id, before) - names.begin()));
    }
    return std::make_shared<const Ids>(std::move(names), integers);
  }

  // Among a few names that people typed, "Coupon" beside "coupon" is more likely a slip than not.
  void check_spelling(std::string_view file) const {
    constexpr std::size_t few = 100;
    for (std::size_t i = 0; i < names_.size() && names_.size() <= few; ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        if (!same_name(names_[i], names_[j])) continue;
        fail(file, " has the actions ", in_quotes(names_[j]), " and ", in_quotes(names_[i]),
             ", which differ only in letter case. Spell them alike or, if they do differ, list "
             "them all as actions.");
      }
    }
  }

 private:
  static constexpr std::uint32_t small_codes = 4096;

  std::uint32_t find(std::uint64_t key, std::string_view id) {
    if (const auto found = index_.find(key); found != index_.end()) return found->second;
    if (id.empty()) fail("the action is empty. Fill it in, or remove the row.");
    if (fixed_) fail(in_quotes(id), " is not among the actions given: ", list_names(names_), ".");
    if (names_.size() >= limits::actions) {
      fail("there are over ", limits::actions, " different actions. Check the column's name.");
    }
    return add(key, id);
  }

  std::uint32_t add(std::uint64_t key, std::string_view id) {
    names_.emplace_back(id);
    return index_[key] = static_cast<std::uint32_t>(names_.size() - 1);
  }

  bool fixed_;
  KeyMap<std::uint32_t> index_;
  std::vector<std::string> names_;
  std::vector<Entry> small_ = std::vector<Entry>(small_codes);
  std::string digits_;
};

// The first pass keeps each row's outcome, so that a pass without features reads no file.
class TableLog final : public LogSource {
 public:
  TableLog(TableParts parts, const TableLogOptions& options, const Progress& progress)
      : parts_(std::move(parts)),
        options_(options),
        roles_(*parts_.at(0), options),
        actions_(options.actions) {
    facts.name = parts_[0]->name;
    facts.is_table = true;
    facts.has_units = roles_.unit.has_value();
    facts.goal = options.goal.value_or(Goal::maximize);
    if (!roles_.probability) {
      facts.probabilities = options.even_split ? Probabilities::even_split : Probabilities::absent;
    }
    declare_context(*parts_[0], roles_, options, facts);
    if (actions_ && !actions_->ids()) fail("the actions given have no ids. Add an 'id' column.");

    IdIndex ids(actions_ ? actions_->ids().get() : nullptr);
    bool may_be_integers = true;
    const auto read_batch = [&](const TableRows& rows) {
      may_be_integers =
          !rows.part->separator.empty() || rows.columns[0].kind() != ArrowColumn::Kind::text;
      read_outcomes(rows, ids);
      if (progress) progress(facts.rows);
      return true;
    };
    read_table(parts_, roles_.requests(), read_batch, /*ahead=*/true);
    if (facts.rows == 0) fail(facts.name, " has no rows with a reward.");
    if (actions_) {
      ranks_.resize(actions_->size());
      std::iota(ranks_.begin(), ranks_.end(), 0);
    } else {
      if (!parts_[0]->separator.empty()) ids.check_spelling(facts.name);
      actions_ = std::make_shared<const Actions>(ids.sorted(ranks_, may_be_integers));
    }
    facts.ids = actions_->ids();
  }

  void scan(const ScanOptions& options, std::size_t first, std::size_t last,
            const Visit& visit) const override {
    LogRow row;
    row.actions = actions_;
    row.choices = actions_->size();
    row.decision.ids = facts.ids;
    row.decision.goal = facts.goal;
    const auto fill = [&](const Outcome& outcome) {
      row.decision.index = ranks_[outcome.action];
      row.decision.probability =
          roles_.probability ? outcome.probability : 1 / static_cast<double>(row.choices);
      row.reward = outcome.reward;
      if (options.features && !actions_->described().empty()) {
        row.decision.action_features = actions_->described()[row.decision.index];
      }
    };
    const std::vector<ColumnRequest> requests = later_requests(options);
    if (requests.size() == 1) {
      outcomes_.for_each(first, last, [&](const Outcome& outcome) {
        fill(outcome);
        visit(row);
      });
      return;
    }
    std::size_t next = 0;
    read_table(parts_, requests, [&](const TableRows& rows) {
      std::vector<std::uint32_t> counted;
      for (std::uint32_t i = 0; i < rows.rows; ++i) {
        if (facts.skipped == 0 || !std::isnan(rows.columns[0].number(i))) counted.push_back(i);
      }
      const std::size_t start = std::exchange(next, next + counted.size());
      std::size_t number = std::max(first, start);
      outcomes_.for_each(number, std::min(last, next), [&](const Outcome& outcome) {
        const std::size_t i = counted[number++ - start];
        fill(outcome);
        rows.at(i, [&] {
          read_rest(rows, i, outcome, row.decision);
          visit(row);
        });
      });
      return next < last;
    });
  }

 private:
  struct Outcome {
    double reward, probability;
    std::uint32_t action;
  };

  void read_outcomes(const TableRows& rows, IdIndex& ids) {
    constexpr std::size_t block = 1024;
    std::vector<double> codes(block, std::numeric_limits<double>::quiet_NaN());
    std::vector<double> rewards(block);
    std::vector<double> probabilities(block, 1);
    const ArrowColumn& actions = rows.columns[0];
    const ArrowColumn* column = nullptr;
    std::size_t row = 0;
    try {
      for (; row < rows.rows; ++row) {
        const std::size_t i = row % block;
        if (i == 0) {
          const std::size_t count = std::min(block, rows.rows - row);
          if (actions.kind() == ArrowColumn::Kind::number) {
            actions.numbers(row, {codes.data(), count});
          }
          rows.columns[1].numbers(row, {rewards.data(), count});
          if (roles_.probability) rows.columns[2].numbers(row, {probabilities.data(), count});
        }
        column = &rows.columns[1];
        if (!std::isfinite(rewards[i]) && !settle_reward(options_, rewards[i])) {
          ++facts.skipped;
          continue;
        }
        column = &actions;
        const IdIndex::Entry action = ids.find(actions, row, codes[i]);
        if (roles_.probability) {
          column = &rows.columns[2];
          check_probability(probabilities[i]);
        }
        outcomes_.add() = {
            .reward = rewards[i], .probability = probabilities[i], .action = action.number};
        facts.fingerprint = extend_mark(facts.fingerprint, outcome_mark(action.key, rewards[i]));
        ++facts.rows;
      }
    } catch (const InputError& error) {
      rows.refuse(row, *column, error.what());
    }
  }

  // The reward, which shows skipped rows and a changed file; the unit; and the context.
  [[nodiscard]] std::vector<ColumnRequest> later_requests(const ScanOptions& options) const {
    std::vector<ColumnRequest> requests = {{.name = roles_.reward, .type = Type::number}};
    if (roles_.unit) requests.push_back({.name = *roles_.unit, .type = Type::text});
    if (options.features) request_context(facts.context, options, requests);
    return requests;
  }

  void read_rest(const TableRows& rows, std::size_t row, const Outcome& outcome,
                 Decision& decision) const {
    const double reward = rows.columns[0].number(row);
    if (reward != outcome.reward && !std::isnan(reward)) {
      fail("the reward has changed since the log was read. Read it again.");
    }
    if (roles_.unit) {
      std::string digits;
      decision.unit = rows.columns[1].label(row, digits);
    }
    read_row(std::span(rows.columns).subspan(roles_.unit ? 2 : 1), row, decision.context);
  }

  TableParts parts_;
  LogOptions options_;
  LogColumns roles_;
  std::shared_ptr<const Actions> actions_;
  std::vector<std::uint32_t> ranks_;
  Spool<Outcome> outcomes_;
};

}  // namespace

LogColumns::LogColumns(const TablePart& part, const TableLogOptions& options)
    : probability(options.probability), unit(options.unit) {
  const bool open_bandit = is_open_bandit(part);
  action = options.action.value_or(open_bandit ? "item_id" : "action");
  reward = options.reward.value_or(open_bandit ? "click" : "reward");
  if ((!options.action && !part.find(action)) || (!options.reward && !part.find(reward))) {
    fail(part.name, " is read as a table, so name its action and reward columns. It has ",
         list_names(part.columns), ".");
  }
  if (!probability && !options.even_split) {
    probability = first_present(part, {"probability", "propensity", "propensity_score"});
  }
  action = part.columns[part.position(action)];
  reward = part.columns[part.position(reward)];
  if (unit) unit = part.columns[part.position(*unit)];
}

std::vector<ColumnRequest> LogColumns::requests() const {
  std::vector<ColumnRequest> list = {{.name = action, .type = Type::text},
                                     {.name = reward, .type = Type::number}};
  if (probability) list.push_back({.name = *probability, .type = Type::number});
  if (unit) list.push_back({.name = *unit, .type = Type::text});
  return list;
}

bool is_open_bandit(const TablePart& part) {
  return part.find("item_id") && part.find("click") && part.find("position") &&
         first_present(part, {"propensity_score", "propensity"});
}

Log read_table_log(TableParts parts, const TableLogOptions& options, const Progress& progress) {
  options.validate();
  return Log(std::make_shared<const TableLog>(std::move(parts), options, progress));
}

Actions read_action_table(const TableParts& parts, std::string_view id_column) {
  const TablePart& part = *parts.at(0);
  const std::size_t id = part.position(
      first_present(part, {id_column, ActionsBuilder::id_key, "item_id"}).value_or("id"));
  std::vector<ColumnRequest> requests = {{.name = part.columns[id], .type = Type::text}};
  for (std::size_t i = 0; i < part.columns.size(); ++i) {
    const std::string name(trim(part.columns[i]));
    if (i != id && !name.empty()) requests.push_back({.name = name});
  }
  std::vector<ArrowBatch> batches;
  std::size_t count = 0;
  read_table(parts, requests, [&](const TableRows& rows) {
    batches.push_back(static_cast<const ArrowBatch&>(rows));
    batches.back().columns[0].rename(std::string(ActionsBuilder::id_key));
    return (count += rows.rows) <= limits::actions;
  });
  Actions actions = read_actions(std::move(batches));
  if (!actions.ids())
    fail(part.name, " has no ids in its column ", in_quotes(part.columns[id]), ".");
  std::vector<std::string> names = actions.ids()->names();
  const bool integers =
      std::ranges::all_of(names, [](auto& n) { return as_integer(n).has_value(); });
  for (std::string& name : names) name = integers ? to_text(*as_integer(name)) : name;
  return Actions({actions.described().begin(), actions.described().end()},
                 std::make_shared<const Ids>(std::move(names), integers));
}

}  // namespace tailwise
