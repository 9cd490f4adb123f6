import re
import subprocess
import sys
from pathlib import Path

from serving import environment

EXAMPLE = Path(__file__).resolve().parents[3] / "examples/offers/run.py"

# In the simulated shop the offer that suits a visitor adds 0.22 to the chance of an order of 50.
# The floor of 0.15 gives two thirds of its share to other offers, and the holdout takes a fifth.
GAIN = 0.22 * 50
TRUTH = {
    "coupon over nothing": GAIN / 2,
    "bandit over coupon": GAIN / 2,
    "bandit over the holdout": GAIN * 0.9,
    "nothing over what was served": -GAIN * 0.9 * 0.8,
    "bandit over coupon, live": GAIN / 2,
}


def test_the_offers_example_reaches_the_true_conclusions():
    output = subprocess.check_output([sys.executable, EXAMPLE], text=True, env=environment())
    found = re.findall(r"^(.+): +\S+ a visit \((\S+) to (\S+)\), (\w+)$", output, re.MULTILINE)
    assert [question for question, *_ in found] == list(TRUTH)
    for question, low, high, verdict in found:
        assert float(low) < TRUTH[question] < float(high), question
        assert verdict == ("better" if TRUTH[question] > 0 else "worse"), question
    assert "4000 visits learnt" in output
