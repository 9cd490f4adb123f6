"""Probabilities are exact, whatever the options."""

import collections
import copy
import os

import numpy as np
import pytest
from playing import IDS, play

import tailwise as tw


def trained(rounds=60, **options):
    bandit = tw.Bandit(**{"seed": 0, **options})
    play(bandit, IDS, np.random.default_rng(0).normal([0, 0.3, 0.6, 0.2], 1, (rounds, 4)))
    return bandit


def assert_frequencies(indices, probabilities):
    """Within 4.5 standard errors."""
    count = len(indices)
    seen = np.bincount(indices, minlength=len(probabilities)) / count
    assert (
        np.abs(seen - probabilities) <= 4.5 * np.sqrt(probabilities * (1 - probabilities) / count)
    ).all()


OPTIONS = [{}, {"explore_floor": 0.2}, {"holdout": 0.3}, {"holdout": 0.3, "control": "a"}]


@pytest.mark.parametrize("options", OPTIONS)
def test_frequencies_match_the_probabilities(options):
    bandit = trained(**options)
    stated = bandit.probabilities(IDS)
    decisions = bandit.choose_many(IDS, [None] * 100_000)
    assert_frequencies([decision.index for decision in decisions], stated)
    assert (decisions[-1].probabilities == stated).all()
    assert decisions[-1].probability == stated[decisions[-1].index]


@pytest.mark.parametrize("options", OPTIONS)
def test_each_pick_of_a_ranking_is_conditional_on_the_earlier_ones(options):
    bandit = trained(**options)
    picks, stated = collections.defaultdict(list), {}
    for _ in range(20_000):
        before = ()
        for position, decision in enumerate(bandit.rank(IDS, k=3)):
            assert decision.position == position
            picks[before].append(decision.index)
            stated[before] = decision
            before = (*before, decision.index)
    assert stated[()].probabilities == pytest.approx(bandit.probabilities(IDS))
    for before, decision in stated.items():
        assert (decision.probabilities[list(before)] == 0).all()
        assert decision.probabilities.sum() == pytest.approx(1)
        if len(picks[before]) > 500:
            assert_frequencies(picks[before], decision.probabilities)


def test_a_ranking_is_best_first_and_each_pick_is_learnt():
    bandit = tw.Bandit(seed=0)
    rng = np.random.default_rng(0)
    in_order = []
    for _ in range(300):
        ranking = bandit.rank(IDS)
        bandit.learn_many(ranking, [rng.normal(decision.index, 0.3) for decision in ranking])
        in_order.append([decision.action for decision in ranking] == IDS[::-1])
    assert np.mean(in_order[100:]) > 0.8
    assert len({decision.id for decision in ranking}) == 4
    with pytest.raises(tw.InputError, match="k is 5"):
        bandit.rank(IDS, k=5)


def test_the_floor_is_spread_evenly():
    assert trained(5000, explore_floor=0.2).probabilities(IDS).min() == pytest.approx(
        0.05, abs=0.005
    )


def test_the_holdout_plays_the_control():
    decisions = trained(holdout=0.25, control="b").choose_many(IDS, [None] * 10_000)
    assert_frequencies([int(d.holdout) for d in decisions], np.array([0.75, 0.25]))
    assert {d.action for d in decisions if d.holdout} == {"b"}
    with pytest.raises(tw.InputError, match="control action 'b'"):
        trained(holdout=0.25, control="b").choose(["a", "c"])


@pytest.mark.parametrize("seed", [0, None])
def test_a_unit_stays_in_its_branch(seed):
    bandit = trained(seed=seed, holdout=0.3)
    branches = [bandit.choose(IDS, unit=user).holdout for user in range(3000)]
    assert_frequencies(np.array(branches, int), np.array([0.7, 0.3]))
    later = copy.deepcopy(bandit)
    later.reseed(5)
    decisions = later.choose_many(IDS, [None] * 3000, units=map(str, range(3000)))
    assert [decision.holdout for decision in decisions] == branches
    assert decisions[7].unit == "7"


def test_an_id_decides_the_draw_and_changes_nothing():
    bandit = trained()
    before = bandit.to_bytes()
    indices = [bandit.choose(IDS, id=f"event{n}").index for n in range(5000)]
    assert indices[::-1] == [bandit.choose(IDS, id=f"event{n}").index for n in range(4999, -1, -1)]
    assert_frequencies(indices, bandit.probabilities(IDS))
    assert bandit.to_bytes() == before


def test_batches_equal_single_calls():
    rng = np.random.default_rng(0)
    contexts, rewards = rng.normal(size=(1500, 3)), rng.lognormal(size=1500)
    single, batched = tw.Bandit(seed=0), tw.Bandit(seed=0)
    for rows in np.array_split(np.arange(1500), 5):
        decisions = [single.choose(IDS, contexts[row]) for row in rows]
        for decision, reward in zip(decisions, rewards[rows], strict=True):
            single.learn(decision, reward)
        batched.learn_many(batched.choose_many(IDS, contexts[rows]), rewards[rows])
    assert single.to_bytes() == batched.to_bytes()


def test_a_failed_batch_leaves_no_trace():
    bandit = trained()
    first, second = bandit.choose_many(IDS, [{"x": 1}, {"x": 2}])
    logged = '{"index": 0, "probability": 1, "context": [1%s]}'
    short, long = (tw.Decision.from_json(logged % more) for more in ("", ", 2"))
    before = bandit.to_bytes()
    for decisions, rewards, message in [
        ([first, second], [1, np.nan], "row 1: reward is NaN"),
        ([first, first], [1, 1], "row 1: .*already been learnt"),
        ([first, short, long], [1, 1, 1], "row 2: a vector has 2"),
        ([first, second], [1], "1 rewards for 2 decisions"),
        ([first, None], [1, 1], "must be a Decision"),
    ]:
        with pytest.raises(tw.InputError, match=message):
            bandit.learn_many(decisions, rewards)
    with pytest.raises(tw.InputError, match="row 1"):
        bandit.choose_many(IDS, np.array([[1.0], [np.inf]]))
    assert bandit.to_bytes() == before
    bandit.learn_many([first, second], [1, 2])
    assert bandit.learned == 62


def draws(bandit):
    return bytes(decision.index for decision in bandit.choose_many(IDS, [None] * 64))


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("seed", [0, None])
def test_copies_and_forks_repeat_the_draws_only_with_a_seed(seed):
    bandit = tw.Bandit(seed=seed)
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        os.write(writer, draws(bandit))
        os._exit(0)
    os.waitpid(child, 0)
    streams = {os.read(reader, 64), draws(copy.deepcopy(bandit)), draws(bandit)}
    os.close(reader)
    os.close(writer)
    assert len(streams) == (3 if seed is None else 1)


@pytest.mark.parametrize(
    "options",
    [{"goal": "most"}, {"half_life": 0}, {"explore_floor": np.nan}, {"holdout": 1}, {"seed": -1}],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(tw.InputError, match=next(iter(options))):
        tw.Bandit(**options)


def test_a_table_long_enough_for_several_threads_gives_the_decisions_of_single_calls():
    contexts = np.random.default_rng(0).normal(size=(3000, 3))
    ids, bandit = list("abcde"), tw.Bandit(seed=0, holdout=0.2)
    first = bandit.choose_many(ids, contexts[:200])
    bandit.learn_many(first, [contexts[t, d.index % 3] for t, d in enumerate(first)])
    twin = tw.from_bytes(bandit.to_bytes())

    broken = contexts.copy()
    broken[[1400, 2900], 1] = np.inf
    with pytest.raises(tw.InputError, match="row 1400"):
        bandit.choose_many(ids, broken)

    def facts(decision):
        return decision.id, decision.index, decision.holdout, decision.probabilities.tolist()

    singles = [facts(twin.choose(ids, context)) for context in contexts]
    assert list(map(facts, bandit.choose_many(ids, contexts))) == singles
    assert bandit.to_bytes() == twin.to_bytes()


def test_too_many_probabilities_for_one_call_are_refused():
    ids = list(range(20_000))
    with pytest.raises(tw.InputError, match=r"limit of 250000000 probabilities.*smaller k"):
        tw.Bandit().rank(ids)
    with pytest.raises(tw.InputError, match="Divide the table"):
        tw.Bandit().choose_many(ids, np.zeros((20_000, 1)))


def test_a_large_offer_of_wide_actions_is_learnt_and_treated_alike_in_any_order():
    rng, bandit = np.random.default_rng(0), tw.Bandit(seed=0)
    truth, regrets = rng.normal(size=50) / 7, []
    for _ in range(1200):
        arms = rng.normal(size=(130, 50))
        decision, means = bandit.choose(arms), arms @ truth
        bandit.learn(decision, means[decision.index] + rng.normal())
        regrets.append((means.max() - means[decision.index]) / (means.max() - means.mean()))
    assert np.mean(regrets[-300:]) < 0.1

    arms[65:] = arms[:65]
    chances, order = bandit.probabilities(arms), rng.permutation(130)
    assert np.array_equal(chances[:65], chances[65:])
    assert bandit.probabilities(arms[order]) == pytest.approx(chances[order], rel=1e-9)
    # An offer too short to be sketched has exact errors, and the contenders' chances hardly differ.
    assert 2 * chances[:65] == pytest.approx(bandit.probabilities(arms[:65]), abs=0.002)
