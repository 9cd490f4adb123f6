"""Rewards of every kind, with no setting."""

import numpy as np
import pytest
from playing import IDS, late_share, linear_world, play, regret, revenue

import tailwise as tw


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_best_of_four_gets_most_traffic_without_a_context(rng):
    chosen = play(tw.Bandit(seed=0), IDS, rng.normal([0, 0.2, 1, 0.4], 1, (2000, 4)))
    assert late_share(chosen, 2) > 0.9


@pytest.mark.parametrize(
    ("unit", "offset"), [(1, -100), (1e-6, 0), (1e6, 0), (3.7, 1e9), (1e200, 0)]
)
def test_any_unit_and_offset_serves(rng, unit, offset):
    features, means = linear_world(rng)
    rewards = means + rng.standard_t(2, means.shape)
    plain = regret(play(tw.Bandit(seed=0), features.__getitem__, rewards), means)
    moved = features * [1e-7, 13, 1e9, 1] + [5e-7, -4, 0, 1e6]
    chosen = play(tw.Bandit(seed=0), moved.__getitem__, unit * rewards + offset)
    assert regret(chosen, means) < max(0.05, 1.3 * plain)


@pytest.mark.parametrize("zeros", [0, 3000])
@pytest.mark.parametrize("law", ["normal", "revenue", "lognormal"])
def test_powers_of_two_change_no_decision(rng, law, zeros):
    features, signal = linear_world(rng, zeros + 1500)
    features[..., 0] = np.exp(features[..., 0])
    rewards = {
        "normal": signal + rng.normal(size=signal.shape),
        "revenue": revenue(rng, np.full(8, 0.2), np.exp(signal / 2), len(signal)),
        "lognormal": rng.lognormal(signal / 2),
    }[law]
    rewards[:zeros] = 0
    scaled = features * 2.0 ** np.array([-30, 7, 0, 50])
    first = play(tw.Bandit(seed=1), features.__getitem__, rewards)
    assert (first == play(tw.Bandit(seed=1), scaled.__getitem__, rewards * 2.0**-40)).all()


@pytest.mark.parametrize("seed", range(4))
def test_thousands_of_initial_zeros_do_not_fix_the_choice(seed):
    rng = np.random.default_rng(seed)
    rewards = np.vstack([np.zeros((5000, 4)), rng.normal([5, 5.2, 6, 5.4], 1, (2000, 4))])
    assert late_share(play(tw.Bandit(seed=seed), IDS, rewards)[5000:], 2) > 0.9


def test_zeros_before_a_rare_reward_still_count():
    rewards = np.zeros((20_000, 2))
    rewards[4999::5000] = 20
    bandit = tw.Bandit(seed=0)
    play(bandit, IDS[:2], rewards)
    assert bandit.choose(IDS[:2]).expected.max() < 5 * rewards.mean()


def test_minimising_mirrors_maximising(rng):
    costs = rng.lognormal([1, 0.3, 1.2, 1], 1, (1500, 4))
    lower, higher = tw.Bandit(seed=0, goal="minimize"), tw.Bandit(seed=0)
    chosen = play(lower, IDS, costs)
    assert late_share(chosen, 1) > 0.85
    assert (chosen == play(higher, IDS, -costs)).all()
    assert (lower.choose(IDS).expected == -higher.choose(IDS).expected).all()


@pytest.mark.parametrize("when", [0, 3, 300, 2000])
@pytest.mark.parametrize("absurd", [1e12, -1e12, 1e308])
@pytest.mark.parametrize("law", ["normal", "revenue"])
def test_one_absurd_reward_does_not_derail_it(rng, law, absurd, when):
    if law == "normal":
        rewards = rng.normal([0, 0.2, 1, 0.4], 1, (4000, 4))
    else:
        rewards = revenue(rng, [0.1, 0.1, 0.3, 0.1], 40, 4000)
    mean = rewards[:, 2].mean()
    rewards[when] = absurd
    bandit = tw.Bandit(seed=0)
    assert late_share(play(bandit, IDS, rewards), 2) > 0.75  # a doubt may take a fifth
    assert bandit.choose(IDS).expected[2] == pytest.approx(mean, rel=0.4)


def test_glitches_are_ignored(rng):
    features, means = linear_world(rng, 6000)
    rewards = means + rng.normal(size=means.shape) + 1e5 * (rng.random(means.shape) < 0.002)
    assert regret(play(tw.Bandit(seed=0), features.__getitem__, rewards), means) < 0.03


def jackpots(rng):
    rewards = rng.normal([1.3, 1], 1, (20_000, 2))
    rewards[:, 1] += (rng.random(20_000) < 0.03) * rng.exponential(100, 20_000)
    return rewards


def rare_big_orders(rng):
    return revenue(rng, [0.2, 0.04], [10, 200], 20_000)


@pytest.mark.parametrize("law", [jackpots, rare_big_orders])
def test_rare_large_rewards_win_although_the_usual_one_is_lower(law):
    """In about one run of twenty, the first 150 trials hold none that is large."""
    shares = [
        late_share(play(tw.Bandit(seed=seed), IDS[:2], law(np.random.default_rng(seed))), 1)
        for seed in range(12)
    ]
    assert np.sum(np.array(shares) > 0.9) >= 10


@pytest.mark.parametrize("seed", range(4))
def test_a_route_that_stalls_loses_although_it_is_usually_faster(seed):
    rng = np.random.default_rng(seed)
    times = rng.lognormal(np.log([50, 60]), 0.2, (6000, 2))
    times[:, 0] += (rng.random(6000) < 0.03) * rng.exponential(2000, 6000)
    assert late_share(play(tw.Bandit(seed=seed, goal="minimize"), IDS[:2], times), 1) > 0.9


@pytest.mark.parametrize("steady_noise", [0, 0.3])
def test_jackpots_are_found_behind_a_clearly_worse_body(steady_noise):
    shares = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        rewards = rng.normal([1, 0], steady_noise, (15_000, 2))
        rewards[:, 1] += 200 * (rng.random(15_000) < 0.04)
        shares.append(late_share(play(tw.Bandit(seed=seed), IDS[:2], rewards), 1))
    assert np.mean(shares) > 0.8


@pytest.mark.parametrize("seed", range(4))
def test_run_times_that_span_many_orders_of_magnitude(seed):
    rng = np.random.default_rng(seed)
    features, signal = linear_world(rng, 8000, actions=4)
    noise = rng.standard_t(4, signal.shape)
    times = np.minimum(np.floor(np.exp(4 + 3 * signal + noise)), 1e8)
    chosen = play(tw.Bandit(seed=seed, goal="minimize"), features.__getitem__, times)
    assert late_share(chosen, signal.argmin(axis=1)) > 0.85


def test_small_differences_in_clicks_are_learnt_for_each_segment(rng):
    segment = rng.integers(2, size=150_000)
    rates = np.where(segment[:, None] == [0, 1], 0.04, 0.03)
    contexts = [[{"segment": "x"}, {"segment": "y"}][s] for s in segment]
    chosen = play(tw.Bandit(seed=0), IDS[:2], rng.random(rates.shape) < rates, contexts)
    assert all(late_share(chosen[segment == s], s) > 0.75 for s in (0, 1))


LAWS = {
    "clicks": lambda rng, means: rng.random(means.shape) < means,
    "counts": lambda rng, means: rng.poisson(30 * means) / 30,
    "revenue": lambda rng, means: revenue(rng, np.full(2, 0.1), 10 * means, len(means)),
    "pareto": lambda rng, means: means * rng.pareto(2, means.shape),
    "stalls": lambda rng, means: (
        rng.normal(means - 0.05, 0.02) + (rng.random(means.shape) < 0.02) * 2.5
    ),
}


@pytest.mark.parametrize("law", LAWS)
def test_expected_rewards_are_calibrated(rng, law):
    means = np.array([[0.1, 0.15], [0.3, 0.2]])
    segment = rng.integers(2, size=40_000)
    contexts = [{"segment": "xy"[s]} for s in segment]
    bandit = tw.Bandit(seed=0, explore_floor=1)
    play(bandit, IDS[:2], LAWS[law](rng, means[segment]), contexts)
    expected = [bandit.choose(IDS[:2], {"segment": s}).expected for s in "xy"]
    # The noisiest law leaves a standard error of 5%.
    assert np.array(expected) == pytest.approx(means, rel=0.15)


def test_rewards_without_noise(rng):
    assert late_share(play(tw.Bandit(seed=0), IDS, np.tile([1, 3, 2, 2.9], (1000, 1))), 1) > 0.9
    features, means = linear_world(rng)
    assert regret(play(tw.Bandit(seed=0), features.__getitem__, means), means) < 0.02


def test_equal_rewards_leave_an_even_split():
    bandit = tw.Bandit(seed=0)
    play(bandit, IDS, np.full((2000, 4), 7.5))
    decision = bandit.choose(IDS)
    assert decision.probabilities == pytest.approx([0.25] * 4)
    assert (decision.expected == 7.5).all()


def test_outputs_stay_finite_over_a_million_wild_rewards(rng):
    bandit, contexts = tw.Bandit(seed=0), rng.standard_cauchy((1000, 2))
    for _ in range(1000):
        rewards = rng.standard_cauchy(1000) * 10.0 ** rng.choice([-6, 0, 0, 12], 1000)
        decisions = bandit.choose_many(IDS, contexts)
        bandit.learn_many(decisions, rewards)
        assert np.isfinite(decisions[0].expected).all()
        assert decisions[0].probabilities.min() > 0
        assert decisions[0].probabilities.sum() == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize("seed", range(4))
def test_a_route_with_quick_hits_loses_to_one_with_fewer_misses(seed):
    rng = np.random.default_rng(seed)
    misses = (rng.random((10_000, 2)) < [0.24, 0.17]) * rng.lognormal(4.7, 0.5, (10_000, 2))
    times = [4, 6] * rng.lognormal(0, 0.2, misses.shape) + misses
    assert late_share(play(tw.Bandit(seed=seed, goal="minimize"), IDS[:2], times), 1) > 0.8
