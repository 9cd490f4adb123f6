"""Seasons, switches, outages and the like, with no option set."""

import numpy as np
import pytest
from playing import IDS, late_share, play, regret, revenue

import tailwise as tw

ROUNDS = 12_000
TIME = np.arange(ROUNDS)[:, None]
MEANS = np.array([1.0, 1.5, 1.2, 0.7])
LAWS = {
    "normal": lambda rng, means: rng.normal(means, 0.7),
    "lognormal": lambda rng, means: means * rng.lognormal(-0.18, 0.6, means.shape),
    "revenue": lambda rng, means: revenue(rng, 0.3 * means, 20, len(means)) / 6,
}
each_law = pytest.mark.parametrize("law", LAWS)


def rewards_of(law, means=MEANS, seed=0):
    return LAWS[law](np.random.default_rng(seed), np.broadcast_to(means, (ROUNDS, len(MEANS))))


def kinds(bandit):
    return [change.kind for change in bandit.summary().changes]


@each_law
def test_a_steady_world_raises_few_alarms(law):
    alarms = 0
    for seed in range(8):
        bandit = tw.Bandit(seed=seed)
        play(bandit, IDS, rewards_of(law, seed=seed))
        alarms += len(kinds(bandit))
    assert alarms <= 2


@each_law
@pytest.mark.parametrize("seed", range(5))
def test_an_action_is_not_credited_with_its_season(law, seed):
    """The best action arrives just as times get worse for all."""
    bandit = tw.Bandit(seed=seed)
    rewards = rewards_of(law, MEANS * np.where(TIME < 5000, 2, 0.8), seed)
    play(bandit, ["a", "c", "d"], rewards[:5000, [0, 2, 3]])
    assert late_share(play(bandit, IDS, rewards[5000:]), 1) > 0.8
    assert any(abs(change.first - 5000) < 300 for change in bandit.summary().changes)


@each_law
def test_an_action_that_breaks_is_left_and_found_again_when_it_is_mended(law):
    rewards = rewards_of(law)
    rewards[3000:6000, 1] = 0
    chosen = play(tw.Bandit(seed=0), IDS, rewards)
    assert np.mean(chosen[4000:6000] == 1) < 0.1
    assert late_share(chosen, 1) > 0.7


@each_law
@pytest.mark.parametrize("seed", range(3))
def test_an_outage_is_left_out_and_reported(law, seed):
    bandit, rewards = tw.Bandit(seed=seed), rewards_of(law, seed=seed)
    rewards[4000:9000] = 0
    play(bandit, IDS, rewards[:4000])
    before = bandit.choose(IDS).expected
    chosen = play(bandit, IDS, rewards[4000:9100])
    assert np.mean(chosen[1000:] == 1) > 0.8
    assert bandit.choose(IDS).expected[:3] == pytest.approx(before[:3], abs=0.15)
    (outage,) = (change for change in bandit.summary().changes if change.kind == "outage")
    assert (outage.first, outage.last) == pytest.approx((4000, 9000), abs=20)
    assert "outage from reward" in str(bandit.summary())


@each_law
@pytest.mark.parametrize("factor", [100, 0.01])
def test_a_new_unit_keeps_what_was_learnt(law, factor):
    bandit = tw.Bandit(seed=0)
    chosen = play(bandit, IDS, (rewards_of(law) * np.where(TIME < 6000, 1, factor))[:8000])
    assert late_share(chosen, 1) > 0.7
    assert bandit.choose(IDS).expected[1] == pytest.approx(1.5 * factor, rel=0.15)
    assert "unit" in kinds(bandit)


def test_slopes_that_turn_round_are_learnt_again():
    rng, bandit = np.random.default_rng(0), tw.Bandit(seed=0)
    x = rng.normal(size=(ROUNDS, 1))
    means = x * [0.5, -0.5] * np.where(TIME < 9000, 1, -1)
    chosen = play(bandit, IDS[:2], rng.normal(means), x)
    assert regret(chosen[10_000:], means[10_000:]) < 0.05
    assert "switch" in kinds(bandit)


def test_drift_is_followed():
    rng, means = np.random.default_rng(0), np.hstack([1 - TIME / 4000, 0 * TIME, TIME / 4000 - 2])
    runs = [play(tw.Bandit(seed=seed), IDS[:3], rng.normal(means)) for seed in range(20)]
    assert np.mean([regret(chosen, means) for chosen in runs]) < 0.2


@pytest.mark.parametrize("half_life", [None, 500])
def test_a_route_with_rare_timeouts_is_left_and_its_rival_is_not_blamed(half_life):
    rng, bandit = np.random.default_rng(0), tw.Bandit(seed=0, goal="minimize", half_life=half_life)
    times = [50, 80] * rng.lognormal(-0.045, 0.3, (40_000, 2))
    times[rng.random(40_000) < 0.01, 0] = 30_000
    assert late_share(play(bandit, IDS[:2], times), 1) > (0.6 if half_life else 0.9)
    assert bandit.choose(IDS[:2]).expected[1] < 120


@pytest.mark.parametrize("stop", [4100, 9000, 17_000])
def test_loading_amid_changes_continues_an_unbroken_run(stop):
    rng, rounds = np.random.default_rng(0), 20_000
    time = np.arange(rounds)[:, None]
    contexts = [{"x": rng.normal(), "town": f"t{rng.integers(200)}"} for _ in range(rounds)]
    rewards = revenue(rng, 0.2 * MEANS * (1.5 + np.sin(time // 2000)), 20, rounds)
    rewards[8500:9500] = 0
    unbroken, broken = tw.Bandit(seed=0), tw.Bandit(seed=0)
    play(unbroken, IDS, rewards, contexts)
    play(broken, IDS, rewards[:stop], contexts)
    loaded = tw.from_bytes(broken.to_bytes())
    play(loaded, IDS, rewards[stop:], contexts[stop:])
    assert len(kinds(loaded)) > 2
    assert loaded.to_bytes() == unbroken.to_bytes()
