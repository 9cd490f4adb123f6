"""The simulator's front end: it turns each entrant into a factory, and shows the results."""

from __future__ import annotations

import contextlib
import copy
import csv
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tailwise import _core
from tailwise._core import InputError, LinearEnvironment
from tailwise._progress import progress_bar

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Outcome:
    """One learner's totals so far, with a row for each run and a column for each checkpoint."""

    regret: Floats
    random_regret: Floats
    expected_reward: Floats
    reward: Floats
    seconds: Floats
    distance_ratio: Floats
    # These two are over the runs.
    mean_regret: Floats
    standard_error: Floats


@dataclass(frozen=True, repr=False)
class Simulation:
    """What `simulate` found. `simulation["CRTM"]` is one learner's Outcome."""

    pulls: NDArray[np.int64]
    outcomes: dict[str, Outcome]

    def __getitem__(self, name: object) -> Outcome:
        return self.outcomes[str(name)]

    def best(self) -> str:
        """The name of the learner with the least mean regret at the horizon."""
        return min(self.outcomes, key=lambda name: self[name].mean_regret[-1])

    def difference(self, learner: object, baseline: object) -> tuple[float, float]:
        """How much more regret `learner` has than `baseline`, and the standard error of that.

        The two met the same seeds, so the error is that of the runs' differences.
        """
        gaps = self[learner].regret[:, -1] - self[baseline].regret[:, -1]
        error = gaps.std(ddof=1) / len(gaps) ** 0.5 if len(gaps) > 1 else np.nan
        return float(gaps.mean()), float(error)

    def table(self) -> list[dict[str, Any]]:
        """A row for each learner: its means over the runs, at the horizon."""
        rows = []
        for name, outcome in self.outcomes.items():
            regret, random = float(outcome.mean_regret[-1]), outcome.random_regret[:, -1].mean()
            rows.append(
                {
                    "learner": name,
                    "regret": regret,
                    "standard_error": float(outcome.standard_error[-1]),
                    "percent_of_random": float(100 * regret / random) if random > 0 else np.nan,
                    "expected_reward": float(outcome.expected_reward[:, -1].mean()),
                    "seconds": float(outcome.seconds[:, -1].mean()),
                }
            )
        return rows

    def curves(self) -> list[dict[str, Any]]:
        """A row for each learner and checkpoint: the mean regret, and its standard error."""
        return [
            {"learner": name, "pulls": pulls, "regret": regret, "standard_error": error}
            for name, outcome in self.outcomes.items()
            for pulls, regret, error in zip(
                self.pulls.tolist(),
                outcome.mean_regret.tolist(),
                outcome.standard_error.tolist(),
                strict=True,
            )
        ]

    def plot(self, path: str | PathLike[str] | None = None) -> Figure:
        """The regret curves as a matplotlib figure, which is also saved if there is a path."""
        from tailwise import _plots

        figure, (axes,) = _plots.panels(1)
        self.draw(axes)
        _plots.share_legend(figure)
        if path is not None:
            _plots.save(figure, path)
        return figure

    def draw(self, axes: Axes) -> None:
        """Draws each mean regret curve on these axes, in a band of two standard errors."""
        from matplotlib.ticker import EngFormatter

        from tailwise import _plots

        pulls = np.r_[0, self.pulls]
        lines = []
        for position, outcome in enumerate(self.outcomes.values()):
            mean, band = np.r_[0, outcome.mean_regret], 2 * np.r_[0, outcome.standard_error]
            style = _plots.line_style(position)
            lines += axes.plot(pulls, mean, **style)
            axes.fill_between(
                pulls, mean - band, mean + band, color=style["color"], alpha=0.15, lw=0
            )
        # Random play is often far above the rest, and may leave the plot.
        axes.set(xlabel="pulls", ylabel="regret", xlim=(0, pulls[-1]), ylim=(0, axes.get_ylim()[1]))
        random = next(iter(self.outcomes.values())).random_regret.mean(axis=0)
        lines += axes.plot(pulls, np.r_[0, random], color="0.4", linestyle=":")
        names = [name.replace("$", r"\$") for name in self.outcomes]
        axes.legend(lines, [*names, "even split"], loc="upper left")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))

    def __repr__(self) -> str:
        width = max(map(len, ["learner", *self.outcomes]))
        lines = [f"{'learner':{width}}      regret  std. error  % of random  seconds a run"]
        lines += [
            "{learner:{width}} {regret:11,.1f} {standard_error:11,.1f} {percent_of_random:12.1f} "
            "{seconds:14.3f}".format(width=width, **row)
            for row in self.table()
        ]
        return "\n".join(lines)


def learner_named(
    name: str, environment: object, horizon: float, epsilon: float | None = None, **changes: Any
) -> _core.Learner:
    """The built-in learner, set to meet its assumptions in the environment."""
    if name == "Bandit":
        return _core.Bandit()
    if not isinstance(environment, LinearEnvironment):
        raise InputError(
            f"the learner {name!r} is given by name, which needs a LinearEnvironment; "
            "give the learner itself, such as tw.CRTM(dimension, horizon)."
        )
    options = environment.learner_options(name, horizon, epsilon) | changes
    learner: _core.Learner = getattr(_core, name)(**options)
    return learner


def _factory(entrant: Any, environment: object, horizon: float) -> Callable[[int], object]:
    if isinstance(entrant, str):
        entrant = learner_named(entrant, environment, horizon)
    if isinstance(entrant, type) and issubclass(entrant, _core.Learner):
        entrant = learner_named(entrant.__name__, environment, horizon)
    if isinstance(entrant, type) or (callable(entrant) and not hasattr(entrant, "choose")):
        return lambda seed: entrant(seed)

    def fresh_copy(seed: int) -> object:
        learner = copy.deepcopy(entrant)
        if hasattr(learner, "reseed"):
            learner.reseed(seed)
        return learner

    return fresh_copy


def _by_name(learners: Any) -> dict[str, Any]:
    if isinstance(learners, Mapping):
        return {str(name): entrant for name, entrant in learners.items()}
    several = isinstance(learners, Iterable) and not isinstance(learners, str)
    named = {}
    for entrant in learners if several else [learners]:
        name = (
            entrant
            if isinstance(entrant, str)
            else getattr(entrant, "__name__", type(entrant).__name__)
        )
        if name in named:
            raise InputError(f"two learners are called {name!r}; give a dict that names each.")
        named[name] = entrant
    return named


@contextlib.contextmanager
def _reporter(
    progress: bool | str | Callable[[int, int], object],
) -> Iterator[Callable[[int, int], object]]:
    if callable(progress):
        yield progress
    elif progress:
        with progress_bar(progress if isinstance(progress, str) else "Simulating", 100) as show:
            yield lambda done, total: show(100 * done // total)
    else:
        yield lambda done, total: None


def simulate(
    learners: Any,
    environment: Any,
    horizon: float,
    *,
    runs: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    checkpoints: int | None = None,
    track_confidence: bool = False,
    progress: bool | str | Callable[[int, int], object] = True,
) -> Simulation:
    """Plays each learner for `horizon` pulls, in each of `runs` runs (10), on all cores.

    `learners` is a list, or a dict that names them. Each is the name of a built-in learner, a
    learner to copy for each run, or a class or function that makes one from a seed. `environment`
    is a LinearEnvironment, a Shop, or a class or function that makes one from a seed. `progress`
    shows a bar on a terminal; it may be the bar's label, or a function of (done, total).
    """
    named = _by_name(learners)
    factories = tuple(_factory(entrant, environment, horizon) for entrant in named.values())
    with _reporter(progress) as report:
        pulls, outcomes = _core.simulate(
            factories,
            environment,
            horizon,
            runs,
            seed,
            threads,
            checkpoints,
            track_confidence,
            report,
        )
    return Simulation(
        np.array(pulls), {name: Outcome(**each) for name, each in zip(named, outcomes, strict=True)}
    )


def write_rows(path: Path, rows: list[dict[str, Any]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
