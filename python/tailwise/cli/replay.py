"""`tailwise replay`"""

from __future__ import annotations

import sys

import click

from tailwise import _core
from tailwise._file_tables import file_parts
from tailwise._files import find_files
from tailwise._progress import progress_bar
from tailwise.cli import _columns, _shared


@click.command()
@click.argument("table", nargs=-1, required=True)
@click.option(
    "--rewards",
    required=True,
    multiple=True,
    callback=_columns.split_names,
    metavar="GLOB",
    help="The columns that hold rewards, one for each action.",
)
@click.option(
    "--context",
    multiple=True,
    callback=_columns.split_names,
    metavar="X,Y",
    help="The columns known before choosing.  [default: all the others]",
)
@_columns.categorical_option
@click.option("--half-life", type=float, metavar="ROWS", help="Forget old rows at this pace.")
@_shared.goal_option
@_shared.seed_option
@_shared.json_option
def command(
    table: tuple[str, ...],
    rewards: list[str],
    context: list[str],
    categorical: list[str],
    half_life: float | None,
    goal: str,
    seed: int,
    as_json: bool,
) -> None:
    """Play a TABLE that holds every action's reward.

    The rows are played in order, and the bandit sees only the reward that it chose.

    \b
    Example: tailwise replay orders.csv.gz --rewards 'revenue_*'
    """
    parts = file_parts(find_files(table))
    columns, name = parts[0].columns, parts[0].name
    # Sorted, so that the order of the file's columns changes nothing.
    rewards = sorted(_columns.match(rewards, columns, "--rewards", name), key=str.casefold)
    if len(rewards) < 2:
        raise _core.InputError(
            f"--rewards matches only {rewards[0]!r}; a replay needs a column for each action. "
            "Quote a glob, as in 'revenue_*'. For a log with one action a row, use evaluate."
        )
    others = [column for column in columns if column and column not in rewards]
    context = _columns.match(context, others, "--context", name) if context else others
    categorical = _columns.match(categorical, context, "--categorical", name)
    _shared.note(f"Context: {', '.join(context) or 'none'}")

    bandit = _core.Bandit(seed=seed, goal=goal, half_life=half_life, categorical=categorical)
    rows = sum(part.count() for part in parts) if sys.stderr.isatty() else None
    with progress_bar("Playing", rows) as advance:
        result = _core.replay(bandit, parts, rewards, context, advance)

    if as_json:
        _shared.print_json({**result, "goal": goal, "context": context})
        return
    totals = {
        "tailwise": result["total"],
        f"always {result['best_fixed']}, the best in hindsight": result["best_fixed_total"],
        "an even split": result["random_total"],
    }
    _shared.print_table(
        [f"{result['rounds']:,} rounds", "total", "a round"],
        (
            [who, f"{total:,.2f}", f"{total / result['rounds']:,.4g}"]
            for who, total in totals.items()
        ),
    )
    click.echo()
    _shared.print_table(
        ["action", "chosen", "earned"],
        ([row["id"], f"{row['chosen']:,}", f"{row['earned']:,.2f}"] for row in result["actions"]),
    )
