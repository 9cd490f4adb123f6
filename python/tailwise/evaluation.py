"""What a policy would have earned, from a log that another policy made."""

from __future__ import annotations

import dataclasses
import os
import reprlib
from collections.abc import Callable
from typing import Any, Literal

from tailwise import _core
from tailwise._core import Bandit, InputError, Log, Policy
from tailwise._figures import figure, span
from tailwise._tables import is_table
from tailwise.logs import table_parts

Method = Literal["snips", "ips", "dr"]


@dataclasses.dataclass(frozen=True)
class FixedPolicy:
    """Always one action or, if `id` is None, an even split."""

    id: str | int | None


def always(id: str | int) -> FixedPolicy:
    """The policy that plays this action on every row."""
    if id is None:
        raise InputError("id is None; it must be a string or an integer.")
    return FixedPolicy(id)


def uniform() -> FixedPolicy:
    """The policy that splits each row's traffic evenly over the actions on offer."""
    return FixedPolicy(None)


@dataclasses.dataclass(frozen=True)
class Comparison:
    """A policy against a baseline. Values are rewards per row, and intervals are (low, high)."""

    rows: int
    value: float
    interval: tuple[float, float]
    baseline_value: float
    baseline_interval: tuple[float, float]
    lift: float
    lift_interval: tuple[float, float]
    verdict: Literal["better", "worse", "undecided"]
    effective_rows: float
    uncovered: float


@dataclasses.dataclass(frozen=True)
class Segment(Comparison):
    """The comparison on the rows whose `feature` has this `level`."""

    feature: str
    level: str


@dataclasses.dataclass(frozen=True)
class Evaluation(Comparison):
    """The result of evaluate and of backtest. docs/evaluation.md describes each field."""

    policy: str
    baseline: str
    source: str
    goal: Literal["maximize", "minimize"]
    estimator: Method
    probabilities: Literal["logged", "uniform", "estimated"]
    level: float
    more_rows: int | None
    events: int
    top_rows: int
    top_share: float
    tail_index: float | None
    cautions: list[str]
    largest: list[float] = dataclasses.field(repr=False)
    segments: list[Segment] = dataclasses.field(repr=False)

    @property
    def sentence(self) -> str:
        """The verdict in words."""
        side = "higher" if self.lift > 0 else "lower"
        if self.verdict == "undecided":
            text = f"The log cannot tell whether {self.policy} is better than {self.baseline}."
            if self.more_rows is not None:
                text += f" About {self.more_rows:,} more rows would, if the lift stays as it is."
            return text
        return (
            f"{self.policy[0].upper()}{self.policy[1:]} is {self.verdict} than {self.baseline}: "
            f"its reward is {figure(abs(self.lift))} {side} per row."
        )

    def __str__(self) -> str:
        rows = [
            ("value", figure(self.value), span(self.interval)),
            ("baseline", figure(self.baseline_value), span(self.baseline_interval)),
            ("lift", figure(self.lift, "+"), span(self.lift_interval, "+")),
        ]
        return "\n".join(
            [
                self.sentence,
                *(
                    f"  {name:9}{value:>10}   {100 * self.level:g}%: {ends}"
                    for name, value, ends in rows
                ),
                f"  {self.rows:,} rows, worth {self.effective_rows:,.0f} of the policy's own",
                *(f"Caution: {caution}" for caution in self.cautions),
            ]
        )

    def to_dict(self) -> dict[str, Any]:
        """Every field but `largest`, as plain values."""
        fields = dataclasses.asdict(self)
        del fields["largest"]
        return fields

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained HTML page. It shows segments if they were asked for."""
        from tailwise._report import write_report

        write_report(self, path)


def _describe(policy: object, learns: bool = False) -> str:
    if policy is None:
        return "the logged policy"
    if isinstance(policy, FixedPolicy):
        return "an even split" if policy.id is None else f"always choosing '{policy.id}'"
    if isinstance(policy, Bandit | Policy):
        return "the bandit, learning as it goes," if learns else "the bandit"
    return "the table of probabilities"


def _checked(name: str, policy: object) -> object:
    if isinstance(policy, Bandit | Policy | FixedPolicy):
        return policy
    if is_table(policy) or isinstance(policy, os.PathLike):
        return list(table_parts(policy))
    raise InputError(
        f"{name} is {reprlib.repr(policy)}; it must be a Bandit, tailwise.always(id), "
        "tailwise.uniform(), or a table of probabilities with a column for each id."
    )


def core_options(
    baseline: object,
    estimator: Method | None,
    level: float | None,
    segments: bool = False,
    progress: Callable[[int], None] | None = None,
) -> dict[str, Any]:
    return {
        "baseline": None if baseline is None else _checked("baseline", baseline),
        "estimator": estimator,
        "level": level,
        "segments": bool(segments),
        "progress": progress,
    }


def to_evaluation(
    fields: dict[str, Any], source: str, policy: object, baseline: object, learns: bool = False
) -> Evaluation:
    segments = [Segment(**segment) for segment in fields.pop("segments")]
    names: dict[str, Any] = {"policy": _describe(policy, learns), "baseline": _describe(baseline)}
    return Evaluation(**fields, **names, source=source, segments=segments)


def evaluate(
    log: Log,
    policy: Any,
    baseline: Any = None,
    *,
    estimator: Method | None = None,
    level: float | None = None,
    segments: bool = False,
    progress: Callable[[int], None] | None = None,
) -> Evaluation:
    """Estimate what a policy would have earned on the log's rows, and its lift over a baseline.

    Args:
        log: From read_log.
        policy: A Bandit or its Policy, always(id), uniform(), or a table with a column of
            probabilities for each id and a row for each logged row.
        baseline: Another policy. Without it, the one that made the log.
        estimator: "snips" (self-normalised, the default), "ips" or "dr" (doubly robust).
        level: Of the intervals; 0.95 by default.
        segments: Also split the lift by the context's features.
        progress: Called now and then with the rows done in the current pass.
    """
    options = core_options(baseline, estimator, level, segments, progress)
    fields = _core.evaluate(log, _checked("policy", policy), False, options)
    return to_evaluation(fields, log.name, policy, baseline)


def backtest(
    log: Log,
    bandit: Bandit,
    baseline: Any = None,
    *,
    estimator: Method | None = None,
    level: float | None = None,
    segments: bool = False,
    progress: Callable[[int], None] | None = None,
) -> Evaluation:
    """Like evaluate, but a copy of the bandit learns each row after it has decided it."""
    if not isinstance(bandit, Bandit):
        raise InputError(
            f"bandit is {reprlib.repr(bandit)}; it must be a Bandit. For others, use evaluate."
        )
    options = core_options(baseline, estimator, level, segments, progress)
    fields = _core.evaluate(log, bandit, True, options)
    return to_evaluation(fields, log.name, bandit, baseline, learns=True)
