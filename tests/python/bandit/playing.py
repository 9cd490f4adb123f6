"""Small worlds for a bandit to play in."""

import numpy as np

IDS = ["a", "b", "c", "d"]
SAMPLE_ROWS = 16_384  # a model's sample of rows fills up to this, and is then halved


def play(bandit, actions, rewards, contexts=None):
    """Plays row t of `rewards` in round t, and returns the positions chosen."""
    chosen = np.zeros(len(rewards), int)
    for t, row in enumerate(np.asarray(rewards, float).tolist()):
        offered = actions(t) if callable(actions) else actions
        decision = bandit.choose(offered, None if contexts is None else contexts[t])
        chosen[t] = decision.index
        bandit.learn(decision, row[decision.index])
    return chosen


def late_share(chosen, best):
    """How often the last quarter of the rounds went to `best`: one position, or one a round."""
    return (chosen == best)[-len(chosen) // 4 :].mean()


def regret(chosen, means):
    """As a share of random play's."""
    means = np.broadcast_to(means, (len(chosen), np.shape(means)[-1]))
    best = means.max(axis=1).sum()
    return (best - means[np.arange(len(chosen)), chosen].sum()) / (best - means.mean(axis=1).sum())


def linear_world(rng, rounds=3000, actions=8, dimension=4):
    """Each round's features, and the signal in them."""
    features = rng.normal(size=(rounds, actions, dimension))
    return features, features @ np.linspace(-1, 1, dimension)


def revenue(rng, chances, sizes, rounds):
    """Mostly zero, and otherwise lognormal around `sizes`."""
    shape = (rounds, np.shape(chances)[-1])
    return (rng.random(shape) < chances) * np.asarray(sizes) * rng.lognormal(-0.5, 1, shape)
