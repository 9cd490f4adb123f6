"""Model files keep opening. `models` holds one of each format; never rewrite them."""

from pathlib import Path

import pytest

import tailwise as tw

FORMAT_1 = Path(__file__).with_name("models") / "format1.tw"


def test_format_1_opens_whole_and_goes_on_learning():
    bandit = tw.load(FORMAT_1)
    options = (bandit.half_life, bandit.holdout, bandit.control, bandit.categorical)
    assert (bandit.learned, options) == (150, (5000, 0.1, "a", ["zone"]))
    items = [{"id": "a", "price": 1}, {"id": "b", "price": 2}, {"id": "c", "price": 4}]
    decision = bandit.choose(items, {"zone": 1, "spend": 2.5})
    # What it expected when it was saved; the kernels score in single precision.
    assert decision.expected == pytest.approx([2.641444, 5.760990, 7.560290], rel=1e-4)
    bandit.learn(decision, 20)
    assert sum(action.learned for action in bandit.summary().actions) == 151


def test_a_later_format_is_refused_by_its_version():
    body = bytearray(FORMAT_1.read_bytes())
    body[8:12] = (99).to_bytes(4, "little")
    with pytest.raises(tw.InputError, match=r"format version 99.*Upgrade"):
        tw.from_bytes(bytes(body))


def test_a_failed_save_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(OSError, match="taken"):
        tw.Bandit().save(tmp_path / "taken")
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]
