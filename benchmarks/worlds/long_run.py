#!/usr/bin/env python3
"""Whether learning goes on: a million rounds with four fixed ids, under each law of the worlds.

For each tenfold of the rounds it prints the share of the latest half that did not go to the best
action, and the error of that action's `expected` at the end. Both are in percent, the error of the
standard deviation of the actions' means, and both are means over the runs.
"""

from __future__ import annotations

from multiprocessing import Pool

import numpy as np
import pandas as pd
from worlds import MENU, World

import tailwise as tw

ENDS = (10_000, 100_000, 1_000_000)
IDS = ["a", "b", "c", "d"]
RUNS = 8


def play(law, run: int) -> list[float]:
    rng, shape = np.random.default_rng(run), (ENDS[-1], len(IDS))
    z, other = (np.broadcast_to(rng.normal(size=len(IDS)), shape) for _ in range(2))
    world = World(pd.DataFrame(), IDS, z, other, level=0)
    means, rewards = law(rng, world)
    means = means + 10 * (law.__name__ == "glitches")  # which that law leaves out of its means
    best = means[0].argmax() if world.goal == "maximize" else means[0].argmin()
    bandit, missed, errors = tw.Bandit(seed=run, goal=world.goal), [], []
    for number, row in enumerate(rewards.tolist(), 1):
        decision = bandit.choose(IDS)
        bandit.learn(decision, row[decision.index])
        missed.append(decision.index != best)
        if number in ENDS:
            errors.append(abs(decision.expected[best] - means[0, best]) / means[0].std())
    return [np.mean(missed[end // 2 : end]) for end in ENDS] + errors


def main() -> None:
    laws = list(dict.fromkeys(MENU["law"]))
    with Pool() as pool:
        rows = pool.starmap(play, [(law, run) for law in laws for run in range(RUNS)], 1)
    table = pd.DataFrame(
        100 * np.reshape(rows, (len(laws), RUNS, -1)).mean(axis=1),
        index=[law.__name__ for law in laws],
        columns=pd.MultiIndex.from_product([["missed", "error"], ENDS]),
    )
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
