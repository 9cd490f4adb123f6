import gzip
import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tailwise as tw
from campaigns import COLUMNS, OFFERS, campaign

FRAME = campaign(600)
CONTEXT = ["device", "visits"]


def fitted(log, **options):
    bandit = tw.Bandit(seed=0, **options)
    bandit.fit(log)
    return bandit


def expected(bandit, actions=OFFERS, context=None):
    return bandit.choose(actions, context or {"device": "phone", "visits": 2}).expected.tolist()


def saved(path, text):
    path.write_text(text)
    return path


@pytest.mark.parametrize(
    "form", ["polars", "arrow", "reader", "csv", "csv.gz", "tsv", "parquet", "jsonl.gz", "german"]
)
def test_every_source_gives_the_same_log(form, tmp_path):
    source = tmp_path / f"log.{form}"
    if form in ("polars", "arrow", "reader"):
        source = pl.from_pandas(FRAME) if form == "polars" else pa.table(FRAME)
        source = source.to_reader(100) if form == "reader" else source
    elif form == "parquet":
        FRAME.to_parquet(source)
    elif form == "jsonl.gz":
        source.write_bytes(gzip.compress(pl.from_pandas(FRAME).write_ndjson().encode()))
    elif form == "german":
        text = FRAME.rename(columns=" {} ".format).rename(columns=str.title)
        saved(source, "\ufeffExport\n\n" + text.to_csv(sep=";", decimal=",", index=False))
    else:
        FRAME.to_csv(source, sep="\t" if form == "tsv" else ",", index=False)
    log = tw.read_log(source, **COLUMNS, context=CONTEXT)
    assert len(log) == 600
    assert log.actions.tolist() == FRAME.offer.tolist()
    assert log.rewards.tolist() == FRAME.spend.tolist()
    assert log.probabilities.tolist() == FRAME.p.tolist()
    assert expected(fitted(log)) == expected(fitted(tw.read_log(FRAME, **COLUMNS, context=CONTEXT)))


@pytest.mark.parametrize(
    ("header", "zero", "sale"),
    [
        ("action,reward,x\n", "a,0,\n", "b,19.99,late\n"),
        ("action;reward;x\n", "a;0;\n", "b;19,99;late\n"),
        ("", '{"action":"a","reward":0}\n', '{"action":"b","reward":19.99,"x":"late"}\n'),
    ],
)
def test_a_first_sale_after_300_000_zeros_is_exact(tmp_path, header, zero, sale):
    log = tw.read_log(saved(tmp_path / "log", header + zero * 300_000 + sale), context="all")
    assert log.rewards.sum() == 19.99
    assert log.split(0.99999)[1].rewards.tolist() == [0, 0, 19.99]
    assert fitted(log.split(0.99999)[1]).learned == 3


@pytest.mark.parametrize(
    ("row", "column", "reason"),
    [
        ("a,1,0", "probability", "above 0"),
        ("a,1,1e-320", "probability", "too small"),
        ("a,1,50", "probability", "Divide percentages"),
        ("a,1,", "probability", "empty"),
        ("a,ten,0.5", "reward", "'ten' is not a number"),
        ("a,,0.5", "reward", "missing_reward"),
        ("a,inf,0.5", "reward", "infinite"),
        (",1,0.5", "action", "empty"),
    ],
)
def test_a_bad_row_names_the_file_the_row_and_the_column(tmp_path, row, column, reason):
    path = saved(tmp_path / "log.csv", f"action,reward,probability\nb,1,0.5\n\n{row}\n")
    with pytest.raises(
        tw.InputError, match=rf"log.csv, row 2 \(line 4\), column '{column}'.*{reason}"
    ):
        tw.read_log(path)


def test_text_among_a_data_frames_rewards_names_its_row():
    with pytest.raises(tw.InputError, match=r"row 2.*'reward': 'ten'"):
        tw.read_log(pd.DataFrame({"action": [1, 2], "reward": [1.5, "ten"]}))


def test_missing_rewards_are_filled_or_skipped_on_request():
    frame = FRAME.assign(spend=FRAME.spend.where(FRAME.index % 3 != 0))
    assert tw.read_log(frame, **COLUMNS, missing_reward=-1).rewards[0] == -1
    log = tw.read_log(frame, **COLUMNS, context=CONTEXT, missing_reward="skip")
    clean = tw.read_log(frame.dropna(), **COLUMNS, context=CONTEXT)
    assert (len(log), log.skipped) == (400, 200)
    assert expected(fitted(log.split(0.3)[1])) == expected(fitted(clean.split(0.3)[1]))
    assert "200 events were left out" in str(tw.evaluate(log, tw.uniform()))


def test_integer_ids_stay_integers(tmp_path):
    path = saved(tmp_path / "log.csv", "action,reward\n10,1\n9,0\n")
    assert tw.read_log(path).actions.tolist() == [10, 9]
    assert tw.read_log(saved(path, "action,reward\n007,1\n7,0\n")).actions.tolist() == ["007", "7"]


def test_ids_that_were_typed_in_two_ways(tmp_path):
    path = saved(tmp_path / "log.csv", "action,reward\n1.0,1\n2.0,0\n1,0\n")
    assert tw.read_log(path).actions.tolist() == [1, 2, 1]
    saved(path, "action,reward\ncafe\u0301,1\ncaf\u00e9,0\n")
    assert tw.read_log(path).actions.tolist() == ["caf\u00e9"] * 2
    with pytest.raises(tw.InputError, match="'a' and 'A', which differ only in letter case"):
        tw.read_log(saved(path, "action,reward\na,1\nA,0\n"))
    assert tw.read_log(path, actions=["a", "A"]).actions.tolist() == ["a", "A"]


def test_a_warm_start_is_as_good_as_learning_online(tmp_path):
    online, decisions = tw.Bandit(seed=1), []
    rewards = []
    for row in FRAME.itertuples():
        decisions.append(online.choose(OFFERS, {"device": row.device, "visits": row.visits}))
        rewards.append(row.spend * decisions[-1].index)
        online.learn(decisions[-1], rewards[-1])
    path = tmp_path / "log.jsonl.gz"
    tw.write_log(decisions[:-1], rewards[:-1], path)
    tw.write_log(decisions[-1], rewards[-1], path)
    table = FRAME.assign(offer=[d.action for d in decisions], spend=rewards)
    timed = tw.read_log(table.assign(t=range(len(table))), **COLUMNS, context=CONTEXT, time="t")
    assert expected(fitted(tw.read_log(path))) == pytest.approx(expected(fitted(timed)), rel=1e-5)
    assert expected(fitted(timed)) == pytest.approx(expected(online), rel=0.02)


def test_a_log_of_ours_carries_its_goal(tmp_path):
    decisions = tw.Bandit(seed=0, goal="minimize").choose_many(["fast", "slow"], [None] * 200)
    tw.write_log(
        decisions, [1 + d.index + row % 2 for row, d in enumerate(decisions)], tmp_path / "l"
    )
    log = tw.read_log(tmp_path / "l")
    assert tw.evaluate(log, tw.always("fast")).verdict == "better"
    with pytest.raises(tw.InputError, match="same goal"):
        tw.Bandit().fit(log)


def test_a_bad_batch_writes_nothing(tmp_path):
    decisions = tw.Bandit().choose_many(OFFERS, [None, None])
    with pytest.raises(tw.InputError, match="NaN"):
        tw.write_log(decisions, [1, np.nan], tmp_path / "log")
    assert not (tmp_path / "log").exists()


def test_context_must_be_declared():
    log = tw.read_log(FRAME, **COLUMNS)
    for learn in tw.Bandit().fit, lambda log: tw.backtest(log, tw.Bandit()):
        with pytest.raises(tw.InputError, match="'device', 'visits'"):
            learn(log)
    assert tw.read_log(FRAME, **COLUMNS, context="all").context == CONTEXT
    assert fitted(tw.read_log(FRAME, **COLUMNS, context=[])).learned == 600
    with pytest.raises(tw.InputError, match="one role"):
        tw.read_log(FRAME, **COLUMNS, context=["Spend"])


@pytest.mark.parametrize("rows", [600, 40_000])  # a long log is read on a thread of its own
def test_a_row_that_the_bandit_refuses_is_named(tmp_path, rows):
    lines = ['{"actions":["a"],"index":0,"probability":1,"reward":1,"context":[1]}'] * rows
    lines[-100] = lines[0].replace("[1]", "[1,2]")
    bandit = tw.Bandit()
    with pytest.raises(tw.InputError, match=f"log, line {rows - 99}: a vector has 2"):
        bandit.fit(tw.read_log(saved(tmp_path / "log", "\n".join(lines))))
    assert bandit.learned == 0


def test_a_failed_fit_changes_nothing():
    bandit = fitted(tw.read_log(campaign(50, seed=1), **COLUMNS, context=CONTEXT))
    before = pickle.dumps(bandit)
    frame = FRAME.assign(visits=FRAME.visits.where(FRAME.index != 500, np.inf))
    with pytest.raises(tw.InputError, match=r"row 501.*'visits'"):
        bandit.fit(tw.read_log(frame, **COLUMNS, context=CONTEXT))
    assert pickle.dumps(bandit) == before


def test_a_file_that_changed_is_noticed(tmp_path):
    path = saved(tmp_path / "log.csv", "action,reward,x\na,1,2\nb,2,3\n")
    log = tw.read_log(path, context="x")
    for text in "action,reward,x\na,1,2\n", "action,reward,x\na,1,2\nb,5,3\n":
        saved(path, text)
        with pytest.raises(tw.InputError, match="Read it again"):
            fitted(log)


def test_vw_text_reads_as_its_features(tmp_path):
    lines = [
        f"{1 + n % 2}:{-(n % 4 == 0) * 3}:0.5 'tag|u:2 a:{n % 4} z:0 | c=v{n % 4}"
        for n in range(200)
    ]
    lines = [line.replace(":-3:", ":-3.0:") for line in lines]
    log = tw.read_log(
        saved(tmp_path / "log.vw", "\r\n".join([*lines, "| unlabelled", "1:1 2:1 | a"]))
    )
    rows = [
        {
            "action": 1 + n % 2,
            "reward": (n % 4 == 0) * 3,
            "u.a": 2 * (n % 4) or None,
            "c": f"v{n % 4}",
            "n": n,
        }
        for n in range(200)
    ]
    table = tw.read_log(pa.Table.from_pylist(rows), context="all", time="n")
    assert (len(log), log.skipped) == (200, 2)
    visitor = {"u": {"a": 4}, "c": "v2"}
    assert expected(fitted(log), [1, 2], visitor) == expected(fitted(table), [1, 2], visitor)


def test_vw_words_are_learnt_from(tmp_path):
    random = np.random.default_rng(0)
    lines = []
    for word, action in random.integers(2, size=(600, 2)):
        lines.append(f"{action + 1}:{int(word != action)}:0.5 | {['left', 'right'][word]}")
    bandit = fitted(tw.read_log(saved(tmp_path / "log", "\n".join(lines))))
    assert bandit.probabilities([1, 2], {"left": 1})[0] > 0.9
    assert bandit.probabilities([1, 2], {"right": 1})[1] > 0.9


def adf_event(played, size):
    label = f"0:{-size * (played == 1)}:0.5"
    actions = [f"{label if played == k else ''} |a kind={'xy'[k]} on" for k in range(2)]
    return "\n".join([f"shared |s size:{size}", *actions, "", ""])


def dsjson_event(played, size, **more):
    context = {
        "s": {"size": size, "_hidden": 1},
        "_multi": [{"a": {"kind": k, "on": True}} for k in "xy"],
    }
    label = {"_label_cost": -size * (played == 1), "_label_probability": 0.5, "_labelIndex": played}
    return json.dumps({**label, "a": [1, 2], "p": [0.5, 0.5], "c": context, **more}) + "\n"


def test_adf_and_dsjson_teach_the_same(tmp_path):
    events = [(int(p), int(s) + 1) for p, s in np.random.default_rng(0).integers(2, size=(200, 2))]
    others = '[checkpoint]\n{"RewardValue":1,"EventId":"x"}\n' + dsjson_event(0, 1, _skipLearn=True)
    adf = tw.read_log(saved(tmp_path / "a", "".join(adf_event(*e) for e in events)))
    dsjson = tw.read_log(saved(tmp_path / "b", others + "".join(dsjson_event(*e) for e in events)))
    assert (len(dsjson), dsjson.skipped) == (200, 2)
    assert adf.actions.tolist() == dsjson.actions.tolist() == [played for played, _ in events]
    offer = [{"a": {"kind": kind, "on": 1}} for kind in "xy"], {"s": {"size": 2}}
    assert expected(fitted(adf), *offer) == expected(fitted(dsjson), *offer)
    assert expected(fitted(adf), *offer) == pytest.approx([0, 2], abs=0.5)
    assert tw.backtest(adf, tw.Bandit(seed=0)).verdict == "better"


def test_fit_learns_the_played_actions_features_from_adf_text(tmp_path):
    events = [(row % 3 % 2, row % 7 + 1, row % 5) for row in range(200)]
    lines = (
        "".join(f"{f'0:{-reward}:0.5' * (k == played)} |a size:{size + k}\n" for k in (0, 1))
        for played, size, reward in events
    )
    log = tw.read_log(saved(tmp_path / "a", "\n".join(lines)))
    online = tw.Bandit(seed=0)
    for played, size, reward in events:
        online.learn(online.choose([{"a.size": size + played}]), reward)
    offer = [{"a.size": 1}, {"a.size": 8}]
    assert fitted(log).choose(offer).expected == pytest.approx(
        online.choose(offer).expected, rel=0.01
    )


@pytest.mark.parametrize("kind", ["int8", "int64", "uint64", "float32", "Int32"])
def test_numbered_actions_are_read_as_written(kind):
    ids = [0, 7, 100] if kind == "int8" else [0, 7, 4095, 4096, 70_000]
    actions = [ids[row * row % 11 % len(ids)] for row in range(3000)]
    table = pd.DataFrame({"action": pd.Series(actions, dtype=kind), "reward": range(3000)})
    log = tw.read_log(table)
    assert log.actions.tolist() == actions
    assert log.rewards.tolist() == list(range(3000))


def test_adf_actions_that_are_only_names_are_ids(tmp_path):
    events = "0:-1:0.5 |a is=x\n|a is=y\n\n0:0:0.5 |a is=y\n|a is=z\n|a is=x\n\n0:0:1 |a is=y\n\n"
    log = tw.read_log(saved(tmp_path / "log", events * 50))
    assert log.actions.tolist() == ["x", "y", "y"] * 50
    assert fitted(log).probabilities(["y", "x"])[1] > 0.9


def test_dropped_events_are_weighed_up(tmp_path):
    path = saved(tmp_path / "log", dsjson_event(1, 1, pdrop=0.75) + dsjson_event(1, 6))
    assert tw.evaluate(tw.read_log(path), tw.always(1)).value == pytest.approx((4 * 1 + 6) / 5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("shared | s\n0:1:0.5 | a\n0:1:0.5 | b\n", "line 3: the event has two labels"),
        ("1:1:0.5 | a\n2:1:50 | a\n", "line 2: the probability is 50"),
        ("1:1:0.5 | a\n2:nan:0.5 | a\n", "line 2: the cost is 'nan'"),
        ("shared | s\n| a\n| b\n", "no event with a reward"),
        (dsjson_event(0, 1) + dsjson_event(2, 1), "line 2: '_labelIndex' is 2"),
        (dsjson_event(0, 1, pdrop=1), "line 1: 'pdrop' is 1"),
        (dsjson_event(0, 1) + dsjson_event(0, 1)[:50], "line 2: the JSON is not valid"),
        ('{"_label_cost": 1, "_multi": [{}]}\n', "not a DSJSON event"),
        ('{"user": 1}\n', "name its action and reward"),
    ],
)
def test_a_bad_event_names_its_line(tmp_path, text, message):
    with pytest.raises(tw.InputError, match=f"events.*{message}"):
        tw.read_log(saved(tmp_path / "events", text))


def test_the_open_bandit_dataset_needs_no_names(tmp_path):
    random = np.random.default_rng(0)
    item = random.integers(4, size=400)
    pd.DataFrame(
        {
            "timestamp": "2019-11-24 00:00:17.004101+00:00",
            "item_id": item,
            "position": random.integers(1, 4, size=400),
            "click": 1 * (item % 2 == 1),
            "propensity_score": 0.25,
            "user_feature_0": "c3f",
            "user-item_affinity_0": 0.0,
        }
    ).to_csv(tmp_path / "men.csv")
    items = pd.DataFrame({"item_id": range(4), "item_feature_1": ["even", "odd"] * 2})
    items.to_csv(tmp_path / "item_context.csv")
    log = tw.read_log(tmp_path / "men.csv")
    assert log.context == ["position", "user_feature_0", "user-item_affinity_0"]
    assert log.actions.tolist() == item.tolist()
    unseen = [{"id": 8, "item_feature_1": "even"}, {"id": 9, "item_feature_1": "odd"}]
    even, odd = expected(fitted(log), unseen, {"position": 1})
    assert odd > even + 0.3


@pytest.mark.parametrize(
    ("name", "labelled", "costs", "probabilities"),
    [
        ("cb_explore_cover.dat", 8, 5, 4),
        ("cb_multi_cost.dat", 5, 12, 4.7),
        ("cb_test.ldf", 2, 1, 1),
        ("cb_test_nonewline.ldf", 2, 1, 1),
        ("cb_test_with_empty_shared_feature.ldf", 2, 1, 1),
        ("cb_test_non_binary_costs.ldf", 10, 1, 5),
        ("cb_adf_sm.data", 4, -0.5, 1.5),
        ("cb_load.dat", 113, -41, 53.7465),
        ("cb_simple.json", 1, -1, 0.5),
        ("cb_simple_pdrop.json", 1, -1, 0.5),
        ("cb_features_w_zero_vals.dsjson", 2, -2, 1),
        ("dsjson_cb.json", 23, -12, 17.15),
        ("dsjson_cb_default_ns.json", 4, -2, 1.8),
    ],
)
def test_vowpal_wabbits_samples(shared, name, labelled, costs, probabilities):
    log = tw.read_log(shared / "data/formats" / name)
    assert len(log) == fitted(log).learned == tw.backtest(log, tw.Bandit()).rows == labelled
    assert -log.rewards.sum() == pytest.approx(costs)
    assert log.probabilities.sum() == pytest.approx(probabilities, abs=1e-4)


@pytest.mark.parametrize("ascending", [True, False])
def test_a_log_sorted_by_its_reward_is_not_backtested(ascending):
    random = np.random.default_rng(0)
    rewards = (random.random(2000) < 0.05) * random.lognormal(size=2000)
    table = pd.DataFrame({"action": random.choice(["a", "b"], 2000), "reward": rewards})
    log = tw.read_log(table.sort_values("reward", ascending=ascending), probability="uniform")
    with pytest.raises(tw.InputError, match="sorted by its reward"):
        tw.backtest(log, tw.Bandit(seed=0))
