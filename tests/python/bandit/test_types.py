"""Features that come now as numbers and now as text."""

import numpy as np
import pytest
from playing import IDS, late_share, play

import tailwise as tw

RNG = np.random.default_rng(0)
AGES = RNG.integers(18, 80, 3000).tolist()
BEST = np.array(AGES) > 50
REWARDS = np.eye(2)[BEST * 1] + RNG.normal(0, 0.5, (3000, 2))


def played(values, rewards=REWARDS, **options):
    bandit = tw.Bandit(seed=0, **options)
    return bandit, play(bandit, IDS[:2], rewards, [{"age": value} for value in values])


def test_a_number_written_as_text_is_that_number():
    bandit, chosen = played(AGES)
    assert np.array_equal(played(str(a) if t % 2 else a for t, a in enumerate(AGES))[1], chosen)
    assert np.array_equal(played(f"{age}.0" for age in AGES)[1], chosen)
    rows = bandit.predict(IDS[:2], [{"age": value} for value in (61, "61", " 61", "6.1e1", "061")])
    assert (rows[:4] == rows[0]).all()
    assert (rows[4] != rows[0]).all()
    assert bandit.choose(IDS, {"age": "61"}).context == {"age": "61"}


@pytest.mark.parametrize("odd", ["unknown", "34", "2024-05-31", ["a", "b"]])
def test_an_odd_first_value_fixes_nothing(odd):
    assert late_share(played([odd, *AGES[1:]])[1], BEST) > 0.9


def test_other_text_among_numbers_is_a_level_and_is_reported():
    values = [
        ["refused", "unknown", str(a)][t % 10] if t % 10 < 3 else a for t, a in enumerate(AGES)
    ]
    best = np.array(
        [{"refused": 0, "unknown": 1}.get(v, b) for v, b in zip(values, BEST, strict=True)]
    )
    bandit, chosen = played(values, np.eye(2)[best] + RNG.normal(0, 0.5, (3000, 2)))
    assert late_share(chosen[::10], 0) > 0.9 < late_share(chosen[1::10], 1)
    summary = tw.from_bytes(bandit.to_bytes()).summary()
    assert summary.to_dict()["mixed"] == [
        {
            "name": "age",
            "of_action": False,
            "numbers": 2100,
            "numbers_as_text": 300,
            "other_texts": 600,
        }
    ]
    assert "Text among numbers: age (2,100 as numbers, 300 as numbers written" in str(summary)
    assert played(AGES)[0].summary().mixed == []


def test_codes_that_always_come_as_text_are_still_learnt_one_by_one():
    shops = RNG.integers(24, size=3000)
    values = [7, *(str(1000 + shop) for shop in shops[1:])]
    rewards = np.eye(2)[shops % 2] + RNG.normal(0, 0.5, (3000, 2))
    assert late_share(played(values, rewards)[1], shops % 2) > 0.95


def test_vectors_that_were_accepted_are_learnt_and_later_ones_must_keep_the_length():
    bandit = tw.Bandit(seed=0)
    short, long = bandit.choose(IDS, [1, 2]), bandit.choose(IDS, [1, 2, 3])
    bandit.learn(short, 1)
    bandit = tw.from_bytes(bandit.to_bytes())
    bandit.learn(tw.Decision.from_json(long.to_json()), 0)
    assert bandit.learned == 2
    with pytest.raises(tw.InputError, match="3 features where earlier ones had 2"):
        bandit.choose(IDS, [1, 2, 3])
