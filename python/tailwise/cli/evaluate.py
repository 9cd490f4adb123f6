"""`tailwise evaluate`"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from tailwise import evaluation
from tailwise._core import Bandit, InputError
from tailwise._progress import progress_bar
from tailwise.cli import _log_options, _shared


def _given(policies: dict[str, object]) -> list[object]:
    return [policy for policy in policies.values() if policy]


def _fixed(id: str | None) -> evaluation.FixedPolicy | None:
    return None if id is None else evaluation.always(id)


def _model(path: str | None) -> Bandit | None:
    return None if path is None else _log_options.load_bandit(path)


@click.command()
@_log_options.log_options
@click.option("--always", metavar="ID", help="Policy: always this action.")
@click.option("--uniform", is_flag=True, help="Policy: an even split.")
@click.option("--model", metavar="FILE", help="Policy: a saved bandit.")
@click.option("--table", type=Path, metavar="FILE", help="Policy: a table of probabilities.")
@click.option(
    "--backtest", is_flag=True, help="Policy: a new bandit, or --model, that learns as it goes."
)
@click.option("--baseline", metavar="ID", help="Compare with always this, not the logged policy.")
@click.option("--baseline-uniform", is_flag=True, help="Compare with an even split.")
@click.option("--baseline-model", metavar="FILE", help="Compare with a saved bandit.")
@click.option("--estimator", type=click.Choice(["snips", "ips", "dr"]), help="[default: snips]")
@click.option("--level", type=float, metavar="SHARE", help="Of the intervals.  [default: 0.95]")
@click.option("--report", metavar="FILE", help="Also write an HTML page.")
@_shared.seed_option
@_shared.json_option
def command(backtest: bool, report: str | None, seed: int, as_json: bool, **options: Any) -> None:
    """Estimate from a LOG what another policy would have earned.

    \b
    Example: tailwise evaluate log.csv --action offer --reward spend \\
                 --probability p --always coupon --report report.html
    """
    policies: dict[str, object] = {
        "--always": _fixed(options["always"]),
        "--uniform": options["uniform"] and evaluation.uniform(),
        "--model": _model(options["model"]),
        "--table": options["table"],
        "--backtest": backtest and not options["model"],
    }
    baselines: dict[str, object] = {
        "--baseline": _fixed(options["baseline"]),
        "--baseline-uniform": options["baseline_uniform"] and evaluation.uniform(),
        "--baseline-model": _model(options["baseline_model"]),
    }
    if len(_given(policies)) != 1:
        raise InputError(f"give one policy to evaluate: {', '.join(policies)}.")
    if len(_given(baselines)) > 1:
        raise InputError(f"give at most one baseline: {', '.join(baselines)}.")
    (policy,), (baseline,) = _given(policies), _given(baselines) or [None]
    _log_options.check_output(report, options["log"])

    log = _log_options.open_log(options, [p for p in (policy, baseline) if isinstance(p, Bandit)])
    if policies["--backtest"]:
        policy = _log_options.new_bandit(log, options, seed=seed)
    run: Any = evaluation.backtest if backtest else evaluation.evaluate
    with progress_bar("Evaluating", len(log)) as advance:
        result = run(
            log,
            policy,
            baseline,
            estimator=options["estimator"],
            level=options["level"],
            segments=report is not None,
            progress=advance,
        )
    if report is not None:
        result.report(report)
        _shared.note(f"Wrote {report}")
    if as_json:
        _shared.print_json(result.to_dict())
    else:
        click.echo(result)
