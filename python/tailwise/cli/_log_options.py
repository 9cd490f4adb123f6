"""The options with which `train` and `evaluate` read a log."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from tailwise import _core
from tailwise._core import Bandit, InputError, Log
from tailwise._files import find_files, find_paths
from tailwise._progress import progress_bar
from tailwise.cli import _columns
from tailwise.logs import read_log, table_parts

_OPTIONS = [
    click.argument("log", nargs=-1, required=True),
    click.option("--action", metavar="COLUMN", help="A table's column of action ids."),
    click.option("--reward", metavar="COLUMN", help="Its column of rewards."),
    click.option(
        "--probability",
        metavar="COLUMN",
        help="Its column of the actions' chances; 'uniform' for an even split; or 'estimate'.",
    ),
    click.option(
        "--context",
        multiple=True,
        metavar="X,Y",
        help="Its columns that were known before choosing, as names or globs; 'all'; or 'none'.",
    ),
    click.option("--unit", metavar="COLUMN", help="Whose row it is, if one user has several."),
    click.option("--time", metavar="COLUMN", help="When each row happened, to follow changes."),
    click.option("--position", metavar="COLUMN", help="Each row's place in a ranking."),
    click.option("--actions", metavar="FILE", help="A table of the actions' ids and features."),
    click.option(
        "--missing-reward", metavar="N", help="A number that stands in for an empty one, or 'skip'."
    ),
    click.option(
        "--format",
        type=click.Choice(["table", "tailwise", "vw_cb", "vw_adf", "dsjson"]),
        help="Only if the file's content leaves it in doubt.",
    ),
    click.option(
        "--goal",
        type=click.Choice(["maximize", "minimize"], case_sensitive=False),
        help="Whether high or low rewards are better.  [default: what the log says, or maximize]",
    ),
    _columns.categorical_option,
    click.option("--half-life", type=float, metavar="ROWS", help="Forget old rows at this pace."),
]


def log_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def _context(given: Sequence[str], log: Sequence[str], models: Sequence[Bandit]) -> Any:
    names = _columns.split(given)
    if names == ["all"]:
        return "all"
    if names == ["none"] or (given and not names):
        return []
    if any(set(name) & set("*?") for name in names):
        part = table_parts(log)[0]
        return _columns.match(names, part.columns, "--context", part.name)
    if names or not models or _core.detect_format(find_files(log)[0]):
        return names or None
    parts = table_parts(log)  # a model's own columns were declared when it was fitted
    return list(
        dict.fromkeys(name for m in models for name in _core.fitted_columns(m.policy(), parts))
    )


def open_log(options: dict[str, Any], models: Sequence[Bandit] = ()) -> Log:
    missing = options["missing_reward"]
    if missing not in (None, "skip"):
        try:
            missing = float(missing)
        except ValueError:
            raise InputError(f"--missing-reward is {missing!r}; give a number or 'skip'.") from None
    same: tuple[str, ...] = ("action", "reward", "probability", "unit", "time", "position")
    same += ("actions", "format", "goal")
    with progress_bar("Reading") as advance:
        return read_log(
            options["log"],
            context=_context(options["context"], options["log"], models),
            missing_reward=missing,
            progress=advance,
            **{name: options[name] for name in same},
        )


def new_bandit(log: Log, options: dict[str, Any], **settings: Any) -> Bandit:
    categorical = options["categorical"]
    if log.context:
        categorical = _columns.match(categorical, log.context, "--categorical", "the context")
    return Bandit(
        goal=log.goal, half_life=options["half_life"], categorical=categorical, **settings
    )


def load_bandit(path: str) -> Bandit:
    learner = _core.load(path)
    if not isinstance(learner, Bandit):
        raise InputError(f"{path} holds a {type(learner).__name__}; this command needs a Bandit.")
    return learner


def check_output(output: str | None, inputs: Sequence[str]) -> None:
    """Before the work starts, refuses a path that cannot be written or would destroy an input."""
    if output is None:
        return
    path = Path(output)
    if not path.absolute().parent.is_dir() or path.is_dir():
        raise InputError(f"{output} cannot be written. Name a file in a folder that exists.")
    if path.is_file() and any(map(path.samefile, find_paths(inputs))):
        raise InputError(f"{output} is also an input, and would be lost. Name another file.")
