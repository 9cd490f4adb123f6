import copy
import pickle

import numpy as np
import pandas as pd
import pytest

import tailwise as tw
from campaigns import COLUMNS, OFFERS, campaign

SKEWED = campaign(chances=(0.6, 0.3, 0.1))
CONTEXT = ["device", "visits"]


def read(frame, **options):
    return tw.read_log(frame, **{**COLUMNS, "context": CONTEXT, **options})


def width(interval):
    return interval[1] - interval[0]


def test_the_estimates_are_the_textbook_sums():
    weights = (SKEWED.offer == "coupon") / SKEWED.p
    ips = tw.evaluate(read(SKEWED), tw.always("coupon"), estimator="ips")
    snips = tw.evaluate(read(SKEWED), tw.always("coupon"))
    assert ips.value == pytest.approx((weights * SKEWED.spend).mean())
    assert snips.value == pytest.approx(np.average(SKEWED.spend, weights=weights))
    assert snips.lift == pytest.approx(snips.value - SKEWED.spend.mean())
    assert snips.effective_rows == pytest.approx(weights.sum() ** 2 / (weights**2).sum())
    influence = weights / weights.mean() * (SKEWED.spend - snips.value)
    assert width(snips.interval) == pytest.approx(2 * 1.96 * 1.07 * influence.sem(), rel=0.12)
    assert width(snips.lift_interval) == pytest.approx(
        2 * 1.96 * 1.07 * (influence - SKEWED.spend).sem(), rel=0.12
    )


def test_every_estimator_finds_the_truth_and_a_model_narrows_it():
    results = [
        tw.evaluate(read(SKEWED), tw.always("coupon"), tw.always("nothing"), estimator=name)
        for name in ("ips", "snips", "dr")
    ]
    for result in results:
        assert result.interval[0] < 2 < result.interval[1]
        assert result.lift_interval[0] < 1 < result.lift_interval[1]
        assert result.verdict == "better"
    assert width(results[2].interval) < 0.85 * width(results[1].interval)


@pytest.mark.parametrize("estimator", ["ips", "snips"])
def test_the_logging_policy_earns_the_logs_mean(estimator):
    chances = np.where(
        (SKEWED.device == "phone").to_numpy()[:, None], [0.6, 0.3, 0.1], [0.1, 0.3, 0.6]
    )
    table = pd.DataFrame(chances, columns=OFFERS).iloc[:, ::-1]
    result = tw.evaluate(read(SKEWED), table, estimator=estimator)
    assert result.value == pytest.approx(SKEWED.spend.mean())
    assert (result.verdict, result.more_rows) == ("undecided", None)


def test_shifted_rewards_shift_the_interval():
    plain = tw.evaluate(read(SKEWED), tw.uniform())
    shifted = tw.evaluate(read(SKEWED.assign(spend=SKEWED.spend + 1000)), tw.uniform())
    assert np.subtract(shifted.interval, 1000) == pytest.approx(plain.interval, abs=1e-3)
    assert tw.evaluate(read(SKEWED), tw.uniform()) == plain


def test_an_absurd_reward_of_a_third_action_changes_no_verdict():
    frame = SKEWED.copy()
    frame.loc[frame.offer.eq("shipping").idxmax(), "spend"] = 1e9
    result = tw.evaluate(read(frame), tw.always("coupon"), tw.always("nothing"))
    assert result.verdict == "better"
    assert width(result.interval) < 0.5


def test_the_verdict_follows_the_goal():
    log = read(SKEWED, goal="minimize")
    result = tw.evaluate(log, tw.always("nothing"))
    assert result.lift < 0
    assert result.verdict == "better"
    with pytest.raises(tw.InputError, match="same goal"):
        tw.evaluate(log, tw.Bandit())


def test_traffic_that_the_log_never_covered_forces_undecided():
    table = pd.DataFrame({"coupon": 0.98, "new": 0.02}, index=SKEWED.index)
    result = tw.evaluate(read(SKEWED), table, tw.always("nothing"))
    assert result.lift_interval[0] > 0
    assert (result.verdict, result.uncovered) == ("undecided", pytest.approx(0.02))
    absent = tw.evaluate(read(SKEWED), tw.always("Coupon"))
    assert (absent.verdict, absent.uncovered) == ("undecided", 1)
    assert "Its actions are 'coupon'" in str(absent)


def test_an_action_that_one_segment_never_got_forces_undecided():
    result = tw.evaluate(read(campaign(chances=(0.5, 0.5, 0))), tw.always("coupon"))
    assert result.value > 2.8  # only phones got it; the truth is 2
    assert (result.verdict, result.uncovered) == ("undecided", pytest.approx(0.5, abs=0.05))


def test_a_policy_is_held_to_each_rows_offer(tmp_path):
    bandit = tw.Bandit(seed=0)
    decisions = [bandit.choose(OFFERS[: 2 + row % 2]) for row in range(300)]
    rewards = [d.index for d in decisions]
    tw.write_log(decisions, rewards, tmp_path / "log")
    log = tw.read_log(tmp_path / "log")
    for policy in tw.uniform(), pd.DataFrame(1 / 3, range(300), OFFERS):
        result = tw.evaluate(log, policy)
        assert (result.value, result.uncovered) == (pytest.approx(np.mean(rewards)), 0)
    assert tw.evaluate(log, tw.always("shipping")).uncovered == pytest.approx(0.5, abs=0.1)


def test_no_clicks_in_a_few_rows_decide_nothing():
    frame = pd.DataFrame({"action": np.arange(3000) % 30, "reward": np.arange(3000) % 150 == 7})
    result = tw.evaluate(tw.read_log(frame, probability="uniform"), tw.always(0))
    assert (result.value, result.verdict) == (0, "undecided")
    assert result.interval[1] == pytest.approx(3.69 / 100, rel=0.1)  # the exact Poisson bound


def test_the_rows_that_it_asks_for_decide_it():
    def compare(rows):
        half = np.random.default_rng(0).normal(size=rows // 2)
        half -= half.mean()
        frame = pd.DataFrame(
            {"action": np.repeat([0, 1], len(half)), "reward": [*half, *half + 0.05]}
        )
        return tw.evaluate(tw.read_log(frame, probability="uniform"), tw.always(1), tw.always(0))

    first = compare(1000)
    assert first.verdict == "undecided"
    assert first.more_rows + 1000 == pytest.approx(4 * (2.8 / 0.05) ** 2, rel=0.2)
    assert compare(first.more_rows + 1000).verdict == "better"


def test_the_tail_is_described():
    spend = np.random.default_rng(0).pareto(1.5, len(SKEWED)) + 1
    result = tw.evaluate(read(SKEWED.assign(spend=spend)), tw.uniform())
    assert result.tail_index == pytest.approx(1.5, abs=0.25)
    assert result.top_share == pytest.approx(np.sort(spend)[-30:].sum() / spend.sum())
    assert "very heavy" in str(result)


def test_repeated_rows_of_one_unit_add_no_certainty():
    once = SKEWED.assign(user=SKEWED.index)
    results = [
        tw.evaluate(read(frame, unit="user"), tw.always("coupon"))
        for frame in (once, pd.concat([once] * 4))
    ]
    assert width(results[1].interval) == pytest.approx(width(results[0].interval), rel=0.05)


def test_segments_equal_evaluating_their_rows():
    result = tw.evaluate(read(SKEWED), tw.always("coupon"), segments=True)
    phones = next(segment for segment in result.segments if segment.level == "phone")
    alone = tw.evaluate(read(SKEWED[SKEWED.device == "phone"]), tw.always("coupon"))
    assert (phones.rows, phones.lift_interval) == (alone.rows, alone.lift_interval)
    assert sum(s.rows for s in result.segments if s.feature == "visits") == len(SKEWED)


def test_a_long_log_in_slices_equals_one_pass():
    random = np.random.default_rng(0)
    columns = {"action": random.integers(2, size=1_100_000), "reward": random.pareto(2, 1_100_000)}
    log = tw.read_log(pd.DataFrame(columns), probability="uniform")
    sliced, whole = (tw.evaluate(log, tw.always(1), segments=on) for on in (False, True))
    assert sliced.rows == 1_100_000
    assert sliced.lift_interval == pytest.approx(whole.lift_interval, rel=1e-6)


def test_without_probabilities_it_fits_and_asks_before_it_evaluates():
    frame = SKEWED.drop(columns="p")
    tw.Bandit().fit(read(frame, probability=None))
    with pytest.raises(tw.InputError, match=r'"uniform".*"estimate"'):
        tw.evaluate(read(frame, probability=None), tw.uniform())
    assumed = tw.evaluate(read(frame, probability="uniform"), tw.always("coupon"))
    assert (assumed.probabilities, assumed.value > 2.5) == ("uniform", True)
    assert "even split" in assumed.cautions[0]
    log = read(frame, probability="estimate")
    assert np.abs(log.probabilities - SKEWED.p).mean() < 0.02
    estimated = tw.evaluate(log, tw.always("coupon"))
    assert estimated.interval[0] < 2 < estimated.interval[1]
    assert estimated.probabilities == "estimated"
    assert "estimated" in estimated.cautions[0]


def test_a_fitted_bandit_is_judged_on_later_rows_and_not_changed():
    earlier, later = read(SKEWED).split(0.7)
    bandit = tw.Bandit()
    bandit.fit(earlier)
    before = pickle.dumps(bandit)
    result = tw.evaluate(later, bandit, tw.always("coupon"))
    assert (result.rows, result.verdict) == (900, "better")
    assert result.value == pytest.approx(2.5, abs=0.15)
    shouted = read(SKEWED[2100:].rename(columns=str.upper), context="all")
    assert tw.evaluate(shouted, bandit).value == result.value
    assert pickle.dumps(bandit) == before
    with pytest.raises(tw.InputError, match="learnt from 'device'"):
        tw.evaluate(read(SKEWED[2100:], context=["visits"]), bandit)


def test_a_backtest_decides_each_row_before_it_learns_it():
    frame, bandit = SKEWED[:300], tw.Bandit(seed=0)
    result = tw.backtest(read(frame), bandit)
    assert bandit.learned == 0
    weights = []
    for row in frame.itertuples():
        context = {"device": row.device, "visits": row.visits}
        weights.append(bandit.probabilities(OFFERS, context)[OFFERS.index(row.offer)] / row.p)
        bandit.learn(bandit.choose([row.offer], context), row.spend)
    assert result.value == pytest.approx(np.average(frame.spend, weights=weights))


@pytest.mark.parametrize(
    "overlapping",
    [SKEWED[:2000], SKEWED, SKEWED[1500:], SKEWED[:2000].sample(300, random_state=0)],
    ids=["same", "all", "partly", "shuffled"],
)
def test_a_bandit_is_not_judged_on_rows_that_it_fitted(overlapping):
    bandit = tw.Bandit()
    bandit.fit(read(SKEWED[:2000]))
    bandit, log = copy.deepcopy(bandit), read(overlapping)
    for judge in tw.evaluate, tw.backtest, lambda log, b: tw.evaluate(log, tw.uniform(), b):
        with pytest.raises(tw.InputError, match=r"backtest.*split"):
            judge(log, bandit)


@pytest.mark.parametrize("rows", [20, 300, 20_000])
@pytest.mark.parametrize("ordered", [False, True])
def test_rows_that_only_look_alike_are_fresh(rows, ordered):
    def clicks(seed):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(
            {"action": random.integers(2, size=rows), "x": random.integers(rows, size=rows)}
        )
        frame["reward"] = random.random(rows) < 0.02
        frame = frame.sort_values("action") if ordered else frame
        return tw.read_log(frame, probability="uniform", context="x")

    bandit = tw.Bandit()
    bandit.fit(clicks(0))
    assert tw.evaluate(clicks(1), bandit).rows == rows
    with pytest.raises(tw.InputError, match="has learnt rows"):
        tw.evaluate(clicks(0), bandit)


def test_a_bandit_is_not_judged_on_rows_that_it_learnt_online(tmp_path):
    def run(data_seed):
        bandit, frame = tw.Bandit(seed=0), campaign(6000, data_seed)
        decisions = bandit.choose_many(OFFERS, frame[CONTEXT])
        bandit.learn_many(decisions[:5000], frame.spend[:5000])
        tw.write_log(decisions, frame.spend, tmp_path / str(data_seed))
        return bandit, tw.read_log(tmp_path / str(data_seed))

    (bandit, own), (_, twin) = run(0), run(1)
    with pytest.raises(tw.InputError, match="has learnt rows"):
        tw.evaluate(own.split(0.75)[1], bandit)
    assert tw.evaluate(own.split(5 / 6)[1], bandit).rows == 1000
    assert tw.evaluate(twin, bandit).rows == 6000  # the same seed gives the same ids


def test_featured_actions_must_have_been_kept(tmp_path):
    decisions = tw.Bandit(seed=0).choose_many(np.eye(3), [None] * 9)
    tw.write_log(decisions, range(9), tmp_path / "log")
    with pytest.raises(tw.InputError, match="keep_actions"):
        tw.evaluate(tw.read_log(tmp_path / "log"), tw.Bandit())


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ("coupon", "tailwise.always"),
        (pd.DataFrame({"coupon": [1.0]}), "3000 rows"),
        (pd.DataFrame({"coupon": 0.7}, index=SKEWED.index), "sums to 0.7"),
    ],
)
def test_a_bad_policy_is_refused(policy, message):
    with pytest.raises(tw.InputError, match=message):
        tw.evaluate(read(SKEWED), policy)


def test_real_experiments(shared):
    mail = tw.read_log(shared / "data/hillstrom.csv.gz", action="segment", reward="spend")
    result = tw.evaluate(mail, tw.always("Mens E-Mail"), tw.uniform())
    assert (round(result.value, 2), result.verdict) == (1.42, "better")
    gifts = tw.read_log(shared / "data/charity_match.csv.gz", action="match", reward="amount")
    assert tw.evaluate(gifts, tw.always("3:1"), tw.always("1:1")).verdict == "undecided"
    items = shared / "data/obd_men_items.csv.gz"
    clicks = tw.read_log(shared / "data/obd_men_bts.csv.gz", actions=items)
    low, high = tw.evaluate(clicks, tw.uniform()).interval
    assert low < tw.read_log(shared / "data/obd_men_random.csv.gz").rewards.mean() < high
