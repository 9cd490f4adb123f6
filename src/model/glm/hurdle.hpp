#pragma once

#include <span>
#include <vector>

#include "model/glm/examples.hpp"
#include "model/glm/roster.hpp"
#include "model/glm/timeline.hpp"

namespace tailwise {

/// Whether so many rewards equal their action's usual one, such as 0 for no sale or minus the cost
/// of a send, that the chance of any other is modelled apart (Cragg, 1971).
struct Hurdle {
  bool exists = true;
  double common = 0;  ///< the usual reward of an action that is not known to have its own
  /// What the ids with the common reward often give instead, such as a click. None of these is any
  /// id's usual reward, however often it comes, or equal outcomes would have different amounts.
  std::vector<double> outcomes;

  [[nodiscard]] double usual(const Roster& roster, std::size_t block) const;
  /// Lets an id that has no usual reward yet take one from its next reward.
  void observe(Roster::Member& member, double reward) const;
  /// Sets `is_sized` and `amount`, by the usual rewards of the present.
  void split(Example& example, const Roster& roster, const Timeline& timeline) const;

  /// Finds each epoch's usual rewards in turn, and splits the examples by them.
  void follow(std::span<Example> examples, Roster& roster, const Timeline& timeline);
  /// The same from scratch, and decides whether there is a hurdle.
  void decide(std::span<Example> examples, Roster& roster, const Timeline& timeline);

  void store(auto& archive) {
    archive.fields("exists", exists, "common", common, "outcomes", outcomes);
  }

 private:
  [[nodiscard]] bool is_outcome(double reward) const;
  void find_usual_rewards(std::span<const Example> epoch, Roster& roster);
};

}  // namespace tailwise
