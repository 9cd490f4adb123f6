"""Rewards with few values or little noise, on which robust methods have nothing to hold on to."""

import numpy as np
import pytest
from playing import IDS, late_share, play, regret

import tailwise as tw

ROUNDS = 1500
SEEDS = range(12)


def segments(rng, count):
    segment = rng.integers(count, size=ROUNDS)
    return segment, [{"segment": f"s{s}"} for s in segment]


def expectations(bandit, actions, count):
    return np.array([bandit.choose(actions, {"segment": f"s{s}"}).expected for s in range(count)])


@pytest.mark.parametrize("seed", range(4))
def test_a_run_of_successes_is_no_outage(seed):
    bandit = tw.Bandit(seed=seed)
    segment, contexts = segments(np.random.default_rng(seed), 2)
    for start in range(0, ROUNDS, 75):
        decisions = bandit.choose_many(IDS[:3], contexts[start : start + 75])
        right = [d.index == s for d, s in zip(decisions, segment[start:], strict=False)]
        bandit.learn_many(decisions, np.array(right, float))
        assert start < 300 or np.mean(right) > 0.9
    assert bandit.summary().changes == []


@pytest.mark.parametrize("seed", SEEDS)
def test_clicks_near_one_half_are_expected_between_0_and_1(seed):
    rng, bandit = np.random.default_rng(seed), tw.Bandit(seed=seed)
    for chances in ([0.55, 0.2, 0.2, 0.3], [0.2, 0.55, 0.2, 0.3]):
        chosen = play(bandit, IDS, rng.random((3000, 4)) < chances)
        expected = bandit.choose(IDS).expected
        assert ((expected >= 0) & (expected <= 1)).all()
    assert late_share(chosen, 1) > 0.7


@pytest.mark.parametrize(
    ("prices", "costs", "chances"),
    [
        ([5, 10, 20, 40], 0, [[0.9, 0.7, 0.2, 0.05], [0.98, 0.95, 0.8, 0.2]]),
        (10, [0, 0.5, 1, 2], [[0.3, 0.4, 0.7, 0.8], [0.6, 0.6, 0.6, 0.95]]),
    ],
    ids=["prices", "costs"],
)
def test_sales_that_mostly_succeed(prices, costs, chances):
    regrets = []
    for seed in SEEDS:
        rng, bandit = np.random.default_rng(seed), tw.Bandit(seed=seed)
        segment, contexts = segments(rng, 2)
        chance = np.array(chances)[segment]
        rewards = (rng.random(chance.shape) < chance) * np.array(prices) - costs
        regrets.append(regret(play(bandit, IDS, rewards, contexts), chance * prices - costs))
        expected = expectations(bandit, IDS, 2)
        assert np.abs(expected - (np.array(chances) * prices - costs)).max() < np.max(prices) / 2
    assert np.mean(regrets) < 0.17


@pytest.mark.parametrize("noise", [0, 0.05])
def test_a_quiet_leader_does_not_make_its_rivals_look_certain(noise):
    shares = []
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        segment, contexts = segments(rng, 2)
        means = np.array([[0, 0.4, -0.5], [0, -0.5, -0.5]])[segment]
        chosen = play(tw.Bandit(seed=seed), IDS[:3], rng.normal(means, [noise, 1, 1]), contexts)
        shares.append(late_share(chosen, 1 - segment))
    assert np.mean(shares) > 0.85


@pytest.mark.parametrize("seed", range(4))
def test_an_action_that_only_loses_is_expected_to_among_those_that_earn(seed):
    rng, bandit = np.random.default_rng(seed), tw.Bandit(seed=seed)
    sizes = np.array([10, 12, 8, -10]) * rng.lognormal(0, 0.5, (4000, 4))
    play(bandit, IDS, sizes * (rng.random(sizes.shape) < 0.35))
    assert -8 < bandit.choose(IDS).expected[3] < 0


def test_one_sale_in_a_rare_segment_does_not_promise_a_sale_each_time():
    highest = 0
    for seed in SEEDS:
        rng, bandit = np.random.default_rng(seed), tw.Bandit(seed=seed)
        actions = [f"a{k}" for k in range(16)]
        _, contexts = segments(rng, 6)
        for t, context in enumerate(contexts):
            decision = bandit.choose(actions, context)
            bandit.learn(decision, float(rng.random() < 0.03 + 0.005 * decision.index))
            if t > 200:
                highest = max(highest, decision.expected.max())
    assert highest < 0.6


def test_successes_are_learnt_as_fast_where_they_are_the_usual_reward():
    regrets = []
    for seed in range(24):
        rng = np.random.default_rng(seed)
        segment, contexts = segments(rng, 3)
        chances = np.array([[0.6, 0.98, 0.5, 0.02], [0.6, 0.5, 0.98, 0.5], [0.6, 0.02, 0.5, 0.98]])
        rewards = rng.random((ROUNDS, 4)) < chances[segment]
        regrets.append(regret(play(tw.Bandit(seed=seed), IDS, rewards, contexts), chances[segment]))
    assert np.mean(regrets) < 0.07


@pytest.mark.parametrize("seed", range(3))
def test_a_slow_route_that_stalls_does_not_set_the_scale_for_the_quick_ones(seed):
    rng, bandit = np.random.default_rng(seed), tw.Bandit(seed=seed, goal="minimize")
    x = rng.normal(size=(4000, 1))
    times = np.array([30, 33, 36, 300]) * np.exp(0.3 * x) * rng.lognormal(0, 0.2, (4000, 4))
    times[:, 3] += 2000 * (rng.random(4000) < 0.2)
    play(bandit, IDS, times, x)
    assert bandit.choose(IDS, [2.0]).expected[0] == pytest.approx(30 * np.exp(0.62), rel=0.05)
