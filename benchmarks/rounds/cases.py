"""The shapes and forms of input that are timed, and their seeded rounds."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import polars as pl


@dataclass(frozen=True)
class Case:
    actions: int
    features: int = 0  # numbers that describe an action; without them actions are ids
    context: int = 0  # numbers in the context
    levels: tuple[int, ...] = ()  # a string in the context for each, with this many values
    form: str = "array"
    half_life: float | None = None
    ranked: int = 0  # how many actions a round ranks; it learns the first
    revenue: bool = False  # rewards are mostly 0, and else lognormal

    def __str__(self):
        words = [
            f"K={self.actions:,}, d={self.features}" if self.features else f"{self.actions:,} ids"
        ]
        words += [f"context {self.context}"] * (self.context > 0)
        if self.levels:
            words.append(f"strings of {' and '.join(f'{n:,}' for n in self.levels)} levels")
        words += [self.form] * (self.form != "array") + ["revenue"] * self.revenue
        words += ["`half_life`"] * (self.half_life is not None)
        words += [f"`rank` {self.ranked}"] * (self.ranked > 0)
        return ", ".join(words)

    @property
    def numbers(self):
        """How many one round presents."""
        return self.actions * max(self.features, 1) + self.context + len(self.levels)

    @property
    def rounds(self):
        size = self.numbers + (self.context * max(self.features, 1)) ** 2 / 8 + self.features**2 / 8
        slow_form = self.form in ("pandas", "Polars")
        return 2000 if slow_form else int(np.clip(1e8 // size // 1000 * 1000, 2000, 20_000))

    @property
    def is_plain(self):
        """Whether it is only a shape, which C++ is timed on too."""
        return self == Case(self.actions, self.features, self.context)


GROUPS = {
    "reference": [Case(20, 10), Case(100, 32), Case(1000, 128), Case(10, context=20)],
    "shapes": [
        Case(2, 3),
        Case(13, 7),
        Case(300, 19),
        Case(41, 77),
        Case(10_000, 5),
        Case(10_000, 51),
        Case(7, 257),
        Case(2, 499),
        Case(150, 500),
        Case(2),
        Case(3, context=3),
        Case(101, context=7),
        Case(100, context=32),
        Case(7, context=151),
        Case(1000, context=11),
        Case(10_000),
        Case(30, 5, context=7),
        Case(50, 17, context=23),
        Case(100, 32, context=32),
    ],
    "forms": [
        Case(5, context=3, levels=(3, 12), form="dicts"),
        Case(25, context=30, levels=(4, 40), form="dicts"),
        Case(8, context=2, levels=(5, 100_000), form="dicts"),
        Case(12, 5, form="dicts"),
        Case(200, 13, form="dicts"),
        Case(20, 5, context=3, levels=(4,), form="dicts"),
        Case(47, 9, form="pandas"),
        Case(3000, 21, form="pandas"),
        Case(47, 9, form="Polars"),
        Case(3000, 21, form="Polars"),
        Case(23, 9, form="float32"),
        Case(700, 45, form="float32"),
        Case(23, 9, form="strided"),
        Case(700, 45, form="strided"),
        Case(23, 9, revenue=True),
        Case(6, context=4, levels=(3, 8), form="dicts", revenue=True),
        Case(23, 9, half_life=500),
        Case(50, context=15, half_life=500),
        Case(23, 9, ranked=3),
        Case(500, context=5, ranked=10),
    ],
}


class Round(NamedTuple):
    actions: Any  # as the caller holds them
    context: Any
    means: list[float]
    gain: float  # the reward is gain * mean + noise
    noise: float


def unit_rows(rng, shape):
    rows = rng.normal(size=shape)
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def present_actions(case, arms):
    names = [f"x{j}" for j in range(case.features)]
    return {
        "array": lambda: arms,
        "float32": lambda: arms.astype(np.float32),
        "strided": lambda: np.asfortranarray(arms),
        "dicts": lambda: [dict(zip(names, row, strict=True)) for row in arms.tolist()],
        "pandas": lambda: pd.DataFrame(arms, columns=names),
        "Polars": lambda: pl.DataFrame(arms, schema=names, orient="row"),
    }[case.form]()


def present_context(case, numbers, levels):
    if case.form != "dicts":
        return numbers if case.context else None
    named = {f"c{j}": value for j, value in enumerate(numbers.tolist())}
    return named | {f"s{j}": f"level{level}" for j, level in enumerate(levels)} or None


@lru_cache(maxsize=1)
def rounds_of(case):
    """Rewards are linear, with Student t(3) noise. Offers repeat after 1,000, or after 16 MB."""
    rng = np.random.default_rng(0)
    budget = 200_000 if case.form == "dicts" else 2_000_000
    ids = [f"id{k}" for k in range(case.actions)]
    offers = []
    for _ in range(int(np.clip(budget // case.numbers, 2, 1000))):
        numbers = unit_rows(rng, case.context) if case.context else np.empty(0)
        levels = [int(count ** rng.random()) for count in case.levels]  # a few are common
        if case.features:
            arms = unit_rows(rng, (case.actions, case.features))
            means = arms[:, 0] + (arms[:, 1] * numbers[0] if case.context else 0)
        else:
            means = np.resize(numbers if case.context else np.sin(range(97)), case.actions)
        actions = present_actions(case, arms) if case.features else ids
        means = np.exp(means) if case.revenue else means
        offers.append((actions, present_context(case, numbers, levels), means.tolist()))
    gains, noise = np.ones(case.rounds), rng.standard_t(3, case.rounds)
    if case.revenue:
        gains, noise = (
            rng.lognormal(3, 1.5, case.rounds) * (rng.random(case.rounds) < 0.1),
            0 * noise,
        )
    lucks = list(zip(gains.tolist(), noise.tolist(), strict=True))
    return [Round(*offers[t % len(offers)], *lucks[t]) for t in range(case.rounds)]
