"""Microseconds a round, one choose and one learn, for tailwise and its peers, side by side.

tailwise starts empty and plays all of a case's rounds, so its early refits count. A peer, whose
rounds all cost the same, plays for a tenth of a second. Each figure is the best of several runs,
taken in turns on one core. scripts/benchmark builds all that this needs and runs it.
"""

from __future__ import annotations

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import gc
import itertools
import subprocess
import time
from functools import partial

import numpy as np
import peers
from cases import GROUPS, rounds_of
from markdown_table import heading, row

import tailwise as tw


def player(learner, case):
    def play(rounds):
        for actions, context, means, gain, noise in rounds:
            decision = learner.choose(actions, context)
            learner.learn(decision, gain * means[decision.index] + noise)

    def play_ranks(rounds):
        for actions, context, means, gain, noise in rounds:
            decision = learner.rank(actions, context, case.ranked)[0]
            learner.learn(decision, gain * means[decision.index] + noise)

    return play_ranks if case.ranked else play


def new_bandit(case):
    return player(tw.Bandit(seed=0, half_life=case.half_life), case)


def seconds(play, rounds):
    start = time.perf_counter()
    play(rounds)
    return time.perf_counter() - start


def mean_round(make, case):
    return seconds(make(case), rounds_of(case)) / case.rounds


def slowest_round(case):
    play = new_bandit(case)
    return max(seconds(play, [one]) for one in rounds_of(case))


def peer_round(make, case, rounds):
    play, supply = make(case), itertools.cycle(rounds)
    first = seconds(play, [next(supply)])
    count = int(np.clip(0.1 / min(first, seconds(play, [next(supply)])), 1, 20_000))
    return seconds(play, list(itertools.islice(supply, count))) / count


def from_cpp(program, learner, case):
    words = [learner, case.actions, case.features, case.context, case.rounds]
    return float(subprocess.check_output([program, *map(str, words)])) / 1e6


def entrants(case, program, with_peers):
    """What measures each column that applies to the case."""
    found = {
        "`Bandit`": partial(mean_round, new_bandit, case),
        "slowest": partial(slowest_round, case),
        "NumPy": partial(peer_round, peers.numpy_linucb, case, rounds_of(case)),
    }
    if case.is_plain:
        found["`Bandit`, C++"] = partial(from_cpp, program, "Bandit", case)
        if case.features and not case.context:
            found["`CRTM`, C++"] = partial(from_cpp, program, "CRTM", case)
    if with_peers:
        texts = peers.vw_rounds(case)
        found["VW"] = partial(peer_round, peers.vw_python, case, texts)
        found["MABWiser"] = partial(peer_round, peers.mabwiser, case, rounds_of(case))
        found["bayesianbandits"] = partial(peer_round, peers.bayesianbandits, case, rounds_of(case))
        if case.is_plain:
            found["VW, native"] = partial(peers.vw_native_seconds, case, texts)
    return found


def measure(case, arguments):
    found = entrants(case, arguments.program, not arguments.numpy_only)
    gc.freeze()  # or the collector would walk the rounds
    runs = {name: [] for name in found}
    for _ in range(arguments.runs):
        for name, entrant in found.items():
            runs[name].append(entrant())
    gc.unfreeze()
    # A difference of two times can err either way, so it gets the median.
    return {name: np.median(t) if "native" in name else min(t) for name, t in runs.items()}


PYTHON_PEERS = ["NumPy", "VW", "MABWiser", "bayesianbandits"]
COLUMNS = ["`Bandit`", "slowest", *PYTHON_PEERS, "`Bandit`, C++", "`CRTM`, C++", "VW, native"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/python/benchmarks/tailwise_round")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", default="", help="a group, or a part of a case's name")
    parser.add_argument("--numpy-only", action="store_true", help="leave out the slower peers")
    arguments = parser.parse_args()
    print(f"Kernels: {tw.kernel_level()}; NumPy {np.__version__}.")
    heading("microseconds a round", "lead", *COLUMNS)
    for group, cases in GROUPS.items():
        for case in cases:
            if arguments.only != group and arguments.only not in str(case):
                continue
            times = measure(case, arguments)
            lead = min(times[name] for name in PYTHON_PEERS if name in times) / times["`Bandit`"]
            row(str(case), f"{lead:.1f}x", *(times[n] * 1e6 if n in times else "" for n in COLUMNS))


if __name__ == "__main__":
    main()
