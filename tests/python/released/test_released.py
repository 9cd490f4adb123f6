"""What a release stored keeps opening."""

import gzip
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import tailwise as tw

FOLDER = Path(__file__).with_name("format1")
FACTS = json.loads((FOLDER / "facts.json").read_text())
IDS = ["a", "b", "c"]


def unpacked(name):
    return gzip.decompress((FOLDER / f"{name}.gz").read_bytes())


def model(name):
    return tw.from_bytes(unpacked(f"models/{name}.tw"))


def offer_of(facts):
    actions = facts["actions"]
    return np.array(actions) if isinstance(actions[0], list) else actions


def expectations(bandit, facts):
    offer = offer_of(facts)
    return np.array([bandit.choose(offer, context).expected for context in facts["contexts"]])


@pytest.mark.parametrize("name", FACTS["models"])
def test_a_model_expects_what_it_did(name):
    bandit, facts = model(name), FACTS["models"][name]
    assert bandit.learned == facts["learned"]
    assert {option: getattr(bandit, option) for option in facts["options"]} == facts["options"]
    for opened in (bandit, tw.from_bytes(bandit.to_bytes())):
        assert expectations(opened, facts) == pytest.approx(np.array(facts["expected"]), rel=1e-3)


def law_of(name, rng):
    """The rewards that the model were trained on."""

    def reward(context, index):
        z = [0.3 * context["x"], -0.3 * context["x"], 0.3 * (context["device"] == "phone") - 0.1]
        if name == "revenue":
            buys = rng.random() < 0.1 * np.exp(z[index])
            return buys * rng.lognormal(3.5 + 0.1 * index, 1)
        if name == "jackpots":
            wins = rng.random() < [0.002, 0.03, 0.01][index]
            return 5 + z[index] + rng.normal() + wins * rng.exponential(100)
        if name == "latency":
            stall = (rng.random() < 0.02) * rng.exponential(500)
            return 60 * np.exp(z[index]) * rng.lognormal(0, 0.4) + stall
        return 10 + (3 if name == "normal" else 1) * z[index] + rng.normal()

    return reward


@pytest.mark.parametrize("name", ["normal", "revenue", "latency", "jackpots", "fitted", "young"])
def test_further_rewards_refine_a_model_and_do_not_start_again(name):
    rng, bandit, facts = np.random.default_rng(1), model(name), FACTS["models"][name]
    reward, before = law_of(name, rng), np.array(facts["expected"])
    # Each stretch ends after a step of its own: a solve, a survey of the columns, and a rebuild.
    for rounds, drift in [(30, 0.05), (1500, 0.05), (2 * facts["learned"], 0.08)]:
        for _ in range(rounds):
            device = rng.choice(["phone", "desktop", "tablet"])
            context = {"device": device, "x": rng.normal(), "spend": rng.lognormal(3, 1)}
            decision = bandit.choose(IDS, context)
            bandit.learn(decision, reward(context, decision.index))
        assert np.abs(expectations(bandit, facts) / before - 1).mean() < drift
    assert bandit.learned == 3 * facts["learned"] + 1530


def test_addresses_are_gone_from_a_model_once_it_is_saved_again():
    assert b"@example.com" in unpacked("models/addresses.tw")
    assert b"@example.com" not in model("addresses").to_bytes()


def test_a_shard_merges_into_its_bandit():
    bandit, facts = model("normal"), FACTS["models"]["normal"]
    bandit.merge(model("shard"))
    assert bandit.learned == 22_000
    assert expectations(bandit, facts) == pytest.approx(np.array(facts["expected"]), rel=0.02)


@pytest.mark.parametrize("name", FACTS["linear"]["next"])
def test_a_linear_learner_goes_on_as_it_would_have(name):
    learner, arms = tw.load(FOLDER / "linear" / f"{name}.tw"), np.array(FACTS["linear"]["arms"])
    for wanted in FACTS["linear"]["next"][name]:
        decision = learner.choose(arms)
        assert decision.index == wanted
        learner.learn(decision, [arms[wanted, 0] / 2] * decision.pulls)


def test_pickles_and_decisions_open_and_are_learnt():
    assert isinstance(pickle.loads((FOLDER / "crtm.pickle").read_bytes()), tw.CRTM)
    bandit = pickle.loads(unpacked("bandit.pickle"))
    lines = (FOLDER / "decisions.jsonl").read_text().splitlines()
    pickled = pickle.loads((FOLDER / "decisions.pickle").read_bytes())
    parsed = [tw.Decision.from_json(line) for line in lines]
    for decisions in (pickled, parsed):
        assert [decision.to_json() for decision in decisions] == lines
        bandit.learn_many(decisions, np.ones(len(lines)))
    assert bandit.learned == FACTS["models"]["revenue"]["learned"] + 2 * len(lines)


def test_a_log_is_read_whole():
    bandit = tw.Bandit()
    bandit.fit(tw.read_log(FOLDER / "log.jsonl.gz"))
    summary = bandit.summary()
    assert summary.learned == FACTS["log"]["rows"]
    assert summary.recent_mean * summary.learned == pytest.approx(FACTS["log"]["total"])
