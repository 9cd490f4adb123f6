#include "evaluate/replay.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "long_call.hpp"
#include "module.hpp"
#include "tables.hpp"
#include "values.hpp"

namespace tailwise::python {
namespace {

nb::dict play(Bandit& bandit, nb::handle parts, std::vector<std::string> rewards,
              const std::vector<std::string>& context, nb::handle progress) {
  const TableParts table = to_parts(parts);
  const ReplayResult result = without_gil(
      [&] { return replay(bandit, table, std::move(rewards), context, to_progress(progress)); });
  nb::list actions;
  for (const ReplayedAction& action : result.actions) {
    nb::dict row;
    row["id"] = action.id;
    row["chosen"] = action.chosen;
    row["earned"] = action.earned;
    row["fixed_total"] = action.fixed_total;
    actions.append(row);
  }
  nb::dict out;
  out["rounds"] = result.rounds;
  out["total"] = result.total;
  out["random_total"] = result.random_total;
  out["best_fixed_total"] = result.actions[result.best_fixed].fixed_total;
  out["best_fixed"] = result.actions[result.best_fixed].id;
  out["oracle_total"] = result.oracle_total;
  out["actions"] = actions;
  return out;
}

}  // namespace

void bind_replay(nb::module_& module) { module.def("replay", play); }

}  // namespace tailwise::python
