"""Reading and writing logs of decisions and their rewards."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal

from tailwise import _core
from tailwise._core import Decision, InputError, Log
from tailwise._tables import MemoryPart, Part, is_table

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from tailwise._files import File


def _files(source: Any) -> list[File] | None:
    paths = source if isinstance(source, list | tuple) and source else [source]
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        return None
    from tailwise._files import find_files

    return find_files(paths)


def _file_parts(files: list[File]) -> Sequence[Part]:
    from tailwise._file_tables import file_parts

    return file_parts(files)


def table_parts(source: Any) -> Sequence[Part]:
    """A table in memory, or the files that a path, a glob or a list of them names."""
    files = _files(source)
    return [MemoryPart(source)] if files is None else _file_parts(files)


def read_actions(actions: Any, id_column: str = "id") -> _core.Offer:
    """From a list of ids or of dicts, or from a table or a file with a row for each action."""
    if isinstance(actions, str | os.PathLike) or is_table(actions):
        return _core.Offer.read(table_parts(actions), id_column)
    return _core.Offer.of(actions)


def _line_format(files: list[File], named: bool) -> str | None:
    formats = {file.name: _core.detect_format(file) for file in files if file.head(1)}
    # A table whose separator is a bar can look like Vowpal Wabbit's text.
    found = {None if named and str(kind).startswith("vw") else kind for kind in formats.values()}
    if len(found) > 1:
        kinds = ", ".join(f"{name} is {kind or 'a table'}" for name, kind in formats.items())
        raise InputError(f"the files have different formats: {kinds[:500]}. Read each kind apart.")
    return found.pop() if found else None


def read_log(
    source: Any,
    *,
    action: str | None = None,
    reward: str | None = None,
    probability: str | None = None,
    context: Iterable[str] | str | None = None,
    goal: str | None = None,
    missing_reward: float | Literal["skip"] | None = None,
    actions: Any = None,
    unit: str | None = None,
    time: str | None = None,
    position: str | None = None,
    format: Literal["table", "tailwise", "vw_cb", "vw_adf", "dsjson"] | None = None,
    progress: Callable[[int], None] | None = None,
) -> Log:
    """Read and check a log.

    Args:
        source: A path, a glob, a list of them, or a pandas, Polars or Arrow table.
        action: A table's column of action ids.
        reward: Its column of rewards.
        probability: Its column of the chances that the actions had; or "uniform" for an even
            split; or "estimate".
        context: Its columns that were known before the action was chosen, or "all".
        goal: "maximize" or "minimize". Our own logs say which; for others it is "maximize".
        missing_reward: A number that stands in for an empty reward, or "skip".
        actions: What every row of a table offered: ids, or a table or file of their features.
        unit: A table's column that says whose row it is. Intervals then cluster by it.
        time: A table's column of dates or numbers. `fit` then learns the rows in that order, and
            follows changes. Without it, the order of a table's rows does not matter.
        position: A table's column of places in a ranking, from 0 or from 1.
        format: Only for a file whose content leaves it in doubt.
        progress: Called now and then with the rows read so far.
    """
    all_context = isinstance(context, str) and context == "all"
    names = [context] if isinstance(context, str) else context
    columns = {"action": action, "reward": reward, "probability": probability, "unit": unit}
    columns |= {"time": time, "position": position}
    options: dict[str, Any] = {
        **{key: None if name is None else str(name) for key, name in columns.items()},
        "context": None if names is None or all_context else [str(name) for name in names],
        "actions": actions,
    }
    files = _files(source)
    if files and format is None:
        kind = _line_format(files, named=action is not None)
    else:
        kind = None if format == "table" else format
    if kind is not None:
        if not files:
            raise InputError(f"format is {kind!r}, which is for files. Leave it out for a table.")
        if given := [key for key, value in options.items() if value is not None]:
            raise InputError(
                f"{files[0].name} is a {kind} log, which needs no column names. "
                f"Leave out {', '.join(given)}."
            )
        return _core.read_lines(files, kind, goal, missing_reward, progress)

    if files:
        parts = _file_parts(files)
        items = files[0].path.with_name("item_context.csv")
        if actions is None and items.is_file() and _core.is_open_bandit(parts):
            actions = items
    else:
        parts = [source if isinstance(source, MemoryPart) else MemoryPart(source)]
    if actions is not None:
        options["actions"] = read_actions(actions, options["action"] or "action")
    return _core.read_rows(
        parts,
        all_context=all_context,
        goal=goal,
        missing_reward=missing_reward,
        progress=progress,
        **options,
    )


def _gzip(lines: bytes) -> bytes:
    import gzip

    return gzip.compress(lines, compresslevel=1)


def write_log(
    decisions: Iterable[Decision] | Decision, rewards: ArrayLike, path: str | os.PathLike[str]
) -> None:
    """Append a line of JSON for each decision, which read_log reads. A .gz path is gzipped."""
    compress = _gzip if os.fspath(path).lower().endswith(".gz") else None
    if isinstance(decisions, Iterable):
        _core.append_log(decisions, rewards, path, compress)
    else:
        listed = rewards if isinstance(rewards, list) else [rewards]
        _core.append_log([decisions], listed, path, compress)
