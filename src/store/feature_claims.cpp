#include "store/feature_claims.hpp"

#include <algorithm>
#include <utility>

namespace tailwise::storage {
namespace {

using Kind = Features::Kind;

void separate(std::span<Features> rows, const Schema& schema) {
  KeyMap<Kind> first_seen;
  const auto conflicts = [&](const Features::Entry& entry) {
    const auto labels = schema.categorical();
    const bool is_label = std::ranges::find(labels, entry.key) != labels.end();
    const Kind kind = entry.kind == Kind::number && is_label ? Kind::category : entry.kind;
    const std::optional<Kind> known = schema.kind_of(entry.key);
    return kind != (known ? *known : first_seen.emplace(entry.key, kind).first->second);
  };
  for (Features& row : rows) {
    if (std::ranges::none_of(row.entries(), conflicts)) continue;
    Features renamed;
    for (const Features::Entry& entry : row.entries()) {
      const auto name = [&](std::string_view suffix) {
        return join(row.name(entry), conflicts(entry) ? suffix : "");
      };
      if (entry.kind == Kind::number) {
        renamed.add(name(":number"), entry.number);
      } else if (entry.kind == Kind::time) {
        renamed.add_time(name(":date"), entry.number);
      } else {
        renamed.add(name(":text"), row.text(entry));
      }
    }
    row = std::move(renamed);
  }
}

}  // namespace

FeatureClaims::FeatureClaims(const Bandit& model) { model.copy_types(context_, actions_); }

void FeatureClaims::claim(const Features& context, std::span<const Features> actions) {
  Schema new_in_context;
  Schema new_in_actions;
  context_.check(context, new_in_context);
  for (const Features& action : actions) actions_.check(action, new_in_actions);
  context_.merge(new_in_context);
  actions_.merge(new_in_actions);
}

void FeatureClaims::separate_conflicts(Features& context, std::span<Features> actions) const {
  separate({&context, 1}, context_);
  separate(actions, actions_);
}

}  // namespace tailwise::storage
