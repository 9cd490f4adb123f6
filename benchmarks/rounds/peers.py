"""The peers. Each function takes a Case, and gives one that plays a list of its rounds.

They get the input as the caller holds it, and convert it as their users would, on the clock.
Vowpal Wabbit alone has its text written beforehand. Only the NumPy one ranks.
"""

from __future__ import annotations

import tempfile
import time
from operator import itemgetter
from pathlib import Path

import numpy as np
from bayesianbandits import Arm, ContextualAgent, NormalRegressor, ThompsonSampling
from cases import rounds_of
from mabwiser.mab import MAB, LearningPolicy
from vowpalwabbit import Workspace

MOST_LEVELS = 32  # a string with more is hashed to this many columns


def context_reader(case):
    """The width of the context as a vector, and the function that makes it one."""
    if case.form != "dicts" or not (case.context or case.levels):
        constant = np.ones(1)
        return (case.context, None) if case.context else (1, lambda _: constant)
    sizes = [min(count, MOST_LEVELS) for count in case.levels]
    starts = np.cumsum([case.context, *sizes]).tolist()
    numbers = itemgetter(*(f"c{j}" for j in range(case.context)))
    strings = [(f"s{j}", starts[j], size) for j, size in enumerate(sizes)]

    def read(context):
        vector = np.zeros(starts[-1])
        vector[: case.context] = numbers(context)
        for name, start, size in strings:
            vector[start + hash(context[name]) % size] = 1
        return vector

    return starts[-1], read


def arms_reader(case):
    """The same for the actions as a matrix, crossed with the context if there is one."""
    row = itemgetter(*(f"x{j}" for j in range(case.features)))
    read = {
        "dicts": lambda actions, _: np.array(list(map(row, actions))),
        "pandas": lambda actions, _: actions.to_numpy(),
        "Polars": lambda actions, _: actions.to_numpy(),
    }.get(case.form)
    if not case.context:
        return case.features, read
    width, read_context = context_reader(case)

    def crossed(actions, context):
        arms = read(actions, None) if read else actions
        vector = np.append(read_context(context) if read_context else context, 1)
        return (arms[:, :, None] * vector).reshape(len(arms), -1)

    return case.features * (width + 1), crossed


def vectors(case):
    """A width, and a function from the rounds to each one's array, means and noise."""
    if case.features:
        width, read = arms_reader(case)
        if read:
            return width, lambda rounds: ((read(a, c), m, g, n) for a, c, m, g, n in rounds)
        return width, lambda rounds: map(itemgetter(0, 2, 3, 4), rounds)
    width, read = context_reader(case)
    if read:
        return width, lambda rounds: ((read(c), m, g, n) for _, c, m, g, n in rounds)
    return width, lambda rounds: map(itemgetter(1, 2, 3, 4), rounds)


def numpy_linucb(case):
    """LinUCB with Sherman-Morrison updates: no solves, no checks and no probabilities."""
    width, arrays = vectors(case)
    models = 1 if case.features else case.actions
    inverses = np.tile(np.eye(width), (models, 1, 1))
    thetas = np.zeros((models, width))

    def first_of_ranking(bounds):
        top = bounds.argpartition(-case.ranked)[-case.ranked :]
        return top[bounds[top].argsort()][-1]

    best = first_of_ranking if case.ranked else np.ndarray.argmax

    def play_features(rounds):
        inverse, theta = inverses[0], thetas[0]
        for arms, means, gain, noise in arrays(rounds):
            whitened = arms @ inverse
            squares, predicted = np.vecdot(whitened, arms), arms @ theta
            k = best(predicted + np.sqrt(squares))
            step = whitened[k] / (1 + squares[k])
            theta += step * (gain * means[k] + noise - predicted[k])
            inverse -= step[:, None] * whitened[k]

    def play_ids(rounds):
        stacked = inverses.reshape(-1, width)
        for context, means, gain, noise in arrays(rounds):
            whitened = (stacked @ context).reshape(models, width)
            squares, predicted = whitened @ context, thetas @ context
            k = best(predicted + np.sqrt(squares))
            step = whitened[k] / (1 + squares[k])
            thetas[k] += step * (gain * means[k] + noise - predicted[k])
            inverses[k] -= step[:, None] * whitened[k]

    return play_features if case.features else play_ids


def mabwiser(case):
    """LinUCB. It has no action features, so those are given as the contexts of a single arm."""
    width, arrays = vectors(case)
    learner = MAB([0] if case.features else list(range(case.actions)), LearningPolicy.LinUCB())
    learner.fit([0], [0.0], np.zeros((1, width)))

    def play(rounds):
        for array, means, gain, noise in arrays(rounds):
            if case.features:
                k = np.argmax([bound[0] for bound in learner.predict_expectations(array)])
                learner.partial_fit([0], [gain * means[k] + noise], array[k : k + 1])
            else:
                k = learner.predict(array[None])
                learner.partial_fit([k], [gain * means[k] + noise], array[None])

    return play


def bayesianbandits(case):
    """Thompson sampling."""
    _, arrays = vectors(case)
    if case.features:
        shared = NormalRegressor(alpha=1, beta=1, random_state=0)
    else:
        arms = [Arm(k, learner=NormalRegressor(alpha=1, beta=1)) for k in range(case.actions)]
        agent = ContextualAgent(arms, ThompsonSampling(), random_seed=0)

    def play(rounds):
        for array, means, gain, noise in arrays(rounds):
            if case.features:
                k = shared.sample(array).argmax()
                shared.partial_fit(array[k : k + 1], np.array([gain * means[k] + noise]))
            else:
                (k,) = agent.pull(array[None])
                agent.update(array[None], np.array([gain * means[k] + noise]))

    return play


VW_OPTIONS = "--cb_explore_adf --quiet -q ca"


def vw_words(values):
    pairs = values.items() if isinstance(values, dict) else enumerate(values)
    return " ".join(f"{j}={x}" if isinstance(x, str) else f"{j}:{x:.4f}" for j, x in pairs)


def vw_rounds(case):
    """The first rounds, with lines of text for the context and for the actions."""
    texts = []
    count = int(np.clip(300_000 // (case.numbers + 10 * case.actions), 3, 1000))
    for actions, context, means, gain, noise in rounds_of(case)[:count]:
        rows = actions.to_numpy() if hasattr(actions, "to_numpy") else actions
        lines = [f"|a {vw_words(row) if case.features else row}" for row in rows]
        head = [] if context is None else [f"shared |c {vw_words(context)}"]
        texts.append((head, lines, means, gain, noise))
    return texts


def labelled(lines, k, reward, probability):
    return [*lines[:k], f"0:{-reward:.4f}:{probability:.6f} {lines[k]}", *lines[k + 1 :]]


def vw_python(_):
    """It plays `vw_rounds`."""
    learner = Workspace(VW_OPTIONS)

    def play(rounds):
        for head, lines, means, gain, noise in rounds:
            odds = learner.predict(head + lines)
            k = odds.index(max(odds))
            learner.learn(head + labelled(lines, k, gain * means[k] + noise, odds[k]))

    return play


def vw_native_seconds(case, rounds):
    """Its own driver, reading its binary cache. Start-up is cancelled by timing two lengths."""
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "rounds.txt")
        events = (
            "\n".join(head + labelled(lines, 0, gain * means[0] + noise, 1 / case.actions))
            for head, lines, means, gain, noise in rounds
        )
        data.write_text("\n\n".join(events) + "\n\n")

        def seconds(passes):
            start = time.perf_counter()
            Workspace(f"{VW_OPTIONS} -d {data} -c --holdout_off --passes {passes}").finish()
            return time.perf_counter() - start

        seconds(1)  # writes the cache
        return (seconds(22) - seconds(2)) / (20 * len(rounds))
