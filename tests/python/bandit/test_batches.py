"""Batches by column, `predict`, and policies."""

import gc
import pickle
import weakref

import numpy as np
import pandas as pd
import polars as pl
import pytest
from playing import IDS

import tailwise as tw

RNG = np.random.default_rng(0)
USERS = pd.DataFrame(
    {"age": RNG.integers(18, 80, 900), "device": RNG.choice(["phone", "desk"], 900)}
)
OWN = [["a", "b"], ["c", "a", "d"], ["d"]] * 300


def trained(**options):
    bandit = tw.Bandit(seed=0, **options)
    batch = bandit.choose_many(IDS, USERS)
    bandit.learn_many(batch, (batch.indices == 1) * USERS.age / 10 + np.sin(np.arange(900)))
    return bandit


def test_the_columns_are_those_of_the_rows():
    batch = trained(holdout=0.2).choose_many(IDS, USERS)
    for part in (batch, batch[10:20], batch[::-7], pickle.loads(pickle.dumps(batch))[5:]):
        rows = list(part)
        for column, field in [
            (part.indices, "index"),
            *((getattr(part, f), f) for f in ("probability", "probabilities", "expected")),
        ]:
            assert np.array_equal(column, [getattr(row, field) for row in rows])
        assert pd.DataFrame(part.to_dict()).to_dict("records") == [
            {
                "action": row.action,
                "probability": row.probability,
                "expected": row.expected[row.index],
                "holdout": row.holdout,
            }
            for row in rows
        ]
    with pytest.raises(ValueError, match="read-only"):
        batch.indices[0] = 1


def test_it_serves_as_a_list():
    batch = trained().choose_many(IDS, USERS)
    assert batch[-1] is batch[899] is batch[890:][9]
    assert batch[:2] + batch[2:] == list(batch) == [] + batch == batch  # noqa: RUF005
    assert batch.index(batch[3]) == 3
    assert not batch[5:5]
    with pytest.raises(IndexError):
        batch[900]
    empty = trained().choose_many(IDS, USERS[:0])
    assert empty.probabilities.shape == (0, 4)
    assert pd.DataFrame(empty.to_dict()).empty


def test_a_row_is_learnt_once_whether_alone_or_with_others():
    bandit, other = trained(), trained()
    batch = bandit.choose_many(IDS, USERS)
    bandit.learn(batch[7], 1)
    with pytest.raises(tw.InputError, match=r"row 7: .*already"):
        bandit.learn_many(batch, np.ones(900))
    bandit.learn_many(batch[:7], np.ones(7))
    with pytest.raises(tw.InputError, match="already"):
        bandit.learn(batch[3], 1)
    other.learn_many(batch, np.ones(900))
    assert (bandit.learned, other.learned) == (908, 1800)


@pytest.mark.parametrize("rows", [900, 400_000])  # the second is learnt on a copy
def test_a_batch_teaches_what_its_rows_do(rows):
    by_column, by_row = tw.Bandit(seed=0), tw.Bandit(seed=0)
    contexts, rewards = RNG.normal(size=(rows, 2)), RNG.normal(size=rows)
    by_column.learn_many(by_column.choose_many(IDS, contexts), rewards)
    for decision, reward in zip(by_row.choose_many(IDS, contexts), rewards.tolist(), strict=True):
        by_row.learn(decision, reward)
    assert by_column.to_bytes() == by_row.to_bytes()


def test_it_owns_its_contexts_and_its_arrays_outlive_it():
    contexts, frame = np.ones((600, 2)), pd.DataFrame({"x": np.ones(600)})
    batches = [tw.Bandit().choose_many(IDS, given) for given in (contexts, frame)]
    contexts[:], frame.iloc[:, 0] = 7, 7.0
    assert (list(batches[0][0].context), batches[1][0].context) == ([1, 1], {"x": 1})
    chances = batches[0].probabilities
    del batches
    gc.collect()
    assert np.allclose(chances, 0.25)


def test_a_batch_that_its_action_holds_is_collected():
    class Action(dict):
        pass

    action = Action(id="a")
    action["batch"], watch = None, weakref.ref(action)
    action["batch"] = tw.Bandit().choose_many([action], [None])
    assert action["batch"][0].action is action
    del action
    gc.collect()
    assert watch() is None


@pytest.mark.parametrize("form", [list, pd.Series, pl.Series, lambda own: [*map(tuple, own)]])
def test_own_offers_give_the_decisions_of_single_calls(form):
    bandit, twin = trained(), trained()
    batch = bandit.choose_many(form(OWN), USERS)
    singles = [twin.choose(*call) for call in zip(OWN, USERS.to_dict("records"), strict=True)]
    assert [d.action for d in batch] == [d.action for d in singles]
    assert list(batch.to_dict()["action"]) == [d.action for d in singles]
    assert np.array_equal(batch.probabilities[0], [*singles[0].probabilities, 0])
    assert np.array_equal(batch.expected, bandit.predict(form(OWN), USERS), equal_nan=True)
    bandit.learn_many(batch, np.ones(900))
    twin.learn_many(singles, np.ones(900))
    assert bandit.to_bytes() == twin.to_bytes()


def test_lists_of_integers_are_ids_or_vectors_or_refused():
    bandit = tw.Bandit()
    assert [d.ids for d in bandit.choose_many([[1, 2], [3]], USERS[:2])] == [[1, 2], [3]]
    assert bandit.choose_many([[1, 2], [3, 4]], USERS[:3])[0].ids is None
    for actions, message in [
        ([[1, 2], [3, 4]], "may be that row's ids"),
        (OWN, "900 lists of actions for 2 contexts"),
        ([["a"], []], "row 1: there are no actions"),
    ]:
        with pytest.raises(tw.InputError, match=message):
            bandit.choose_many(actions, USERS[:2])


def test_predict_gives_the_expected_rewards_and_changes_nothing():
    bandit = trained(goal="minimize")
    before = bandit.to_bytes()
    rewards = bandit.predict(IDS, USERS)
    assert bandit.to_bytes() == before
    assert rewards[:, 1] == pytest.approx(USERS.age / 10, abs=0.3)
    assert np.array_equal(bandit.predict(IDS, USERS.iloc[4].to_dict()), rewards[4])


def test_a_policy_decides_as_its_bandit_did_and_holds_no_rows(tmp_path):
    bandit = trained(holdout=0.3)
    bandit.policy().save(tmp_path / "policy.tw")
    policy, context = tw.load(tmp_path / "policy.tw"), {"age": 60, "device": "desk"}
    assert len(policy.to_bytes()) < len(bandit.to_bytes()) / 4
    for key in range(30):
        ours, theirs = (each.choose(IDS, context, id=key, unit=key) for each in (policy, bandit))
        assert (ours.index, ours.holdout) == (theirs.index, theirs.holdout)
    chances = bandit.probabilities(IDS, context)
    bandit.learn_many(policy.choose_many(IDS, USERS), np.zeros(900))
    assert np.array_equal(pickle.loads(pickle.dumps(policy)).probabilities(IDS, context), chances)
    assert (policy.learned, bandit.learned) == (900, 1800)
    assert len({policy.choose(IDS).id, tw.load(tmp_path / "policy.tw").choose(IDS).id}) == 2


def test_a_policy_is_evaluated_as_its_bandit_is():
    frame = USERS.assign(action=RNG.choice(IDS, 900), reward=RNG.normal(size=900))
    early, late = tw.read_log(frame, probability="uniform", context=["age", "device"]).split(0.5)
    bandit = tw.Bandit()
    bandit.fit(early)
    policy = tw.from_bytes(bandit.policy().to_bytes())
    assert tw.evaluate(late, policy) == tw.evaluate(late, bandit)
    with pytest.raises(tw.InputError, match="flatter"):
        tw.evaluate(early, policy)
