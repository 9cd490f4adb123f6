"""Choosing, evaluating and fitting on a Spark DataFrame. Needs `pip install tailwise[spark]`.

Each partition runs the same C++ as one machine does. Only models and summaries reach the driver,
apart from the bounded sample with which `fit` starts. Every worker needs tailwise installed.
"""

from __future__ import annotations

import copy
import itertools
import math
import pickle
import secrets
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame, functions
from pyspark.sql.types import BooleanType, DoubleType, StringType, StructField, StructType

from tailwise import _core
from tailwise._core import Bandit, InputError, Log
from tailwise._tables import MemoryPart
from tailwise.decisions import chosen_columns
from tailwise.evaluation import Evaluation, FixedPolicy, Method, core_options, to_evaluation
from tailwise.logs import read_actions, read_log

_CHUNK_ROWS = 250_000
_Result = TypeVar("_Result")


class _Part(MemoryPart):
    name = "the DataFrame"

    def where(self, row: int) -> str:
        return "a row of the DataFrame"


def _header(frame: DataFrame) -> list[_Part]:
    return [_Part(pa.table([pa.nulls(0)] * len(frame.columns), names=frame.columns))]


def _columns(frame: DataFrame, names: Iterable[str]) -> list[Any]:
    return [frame["`" + name.replace("`", "``") + "`"] for name in names]


def _tables(batches: Iterable[Any], rows: float) -> Iterator[Any]:
    held, count = [], 0
    for batch in batches:
        held.append(batch)
        if (count := count + batch.num_rows) >= rows:
            yield pa.Table.from_batches(held)
            held, count = [], 0
    if count:
        yield pa.Table.from_batches(held)


class _Logs:
    """A DataFrame whose partitions are read as logs that all offer the same actions."""

    def __init__(self, frame: DataFrame, options: dict[str, Any]) -> None:
        if options.get("probability") == "estimate":
            raise InputError("probabilities cannot be estimated on Spark. Name their column.")
        roles = {key: options.get(key) for key in ("action", "reward", "unit")}
        action, reward, unit = _core.log_columns(_header(frame), **roles)
        (ids,), (rewards,) = _columns(frame, [action]), _columns(frame, [reward])
        self.skipped = 0
        if options.get("missing_reward") == "skip":  # so that no partition is left with no rows
            is_missing = rewards.isNull() | functions.isnan(rewards)
            self.skipped = frame.where(is_missing).count()
            frame = frame.where(~is_missing)
        if options.get("actions") is None:
            found = frame.select(ids).distinct().dropna().limit(_core.most_actions + 1).collect()
            if not found:
                raise InputError("the DataFrame has no rows with an action and a reward.")
            options = {**options, "actions": sorted(row[0] for row in found)}
        if (context := options.get("context")) not in (None, "all"):
            context = [context] if isinstance(context, str) else list(context)
            options = {**options, "context": context}
        self.frame, self.options = frame, options
        self.unit = unit

    def read(self, frame: DataFrame) -> Log:
        return read_log(_Part(frame.toArrow()), **self.options)

    def each_partition(
        self, frame: DataFrame, work: Callable[[Iterator[Log]], _Result], whole: bool = False
    ) -> Iterator[_Result]:
        """The results of `work`, in the order of the partitions that have rows."""
        options = self.options

        def run(batches: Iterable[Any]) -> Iterator[Any]:
            tables = _tables(batches, math.inf if whole else _CHUNK_ROWS)
            if (first := next(tables, None)) is None:
                return
            logs = (read_log(_Part(table), **options) for table in itertools.chain([first], tables))
            try:
                outcome = (work(logs), None)
            except InputError as error:  # sent back as a value, or Spark would retry and wrap it
                outcome = (None, str(error))  # type: ignore[assignment]
            yield pa.record_batch({"result": [pickle.dumps(outcome)]})

        for row in frame.mapInArrow(run, "result binary").collect():
            result, refusal = pickle.loads(row[0])
            if refusal is not None:
                raise InputError(refusal)
            yield result


def choose(
    bandit: Bandit,
    frame: DataFrame,
    actions: Any,
    *,
    unit: str | None = None,
    seed: int | None = None,
) -> DataFrame:
    """The rows with the columns action, probability, expected and holdout. Nothing is learnt.

    Spark may compute the result again. Its draws are then the same as long as each partition has
    the same rows in the same order; write it out before you act on it.
    """
    added = [
        StructField("action", StringType()),
        StructField("probability", DoubleType()),
        StructField("expected", DoubleType()),
        StructField("holdout", BooleanType()),
    ]
    if taken := {field.name for field in added} & {name.lower() for name in frame.columns}:
        raise InputError(f"the DataFrame already has the columns {sorted(taken)}. Rename them.")
    _core.fitted_columns(bandit.policy(), _header(frame))
    ids = read_actions(actions).ids
    frozen = copy.deepcopy(bandit)
    root = next((s for s in (seed, bandit.seed) if s is not None), secrets.randbits(64))

    def run(batches: Iterable[Any]) -> Iterator[Any]:
        task = TaskContext.get()
        assert task is not None
        stream = np.random.SeedSequence([root, task.partitionId()])
        frozen.reseed(int(stream.generate_state(1, np.uint64)[0]))
        offer, names = read_actions(actions), pa.array(ids, pa.string())
        chosen: list[Any] = []
        for batch in batches:
            _core.choose_rows(
                frozen, offer, [_Part(batch)], unit, lambda d: chosen.append(chosen_columns(d))
            )
            if chosen:
                index, *others = map(np.concatenate, zip(*chosen, strict=True))
                chosen.clear()
                columns = [*batch.columns, names.take(index), *map(pa.array, others)]
                yield pa.record_batch(columns, [*batch.schema.names, *(f.name for f in added)])

    return frame.mapInArrow(run, StructType([*frame.schema.fields, *added]))


def evaluate(
    frame: DataFrame,
    policy: Bandit | FixedPolicy,
    baseline: Bandit | FixedPolicy | None = None,
    *,
    estimator: Method | None = None,
    level: float | None = None,
    **options: Any,
) -> Evaluation:
    """tailwise.evaluate, in two passes over the DataFrame. `options` are those of read_log."""
    if not isinstance(policy, Bandit | FixedPolicy) or not isinstance(
        baseline, Bandit | FixedPolicy | None
    ):
        raise InputError("on Spark, a policy must be a Bandit, always(id) or uniform().")
    logs = _Logs(frame, options)
    settings = core_options(baseline, estimator, level)
    rows = logs.frame.repartition(*_columns(frame, [logs.unit])) if logs.unit else logs.frame

    def tally(earlier: bytes | None) -> bytes:
        def work(parts: Iterator[Log]) -> bytes:
            return _core.merge_parts(
                _core.evaluate_part(log, policy, settings, earlier) for log in parts
            )

        return _core.merge_parts(logs.each_partition(rows, work, whole=logs.unit is not None))

    first_row = logs.read(logs.frame.limit(1))  # refuses bad options before the long work
    fields = _core.conclude(tally(tally(None)), first_row, logs.skipped, policy, settings)
    return to_evaluation(fields, _Part.name, policy, baseline)


def fit(bandit: Bandit, frame: DataFrame, *, sample_rows: int = 50_000, **options: Any) -> None:
    """Bandit.fit. `options` are those of read_log.

    A random sample of about `sample_rows` fixes the columns and the thresholds. Each partition then
    adds up its other rows, and the sums are merged. A failure leaves the bandit as it was.
    """
    if bandit.half_life is not None:
        raise InputError("half_life needs the rows in order, which Spark lacks. Leave it out.")
    if options.get("time") is not None:
        raise InputError("time needs the rows in order, which Spark lacks. Leave it out.")
    if sample_rows < 1000:
        raise InputError(f"sample_rows is {sample_rows}; it must be at least 1,000.")
    logs = _Logs(frame, options)
    share = sample_rows / max(logs.frame.count(), 1)
    # By each row's place, not its content: equal rows must not all land on one side.
    marked = logs.frame.withColumn("_tailwise_draw", functions.rand(0))
    sample = marked.where(marked["_tailwise_draw"] < share).orderBy("_tailwise_draw")
    rest = marked.where(marked["_tailwise_draw"] >= share)

    fitted = copy.deepcopy(bandit)
    fitted.fit(logs.read(sample.drop("_tailwise_draw")))
    if share < 1:
        frozen = fitted.shard()

        def work(parts: Iterator[Log]) -> Bandit:
            shard = copy.deepcopy(frozen)
            for log in parts:
                shard.fit(log)
            return shard

        for shard in logs.each_partition(rest.drop("_tailwise_draw"), work):
            fitted.merge(shard)
    _core.continue_from(bandit, fitted)
