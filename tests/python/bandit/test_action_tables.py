"""Actions that are read by column mean the same as those read one at a time."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tailwise as tw


def shuffled_keys(rows):
    """The same actions in a form that cannot be read by column."""
    return [dict(reversed(row.items())) if k % 2 else row for k, row in enumerate(rows)]


FORMS = {
    "dicts": list,
    "pandas": pd.DataFrame,
    "Polars": lambda rows: pl.DataFrame(rows, infer_schema_length=None),
    "Arrow in two batches": lambda rows: pa.Table.from_batches(
        pa.Table.from_pylist(rows).to_batches(max_chunksize=len(rows) // 2 + 1)
    ),
}
COLUMNS = {
    "price": lambda rng, k: float(rng.lognormal()),
    "stock": lambda rng, k: int(rng.integers(9)),
    "rating": lambda rng, k: None if rng.random() < 0.3 else float(rng.random()),
    "brand": lambda rng, k: rng.choice(["north", "south", "", None]),
    "zone": lambda rng, k: int(rng.integers(3)),
    "new": lambda rng, k: bool(rng.random() < 0.5),
    "day": lambda rng, k: datetime.date(2024, 1, 1 + k % 7).isoformat(),
    "id": lambda rng, k: 10 * k,
}


def play(form, names, count, rounds):
    rng, bandit, seen = np.random.default_rng(0), tw.Bandit(seed=0, categorical=["zone"]), []
    for _ in range(rounds):
        rows = [{name: COLUMNS[name](rng, k) for name in names} for k in range(count)]
        decision = bandit.choose(form(rows))
        bandit.learn(decision, rows[decision.index]["price"] + rng.normal())
        seen.append((decision.probabilities.tolist(), decision.ids))
    return seen


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("names", "count", "rounds"),
    [
        (["price", "stock", "rating"], 37, 30),
        (["id", "price"], 5, 30),
        (["price", "brand", "id", "rating", "new"], 37, 30),
        (["price", "zone"], 5, 30),
        (["price", "day"], 9, 30),
        (["price", "brand"], 501, 5),
    ],
)
def test_every_form_gives_the_same_decisions(form, names, count, rounds):
    assert play(FORMS[form], names, count, rounds) == play(shuffled_keys, names, count, rounds)


@pytest.mark.parametrize("form", FORMS)
def test_bad_values_are_refused_by_name_and_change_nothing(form):
    bandit = tw.Bandit(seed=0)
    bandit.learn(bandit.choose([{"price": 1}, {"price": 2}]), 1)
    before = bandit.to_bytes()
    with pytest.raises(tw.InputError, match=r"weight.* is inf"):
        bandit.choose(FORMS[form]([{"weight": 1.0}, {"weight": np.inf}]))
    assert bandit.to_bytes() == before


def test_a_large_integer_id_keeps_its_digits_beside_floats():
    ids = [2**53 + 1, 2**53 + 2]
    assert tw.Bandit().choose(pd.DataFrame({"id": ids, "price": [0.5, 1.5]})).ids == ids


def test_a_view_of_a_frame_is_read_in_its_own_order():
    frame = pd.DataFrame(np.arange(12.0).reshape(6, 2), columns=["x", "y"])
    for view in (frame.iloc[::2], frame.iloc[::-1], frame[["y", "x"]]):
        decision = tw.Bandit(seed=1).choose(view)
        assert decision.action == view.iloc[decision.index].to_dict()
