#include "model/glm/design.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "base/tuning.hpp"

namespace tailwise {
namespace {

using Role = Layout::Role;

constexpr double free_guess = 400;  // for the intercept

// The plain columns of a side share one signal, so that many columns promise no more than a few.
// Each of the others was added for a reason, and has a share of its own.
std::vector<double> shares_of(std::span<const Layout::Slot> slots) {
  double energy = 0;
  for (const Layout::Slot& slot : slots) energy += slot.role == Role::plain ? slot.variance : 0;
  std::vector<double> shares;
  for (const Layout::Slot& slot : slots) {
    double share = 1;
    if (slot.role == Role::plain) share = 1 / std::max(energy, 1.0);
    if (slot.role == Role::selected) share = tuning::minor_share;
    if (slot.role == Role::knot) share = tuning::knot_share;
    shares.push_back(share);
  }
  return shares;
}

// The actions almost surely differ, and exploration would end if their prior shrank to nothing.
Sparsity sparsity_of(bool tells_actions_apart) {
  if (tells_actions_apart)
    return {.none = tuning::negligible_share, .few = tuning::negligible_share};
  return {.none = tuning::null_chance, .few = 0.5};
}

}  // namespace

Design::Design(Encoder context, Encoder action)
    : context_(std::move(context)),
      action_(std::move(action)),
      layout_(context_, action_),
      guesses_{.shared = std::vector<double>(layout_.width()), .own = {}},
      column_variances_(layout_.width()) {
  enum class Factor : std::uint8_t { none, features, id };  // what multiplies the context
  std::map<std::tuple<Factor, Role, bool>, std::map<std::uint64_t, Set>> grouped;
  const std::vector<double> of_context = shares_of(layout_.context());
  const std::vector<double> of_action = shares_of(layout_.action());
  const bool is_described = layout_.action_width() > 1;
  // What features can explain should go to them, and so carry over to new ids.
  const double of_id = is_described ? tuning::minor_share : 1;

  for (std::size_t i = 0; i < layout_.context_width(); ++i) {
    const Layout::Slot& slot = layout_.context()[i];
    const bool is_crossed = i < layout_.crossed_width();
    guesses_.shared[i] =
        i == 0 ? free_guess : of_context[i] * (is_crossed ? 1 : tuning::step_share);
    const bool is_mixed = i > 0 && layout_.is_hashed();
    column_variances_[i] = slot.variance;
    if (i > 0) grouped[{Factor::none, slot.role, false}][slot.feature].push_back(i);

    guesses_.own.push_back(of_context[i] * (is_crossed ? of_id : tuning::own_step_share));
    grouped[{Factor::id, slot.role, false}][slot.feature].push_back(i);

    for (std::size_t j = 1; j < layout_.action_width() && is_crossed; ++j) {
      const Layout::Slot& other = layout_.action()[j];
      const std::size_t column = layout_.column(i, j);
      const double guess = of_context[i] * of_action[j];
      if (guesses_.shared[column] == 0) {
        const std::uint64_t feature = i == 0 ? other.feature : slot.feature;
        grouped[{Factor::features, is_mixed ? Role::plain : slot.role,
                 i == 0 && other.role == Role::selected}][is_mixed ? 0 : feature]
            .push_back(column);
      }
      guesses_.shared[column] = std::max(guesses_.shared[column], guess);
      column_variances_[column] += slot.variance * other.variance;
    }
  }
  std::ranges::replace(guesses_.shared, 0.0, 1.0);  // hashed columns that no product landed in

  for (auto& [kind, sets] : grouped) {
    const auto [factor, role, is_selected] = kind;
    Group& group = groups_.emplace_back();
    group.own = factor == Factor::id;
    group.sparsity = sparsity_of(role == Role::constant && !(group.own && is_described));
    for (auto& named : sets) group.sets.push_back(std::move(named.second));
  }
}

}  // namespace tailwise
