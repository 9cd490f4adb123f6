"""Choosing offers for revenue, from an old A/B test to a live server.

    python examples/offers/run.py

It needs only tailwise, takes a few seconds, and leaves nothing behind.
"""

import contextlib
import json
import random
import subprocess
import sys
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import shop

import tailwise as tw

VISITORS = 4000


def study(path):
    """Asks the old log whether a bandit is worth running, and returns one that has learnt it."""
    # Name as context only what was known before the offer was chosen. The test was an even split;
    # had it not been, `probability` would name the column with each row's chance.
    log = tw.read_log(
        path, action="offer", reward="spend", probability="uniform", context=["device", "visits"]
    )
    report("coupon over nothing", tw.evaluate(log, tw.always("coupon"), tw.always("nothing")))

    # A bandit is judged on rows that it has not learnt. tw.evaluate refuses the others.
    earlier, later = log.split(0.5)
    bandit = tw.Bandit(seed=0)
    bandit.fit(earlier)
    report("bandit over coupon", tw.evaluate(later, bandit, baseline=tw.always("coupon")))

    bandit.fit(later)  # the one that goes live may have them all
    return bandit


@contextlib.contextmanager
def server(folder):
    """Runs `tailwise serve` on a free port, and yields its URL."""
    command = [sys.executable, "-m", "tailwise", "serve", "--data", folder, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield json.loads(process.stdout.readline())["url"]
        finally:
            process.terminate()


def call(method, url, body=None):
    """One request. A dict is sent as JSON, and an answer in JSON comes back parsed."""
    data = json.dumps(body).encode() if isinstance(body, dict) else body
    with urllib.request.urlopen(urllib.request.Request(url, data, method=method)) as answer:
        is_json = answer.headers.get_content_type() == "application/json"
        return json.load(answer) if is_json else answer.read()


def visit(offers, number):
    """What the shop's backend does for one visitor."""
    draws = random.Random(number)
    visitor = shop.visitor(draws)
    # With an id of our own, a request can safely be sent again. `unit` keeps a returning customer
    # on one side of the holdout.
    request = {
        "id": f"visit-{number}",
        "unit": f"customer-{number}",
        "actions": shop.OFFERS,
        "context": visitor,
    }
    decision = call("POST", f"{offers}/decisions", request)

    # Only an order is reported, whole, however large. A visit without one earns 0 by default.
    if revenue := shop.spend(draws, visitor, decision["action"]):
        order = {"value": revenue, "id": f"order-{number}"}
        call("POST", f"{offers}/decisions/{decision['id']}/rewards", order)


def go_live(url, bandit):
    """Serves a day's visitors, and returns the server's counts and its log."""
    offers = f"{url}/v1/bandits/offers"
    options = {
        "seed": 0,
        "reward_wait_seconds": 3600,  # an order counts if it comes within the hour
        "holdout": 0.2,  # these visitors get the control, so that lift can be measured
        "control": "nothing",
        "explore_floor": 0.15,  # every offer keeps some traffic, so that the log can judge it
    }
    call("PUT", offers, options)
    call("PUT", f"{offers}/model", bandit.to_bytes())  # the warm start

    with ThreadPoolExecutor(8) as backend:
        list(backend.map(lambda number: visit(offers, number), range(VISITORS)))

    # A decision is learnt when its wait ends. Rather than wait an hour, we shorten the wait.
    call("PATCH", offers, {"reward_wait_seconds": 0.001})
    while (state := call("GET", offers))["pending"]:
        time.sleep(0.01)
    return state, call("GET", f"{offers}/log")


def show(question, lift, interval, verdict):
    low, high = interval
    print(f"{question + ':':30}{lift:+6.2f} a visit ({low:+.2f} to {high:+.2f}), {verdict}")


def report(question, result):
    show(question, result.lift, result.lift_interval, result.verdict)


def main(folder):
    print("The old A/B test")
    shop.write_ab_test(folder / "ab_test.csv", rows=20_000)
    bandit = study(folder / "ab_test.csv")

    print("\nThe live server")
    with server(folder / "store") as url:
        state, lines = go_live(url, bandit)
    print(f"{state['learned']} visits learnt, {state['rewarded']} with an order")
    lift = state["lift"]  # the dashboard, at the server's URL, shows this too
    show("bandit over the holdout", lift["value"], lift["interval"], lift["verdict"])

    # The server's log has the contexts and the exact probabilities, so it needs no options, and it
    # can judge policies that were never run.
    print("\nThe server's own log")
    (folder / "live.jsonl").write_bytes(lines)
    live = tw.read_log(folder / "live.jsonl")
    report("nothing over what was served", tw.evaluate(live, tw.always("nothing")))
    report("bandit over coupon, live", tw.evaluate(live, bandit, baseline=tw.always("coupon")))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
