"""Named, mixed and missing features, and ids."""

import datetime

import numpy as np
import pytest
from playing import IDS, SAMPLE_ROWS, late_share, linear_world, play, regret

import tailwise as tw


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def matching(rng, best, actions=2):
    """Rewards in which action `best[t]` is ahead in round t."""
    return (np.asarray(best)[:, None] == np.arange(actions)) + rng.normal(
        0, 0.5, (len(best), actions)
    )


def test_names_match_in_any_order_and_all_spellings_of_missing_agree(rng):
    x = rng.normal(size=1500)
    rewards = matching(rng, x > 0)
    first = [
        {"x": v, "kind": "ab"[t % 2], **({"y": 1.0 * t} if t % 3 else {})} for t, v in enumerate(x)
    ]
    second = [
        {"y": c.get("y", [None, np.nan][t % 2]), "kind": c["kind"], "x": np.float64(c["x"])}
        for t, c in enumerate(first)
    ]
    chosen = play(tw.Bandit(seed=0), IDS[:2], rewards, first)
    assert (chosen == play(tw.Bandit(seed=0), IDS[:2], rewards, second)).all()
    assert late_share(chosen, x > 0) > 0.9


def test_an_array_equals_dicts_named_by_position(rng):
    features, means = linear_world(rng, 1200)
    features[rng.random(features.shape) < 0.05] = np.nan
    dicts = [[dict(enumerate(row)) for row in offer.tolist()] for offer in features]
    chosen = play(tw.Bandit(seed=0), features.__getitem__, means)
    assert (chosen == play(tw.Bandit(seed=0), dicts.__getitem__, means)).all()


def test_being_missing_is_itself_a_feature(rng):
    missing = rng.random(2000) < 0.3
    contexts = [{"age": None if m else rng.normal(40, 9)} for m in missing]
    assert (
        late_share(play(tw.Bandit(seed=0), IDS[:2], matching(rng, missing), contexts), missing)
        > 0.9
    )


def test_categorical_numbers_are_labels(rng):
    codes = rng.integers(4, size=2000)
    contexts = [{"code": [int, float, str][t % 3](c)} for t, c in enumerate(codes)]
    chosen = play(
        tw.Bandit(seed=0, categorical=["code"]), IDS[:2], matching(rng, codes % 2), contexts
    )
    assert late_share(chosen, codes % 2) > 0.9


@pytest.mark.parametrize("spell", [lambda t: t, datetime.datetime.isoformat, np.datetime64])
def test_dates_are_weekday_and_hour(rng, spell):
    start = datetime.datetime(2024, 1, 1)
    times = [start + datetime.timedelta(hours=5 * t) for t in range(3000)]
    weekend = np.array([t.weekday() >= 5 for t in times])
    bandit = tw.Bandit(seed=0)
    chosen = play(bandit, IDS[:2], matching(rng, weekend), [{"at": spell(t)} for t in times])
    assert late_share(chosen, weekend) > 0.9
    soon, much_later = (spell(start + datetime.timedelta(weeks=w)) for w in (100, 5000))
    assert (
        bandit.probabilities(IDS, {"at": soon}) == bandit.probabilities(IDS, {"at": much_later})
    ).all()


@pytest.mark.parametrize("kind", ["number", "level", "was constant", "moved away", "shrunk"])
def test_a_feature_may_start_to_matter_late(rng, kind):
    best = np.r_[np.zeros(3000, int), rng.integers(2, size=5000)]
    x = 2.0 * best - 1 + rng.normal(0, 0.1, len(best))
    early, late = {
        "number": (lambda t: {}, lambda t: {"x": x[t]}),
        "level": (lambda t: {"x": "old"}, lambda t: {"x": ["old", "new"][best[t]]}),
        "was constant": (lambda t: {"x": 0}, lambda t: {"x": 1e6 * best[t]}),
        "moved away": (lambda t: {"x": rng.normal()}, lambda t: {"x": 1e4 + 100 * x[t]}),
        "shrunk": (lambda t: {"x": rng.normal()}, lambda t: {"x": 1e-6 * x[t]}),
    }[kind]
    contexts = [(early if t < 3000 else late)(t) for t in range(len(best))]
    assert late_share(play(tw.Bandit(seed=0), IDS[:2], matching(rng, best), contexts), best) > 0.9


@pytest.mark.parametrize("when", [0, 5, 500, 2000])
def test_one_absurd_feature_value_does_not_derail_it(rng, when):
    features, means = linear_world(rng, 4000)
    features[when, :, 0] = 1e15
    chosen = play(tw.Bandit(seed=0), features.__getitem__, means + rng.normal(size=means.shape))
    assert regret(chosen, means) < 0.03


def test_heavy_tailed_features_do_no_harm(rng):
    features, means = linear_world(rng, 4000)
    wild = np.dstack([np.exp(2 * features), rng.standard_cauchy((4000, 8, 2))])
    chosen = play(tw.Bandit(seed=0), wild.__getitem__, means + rng.normal(size=means.shape))
    assert regret(chosen, means) < 0.08


def test_a_category_with_a_million_levels_and_a_counter_do_no_harm(rng):
    x = rng.normal(size=2 * SAMPLE_ROWS)
    users = rng.integers(1_000_000, size=len(x))
    contexts = [
        {"x": v, "user": f"u{u}", "row": t} for t, (v, u) in enumerate(zip(x, users, strict=True))
    ]
    bandit, rewards, half = tw.Bandit(seed=0), matching(rng, x > 0), SAMPLE_ROWS - 1
    play(bandit, IDS[:2], rewards[:half], contexts)
    fullest = len(bandit.to_bytes())
    assert late_share(play(bandit, IDS[:2], rewards[half:], contexts[half:]), x[half:] > 0) > 0.93
    assert len(bandit.to_bytes()) < 1.1 * fullest


def test_names_that_never_recur_cost_bounded_memory(rng):
    bandit, sizes, rounds = tw.Bandit(seed=0), [], 2 * SAMPLE_ROWS
    for start in (100_000, 200_000):
        contexts = [{f"n{start + t}": 1} for t in range(rounds)]
        play(bandit, IDS, rng.normal(size=(rounds, 4)), contexts)
        sizes.append(len(bandit.to_bytes()))
    assert sizes[1] < 1.05 * sizes[0]


@pytest.mark.parametrize("dimension", [3, 24])  # the second has more products than columns for them
def test_the_context_interacts_with_action_features(rng, dimension):
    features = rng.normal(size=(3000, 6, dimension))
    contexts = rng.normal(size=(3000, dimension))
    means = features[..., 0] * contexts[:, :1] - features[..., 1] * contexts[:, 2:3]
    chosen = play(
        tw.Bandit(seed=0), features.__getitem__, means + rng.normal(size=means.shape), contexts
    )
    assert regret(chosen[2000:], means[2000:]) < (0.02 if dimension == 3 else 0.3)


def test_one_hot_actions_are_all_tried(rng):
    means = np.linspace(0, 1, 12) ** 3
    chosen = play(tw.Bandit(seed=0), np.eye(12), rng.normal(means, 0.3, (3000, 12)))
    assert late_share(chosen, 11) > 0.85


def test_a_new_id_starts_from_what_the_others_share(rng):
    quality, warmth = rng.normal(size=20), rng.normal(size=3000)
    items = [{"id": k, "quality": q} for k, q in enumerate(quality)]
    rewards = 10 + quality + 2 * warmth[:, None] + rng.normal(size=(3000, 20))
    bandit = tw.Bandit(seed=0, explore_floor=0.5)
    play(bandit, items, rewards, [{"warmth": w} for w in warmth])
    new = [{"id": "good", "quality": 1.5}, {"id": "poor", "quality": -1.5}]
    assert bandit.choose(new, {"warmth": 1}).expected == pytest.approx([13.5, 10.5], abs=0.4)


def test_a_segment_is_found_in_which_a_poor_action_wins():
    regrets = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        segment = rng.integers(5, size=2000)
        means = np.column_stack([np.ones(2000), 2 * (segment == 0), np.zeros(2000)])
        contexts = [{"segment": str(s), "x": rng.normal(), "y": rng.normal()} for s in segment]
        chosen = play(tw.Bandit(seed=seed), IDS[:3], rng.normal(means, 0.7), contexts)
        regrets.append(regret(chosen, means))
    assert np.mean(regrets) < 0.15  # always playing the first has 0.27


def test_an_id_may_differ_from_its_features(rng):
    items = [{"id": k, "price": 1 + k % 2} for k in range(4)]
    assert (
        late_share(play(tw.Bandit(seed=0), items, rng.normal([0, 0, 1, 0], 1, (2000, 4))), 2) > 0.9
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_better_id_that_arrives_late_is_found(seed):
    rng, bandit = np.random.default_rng(seed), tw.Bandit(seed=seed)
    play(bandit, IDS[:3], rng.normal([0, 1, 0.5], 1, (5000, 3)))
    assert late_share(play(bandit, IDS, rng.normal([0, 1, 0.5, 1.5], 1, (3000, 4))), 3) > 0.9


def test_memory_is_linear_in_the_ids(rng):
    def size(count):
        bandit = tw.Bandit(seed=0, explore_floor=1)
        decisions = bandit.choose_many(list(range(count)), rng.normal(size=(12_000, 5)))
        bandit.learn_many(decisions, rng.normal(size=12_000))
        return len(bandit.to_bytes())

    small, medium, large = size(100), size(500), size(1500)
    assert 0.7 < ((large - small) / 1400) / ((medium - small) / 400) < 1.1


def test_actions_may_change_in_order_and_number(rng):
    bandit = tw.Bandit(seed=0)
    play(bandit, [7, "b", "c"], rng.normal([1, 0, 0.9], 1, (300, 3)))
    forward = bandit.probabilities([7, "b", "c"])
    assert bandit.probabilities(["c", "b", "7"]) == pytest.approx(forward[::-1], rel=1e-12)
    assert bandit.probabilities(["b"]).tolist() == [1]
    _, first_new, second_new = bandit.probabilities([7, "x", "y"])
    assert first_new == second_new


def test_the_action_is_the_item_offered():
    bandit, items = tw.Bandit(seed=0), [{"id": 1, "x": 0.5}, {"id": 2, "x": 1}]
    decision = bandit.choose(items)
    assert decision.action is items[decision.index]
    arms = np.arange(6, dtype=np.float32).reshape(2, 3).T
    decision = tw.Bandit(seed=0).choose(arms)
    assert decision.action.tolist() == arms[decision.index].tolist()


def test_masked_values_are_missing():
    decision = tw.Bandit().choose(IDS, np.ma.array([1.0, 2.0], mask=[False, True]))
    assert np.isnan(decision.context).tolist() == [False, True]


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    ("actions", "context", "message"),
    [
        ([], None, "no actions"),
        ([7, "7"], None, "'7' is repeated"),
        ("abc", None, "must be a list"),
        ([0.5, 1.5], None, "0.5"),
        ([{"id": 1}, {"x": 2}], None, "Give one to all"),
        (["a", {"x": 2}], None, "bare ids"),
        (np.ones(3), None, "K x d"),
        (np.ones((2, 2, 2)), None, "K x d"),
        (np.ones((2, 2000)), None, "limit is 1024"),
        (np.array([[1, np.inf]]), None, "'1' is inf"),
        (range(10**9), None, "limit is 1000000"),
        (IDS, {"x": -np.inf}, "'x' is -inf"),
        (IDS, {"x": object()}, "'x' is <object"),
        (IDS, nested(40), "nested"),
        (IDS, np.ones((2, 2)), "choose_many"),
        (IDS, "phone", "single value"),
    ],
)
def test_bad_input_is_named(actions, context, message):
    with pytest.raises(tw.InputError, match=message):
        tw.Bandit().choose(actions, context)
