"""`tailwise train`"""

from __future__ import annotations

from typing import Any

import click

from tailwise._progress import progress_bar
from tailwise.cli import _log_options, _shared


@click.command()
@_log_options.log_options
@click.option("--output", "-o", required=True, metavar="FILE", help="Where to save the model.")
@click.option(
    "--explore-floor",
    type=float,
    default=0.0,
    metavar="SHARE",
    help="The share of the model's traffic to spread evenly.",
)
@_shared.optional_seed_option
@_shared.json_option
def command(
    output: str, explore_floor: float, seed: int | None, as_json: bool, **options: Any
) -> None:
    """Fit a bandit on a LOG, and save it.

    \b
    Example: tailwise train log.csv --action offer --reward spend \\
                 --context device,visits --output model.tw
    """
    _log_options.check_output(output, options["log"])
    log = _log_options.open_log(options)
    bandit = _log_options.new_bandit(log, options, seed=seed, explore_floor=explore_floor)
    with progress_bar("Fitting", len(log)) as advance:
        bandit.fit(log, progress=advance)
    bandit.save(output)
    if log.skipped:
        _shared.note(f"Left out for want of a reward: {log.skipped:,}")
    if as_json:
        facts = {"rows": len(log), "skipped": log.skipped, "goal": log.goal, "context": log.context}
        _shared.print_json({**facts, "output": output})
    else:
        click.echo(f"{bandit.summary()}\n\nSaved to {output}")
