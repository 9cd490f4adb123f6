#include "store/record.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "base/check.hpp"
#include "event/json.hpp"
#include "event/table_builder.hpp"

namespace tailwise::storage {
namespace {

using Entry = Features::Entry;
using Kind = Features::Kind;

// A count takes a byte for each seven bits. base/archive.hpp would give every length eight.
void put_count(std::string& out, std::uint64_t count) {
  for (; count >= 0x80; count >>= 7U) out += static_cast<char>(count | 0x80U);
  out += static_cast<char>(count);
}

void put_number(std::string& out, double number) {
  const auto bytes =
      std::bit_cast<std::array<char, sizeof number>>(number + 0.0);  // JSON has no -0
  out.append(bytes.data(), bytes.size());
}

void put_text(std::string& out, std::string_view text) {
  put_count(out, text.size());
  out += text;
}

class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  static void require(bool condition) {
    if (!condition) fail("a stored decision is damaged. Restore the store from a backup.");
  }
  std::uint64_t count() {
    std::uint64_t count = 0;
    for (unsigned shift = 0;; shift += 7) {
      require(shift < 64);
      const std::uint64_t byte = static_cast<unsigned char>(take(1)[0]);
      count |= (byte & 0x7fU) << shift;
      if (byte < 0x80) return count;
    }
  }
  /// How many items follow. Each takes a byte or more.
  std::size_t length() {
    const std::uint64_t length = count();
    require(length <= rest_.size());
    return length;
  }
  double number() {
    double number = 0;
    std::memcpy(&number, take(sizeof number).data(), sizeof number);
    return number;
  }
  std::string_view text() { return take(count()); }
  std::string_view take(std::size_t size) {
    require(size <= rest_.size());
    const std::string_view front = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return front;
  }

 private:
  std::string_view rest_;
};

// An entry starts with a count that holds its kind and the length of its name plus 1. In place of
// that length, 0 means the name that the previous action has at this position.
constexpr std::uint64_t kinds = 3;

void put_name(std::string& out, std::string_view name, Kind kind, bool repeated) {
  put_count(out, ((repeated ? 0 : name.size() + 1) * kinds) + static_cast<std::uint64_t>(kind));
  if (!repeated) out += name;
}

void put_features(std::string& out, const Features& features, std::span<const Entry> entries,
                  std::span<const Entry> previous = {}) {
  put_count(out, features.vector().size());
  for (const double number : features.vector()) put_number(out, number);
  put_count(out, entries.size());
  for (std::size_t at = 0; at < entries.size(); ++at) {
    const Entry& entry = entries[at];
    put_name(out, features.name(entry), entry.kind,
             at < previous.size() && previous[at].key == entry.key);
    if (entry.kind == Kind::category) {
      put_text(out, features.text(entry));
    } else {
      put_number(out, entry.number);
    }
  }
}

Features take_features(Cursor& in, const Features& previous = {}) {
  Features features;
  std::vector<double> vector(in.length());
  for (double& number : vector) number = in.number();
  if (!vector.empty()) features.assign(vector);
  const std::size_t entries = in.length();
  features.reserve(entries);
  for (std::size_t at = 0; at < entries; ++at) {
    const std::uint64_t head = in.count();
    Cursor::require(head >= kinds || at < previous.entries().size());
    const std::string_view name =
        head < kinds ? previous.name(previous.entries()[at]) : in.take((head / kinds) - 1);
    switch (static_cast<Kind>(head % kinds)) {
      case Kind::number:
        features.add(name, in.number());
        break;
      case Kind::category:
        features.add(name, in.text());
        break;
      case Kind::time:
        features.add_time(name, in.number());
    }
  }
  return features;
}

// What a model learns is stored as a line of the exported log gives it back: in order of name, with
// the values of a repeated name joined. Learning that log so gives the served model, byte for byte.
void put_as_in_log(std::string& out, const Features& features) {
  std::vector<Entry> entries(features.entries().begin(), features.entries().end());
  std::ranges::sort(entries, {}, [&](const Entry& entry) { return features.name(entry); });
  if (std::ranges::adjacent_find(entries, {}, &Entry::key) == entries.end()) {
    put_features(out, features, entries);
    return;
  }
  std::string json;
  write_json(json, features);
  Features read_back;
  read_features(*ParsedJson(json), read_back);
  put_features(out, read_back, read_back.entries());
}

// The bits of a choice's first count.
constexpr std::uint64_t with_id = 1;
constexpr std::uint64_t in_holdout = 2;
constexpr std::uint64_t minimizing = 4;

// Fills in all but the ids, and returns the chosen one if there is one.
std::optional<std::string_view> read_choice(const Record& record, Decision& decision) {
  decision.id.given = record.id;
  decision.time = record.time;
  Cursor context(record.context);
  decision.context = take_features(context);
  Cursor in(record.choice);
  const std::uint64_t flags = in.count();
  decision.holdout = (flags & in_holdout) != 0;
  decision.goal = (flags & minimizing) != 0 ? Goal::minimize : Goal::maximize;
  decision.learned = in.count();
  decision.probability = in.number();
  decision.unit = in.text();
  decision.action_features = take_features(in);
  decision.index = in.count();
  if ((flags & with_id) == 0) return std::nullopt;
  return in.text();
}

}  // namespace

DecisionRequest::DecisionRequest(Offer offered, Features given_context)
    : actions(std::move(offered)), context(std::move(given_context)) {
  context_bytes.reserve(16 * (1 + context.entries().size() + context.vector().size()));
  put_as_in_log(context_bytes, context);

  action_bytes.reserve((16 + (10 * actions.table().layout().names.size())) * actions.size());
  const Ids* ids = actions.ids().get();
  put_count(action_bytes, ids == nullptr ? 0 : ids->size());
  if (ids != nullptr) {
    for (const std::string& name : ids->names()) put_text(action_bytes, name);
    put_count(action_bytes, ids->integers() ? 1 : 0);
  }
  put_count(action_bytes, actions.has_features() ? actions.size() : 0);
  std::array<Features, 2> rows;
  for (std::size_t index = 0; index < actions.table().size(); ++index) {
    Features& row = rows[index % 2];
    actions.table().read(index, row);
    put_features(action_bytes, row, row.entries(), rows[1 - (index % 2)].entries());
  }
}

std::string choice_bytes(const Decision& decision) {
  std::string out;
  out.reserve(64);
  put_count(out, (decision.ids ? with_id : 0) | (decision.holdout ? in_holdout : 0) |
                     (decision.goal == Goal::minimize ? minimizing : 0));
  put_count(out, decision.learned.value_or(0));
  put_number(out, decision.probability);
  put_text(out, decision.unit);
  put_as_in_log(out, decision.action_features);
  put_count(out, decision.index);
  put_text(out, decision.action());
  return out;
}

Record Record::of(const DecisionRequest& offer, const Decision& decision, std::string_view choice) {
  const auto chances = std::as_bytes(std::span(decision.probabilities));
  return {.id = decision.id.given,
          .time = decision.time,
          .context = offer.context_bytes,
          .choice = choice,
          .probabilities = {reinterpret_cast<const char*>(chances.data()), chances.size()},
          .actions = offer.action_bytes};
}

Decision Record::lesson() const {
  Decision decision;
  if (const auto chosen = read_choice(*this, decision)) {
    decision.ids = std::make_shared<const Ids>(std::vector{std::string(*chosen)});
    decision.index = 0;
  }
  return decision;
}

Decision Record::decision() const {
  Decision decision;
  read_choice(*this, decision);
  Cursor chances(probabilities);
  decision.probabilities.resize(probabilities.size() / sizeof(double));
  for (double& chance : decision.probabilities) chance = chances.number();

  Cursor in(actions);
  std::vector<std::string> names(in.length());
  for (std::string& name : names) name = in.text();
  if (!names.empty()) decision.ids = std::make_shared<const Ids>(std::move(names), in.count() != 0);
  decision.offered.resize(in.length());
  const Features none;
  const Features* previous = &none;
  for (Features& action : decision.offered) {
    action = take_features(in, *std::exchange(previous, &action));
  }
  decision.validate();
  return decision;
}

}  // namespace tailwise::storage
