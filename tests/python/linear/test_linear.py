"""CRTM, CRMM and their rivals compute what their papers say."""

import json
import random
from pathlib import Path
from statistics import NormalDist

import numpy as np
import pytest
import slow_learners

import tailwise as tw

TRACES = sorted((Path(__file__).parents[4] / "shared" / "traces").glob("*.json"))


@pytest.mark.parametrize("path", TRACES, ids=lambda path: path.stem)
def test_matches_an_independent_implementations_trace(path):
    trace = json.loads(path.read_text())
    agent = getattr(tw, trace["algorithm"])(**trace["params"])
    arms, gamma = np.array(trace["arms"]), trace["derived"].get("gamma")
    assert agent.pulls == trace["derived"].get("r", 1)
    for n, step in enumerate(trace["steps"]):
        if gamma is not None:
            assert agent.theory_radius**2 == pytest.approx(gamma[n] if np.ndim(gamma) else gamma)
        truncations, projections = agent.truncations, agent.projections
        decision = agent.choose(arms)
        assert decision.index == step["index"]
        agent.learn(decision, step["reward"])
        assert agent.truncations - truncations == step.get("truncated", False)
        assert agent.projections - projections == step["projected"]
        np.testing.assert_allclose(agent.theta, step["theta"], rtol=0, atol=1e-9)


def play_beside_slow(name, slow_type, steps, counts=(1, 12), **options):
    rng = np.random.default_rng(options["dimension"])
    options = {
        "horizon": 30_000,
        "moment": 1.5,
        "norm_bound": 0.8,
        "ridge": 0.7,
        "delta": 0.05,
    } | options
    agent, slow = getattr(tw, name)(**options), slow_type(**options)
    truth = rng.normal(size=slow.d)
    truth /= np.linalg.norm(truth)
    for step in range(steps):
        arms = rng.normal(size=(rng.integers(*counts), slow.d))
        arms *= rng.uniform(0.3, 1, (len(arms), 1)) / np.linalg.norm(arms, axis=1, keepdims=True)
        arms *= step != 3  # an arm of zeros teaches nothing, and must break nothing
        assert agent.theory_radius == pytest.approx(slow.theory(), rel=1e-9)
        decision = agent.choose(arms)
        assert (decision.index, decision.pulls) == (slow.scores(arms).argmax(), slow.pulls)
        np.testing.assert_allclose(decision.expected, slow.mu(slow.predict(arms)), atol=1e-9)
        x = arms[decision.index]
        shock = {1: 3, 2: -3, 5: 4, 9: -6, 14: 3000}.get(step, 0)
        rewards = slow.mu(x @ truth) + shock + rng.standard_t(2, slow.pulls)
        agent.learn(decision, rewards.tolist())
        slow.learn(x, rewards)
        np.testing.assert_allclose(agent.theta, slow.theta, rtol=0, atol=1e-9)
    error = truth - slow.theta
    assert agent.distance(truth) == pytest.approx(np.sqrt(error @ slow.V @ error))
    return agent


@pytest.mark.parametrize("dimension", [1, 2, 5, 6, 13, 32, 100])
@pytest.mark.parametrize("link", slow_learners.LINKS)
@pytest.mark.parametrize("name", ["CRTM", "CRMM"])
def test_the_papers_algorithms_match_a_slow_version(name, link, dimension):
    epsilon, radius = (1, "theory") if dimension % 2 else (0.6, 0.8)
    slow_type = getattr(slow_learners, name)
    agent = play_beside_slow(
        name, slow_type, 40, dimension=dimension, link=link, epsilon=epsilon, radius=radius
    )
    assert agent.projections > 0
    assert (agent.truncations > 0) == (name == "CRTM")


@pytest.mark.parametrize(
    ("dimension", "link", "epsilon", "radius"),
    [(3, "identity", 1, "theory"), (9, "logistic", 0.5, 0.8), (4, "log", 0.8, 0.1)],
)
@pytest.mark.parametrize("name", slow_learners.RIVALS)
def test_the_rivals_match_a_slow_version(name, dimension, link, epsilon, radius):
    link = link if name.startswith(("OL2M", "GLOC")) else "identity"
    slow_type = slow_learners.RIVALS[name]
    play_beside_slow(
        name, slow_type, 30, dimension=dimension, link=link, epsilon=epsilon, radius=radius
    )


@pytest.mark.parametrize("name", ["CRTM", "BTC", "BMM"])
def test_large_offers_which_skip_most_widths_match_a_slow_version(name):
    slow_type = {"CRTM": slow_learners.CRTM, **slow_learners.RIVALS}[name]
    options = {"dimension": 17, "link": "identity", "epsilon": 1, "radius": 0.8}
    play_beside_slow(name, slow_type, 25, counts=(50, 150), **options)


def test_thompson_sampling_draws_from_the_posterior():
    agent = tw.LinTS(2, 100, radius=0.7, seed=0)
    seen = np.array([[0.8, 0.6], [0.6, 0.7], [0.9, 0.1]])
    for x in seen:
        agent.learn(agent.choose([x]), x[0])
    arms = np.array([[0.9, 0.1], [0.1, 0.5]])
    gap = arms[0] - arms[1]
    spread = 0.7 * np.sqrt(gap @ np.linalg.solve(np.eye(2) + seen.T @ seen, gap))
    share = np.mean([agent.choose(arms).index == 0 for _ in range(20_000)])
    # Four standard errors.
    assert share == pytest.approx(NormalDist().cdf(gap @ agent.theta / spread), abs=0.014)


def test_ties_go_to_the_first_arm():
    agent = tw.CRTM(3, 100)
    arms = np.array([[0.1, 0, 0]] * 2 + [[0.5, 0.3, -0.2]] * 19)
    for _ in range(5):
        decision = agent.choose(arms)
        assert decision.index == 2
        agent.learn(decision, 1)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("dimension", value) for value in (0, -1, 2.5, 10**6, None)],
        *[("horizon", value) for value in (0, 1.5, np.inf, "long")],
        *[("epsilon", value) for value in (0, 1.01, np.nan)],
        *[("delta", value) for value in (0, 1, np.nan)],
        *[(name, value) for name in ("moment", "norm_bound", "ridge") for value in (0, np.inf)],
        *[("radius", value) for value in (-1, np.nan, "wide")],
        ("radius_scale", -1),
        ("link", "probit"),
        ("pulls", 0),
        ("seed", -1),
    ],
)
def test_an_option_out_of_range_is_refused_by_name(name, value):
    with pytest.raises(tw.InputError, match=name):
        tw.CRMM(**{"dimension": 2, "horizon": 100, name: value})


@pytest.mark.parametrize("kind", tw.LinearLearner.__subclasses__())
def test_the_ends_of_every_range_stay_finite(kind):
    rng = random.Random(0)
    any_link = kind.__name__.startswith(("CRTM", "CRMM", "OL2M", "GLOC"))
    for _ in range(150):
        link = rng.choice(list(slow_learners.LINKS)) if any_link else "identity"
        ends = {
            "horizon": (1, 10**15),
            "epsilon": (1e-9, 1),
            "moment": (1e-30, 1e30),
            "norm_bound": (1e-9, 1e12 if link == "identity" else 30),
            "ridge": (1e-9, 1e12),
            "delta": (1e-100, 1 - 1e-9),
            "radius": (None, "theory", 0, 1e30),
        }
        options = {name: rng.choice(values) for name, values in ends.items()}
        agent = kind(3, link=link, pulls=4 if kind(3, 1000).pulls > 1 else None, **options)
        for _ in range(8):
            arm = rng.choice([[1, 0, 0], [0.6, 0.8, 0], [0.5, -0.5, 0.7], [1e-160, 0, 0]])
            decision = agent.choose([arm])
            agent.learn(decision, [rng.choice([0, 1, 1e308, -1e308])] * decision.pulls)
            found = [*agent.theta, *decision.expected, agent.radius]
            assert np.isfinite(found).all(), agent.options


def test_options_that_do_not_suit_the_algorithm_are_refused():
    with pytest.raises(tw.InputError, match="HvtUCB is linear"):
        tw.HvtUCB(2, 100, link="log")
    with pytest.raises(tw.InputError, match="pulls once"):
        tw.CRTM(2, 100, pulls=5)
    with pytest.raises(tw.InputError, match="log link, norm_bound is 800"):
        tw.CRTM(2, 100, link="log", norm_bound=800)


def test_options_rebuild_the_learner():
    agent = tw.CRMM(3, 1e6, "log", 0.5, radius="theory", radius_scale=0.25, pulls=7, seed=3)
    assert tw.CRMM(**agent.options).to_bytes() == agent.to_bytes()
    assert (agent.pulls, agent.radius) == (7, agent.theory_radius / 4)


@pytest.mark.parametrize(
    ("arms", "context", "message"),
    [
        (np.array([[0, 1], [3.0, 4]]), None, "arm 1 has length 5"),
        (np.array([[0, np.nan]]), None, "arm 0 holds NaN"),
        (np.zeros((2, 3)), None, "3 unnamed numbers, and dimension is 2"),
        (["a", "b"], None, "K x 2 array"),
        (np.eye(2), {"age": 3}, "no context"),
    ],
)
def test_unusable_arms_are_refused(arms, context, message):
    with pytest.raises(tw.InputError, match=message):
        tw.CRTM(2, 100).choose(arms, context)


def test_arms_normalised_in_single_precision_are_accepted():
    arms = np.random.default_rng(0).normal(size=(500, 30)).astype(np.float32)
    arms /= np.linalg.norm(arms, axis=1, keepdims=True)
    assert np.linalg.norm(arms.astype(float), axis=1).max() > 1
    assert len(tw.CRTM(30, 100).choose(arms).expected) == 500


def test_another_learners_decision_is_refused_if_it_does_not_fit():
    for other in (tw.CRTM(3, 100), tw.CRMM(2, 100)):
        decision = other.choose(np.eye(len(other.theta)))
        with pytest.raises(tw.InputError, match="a decision that it made"):
            tw.CRTM(2, 100).learn(decision, [0.0] * decision.pulls)
