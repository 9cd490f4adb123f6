"""Change, lateness, and long runs."""

import pickle
import resource

import numpy as np
import pytest
from playing import IDS, late_share, linear_world, play, regret, revenue

import tailwise as tw

CHANGES = {
    "normal": lambda rng, means, n: rng.normal(means, 0.5, (n, 4)),
    "nearly exact": lambda rng, means, n: rng.normal(means, 0.01, (n, 4)),
    "heavy": lambda rng, means, n: means + 0.5 * rng.standard_t(1.5, (n, 4)),
    "clicks": lambda rng, means, n: rng.random((n, 4)) < 0.1 + 0.4 * means,
    "revenue": lambda rng, means, n: revenue(rng, np.full(4, 0.5), 10 + 40 * means, n),
}


@pytest.mark.parametrize("law", CHANGES)
@pytest.mark.parametrize("seed", range(3))
def test_half_life_follows_a_change_within_a_few_half_lives(law, seed):
    rng, bandit = np.random.default_rng(seed), tw.Bandit(seed=seed, half_life=400)
    play(bandit, IDS, CHANGES[law](rng, np.array([1, 0, 0, 0.3]), 6000))
    chosen = play(bandit, IDS, CHANGES[law](rng, np.array([0, 1, 0, 0.3]), 2400))
    assert late_share(chosen, 1) > 0.7


def test_half_life_follows_a_change_in_what_features_mean():
    rng, bandit = np.random.default_rng(0), tw.Bandit(seed=0, half_life=300)
    features, means = linear_world(rng, 5000)
    means[3500:] *= -1
    chosen = play(bandit, features.__getitem__, means + rng.normal(size=means.shape))
    assert regret(chosen[4700:], means[4700:]) < 0.05


def test_forgetting_stays_finite_with_an_idle_feature_and_action():
    rng, bandit = np.random.default_rng(0), tw.Bandit(seed=0, half_life=100)
    play(
        bandit, IDS, rng.normal(size=(1500, 4)), [{"x": x, "k": "u"} for x in rng.normal(size=1500)]
    )
    play(bandit, IDS[:2], rng.normal([0, 1], 1, (100_000, 2)))
    decision = bandit.choose(IDS, {"x": 2.0, "k": "u"})
    assert np.abs(decision.expected).max() < 3
    assert decision.probabilities.min() > 0


def play_late(bandit, actions, rewards, due):
    """`due(t)` gives the rounds whose rewards arrive after round t."""
    decisions = []
    for t in range(len(rewards)):
        decisions.append(bandit.choose(actions))
        for round_ in due(t):
            bandit.learn(decisions[round_], rewards[round_, decisions[round_].index])
    return np.array([decision.index for decision in decisions])


@pytest.mark.parametrize(
    "due",
    [
        lambda t: [t - 1000] * (t >= 1000),
        lambda t: range(t - 999, t + 1) if t % 1000 == 999 else [],
    ],
    ids=["late", "batched"],
)
def test_late_rewards_cost_little_beyond_the_blind_start(due):
    extra = []
    for seed in range(24):
        rng = np.random.default_rng(seed)
        arms = rng.normal(size=(15, 5))
        means = 0.3 * arms[:, 0]
        rewards = means + rng.standard_t(2, (10_000, 15))
        prompt = play(tw.Bandit(seed=seed), arms, rewards)
        late = play_late(tw.Bandit(seed=seed), arms, rewards, due)
        extra.append(regret(late[1000:], means) - regret(prompt[:-1000], means))
    assert np.mean(extra) < 0.03


def test_a_batch_does_not_stake_all_on_one_guess():
    counts = []
    for seed in range(20):
        bandit = tw.Bandit(seed=seed)
        play(bandit, IDS[:3], np.random.default_rng(seed).normal(size=(30, 3)))
        batch = bandit.choose_many(IDS, [None] * 1000)
        counts.append(np.bincount([decision.index for decision in batch], minlength=4))
    assert np.max(counts, axis=0)[3] < 667  # the untried action, which is the optimist's choice
    assert np.max(counts, axis=1).mean() < 600


def test_a_decision_is_learnt_elsewhere_as_here():
    rng = np.random.default_rng(0)
    here, by_pickle, by_json = (tw.Bandit(seed=0) for _ in range(3))
    items = [{"id": k, "price": 0.1 * k, "tags": ["new", "red"][: k % 3]} for k in range(5)]
    decisions = [here.choose(items, {"x": rng.normal(), "on": "2024-03-01"}) for _ in range(300)]
    for index in rng.permutation(300):
        decision, reward = decisions[index], rng.lognormal()
        by_pickle.learn(pickle.loads(pickle.dumps(decision)), reward)
        by_json.learn(tw.Decision.from_json(decision.to_json()), reward)
        here.learn(decision, reward)
    wanted = here.probabilities(items, {"x": 1})
    assert (by_pickle.probabilities(items, {"x": 1}) == wanted).all()
    assert (by_json.probabilities(items, {"x": 1}) == wanted).all()


def test_a_decision_owns_its_features():
    bandit, arms, context = tw.Bandit(seed=0), np.ones((1, 2)), {"x": 1}
    decision = bandit.choose(arms, context)
    arms[:], context["x"] = 5, 5
    assert (decision.action.tolist(), decision.context) == ([1, 1], {"x": 1})
    assert "offered" not in decision.to_json()
    assert "offered" in bandit.choose(arms, keep_actions=True).to_json()


def test_the_model_does_not_grow_with_the_rounds():
    rng, bandit, sizes = np.random.default_rng(0), tw.Bandit(seed=0), []
    contexts = rng.normal(size=(20_000, 3))
    for _ in range(8):
        rewards = revenue(rng, [0.1], 5, 20_000)[:, 0]
        bandit.learn_many(bandit.choose_many(IDS, contexts), rewards)
        sizes.append(len(bandit.to_bytes()))
    assert sizes[-1] < 1.05 * sizes[1]


def test_choices_that_get_no_reward_leave_nothing_behind():
    bandit, context = tw.Bandit(seed=0), {"device": "a rather long name of a device", "visits": 3}
    size, peak = len(bandit.to_bytes()), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    for _ in range(1_000_000):
        bandit.choose(IDS, context)
    assert len(bandit.to_bytes()) == size
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < 1.1 * peak


@pytest.mark.parametrize("stop", [1, 40, 1023, 1024, 1500, 4000])
def test_loading_at_any_stage_continues_an_unbroken_run(stop):
    rng = np.random.default_rng(0)
    contexts = [
        {"x": rng.lognormal(), "k": "pq"[t % 2], f"late{t // 2000}": t % 7} for t in range(5000)
    ]
    rewards = revenue(rng, [0.1, 0.2, 0.1, 0.1], 30, 5000)
    unbroken, broken = (tw.Bandit(seed=3, half_life=3000, holdout=0.1) for _ in range(2))
    wanted = play(unbroken, IDS, rewards, contexts)
    play(broken, IDS, rewards[:stop], contexts)
    loaded = tw.from_bytes(broken.to_bytes())
    assert (play(loaded, IDS, rewards[stop:], contexts[stop:]) == wanted[stop:]).all()
    assert loaded.to_bytes() == unbroken.to_bytes()
