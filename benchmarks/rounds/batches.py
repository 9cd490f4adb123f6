"""`choose_many`, `learn_many`, `save` and `load`, beside the peers' ways of doing the same.

Every learner has first learnt 5,000 rows. All may use every core, and the time to free their
results counts. The peers get the contexts as a matrix, and give a choice without its probability.
"""

from __future__ import annotations

import argparse
import pickle
import subprocess
import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from bayesianbandits import Arm, ContextualAgent, NormalRegressor, ThompsonSampling
from cases import Case, unit_rows
from mabwiser.mab import MAB, LearningPolicy
from markdown_table import heading, row
from peers import VW_OPTIONS, labelled, vw_rounds
from vowpalwabbit import Workspace

import tailwise as tw

SHAPES = [(3, 5), (11, 19), (97, 7), (13, 75)]  # ids, and numbers in the context


class Trained:
    def __init__(self, count, width):
        self.rng, self.width, self.ids = np.random.default_rng(0), width, list(range(count))
        contexts, played = unit_rows(self.rng, (5000, width)), self.rng.integers(count, size=5000)
        rewards = self.rewards(contexts, played)
        self.bandit = tw.Bandit(seed=0)
        for part in np.split(contexts, 50):
            decisions = self.bandit.choose_many(self.ids, part)
            self.bandit.learn_many(decisions, self.rewards(part, [d.index for d in decisions]))
        self.mabwiser = MAB(self.ids, LearningPolicy.LinUCB())
        self.mabwiser.fit(played, rewards, contexts)
        arms = [Arm(k, learner=NormalRegressor(alpha=1, beta=1)) for k in self.ids]
        self.bayesian = ContextualAgent(arms, ThompsonSampling(), random_seed=0)
        self.inverses, self.thetas = np.empty((count, width, width)), np.empty((count, width))
        for k in self.ids:
            rows, gains = contexts[played == k], rewards[played == k]
            self.bayesian.select_for_update(k).update(rows, gains)
            self.inverses[k] = np.linalg.inv(np.eye(width) + rows.T @ rows)
            self.thetas[k] = self.inverses[k] @ rows.T @ gains

    def rewards(self, contexts, played):
        means = contexts[np.arange(len(contexts)), np.remainder(played, self.width)]
        return means + self.rng.standard_t(3, len(contexts))

    def numpy_choices(self, contexts):
        squares = np.array([np.vecdot(contexts @ inverse, contexts) for inverse in self.inverses])
        return (self.thetas @ contexts.T + np.sqrt(squares)).argmax(axis=0)


def best(work, runs=5):
    return min(timeit.repeat(work, "import gc; gc.enable()", number=1, repeat=runs))


def time_batch(trained, rows, program):
    contexts, ids, bandit = (
        unit_rows(trained.rng, (rows, trained.width)),
        trained.ids,
        trained.bandit,
    )
    frame = pd.DataFrame(contexts).rename(columns=str)  # a vector's numbers are named by position
    tables = [contexts, frame, pl.DataFrame(dict(frame.items())), frame.to_dict("records")]
    words = map(str, ["batch", len(ids), 0, trained.width, rows])
    times = [float(subprocess.check_output([program, *words])) * rows / 1e6]
    times += [best(lambda table=table: bandit.choose_many(ids, table)) for table in tables]
    peers = trained.numpy_choices, trained.mabwiser.predict, trained.bayesian.pull
    times += [best(lambda peer=peer: peer(contexts), 3) for peer in peers]

    decisions = bandit.choose_many(ids, contexts)
    played = np.array([decision.index for decision in decisions])
    rewards, copies = (
        trained.rewards(contexts, played),
        [tw.from_bytes(bandit.to_bytes()) for _ in range(3)],
    )
    times.append(best(lambda: copies.pop().learn_many(decisions, rewards), 3))
    times.append(best(lambda: trained.mabwiser.partial_fit(played, rewards, contexts), 3))
    return [time / rows * 1e6 for time in times]


def time_files(trained, folder):
    bandit, path = trained.bandit, Path(folder, "model")
    times = [best(lambda: bandit.save(path)), best(lambda: tw.load(path))]
    megabytes = path.stat().st_size / 1e6

    def through_file(model):
        path.write_bytes(pickle.dumps(model))
        return pickle.loads(path.read_bytes())

    models = bandit, (trained.inverses, trained.thetas), trained.mabwiser, trained.bayesian
    times += [best(lambda model=model: through_file(model)) for model in models]
    vw = Workspace(VW_OPTIONS)
    for head, lines, means, _, noise in vw_rounds(Case(len(trained.ids), context=trained.width)):
        vw.learn(head + labelled(lines, 0, means[0] + noise, 0.5))
    times.append(best(lambda: (vw.save(path), Workspace(f"--quiet -i {path}").finish())))
    return [megabytes, *(time * 1e3 for time in times)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/python/benchmarks/tailwise_round")
    program = parser.parse_args().program
    models = {f"{count} ids, context {width}": Trained(count, width) for count, width in SHAPES}
    heading(
        "microseconds a row",
        *["C++", "matrix", "pandas", "Polars", "dicts", "NumPy", "MABWiser", "bayesianbandits"],
        *["`learn_many`", "MABWiser, learning"],
    )
    for name, trained in models.items():
        for rows in (100, 100_000):
            row(f"{name}, {rows:,} rows", *time_batch(trained, rows, program))
    print("\nFrom `pickle` on, each is written to a file without a sync, and read back.")
    heading(
        "milliseconds",
        "MB",
        "`save`",
        "`load`",
        "`pickle`",
        "NumPy",
        "MABWiser",
        "bayesianbandits",
        "VW",
    )
    with tempfile.TemporaryDirectory(dir=".") as folder:  # /tmp may not be a disk
        for name, trained in models.items():
            row(name, *time_files(trained, folder))


if __name__ == "__main__":
    main()
