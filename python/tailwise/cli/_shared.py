"""The options and the output that commands share.

Results go to standard output, and progress and messages to standard error.
"""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping, Sequence

import click

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object on standard output."
)
seed_option = click.option(
    "--seed",
    type=click.IntRange(0, 2**64 - 1),
    default=0,
    show_default=True,
    metavar="N",
    help="The same seed gives the same result.",
)
optional_seed_option = click.option(
    "--seed",
    type=click.IntRange(0, 2**64 - 1),
    metavar="N",
    help="The same seed gives the same draws.  [default: new draws in each run]",
)
goal_option = click.option(
    "--goal",
    type=click.Choice(["maximize", "minimize"], case_sensitive=False),
    default="maximize",
    show_default=True,
    help="Whether high or low rewards are better.",
)


def _jsonable(value: object) -> object:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_json(result: Mapping[str, object]) -> None:
    """NumPy values become plain ones, and NaN and infinity null."""
    click.echo(json.dumps(_jsonable(result), default=str))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The first column is aligned left and the others right. Cells are text, never markup."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, name in enumerate(header):
        table.add_column(name, justify="right" if position else "left", overflow="fold")
    for row in rows:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False).print(table)


def note(message: str) -> None:
    click.echo(message, err=True)
