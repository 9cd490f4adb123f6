"""Reading, evaluating, fitting and writing logs, and the commands that do so."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np
from _log_files import LINES, TABLES, Shape
from job import Job

import tailwise as tw
from tailwise.cli import main

# Each way to grow: the field of Shape that it sets.
FIELDS = {"columns": "numbers", "ids": "actions"}


def job(
    name: str,
    work: Callable[[Path], object],
    form: str,
    shape: Shape,
    grows: str = "rows",
    with_model: bool = False,
    **limits: float,
) -> Job:
    """`work` gets the file. With a model, `model.tw` beside it has learnt other such rows."""
    field = FIELDS.get(grows, grows)

    def write(size: int, folder: Path) -> None:
        grown = dataclasses.replace(shape, **{field: size})
        grown.write(folder, form)
        if with_model:
            rows = 5 * grown.actions if grows == "columns" else 10_000
            earlier = dataclasses.replace(grown, rows=rows, seed=1)
            fit(earlier.write(folder, "parquet", "earlier")).save(folder / "model.tw")

    def prepare(_size: int, folder: Path) -> Callable[[], object]:
        return functools.partial(work, folder / f"log.{form}")

    return Job(name, getattr(shape, field), grows, prepare, write, **limits)


def read(path: Path, **options: object) -> tw.Log:
    return tw.read_log(path, context="all", **options)


def fit(path: Path) -> tw.Bandit:
    bandit = tw.Bandit(seed=0)
    bandit.fit(read(path))
    return bandit


def fixed(path: Path) -> None:
    tw.evaluate(read(path), tw.always(1), tw.uniform())


def by_unit(path: Path) -> None:
    tw.evaluate(read(path, unit="unit"), tw.always(1))


def report(path: Path) -> None:
    tw.evaluate(read(path), tw.always(1), segments=True).report(path.with_name("report.html"))


def of_bandit(path: Path) -> None:
    tw.evaluate(read(path), tw.load(path.with_name("model.tw")))


def doubly_robust(path: Path) -> None:
    tw.evaluate(read(path), tw.always(1), estimator="dr")


def estimated(path: Path) -> None:
    tw.evaluate(read(path, probability="estimate"), tw.always(1))


def backtest(path: Path) -> None:
    tw.backtest(read(path), tw.Bandit(seed=0))


def command(line: str) -> Callable[[Path], object]:
    def run(path: Path) -> None:
        words = [word.format(log=path, folder=path.parent) for word in line.split()]
        main(words, standalone_mode=False)

    return run


def writing(rows: int, actions: int, path: Path) -> Callable[[], object]:
    contexts = np.random.default_rng(0).normal(size=(rows, 10))
    decisions = tw.Bandit(seed=0).choose_many(list(range(actions)), contexts)
    return functools.partial(tw.write_log, decisions, np.ones(rows), path)


replay = command("replay {log} --rewards reward_* --json")
train = command("train {log} --context all --output {folder}/trained.tw --json")
choose = command("choose {folder}/model.tw {log} --output {folder}/chosen.csv --json")
evaluate = command("evaluate {log} --model {folder}/model.tw --json")

ROWS = Shape(100_000)
FEW = Shape(20_000)
WIDE = Shape(2000, numbers=500)
IDS = Shape(10_000, actions=200)
LEVELS = Shape(200_000, levels=20_000)
FLAT = {"time_growth": 1, "memory_growth": 1}
SQUARE = {"time_growth": 100, "memory_growth": 100}
STREAMS = {"memory_growth": 1}

JOBS = [
    # A table's outcomes stay in memory, and lines are read again.
    *(job(f"read_log, {form}", read, form, ROWS) for form in TABLES),
    *(job(f"read_log, {form}", read, form, Shape(30_000), **STREAMS) for form in LINES),
    *(job(f"read_log, {form}", read, form, WIDE, "columns") for form in ("csv", "jsonl", "cb")),
    job("read_log, csv", read, "csv", Shape(500_000, actions=50_000), "ids"),
    *(
        job(f"read_log, {form}", read, form, Shape(500, actions=200), "ids")
        for form in ("ids.adf", "dsjson", "ours")
    ),
    job("evaluate a fixed policy", fixed, "parquet", Shape(1_000_000, numbers=1, labels=0)),
    job("evaluate a fixed policy", fixed, "parquet", Shape(2_000_000, 5000, 0, 0), "ids", **FLAT),
    job("evaluate a fixed policy, ours", fixed, "ours", Shape(30_000)),
    job("evaluate by unit", by_unit, "parquet", Shape(100_000, units=1000)),
    job("evaluate by unit", by_unit, "parquet", Shape(500_000, units=50_000), "units"),
    job("evaluate with a report", report, "parquet", ROWS),
    job("evaluate with a report", report, "parquet", WIDE, "columns"),
    job("evaluate with a report", report, "parquet", LEVELS, "levels", **FLAT),
    job("evaluate a bandit", of_bandit, "parquet", ROWS, with_model=True),
    job("evaluate a bandit", of_bandit, "parquet", IDS, "ids", with_model=True),
    job("evaluate a bandit", of_bandit, "parquet", WIDE, "columns", with_model=True),
    job("evaluate, doubly robust", doubly_robust, "parquet", FEW),
    job("evaluate, estimated probabilities", estimated, "parquet", FEW),
    job("backtest", backtest, "parquet", FEW),
    job("backtest", backtest, "parquet", IDS, "ids"),
    job("fit, parquet", fit, "parquet", ROWS),
    job("fit, features.adf", fit, "features.adf", FEW, **STREAMS),
    # Up to its limit of columns, the model holds a covariance of them.
    job("fit, csv", fit, "csv", Shape(5000, numbers=20), "columns", **SQUARE),
    job("fit, parquet", fit, "parquet", IDS, "ids"),
    job("fit, parquet", fit, "parquet", LEVELS, "levels", **FLAT),
    Job("write_log", 30_000, "rows", lambda rows, folder: writing(rows, 10, folder / "log")),
    Job("write_log", 200, "ids", lambda ids, folder: writing(1000, ids, folder / "log")),
    job("tailwise replay", replay, "csv", Shape(30_000, 5, every_reward=True)),
    job("tailwise replay", replay, "csv", Shape(2000, 200, every_reward=True), "ids"),
    job("tailwise train", train, "csv", ROWS),
    job("tailwise choose", choose, "csv", ROWS, with_model=True),
    job("tailwise choose", choose, "csv", WIDE, "columns", with_model=True),
    job("tailwise evaluate", evaluate, "csv", ROWS, with_model=True),
]
