"""`tailwise choose`"""

from __future__ import annotations

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from tailwise import _core
from tailwise._export import write_table
from tailwise._file_tables import file_parts
from tailwise._files import find_files
from tailwise._progress import progress_bar
from tailwise.cli import _columns, _log_options, _shared
from tailwise.decisions import Decisions, chosen_columns
from tailwise.logs import read_actions


def _offer(bandit: _core.Bandit, given: tuple[str, ...]) -> _core.Offer:
    if len(given) == 1 and Path(given[0]).exists():
        return read_actions(given[0])
    if (known := _core.bare_ids(bandit.policy())) is None:
        raise _core.InputError(
            "the model learnt from its actions' features. Give a table of them as --actions."
        )
    ids = _columns.split(given) or sorted(known)
    if not ids:
        raise _core.InputError("the model knows no action ids. Give them as --actions.")
    return read_actions(ids)


@click.command()
@click.argument("model")
@click.argument("table", nargs=-1, required=True)
@click.option(
    "--output", "-o", metavar="FILE", help="CSV, CSV.gz or Parquet.  [default: standard output]"
)
@click.option(
    "--actions",
    multiple=True,
    metavar="A,B",
    help="The ids on offer, or a file of ids and features.  [default: those the model knows]",
)
@click.option("--unit", metavar="COLUMN", help="Keeps each user in one branch of the holdout.")
@_shared.optional_seed_option
@_shared.json_option
def command(
    model: str,
    table: tuple[str, ...],
    output: str | None,
    actions: tuple[str, ...],
    unit: str | None,
    seed: int | None,
    as_json: bool,
) -> None:
    """Choose an action for each row of a TABLE, with a saved MODEL.

    It writes the rows with the columns action, probability and expected. Add the rewards later,
    and the file is a log.

    \b
    Example: tailwise choose model.tw visitors.csv --output chosen.csv
    """
    if as_json and output is None:
        raise _core.InputError("--json takes standard output, so name a file with --output.")
    _log_options.check_output(output, [model, *table])
    bandit = _log_options.load_bandit(model)
    if seed is not None:
        bandit.reseed(seed)
    offer = _offer(bandit, actions)
    parts = file_parts(find_files(table))

    batches: list[tuple[NDArray[Any], ...]] = []
    with progress_bar("Choosing") as advance:

        def keep(decisions: Decisions) -> None:
            batches.append(chosen_columns(decisions))
            advance(sum(len(batch[0]) for batch in batches))

        _core.choose_rows(bandit, offer, parts, unit, keep)
    if not any(len(batch[0]) for batch in batches):
        raise _core.InputError(f"{parts[0].name} has a header but no rows.")
    index, probability, expected, holdout = map(np.concatenate, zip(*batches, strict=True))
    batches.clear()
    added = {"probability": probability, "expected": expected}
    if bandit.holdout:
        added["holdout"] = holdout

    if output is None:
        with tempfile.TemporaryDirectory() as folder:
            write_table(parts, offer.ids, index, added, Path(folder, "chosen.csv"))
            with Path(folder, "chosen.csv").open("rb") as written:
                shutil.copyfileobj(written, sys.stdout.buffer)
        return
    write_table(parts, offer.ids, index, added, Path(output))
    counts = dict(
        zip(offer.ids, np.bincount(index, minlength=len(offer.ids)).tolist(), strict=True)
    )
    if as_json:
        _shared.print_json({"rows": len(index), "chosen": counts, "output": output})
    else:
        _shared.print_table(["action", "rows"], ([id, f"{n:,}"] for id, n in counts.items() if n))
        _shared.note(f"Wrote {output}")
