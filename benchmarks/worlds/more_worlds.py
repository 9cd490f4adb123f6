"""Other laws, shapes and changes, on which no constant of the learner was tuned."""

from __future__ import annotations

import numpy as np
import pandas as pd
import worlds
from worlds import ROUNDS, TIME, happens, sigmoid, unit_lognormal


def near_cauchy(rng, w):
    mean = 0.3 * w.z + w.level
    return mean, mean + rng.standard_t(1.1, mean.shape)


def losses(rng, w):
    """A small margin on most orders, and now and then a large loss, as from fraud."""
    margin, rate = 10 * np.exp(0.15 * w.z + w.level), 0.02 * sigmoid(1.5 * w.other - 0.5)
    loss = happens(rng, rate) * 400 * unit_lognormal(rng, 0.8, rate.shape)
    return margin - 400 * rate, margin * unit_lognormal(rng, 0.5, rate.shape) - loss


def refunds(rng, w):
    """Orders, of which some are returned at a cost."""
    means, rewards = worlds.revenue(rng, w)
    returned = happens(rng, np.full(means.shape, 0.08))
    return means * (0.92 - 0.08 * 0.5), np.where(returned, -0.5, 1) * rewards


def plans(rng, w):
    """A subscription in one of three tiers, or none."""
    rate, upper = sigmoid(0.4 * w.z + w.level - 2), sigmoid(w.other - 1)
    price = np.where(happens(rng, upper), np.where(rng.random(rate.shape) < 0.2, 499, 49), 9)
    return rate * (9 + upper * 130), happens(rng, rate) * 1.0 * price


def watch_time(rng, w):
    """Whole seconds of a video, which some never start."""
    starts, length = sigmoid(0.3 * w.other + 1), 40 * np.exp(0.25 * w.z + w.level)
    seconds = np.floor(length * rng.weibull(0.5, starts.shape) / 2 + rng.random(starts.shape))
    return starts * length, happens(rng, starts) * seconds


def cache(rng, w):
    """Response times with two humps: a hit or a miss."""
    w.goal, misses = "minimize", sigmoid(0.5 * w.other - 1.5)
    hit = 5 * np.exp(0.3 * w.z + w.level)
    slow = happens(rng, misses) * 120 * unit_lognormal(rng, 0.5, misses.shape)
    return hit + 120 * misses, hit * unit_lognormal(rng, 0.2, misses.shape) + slow


def claims(rng, w):
    """A premium, less a rare claim with a Pareto tail."""
    rate, size = sigmoid(0.4 * w.z + w.level - 3), 900 * np.exp(0.2 * w.other)
    claim = happens(rng, rate) * size * rng.pareto(2, rate.shape)
    return 80 - rate * size, 80 - claim


def smooth(rng, w, numbers, labels):
    """A hump, a saturation and a product of two numbers."""
    a, b, c = numbers.T
    w.bends = [a**2, np.tanh(2 * b), a * c]
    return np.column_stack(w.bends)


def segments(rng, w, numbers, labels):
    """The device alone."""
    w.bends = list(pd.get_dummies(labels).to_numpy(float).T[:2])
    return np.column_stack(w.bends)


def trend(rng, w, law):
    w.level = rng.choice([-1.2, 1.2]) * (TIME - 0.5)
    return law()


def weekly(rng, w, law):
    """Weekends are better for every action."""
    w.level = 0.6 * (np.floor(TIME * 70) % 7 >= 5)
    return law()


def fatigue(rng, w, law):
    """The action that starts best wears off."""
    direction = -1 if law.minimizes else 1
    first = (direction * w.z.mean(axis=0)).argmax()
    w.z = w.z.copy()
    w.z[:, first] += direction * (0.5 - 2.5 * TIME[:, 0])
    return law()


def flips(rng, w, law):
    """Every few thousand rounds, all effects turn round."""
    sign = np.where(np.floor(TIME * ROUNDS / rng.integers(4000, 7000)) % 2, -1, 1)
    w.z, w.other = sign * w.z, sign * w.other
    return law()


def rotation(rng, w, law):
    """Each action but one is away for a while."""
    for action in range(1, w.offered.shape[1]):
        start = rng.uniform(-0.2, 0.9)
        w.offered[:, action] = ~(np.abs(TIME - start - 0.15) < 0.15)[:, 0]
    return law()


def leak(rng, w, law):
    """For a while, four rewards in five are lost, and read 0."""
    means, rewards = law()
    lost = (np.abs(TIME - rng.uniform(0.2, 0.5)) < 0.08) & (rng.random(TIME.shape) < 0.8)
    return means, np.where(lost, 0, rewards)


worlds.MINIMIZING.add(cache)
MENU = worlds.MENU | {
    "law": [near_cauchy, losses, refunds, plans, watch_time, cache, claims],
    "shape": [worlds.irrelevant, worlds.linear, smooth, segments, worlds.cities],
    "change": [worlds.steady] * 3 + [trend, weekly, fatigue, flips, rotation, leak],
}
