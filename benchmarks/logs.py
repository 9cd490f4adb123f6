"""Times logs and tables through every interface, beside the peers, and prints Markdown.

Needs `pip install pandas polars pyarrow vowpalwabbit vw-estimators mabwiser`, and for the C++
columns a build with TAILWISE_BENCHMARKS. A time is the least of a few runs. It includes `read_log`,
and for a command the start of its process.
"""

from __future__ import annotations

import argparse
import dataclasses
import functools
import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import vowpalwabbit
from estimators.bandits import cressieread, gaussian, snips
from growth._log_files import LINES, TABLES, Shape
from mabwiser.mab import MAB, LearningPolicy

import tailwise as tw

SMALL, USUAL = Shape(1000), Shape(300_000)
OUTCOMES = Shape(10_000_000, numbers=0, labels=0)
SHAPES = {
    "1,000 rows": SMALL,
    "300,000 rows": USUAL,
    "100,000 rows, 37 ids, 26 columns": Shape(100_000, actions=37, numbers=23),
    "200,000 rows, 50,000 levels": Shape(200_000, levels=50_000),
}
FORMATS = {
    "parquet": "Parquet",
    "csv": "CSV",
    "tsv": "TSV",
    "csv.gz": "CSV, gzipped",
    "jsonl": "JSON Lines",
    "cb": "`--cb` text",
    "cb.gz": "`--cb` text, gzipped",
    "ids.adf": "`--cb_adf` text with ids",
    "features.adf": "`--cb_adf` text with features",
    "dsjson": "DSJSON",
    "ours": "our own",
}
JOBS = {
    "fixed": "evaluate a fixed policy",
    "bandit": "evaluate a bandit",
    "fit": "fit",
    "backtest": "backtest",
}
Work = Callable[[], object]
Rows = Iterator[list[object]]


def least(seconds: Callable[[], float]) -> float:
    """Of up to five runs, and fewer if they take a second in all."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 1:
        times.append(seconds())
    return min(times)


def timed(work: Work) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return least(once)


def cores_used(work: Work) -> float:
    start, busy = time.perf_counter(), time.process_time()
    work()
    return (time.process_time() - busy) / (time.perf_counter() - start)


def ms(seconds: float | None) -> str:
    return "-" if seconds is None else f"{1000 * seconds:,.{int(seconds < 0.01)}f}"


def ratio(slower: float, faster: float | None) -> str:
    return "-" if faster is None else f"{slower / faster:.1f}x"


def read(source: object, **options: object) -> tw.Log:
    return tw.read_log(source, context="all", **options)


@dataclasses.dataclass(frozen=True)
class Bench:
    folder: Path
    program: Path

    def file(self, shape: Shape, form: str) -> Path:
        stem = "-".join(map(str, dataclasses.astuple(shape)))
        path = self.folder / f"{stem}.{form}"
        return path if path.exists() else shape.write(self.folder, form, stem)

    def earlier(self, shape: Shape, form: str) -> Path:
        return self.file(dataclasses.replace(shape, rows=5000, seed=1), form)

    def model(self, shape: Shape) -> Path:
        log = self.earlier(shape, "parquet")
        if not log.with_suffix(".tw").exists():
            bandit = tw.Bandit(seed=0)
            bandit.fit(read(log))
            bandit.save(log.with_suffix(".tw"))
        return log.with_suffix(".tw")

    def python(self, job: str, source: object, shape: Shape = USUAL) -> Work:
        policy = tw.load(self.model(shape)) if job == "bandit" else tw.always(1)
        if job == "fit":
            return lambda: tw.Bandit(seed=0).fit(read(source))
        if job == "backtest":
            return lambda: tw.backtest(read(source), tw.Bandit(seed=0))
        return lambda: tw.evaluate(read(source), policy)

    def cpp(self, job: str, where: str, shape: Shape, form: str) -> float | None:
        if not self.program.exists() or form not in LINES or form.endswith(".gz"):
            return None
        earlier = self.earlier(shape, form) if job == "bandit" else ""
        words = [self.program, job, where, self.file(shape, form), earlier]
        return least(lambda: float(subprocess.check_output(words)))

    def process(self, *words: object) -> float:
        """Python, with its compiled files cached, as they are once a package is installed."""
        environment = {
            **os.environ,
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": str(self.folder / "cache"),
        }
        line = [sys.executable, *map(str, words)]
        return timed(lambda: subprocess.run(line, env=environment, capture_output=True, check=True))

    def command(self, job: str, shape: Shape, form: str) -> float:
        name, *options = {
            "fit": ["train", "--output", self.folder / "trained.tw"],
            "backtest": ["evaluate", "--backtest"],
            "fixed": ["evaluate", "--always", 1],
            "bandit": ["evaluate", "--model", self.model(shape)],
        }[job]
        context = ["--context", "all"] if form in TABLES else []
        log = self.file(shape, form)
        return self.process("-m", "tailwise", name, log, *options, *context, "--json")


def start_up(bench: Bench) -> Rows:
    """Starting, in milliseconds."""
    yield ["what", "time", "target"]
    numpy = bench.process("-c", "import numpy")
    beyond = bench.process("-c", "import numpy, tailwise") - numpy
    yield ["`import tailwise`, beyond NumPy", ms(beyond), "under 100"]
    yield ["`tailwise --help`", ms(bench.process("-m", "tailwise", "--help")), "under 200"]


def formats(bench: Bench) -> Rows:
    """Each format, in milliseconds. A log has 300,000 rows, ten actions and ten context columns."""
    yield ["format", "`read_log`", "evaluate", "fit", "fit, C++", "`train`", "fit, 1,000 rows"]
    for form, name in FORMATS.items():
        path = bench.file(USUAL, form)
        times = [
            timed(functools.partial(read, path)),
            timed(bench.python("fixed", path)),
            timed(bench.python("fit", path)),
            bench.cpp("fit", "file", USUAL, form),
            bench.command("fit", USUAL, form),
            timed(bench.python("fit", bench.file(SMALL, form))),
        ]
        yield [name, *map(ms, times)]


def tables(bench: Bench) -> Rows:
    """Each job on tables, in milliseconds. C++ has the rows in memory, already read and checked."""
    sources = ["pandas", "Polars", "Parquet", "command"]
    yield ["job", "log", "C++", *sources, "pandas or Polars to C++", "cores used"]
    cases = [
        *itertools.product(("fit", "bandit"), SHAPES.items()),
        *itertools.product(("backtest",), list(SHAPES.items())[:2]),
        *itertools.product(("fixed",), [("1,000 rows", SMALL), ("10,000,000 rows", OUTCOMES)]),
    ]
    for job, (name, shape) in cases:
        path = bench.file(shape, "parquet")
        works = [bench.python(job, how(path), shape) for how in (pd.read_parquet, pl.read_parquet)]
        frames = [timed(work) for work in works]
        core = bench.cpp(job, "memory", shape, "cb")
        others = [timed(bench.python(job, path, shape)), bench.command(job, shape, "parquet")]
        verdict = [ratio(max(frames), core), f"{cores_used(works[1]):.1f}"]
        yield [JOBS[job], name, *map(ms, [core, *frames, *others]), *verdict]


def other_jobs(bench: Bench) -> Rows:
    """The other jobs, in milliseconds."""
    yield ["job", "1,000 rows", "300,000 rows"]

    def evaluate(shape: Shape, reading: dict[str, object], **options: object) -> float:
        path = bench.file(shape, "parquet")
        return timed(lambda: tw.evaluate(read(path, **reading), tw.always(1), **options))

    def write(shape: Shape, name: str) -> float:
        table = pl.read_parquet(bench.file(shape, "parquet"))
        decisions = tw.load(bench.model(shape)).choose_many(list(range(1, 11)), table[:, 3:])
        seconds = timed(lambda: tw.write_log(decisions, table["reward"], bench.folder / name))
        (bench.folder / name).unlink()
        return seconds

    def choose(shape: Shape, form: str) -> float:
        files = bench.model(shape), bench.file(shape, form), "-o", bench.folder / f"chosen.{form}"
        return bench.process("-m", "tailwise", "choose", *files, "--json")

    def replay(shape: Shape) -> float:
        path = bench.file(dataclasses.replace(shape, every_reward=True), "csv")
        return bench.process("-m", "tailwise", "replay", path, "--rewards", "reward_*", "--json")

    jobs: dict[str, Callable[[Shape], float]] = {
        "evaluate with segments": lambda shape: evaluate(shape, {}, segments=True),
        "evaluate, doubly robust": lambda shape: evaluate(shape, {}, estimator="dr"),
        "evaluate, estimated probabilities": lambda s: evaluate(s, {"probability": "estimate"}),
        "evaluate by unit": lambda shape: evaluate(
            dataclasses.replace(shape, units=shape.rows // 5), {"unit": "unit"}
        ),
        "`write_log`": lambda shape: write(shape, "written"),
        "`write_log`, gzipped": lambda shape: write(shape, "written.gz"),
        "`tailwise choose`, CSV": lambda shape: choose(shape, "csv"),
        "`tailwise choose`, Parquet": lambda shape: choose(shape, "parquet"),
        "`tailwise replay`, CSV": replay,
    }
    for name, job in jobs.items():
        yield [name, ms(job(SMALL)), ms(job(USUAL))]


def vw_estimators(path: Path, make_interval: Callable[[], object]) -> None:
    estimator, interval = snips.Estimator(), make_interval()
    duckdb.execute("SET enable_progress_bar = false")
    rows = duckdb.execute(
        "SELECT probability, reward, (action = 1)::DOUBLE FROM read_parquet(?)", [str(path)]
    )
    while batch := rows.fetchmany(100_000):
        for probability, reward, chance in batch:
            estimator.add_example(probability, reward, chance)
            interval.add_example(probability, reward, chance)
    estimator.get(), interval.get()


def vowpal_wabbit(path: Path, flags: str) -> None:
    """Its own parser and learner read the file, with no Python in the loop."""
    vowpalwabbit.Workspace(arg_list=[*flags.split(), "--quiet", "-d", str(path)]).finish()


def mabwiser(frame: pd.DataFrame) -> None:
    contexts = pd.get_dummies(frame.iloc[:, 3:], dtype=float).to_numpy()
    bandit = MAB(list(range(1, 11)), LearningPolicy.LinUCB())
    bandit.fit(frame["action"].to_numpy(), frame["reward"].to_numpy(), contexts)


def peers(bench: Bench) -> Rows:
    """Beside the peers, from the same file or table, in milliseconds."""
    yield ["job", "tailwise", "peer", "its time", "tailwise's speed"]

    def row(job: str, ours: Work, peer: str, theirs: Work) -> list[object]:
        own, other = timed(ours), timed(theirs)
        return [job, ms(own), peer, ms(other), ratio(other, own)]

    path = bench.file(OUTCOMES, "parquet")
    for kind, interval in [
        ("normal", gaussian.Interval),
        ("Cressie-Read", functools.partial(cressieread.Interval, rmax=1e9)),
    ]:
        yield row(
            "evaluate 10,000,000 rows of Parquet",
            bench.python("fixed", path),
            f"vw-estimators, {kind} interval",
            functools.partial(vw_estimators, path, interval),
        )
    for form, flags in [
        ("cb", "--cb_explore 10"),
        ("cb.gz", "--cb_explore 10"),
        ("ids.adf", "--cb_explore_adf -q ua"),
        ("features.adf", "--cb_explore_adf -q ua"),
        ("dsjson", "--cb_explore_adf -q ua --dsjson"),
    ]:
        path = bench.file(USUAL, form)
        theirs = functools.partial(vowpal_wabbit, path, flags)
        yield row(f"fit, {FORMATS[form]}", bench.python("fit", path), "Vowpal Wabbit", theirs)
    frame = pd.read_parquet(bench.file(USUAL, "parquet"))
    yield row(
        "fit, pandas", bench.python("fit", frame), "MABWiser, LinUCB", lambda: mabwiser(frame)
    )


def print_table(rows: Iterable[list[object]]) -> None:
    for number, cells in enumerate(rows):
        print("|", " | ".join(map(str, cells)), "|", flush=True)
        if number == 0:
            print("|---" * len(cells) + "|")


def main() -> None:
    sections = {each.__name__: each for each in (peers, formats, tables, other_jobs, start_up)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=sections, help=", ".join(sections))
    parser.add_argument(
        "--program",
        type=Path,
        default=Path(__file__).parents[1] / "build/python/benchmarks/tailwise_logs",
        help="benchmarks/logs.cpp, built",
    )
    options = parser.parse_args()
    if unknown := set(options.sections) - set(sections):
        parser.error(f"there is no section {unknown.pop()!r}")
    if not options.program.exists():
        print(f"{options.program} is not built, so C++ is left out.", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), options.program)
        bench.process("-m", "tailwise", "evaluate", "--help")  # fills the cache of compiled files
        for name in options.sections:
            print(f"\n{sections[name].__doc__}\n")
            print_table(sections[name](bench))


if __name__ == "__main__":
    main()
