#pragma once

#include <nanobind/nanobind.h>

namespace tailwise::python {

void bind_decision(nanobind::module_& module);
void bind_decisions(nanobind::module_& module);
void bind_learner(nanobind::module_& module);
void bind_bandit(nanobind::module_& module);
void bind_linear(nanobind::module_& module);
void bind_replay(nanobind::module_& module);
void bind_simulate(nanobind::module_& module);
void bind_logs(nanobind::module_& module);
void bind_evaluate(nanobind::module_& module);

}  // namespace tailwise::python
