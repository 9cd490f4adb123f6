"""Is a new algorithm better than CRTM? It depends on what the large rewards are.

To try your own, replace the class. The simulator needs only `choose` and `learn`.
"""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

import tailwise as tw

DIMENSION, HORIZON = 5, 2000
SCALES = (0.03, 0.1, 0.3, 1, 3)


class ClippedUCB:
    """LinUCB that clips each residual at a multiple of the running median of their sizes."""

    def __init__(self, seed, radius, clip=2.0):
        self.radius, self.clip = radius, clip
        self.inverse, self.theta, self.spread = np.eye(DIMENSION), np.zeros(DIMENSION), 1.0

    def choose(self, arms):
        widths = np.sqrt(((arms @ self.inverse) * arms).sum(axis=1))
        index = (arms @ self.theta + self.radius * widths).argmax()
        self.arm = arms[index]
        return index

    def learn(self, decision, reward):
        residual = reward - self.arm @ self.theta
        self.spread *= 1.02 if abs(residual) > self.spread else 1 / 1.02
        limit = self.clip * self.spread
        direction = self.inverse @ self.arm
        gain = direction / (1 + self.arm @ direction)
        self.inverse -= gain[:, None] * direction
        self.theta += gain * max(-limit, min(residual, limit))


def compare(world):
    """Gives each the same five tries at its radius, and then plays its best on other seeds."""
    crtm = world.learner_options("CRTM", HORIZON)
    families = {
        "ClippedUCB": lambda scale: partial(ClippedUCB, radius=scale),
        "CRTM": lambda scale: tw.CRTM(**crtm | {"radius_scale": scale}),
    }
    tuned = {}
    for name, make in families.items():
        tries = {scale: make(scale) for scale in SCALES}
        tuned[name] = make(float(tw.simulate(tries, world, HORIZON, runs=4, seed=1).best()))
    return tw.simulate(tuned, world, HORIZON, runs=30, seed=2)


def main():
    worlds = {
        "Outliers are noise": tw.LinearEnvironment(DIMENSION, noise="student", shape=1.5),
        "Outliers are the reward": tw.LinearEnvironment(DIMENSION, noise="zero_inflated"),
    }
    figure = Figure(figsize=(10, 4), layout="constrained")
    for axes, (title, world) in zip(figure.subplots(1, 2), worlds.items(), strict=True):
        result = compare(world)
        gap, error = result.difference("ClippedUCB", "CRTM")
        verdict = f"{result.best()} wins" if abs(gap) > 2 * error else "undecided"
        print(f"{title}\n{result}\n{verdict}: the difference is {gap:+.0f} ± {error:.0f}\n")
        result.draw(axes)
        axes.set_title(title)
    figure.savefig("regret.png")
    print("Wrote regret.png")


if __name__ == "__main__":
    main()
