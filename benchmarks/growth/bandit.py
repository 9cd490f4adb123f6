"""A Bandit's rounds, batches, summary and model file."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from pathlib import Path

import numpy as np
from job import Job

import tailwise as tw


@dataclasses.dataclass(frozen=True)
class Shape:
    rounds: int = 20_000
    actions: int = 10
    features: int = 0  # without them actions are ids
    context: int = 5
    levels: int = 5
    names: int = 1  # of the string, which changes from round to round
    ids: int = 0  # if any, each round offers a few of this many
    half_life: float | None = None

    def offer(self, rng: np.random.Generator) -> Callable[[int], tuple[object, dict[str, object]]]:
        arms = rng.normal(size=(self.actions + 50, self.features))
        numbers = [dict(enumerate(row)) for row in rng.normal(size=(97, self.context)).tolist()]
        fixed = list(range(self.actions))

        def at(t: int) -> tuple[object, dict[str, object]]:
            context = numbers[t % 97] | {f"s{t % self.names}": f"level{t * t % self.levels}"}
            if self.features:
                return arms[t % 50 :][: self.actions], {}
            return [(t + 7919 * k) % self.ids for k in fixed] if self.ids else fixed, context

        return at

    def play(self) -> tw.Bandit:
        rng, bandit = np.random.default_rng(0), tw.Bandit(seed=0, half_life=self.half_life)
        offer, noise = self.offer(rng), rng.standard_t(2, 9973).tolist()
        for t in range(self.rounds):
            decision = bandit.choose(*offer(t))
            bandit.learn(decision, decision.index % 3 + noise[t % 9973])
        return bandit


def playing(name: str, shape: Shape, grows: str, **limits: float) -> Job:
    def prepare(size: int, _folder: Path) -> Callable[[], object]:
        return dataclasses.replace(shape, **{grows: size}).play

    return Job(name, getattr(shape, grows), grows, prepare, **limits)


def batch(rows: int, _folder: Path) -> Callable[[], object]:
    contexts, bandit = np.random.default_rng(0).normal(size=(rows, 8)), tw.Bandit(seed=0)
    return lambda: bandit.learn_many(bandit.choose_many(list(range(10)), contexts), contexts[:, 0])


def ranking(count: int, _folder: Path) -> Callable[[], object]:
    bandit, ids = Shape().play(), list(range(count))
    return lambda: [len(bandit.rank(ids, k=10)) for _ in range(3000)]


def keeping(ids: int, folder: Path) -> Callable[[], object]:
    bandit = Shape(rounds=3 * ids, ids=ids).play()

    def work() -> object:
        bandit.save(folder / "model.tw")
        return tw.load(folder / "model.tw").summary()

    return work


def summarising(context: int, _folder: Path) -> Callable[[], object]:
    return Shape(rounds=60, context=context).play().summary


FLAT = {"time_growth": 1, "memory_growth": 1}
JOBS = [
    playing("rounds", Shape(rounds=300_000), "rounds", memory_growth=1),
    playing("rounds that forget", Shape(rounds=100_000, half_life=1000), "rounds", memory_growth=1),
    playing("rounds", Shape(rounds=3000, actions=1000), "actions"),
    playing("rounds, featured", Shape(rounds=2000, actions=5000, features=9), "actions"),
    playing(
        "rounds", Shape(rounds=5000, features=100), "features", time_growth=100, memory_growth=100
    ),
    playing(
        "rounds", Shape(rounds=10_000, context=40), "context", time_growth=100, memory_growth=100
    ),
    playing("rounds", Shape(rounds=200_000, levels=10_007), "levels", **FLAT),
    playing("rounds", Shape(rounds=100_000, names=10_000), "names", **FLAT),
    playing("rounds", Shape(rounds=200_000, ids=20_000), "ids"),
    Job("choose_many, learn_many", 100_000, "rows", batch),
    Job("rank", 1000, "actions", ranking),
    Job("save, load, summary", 5000, "ids", keeping),
    Job("summary", 100, "context", summarising, time_growth=100, memory_growth=100),
]
