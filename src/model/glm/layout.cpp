#include "model/glm/layout.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "base/key_map.hpp"

namespace tailwise {
namespace {

using Role = Layout::Role;
using Slot = Layout::Slot;

Slot slot_of(const Term& term) {
  Slot slot{.identity = term.identity(), .feature = term.identity(), .role = Role::selected};
  if (term.kind == Term::Kind::epoch) slot.role = Role::epoch;
  if (term.kind == Term::Kind::knot) {
    slot.role = Role::knot;
    slot.feature = 0;
  }
  if (term.kind == Term::Kind::position) slot.role = Role::position;
  if (term.kind == Term::Kind::bump) {
    slot.role = Role::plain;
    slot.feature = mix(term.first);
  }
  return slot;
}

std::vector<Slot> slots_of(const Encoder& encoder) {
  std::vector<Slot> slots(1);
  for (const Column& column : encoder.columns()) {
    slots.push_back(
        {.identity = column.identity(),
         .feature = column.kind >= Column::Kind::level ? column.name : column.identity(),
         .variance = column.variance,
         .role = Role::plain});
  }
  for (const Term& term : encoder.terms()) slots.push_back(slot_of(term));
  return slots;
}

std::vector<Layout::Move> match(std::span<const Slot> before, std::span<const Slot> now) {
  KeyMap<std::size_t> place;
  for (std::size_t i = 0; i < now.size(); ++i) place[now[i].identity] = i;
  std::vector<Layout::Move> moves;
  for (std::size_t i = 0; i < before.size(); ++i) {
    const auto found = place.find(before[i].identity);
    if (found != place.end()) moves.push_back({.from = i, .to = found->second});
  }
  return moves;
}

}  // namespace

Layout::Layout(const Encoder& context, const Encoder& action)
    : context_(slots_of(context)),
      action_(slots_of(action)),
      crossed_width_(static_cast<std::size_t>(std::ranges::count_if(
          context_, [](const Slot& slot) { return slot.role < Role::epoch; }))),
      width_(first_product() +
             std::min((crossed_width_ - 1) * (action_width() - 1), most_products)) {
  std::size_t next = first_product();
  for (std::size_t j = 1; j < action_width(); ++j) {
    columns_.push_back(static_cast<std::uint32_t>(context_width() + j - 1));
    for (std::size_t i = 1; i < crossed_width_; ++i) {
      const std::uint64_t pair = combine(context_[i].identity, action_[j].identity);
      columns_.push_back(static_cast<std::uint32_t>(
          is_hashed() ? first_product() + (pair % most_products) : next++));
    }
  }
}

void Layout::expand(const float* context, const float* action, double* row) const {
  std::copy_n(context, context_width(), row);
  std::copy_n(action + 1, action_width() - 1, row + context_width());
  if (crossed_width_ == 1) return;
  if (is_hashed()) std::fill(row + first_product(), row + width(), 0.0);
  for (std::size_t j = 1; j < action_width(); ++j) {
    if (!is_hashed()) {
      std::transform(context + 1, context + crossed_width_, row + column(1, j),
                     [factor = action[j]](float x) { return x * factor; });
    } else if (action[j] != 0) {
      for (std::size_t i = 1; i < crossed_width_; ++i) row[column(i, j)] += context[i] * action[j];
    }
  }
}

std::vector<Layout::Move> Layout::moves_from(const Layout& old) const {
  const std::vector<Move> contexts = match(old.context_, context_);
  std::vector<Move> moves;
  std::vector<bool> moved(old.width());
  for (const Move j : match(old.action_, action_)) {
    for (const Move i : contexts) {
      const bool mixed_up = i.from > 0 && old.is_hashed() && !is_hashed();
      if (j.from > 0 && (i.from >= old.crossed_width_ || mixed_up)) continue;
      const std::size_t from = old.column(i.from, j.from);
      if (!moved[from]) moves.push_back({.from = from, .to = column(i.to, j.to)});
      moved[from] = true;
    }
  }
  return moves;
}

std::vector<Layout::Move> Layout::moves_of_past_from(const Layout& old) const {
  std::vector<Move> moves = moves_from(old);
  for (std::size_t i = crossed_width_; i < context_width(); ++i) {
    const bool is_new =
        std::ranges::count(old.context_, context_[i].identity, &Slot::identity) == 0;
    if (is_new && context_[i].role != Role::position) moves.push_back({.from = 0, .to = i});
  }
  return moves;
}

}  // namespace tailwise
