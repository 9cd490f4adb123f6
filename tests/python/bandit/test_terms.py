"""Bands, thresholds, products, many levels, prices and positions."""

import re

import numpy as np
import pytest
from playing import IDS, play, regret

import tailwise as tw


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def people(rng, count, idle=0):
    ages, scores = rng.normal(40, 10, count), rng.normal(size=count)
    phones = rng.random(count) < 0.5
    contexts = [
        {"age": age, "score": score, "device": "phone" if phone else "desktop"}
        | {f"idle{j}": rng.normal() for j in range(idle)}
        for age, score, phone in zip(ages, scores, phones, strict=True)
    ]
    return contexts, ages, scores, phones


@pytest.mark.parametrize("kind", ["band", "threshold", "product"])
def test_a_term_is_found_and_named(rng, kind):
    contexts, ages, scores, phones = people(rng, 8000, idle=4)
    term, pattern, numbers = {
        "band": ((ages > 33) & (ages < 46), r"age from (\S+) to (\S+)", [33, 46]),
        "threshold": (ages > 45, r"age (?:above|from \S+ to) (\S+)", [45]),
        "product": (scores * phones, r"score times \(device is (?:phone|desktop)\)", []),
    }[kind]
    means, bandit = np.column_stack([term - 0.4, 0 * ages]), tw.Bandit(seed=0, explore_floor=0.2)
    chosen = play(bandit, IDS[:2], rng.normal(means, 0.7), contexts)
    assert regret(chosen[4000:], means[4000:]) < 0.2 + 0.1  # the floor's, and its own
    found = [match for text in bandit.summary().terms if (match := re.fullmatch(pattern, text))]
    assert [float(end) for end in found[0].groups()] == pytest.approx(numbers, abs=2.5)
    assert not any("idle" in text for text in bandit.summary().terms)


def test_columns_that_do_not_matter_cost_little():
    def mean_regret(idle):
        regrets = []
        for seed in range(6):
            rng = np.random.default_rng(seed)
            contexts, _, scores, _ = people(rng, 6000, idle)
            means = 0.3 * scores[:, None] * [1, -1, 0]
            chosen = play(tw.Bandit(seed=seed), IDS[:3], rng.normal(means), contexts)
            regrets.append(regret(chosen, means))
        return np.mean(regrets)

    assert mean_regret(idle=25) < mean_regret(idle=0) + 0.04


@pytest.mark.parametrize("levels", [300, 100_000])
def test_each_level_gets_its_own_action(rng, levels):
    rows = 8 * max(levels, 5000)
    users, tastes = rng.integers(levels, size=rows), rng.choice([-1, 1], levels)
    means, bandit, chosen = tastes[users, None] * [1, -1], tw.Bandit(seed=0), []
    for part in np.array_split(np.arange(rows), 200):
        decisions = bandit.choose_many(IDS[:2], [{"user": f"u{user}"} for user in users[part]])
        chosen += [decision.index for decision in decisions]
        bandit.learn_many(decisions, rng.normal(means[part, chosen[-len(part) :]], 0.5))
    assert regret(np.array(chosen[-rows // 8 :]), means[-rows // 8 :]) < 0.1
    assert "each level of user" in bandit.summary().terms


def test_the_levels_of_an_actions_category_are_learnt(rng):
    worth, bandit, gaps = rng.normal(size=1000), tw.Bandit(seed=0), []
    for offered in rng.integers(1000, size=(10_000, 5)):
        decision = bandit.choose([{"brand": f"b{brand}"} for brand in offered])
        bandit.learn(decision, rng.normal(worth[offered[decision.index]], 0.5))
        gaps.append(worth[offered].max() - worth[offered[decision.index]])
    assert np.mean(gaps[-2000:]) < 0.2  # random play has 1.16


@pytest.mark.parametrize("menu", ["fixed", "fresh"])
def test_the_best_price_lies_in_the_middle(rng, menu):
    bandit, earned = tw.Bandit(seed=0), []
    for _ in range(20_000):
        prices = np.arange(10.0, 51, 4) if menu == "fixed" else rng.uniform(10, 50, 11)
        decision = bandit.choose(prices[:, None])
        price = prices[decision.index]
        chance = 0.5 / (1 + np.exp((price - 30) / 5))
        bandit.learn(decision, price * (rng.random() < chance))
        earned.append(price * chance)
    assert np.mean(earned[-5000:]) > 0.92 * 9.22  # the best, at 24


@pytest.mark.parametrize("seed", range(4))
def test_an_item_is_not_credited_with_its_position(seed):
    rng, bandit = np.random.default_rng(seed), tw.Bandit(seed=seed)
    appeal, attention = [0.5, 0.4, 0.3, 0.2], [1, 0.4, 0.15]
    for _ in range(8000):
        page = bandit.rank(IDS, k=3)
        bandit.learn_many(
            page, [rng.random() < appeal[d.index] * attention[d.position] for d in page]
        )
    # Where they are mostly shown, the three earn 0.5, 0.16 and 0.045.
    assert bandit.choose(IDS).expected[:3] == pytest.approx(appeal[:3], rel=0.25)
    assert "the position in a ranking" in bandit.summary().terms


def test_a_burst_of_placeholders_does_not_flatten_a_slope(rng):
    x = rng.normal(size=6000)
    seen = np.where((np.arange(6000) // 300) == 10, -999, x)
    bandit = tw.Bandit(seed=0, explore_floor=1)
    play(bandit, IDS[:2], rng.normal(x[:, None] * [1, -1], 0.5), seen[:, None])
    assert bandit.choose(IDS[:2], [1.0]).expected == pytest.approx([1, -1], abs=0.12)


def test_a_model_holds_no_text_that_it_met_only_a_few_times(rng):
    bandit = tw.Bandit(seed=0)
    for t in range(2000):
        sender = f"{t // 3}@example.com"
        context = {"from": sender, "seen": {sender: 1}, "device": ["phone", "desktop"][t % 2]}
        items = [{"id": k, "owner": f"{k}.{sender}"} for k in IDS]
        bandit.learn(bandit.choose(items, context), rng.normal())
        if t in (5, 50, 1999):
            assert b"example.com" not in bandit.to_bytes()
    assert b"desktop" in bandit.to_bytes()
