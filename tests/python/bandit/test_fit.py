"""What a table teaches does not depend on its order, unless it has times."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tailwise as tw

OFFERS = ["none", "coupon"]


def campaign(rows):
    """A coupon costs 0.15 to send, so each action has its own usual reward."""
    rng = np.random.default_rng(0)
    sent, x = rng.random(rows) < 0.5, rng.normal(size=rows).round(1)
    bought = rng.random(rows) < np.where(sent, 0.05, 0.03) * np.exp(x / 4)
    reward = bought * rng.lognormal(2, 0.7, rows).round(2) - 0.15 * sent
    return pd.DataFrame({"action": np.where(sent, "coupon", "none"), "reward": reward, "x": x})


def fitted(table, bandit=None, **options):
    bandit = bandit or tw.Bandit(seed=0)
    bandit.fit(tw.read_log(table, **{"context": [], **options}))
    return bandit


@pytest.mark.parametrize("rows", [5000, 200_000])  # the second is more than the sample
def test_every_order_gives_the_same_means(rows):
    table = campaign(rows)
    orders = [table, table.sort_values("reward"), table.sort_values(["action", "x"])[::-1]]
    means = []
    for order in orders:
        bandit = fitted(order, context=["x"])
        assert bandit.learned == rows
        decisions = bandit.choose_many(OFFERS, table[["x"]][:3000])
        means.append(np.mean([decision.expected for decision in decisions], axis=0))
    assert means[1] == pytest.approx(means[0], rel=1e-5)
    assert means[2] == pytest.approx(means[0], rel=1e-5)
    by_action = table.groupby("action").reward
    assert (abs(means[0] - by_action.mean()[OFFERS]) < 2 * by_action.sem()[OFFERS]).all()


def test_learning_goes_on_after_a_long_table_without_losing_it():
    table, rng = campaign(200_000), np.random.default_rng(1)
    bandit = fitted(table)
    before = bandit.choose(OFFERS).expected
    for _ in range(40):
        decisions = bandit.choose_many(OFFERS, [None] * 1000)
        rows = {offer: table.reward[table.action == offer].to_numpy() for offer in OFFERS}
        bandit.learn_many(decisions, [rng.choice(rows[d.action]) for d in decisions])
    assert bandit.choose(OFFERS).expected == pytest.approx(before, rel=0.05)


def swapped(rows=20_000):
    """The better action changes on day 20 of 30."""
    rng = np.random.default_rng(0)
    day, sent = np.sort(rng.integers(30, size=rows)), rng.random(rows) < 0.5
    date = pd.Timestamp("2026-01-01") + pd.to_timedelta(day, "D")
    reward = rng.normal(1.0 * (sent == (day >= 20)))
    action = np.where(sent, "coupon", "none")
    return pd.DataFrame({"action": action, "reward": reward, "day": day, "date": date})


@pytest.mark.parametrize("form", ["dates", "numbers", "text", "csv", "polars"])
def test_with_times_the_latest_rows_prevail_in_any_order(form, tmp_path):
    results = []
    for table in (swapped(), swapped().sort_values("reward")):
        if form == "text":
            table["date"] = table.date.astype(str)
        if form == "csv":
            table.to_csv(tmp_path / "log.csv", index=False)
        source = {"csv": tmp_path / "log.csv", "polars": pl.from_pandas(table)}.get(form, table)
        context = ["date"] if form == "polars" else []
        bandit = fitted(source, time="day" if form == "numbers" else "date", context=context)
        results.append(bandit.choose(OFFERS, {"date": "2026-02-02"} if context else None).expected)
        assert bandit.summary().changes
    assert results[0] == pytest.approx([0, 1], abs=0.15)
    assert results[1] == pytest.approx(results[0], rel=1e-6)


def test_without_times_only_a_half_life_makes_the_order_matter():
    assert fitted(swapped()).choose(OFFERS).expected == pytest.approx([2 / 3, 1 / 3], abs=0.05)
    forgetting = fitted(swapped(), tw.Bandit(half_life=1000))
    assert forgetting.choose(OFFERS).expected == pytest.approx([0, 1], abs=0.15)


@pytest.mark.parametrize("top", [0, 1])
def test_a_logs_positions_are_allowed_for(top):
    """The better item was mostly shown second, where less than half as many look."""
    rng, rows = np.random.default_rng(0), 40_000
    better = rng.random(rows) < 0.5
    second = rng.random(rows) < np.where(better, 0.85, 0.15)
    click = rng.random(rows) < np.where(better, 0.3, 0.24) * np.where(second, 0.4, 1)
    table = pd.DataFrame(
        {"action": np.where(better, "b", "a"), "reward": click, "slot": top + second}
    )
    blind = fitted(table).choose(["a", "b"]).expected
    assert blind[0] > blind[1]
    expected = fitted(table, position="slot").choose(["a", "b"]).expected
    assert expected == pytest.approx([0.24, 0.3], abs=0.02)


@pytest.mark.parametrize(
    ("option", "values", "message"),
    [
        ("time", [1, np.nan, 3], r"row 2.*'c'.*time must be a date"),
        ("time", ["soon", "later", "never"], "time must be a date"),
        ("position", [1, 1.5, 2], r"row 2.*position is 1\.5"),
        ("position", [-1, 1, 2], "position is -1"),
    ],
)
def test_a_bad_time_or_position_is_named(option, values, message):
    table = pd.DataFrame({"action": ["a", "b", "a"], "reward": 1, "c": values})
    with pytest.raises(tw.InputError, match=message):
        tw.read_log(table, **{option: "c"})
