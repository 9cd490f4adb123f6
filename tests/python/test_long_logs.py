"""A long log is read in blocks on several threads, and must give what a short one would."""

import gzip

import numpy as np
import pytest

import tailwise as tw
from campaigns import COLUMNS, OFFERS, campaign

ROWS = 24_000
FRAME = campaign(ROWS)
CONTEXT = ["device", "visits"]


def fitted(log):
    bandit = tw.Bandit(seed=0)
    bandit.fit(log)
    return bandit


def expected(log):
    return fitted(log).choose(OFFERS, {"device": "phone", "visits": 2}).expected.tolist()


def adf_text(frame, end="\n"):
    def event(row):
        label = f"0:{-row.spend}:{row.p}"
        offers = (f"{label * (id == row.offer)} | is={id}" for id in OFFERS)
        return end.join([f"shared | device={row.device} visits:{row.visits}", *offers, "", ""])

    return "".join(map(event, frame.itertuples())).encode()


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_any_part_of_several_files_equals_that_of_a_table(tmp_path, end):
    (tmp_path / "1").write_bytes(b"\xef\xbb\xbf" + adf_text(FRAME[:15_000], end))
    (tmp_path / "2").write_bytes(gzip.compress(adf_text(FRAME[15_000:], end).rstrip()))
    lines = tw.read_log(tmp_path)
    table = tw.read_log(FRAME.assign(t=range(ROWS)), **COLUMNS, context=CONTEXT, time="t")
    for part in lambda log: log, lambda log: log.split(0.4)[1].split(0.5)[0]:
        assert part(lines).rewards.tolist() == part(table).rewards.tolist()
        assert expected(part(lines)) == expected(part(table))


@pytest.mark.parametrize("steady", [1, 17_000, ROWS])
def test_probabilities_may_begin_to_vary_at_any_row(steady):
    by_offer = FRAME.offer.map(dict(zip(OFFERS, [0.2, 0.3, 0.5], strict=True)))
    frame = FRAME.assign(p=by_offer.where(FRAME.index < steady, 0.3 + FRAME.index / 1e6))
    log = tw.read_log(frame, **COLUMNS)
    assert log.probabilities.tolist() == frame.p.tolist()
    later = frame[ROWS // 2 :].query("offer == 'coupon'")
    value = np.average(later.spend, weights=1 / later.p)
    assert tw.evaluate(log.split(0.5)[1], tw.always("coupon")).value == pytest.approx(value)


def test_lines_that_were_appended_later_are_left_out(tmp_path):
    (tmp_path / "1").write_bytes(adf_text(FRAME[:9000]))
    (tmp_path / "2").write_bytes(adf_text(FRAME[9000:9100]))
    log = tw.read_log(tmp_path)
    with (tmp_path / "1").open("ab") as file:
        file.write(adf_text(FRAME[-50:]) + b"0:half a")
    assert log.rewards.tolist() == FRAME.spend[:9100].tolist()
    (tmp_path / "1").write_bytes(adf_text(FRAME[:8000]))
    with pytest.raises(tw.InputError, match="has changed"):
        fitted(log)


def test_a_late_bad_line_is_named(tmp_path):
    (tmp_path / "log").write_bytes(adf_text(FRAME) + b"shared | caf\xe9\n")
    with pytest.raises(tw.InputError, match=f"line {5 * ROWS + 1}: it is not UTF-8"):
        tw.read_log(tmp_path / "log")


def test_a_bandit_is_evaluated_as_the_table_of_its_probabilities():
    bandit = fitted(tw.read_log(campaign(60, seed=1), **COLUMNS, context=CONTEXT))
    chances = np.array([d.probabilities for d in bandit.choose_many(OFFERS, FRAME[CONTEXT])])
    table = FRAME[[]].assign(**dict(zip(OFFERS, chances.T, strict=True)))
    log = tw.read_log(FRAME, **COLUMNS, context=CONTEXT)
    for estimator in "snips", "dr":
        result = tw.evaluate(log, bandit, table, estimator=estimator)
        assert result.lift_interval == pytest.approx((0, 0), abs=1e-6)
        assert result.value > FRAME.spend.mean() + 0.3


def test_a_late_row_that_an_evaluated_bandit_refuses_is_named(tmp_path):
    bandit = tw.Bandit()
    bandit.learn(bandit.choose(["a"], [1]), 1)
    lines = ['{"actions":["a"],"index":0,"probability":1,"reward":1,"context":[1]}'] * 30_000
    lines[20_000] = lines[0].replace("[1]", "[1,2]")
    (tmp_path / "log").write_text("\n".join(lines))
    with pytest.raises(tw.InputError, match="line 20001: a vector has 2"):
        tw.evaluate(tw.read_log(tmp_path / "log"), bandit)


@pytest.mark.parametrize("name", ["log", "log.gz"])
def test_many_decisions_are_written_in_order(tmp_path, name):
    decisions = tw.Bandit(seed=0).choose_many(OFFERS, FRAME[CONTEXT])
    tw.write_log(decisions, FRAME.spend, tmp_path / name)
    log = tw.read_log(tmp_path / name)
    assert log.rewards.tolist() == FRAME.spend.tolist()
    assert log.actions.tolist() == [decision.action for decision in decisions]


def test_a_first_line_of_megabytes_is_known_as_ours(tmp_path):
    tw.write_log(tw.Bandit().choose(list(range(150_000))), 1.5, tmp_path / "log")
    assert tw.read_log(tmp_path / "log").rewards.tolist() == [1.5]
