"""The requests that the speed benchmark sends."""

import random
from dataclasses import dataclass, field

import tailwise as tw


@dataclass
class Shape:
    name: str
    actions: int
    numbers: int  # in the context, beside two strings
    action_features: int = 0
    levels: int = 20  # of one of the strings
    options: dict = field(default_factory=dict)
    personalizer: bool = False
    connections: int = 64

    def action_list(self):
        draws = random.Random(0)
        if not self.action_features:
            return [f"offer{number}" for number in range(self.actions)]
        return [
            {"id": f"item{number}", "brand": f"b{draws.randrange(12)}"}
            | {f"a{j}": round(draws.random(), 3) for j in range(1, self.action_features)}
            for number in range(self.actions)
        ]

    def context(self, draws):
        return {"device": f"d{draws.randrange(3)}", "city": f"c{draws.randrange(self.levels)}"} | {
            f"x{j}": round(draws.random(), 3) for j in range(self.numbers)
        }

    def bodies(self):
        """A thousand or more, within 20 MB. Each has its actions in another order."""
        draws, actions = random.Random(1), self.action_list()
        size = len(str([actions, self.context(draws)]))
        if self.personalizer:
            actions = [{"id": action.pop("id"), "features": [action]} for action in actions]
        for _ in range(min(max(1000, self.levels), 20_000_000 // size)):
            context = self.context(draws)
            yield {"actions": draws.sample(actions, len(actions))} | (
                {"contextFeatures": [context]} if self.personalizer else {"context": context}
            )

    def trained_model(self):
        """One that has learnt 5,000 rewards, since an empty one would choose faster."""
        model, draws = tw.Bandit(seed=0, **self.options), random.Random(2)
        actions = self.action_list()
        for _ in range(5000):
            context, offered = self.context(draws), draws.sample(actions, min(10, self.actions))
            decision = model.choose(offered, context)
            liked = context[f"x{sum(str(decision.action).encode()) % self.numbers}"]
            model.learn(decision, liked * draws.paretovariate(1.8))
        return model


USUAL = Shape("10 ids, 10 features", actions=10, numbers=8)
OTHERS = [
    Shape("2 ids, 3 features", actions=2, numbers=1),
    Shape("137 ids, 7 features", actions=137, numbers=5),
    Shape("10,000 ids, 7 features", actions=10_000, numbers=5, connections=8),
    Shape("23 actions of 6 features, 9 features", actions=23, numbers=7, action_features=6),
    Shape("1,500 actions of 5 features", actions=1500, numbers=3, action_features=5, connections=8),
    Shape("7 ids, 300 features", actions=7, numbers=298),
    Shape("12 ids, a string of 100,000 levels", actions=12, numbers=3, levels=100_000),
    Shape("12 ids, `half_life` 2,000", actions=12, numbers=9, options={"half_life": 2000}),
    Shape(
        "Personalizer's rank, 9 actions of 3 features",
        actions=9,
        numbers=4,
        action_features=3,
        personalizer=True,
    ),
]
