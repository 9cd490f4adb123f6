"""The simulator, and the linear learners in it."""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np
from job import Job

import tailwise as tw


class Greedy:
    """A learner in Python, whose rounds go through the simulator's plug-in."""

    def __init__(self, seed: int) -> None:
        self.theta = np.zeros(10)

    def choose(self, arms: np.ndarray) -> int:
        index = int((arms @ self.theta).argmax())
        self.arm = arms[index]
        return index

    def learn(self, decision: int, reward: float) -> None:
        self.theta += 0.01 * (reward - self.arm @ self.theta) * self.arm


def job(learner: object, grows: str, rounds: int, size: int = 0, **limits: float) -> Job:
    def prepare(grown: int, _folder: Path) -> Callable[[], object]:
        sizes = {"rounds": rounds, "runs": 1, "arms": 20, "dimensions": 10} | {grows: grown}
        world = tw.LinearEnvironment(sizes["dimensions"], sizes["arms"])
        return functools.partial(
            tw.simulate, [learner], world, sizes["rounds"], runs=sizes["runs"], progress=False
        )

    name = getattr(learner, "__name__", learner)
    return Job(f"simulate {name}", size or rounds, grows, prepare, **limits)


JOBS = [
    job("CRTM", "rounds", 300_000, memory_growth=1),
    job("CRMM", "rounds", 3_000_000, memory_growth=1),
    job("Bandit", "rounds", 100_000, memory_growth=1),
    job(Greedy, "rounds", 30_000, memory_growth=1),
    job("TOFU", "rounds", 2000, time_growth=100),  # it reads its whole history in each round
    job("CRTM", "runs", 200, size=1000),
    job("CRTM", "arms", 1000, size=10_000),
    job("Bandit", "arms", 1000, size=10_000),
    job("CRTM", "dimensions", 5000, size=50, time_growth=100, memory_growth=100),
]
