"""Plays 100 million rounds whose features repeat each other or never change, and checks the model.

It exits with 1 unless every expected reward is then finite and near the truth, and the choices are
nearly the best.
"""

from __future__ import annotations

import argparse
import sys
import time

import numpy as np

import tailwise as tw

BATCH = 10_000


def awkward(free):
    """Three free columns, then a copy, a sum, a near copy, two constants and a large offset."""
    a, b, c = np.moveaxis(free, -1, 0)
    return np.stack([a, b, c, a, a + b, b + 1e-9 * c, 0 * a, 0 * a + 7, 1e9 + c], axis=-1)


class Ids:
    """Four ids and a context, in batches."""

    def __init__(self, revenue):
        self.revenue = revenue

    def means(self, free):
        lines = free @ np.array([[1, -1, 0, 0], [0, 0, 1, -1], [0.5, 0, 0, 0.5]])
        return np.exp(3 + lines / 2) / 10 if self.revenue else lines

    def play(self, learner, rng):
        free = rng.uniform(-1, 1, (BATCH, 3))
        decisions = learner.choose_many(list("abcd"), awkward(free))
        chosen, means = np.array([decision.index for decision in decisions]), self.means(free)
        rewards = means[np.arange(BATCH), chosen]
        if self.revenue:
            rewards *= 10 * (rng.random(BATCH) < 0.1) * rng.lognormal(-0.5, 1, BATCH)
        learner.learn_many(decisions, rewards + (0 if self.revenue else rng.standard_t(2, BATCH)))
        return decisions, means


class Arms:
    """Five featured actions, call by call."""

    def __init__(self, unit_ball=False):
        self.unit_ball = unit_ball

    def play(self, learner, rng):
        free = rng.uniform(-1, 1, (BATCH, 5, 3))
        arms, means, decisions = awkward(free), free @ [0.1, -0.05, 0.03], []
        if self.unit_ball:
            arms = arms[..., :-1] / 8
        for offer, rewards in zip(
            arms, (means + rng.standard_t(2, (BATCH, 1)) / 10).tolist(), strict=True
        ):
            decisions.append(learner.choose(offer))
            learner.learn(decisions[-1], rewards[decisions[-1].index])
        return decisions, means


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10**8)
    rounds = parser.parse_args().rounds
    runs = {
        "`Bandit`, ids": (tw.Bandit(seed=0), Ids(revenue=False)),
        "`Bandit`, ids, revenue": (tw.Bandit(seed=0), Ids(revenue=True)),
        "`Bandit`, features": (tw.Bandit(seed=0), Arms()),
        "`Bandit`, features, `half_life` 100,000": (tw.Bandit(seed=0, half_life=1e5), Arms()),
        "`CRTM`": (tw.CRTM(dimension=8, horizon=rounds, norm_bound=2), Arms(unit_ball=True)),
    }
    print("| learner | seconds | error | regret | model, KB |\n|---|---:|---:|---:|---:|")
    passed = True
    for name, (learner, problem) in runs.items():
        rng, start = np.random.default_rng(0), time.process_time()
        for _ in range(rounds // BATCH):
            decisions, means = problem.play(learner, rng)
        # Over the last batch: the error relative to the means' spread, the regret to random play's.
        error = (
            np.sqrt(np.mean((np.array([d.expected for d in decisions]) - means) ** 2)) / means.std()
        )
        earned = np.sum(np.array([d.probabilities for d in decisions]) * means, axis=1)
        regret = np.mean(means.max(axis=1) - earned) / np.mean(
            means.max(axis=1) - means.mean(axis=1)
        )
        seconds, size = time.process_time() - start, len(learner.to_bytes()) / 1000
        print(f"| {name} | {seconds:.0f} | {error:.2%} | {regret:.3%} | {size:.0f} |", flush=True)
        passed &= bool(error < 0.05 and regret < 0.01)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
