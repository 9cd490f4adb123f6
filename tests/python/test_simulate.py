import _thread
import csv
import json
import pickle
import threading

import numpy as np
import pytest

import tailwise as tw

SMALL = tw.LinearEnvironment(dimension=3, arms=5)


class Coins:
    """The second coin is better by 0.5."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def next_round(self):
        return np.eye(2), [0.25, 0.75]

    def pull(self, index):
        return self.rng.random() < 0.25 + index / 2


class Recorder:
    """Always pulls the first action `pulls` times, and keeps what it sees."""

    def __init__(self, pulls=1):
        self.index, self.pulls, self.offers, self.rewards = 0, pulls, [], []

    def choose(self, *offer):
        self.offers.append(offer)
        return self

    def learn(self, decision, reward):
        self.rewards.append(reward)


def record(environment, horizon, pulls=1, **options):
    recorder = Recorder(pulls)
    return recorder, tw.simulate(
        {"it": lambda seed: recorder}, environment, horizon, runs=1, **options
    )


@pytest.mark.parametrize(("name", "horizon"), [("CRTM", 20_000), ("CRMM", 10**6)])
def test_the_practical_radius_learns(name, horizon):
    learner = getattr(tw, name)(dimension=6, horizon=horizon)
    outcome = tw.simulate([learner], tw.LinearEnvironment(6, 12), horizon, runs=5)[name]
    assert (outcome.regret[:, -1] < 0.06 * outcome.random_regret[:, -1]).all()


def test_every_pull_counts_and_a_cut_decision_is_not_learnt():
    recorder, result = record(Coins, 25, pulls=7, checkpoints=4)
    assert result.pulls.tolist() == [6, 12, 18, 25]
    outcome = result["it"]
    assert outcome.regret.tolist() == [[3, 6, 9, 12.5]]
    assert (
        outcome.random_regret.tolist() == outcome.expected_reward.tolist() == [[1.5, 3, 4.5, 6.25]]
    )
    assert (len(recorder.offers), np.shape(recorder.rewards)) == (4, (3, 7))
    assert outcome.reward[0, :3].tolist() == np.cumsum(recorder.rewards)[[5, 11, 17]].tolist()


@pytest.mark.parametrize(
    ("link", "mean"),
    [("identity", np.array), ("logistic", lambda z: 1 / (1 + np.exp(-z))), ("log", np.exp)],
)
@pytest.mark.parametrize("fixed", [False, True])
def test_a_linear_environment_follows_its_model(link, mean, fixed):
    theta = [0.5, -1.5, 0.2]
    environment = tw.LinearEnvironment(
        3, 5, link, scale=0, fixed_arms=fixed, positive_arms=fixed, theta=theta
    )
    recorder, result = record(environment, 50)
    arms = np.array(recorder.offers)[:, 0]
    np.testing.assert_allclose(np.linalg.norm(arms, axis=2), 1)
    assert (arms == arms[0]).all() == (arms > 0).all() == fixed
    means = mean(arms @ theta)
    np.testing.assert_allclose(recorder.rewards, means[:, 0])
    np.testing.assert_allclose(result["it"].regret[0], np.cumsum(means.max(axis=1) - means[:, 0]))


def test_a_python_learner_gets_the_result_of_the_learner_that_it_wraps():
    class Wrapper:
        def __init__(self, seed):
            inner = tw.LinTS(3, 300, seed=seed)
            self.choose, self.learn = inner.choose, inner.learn

    result = tw.simulate([Wrapper, tw.LinTS(3, 300)], SMALL, 300, runs=4, threads=3)
    np.testing.assert_array_equal(result["Wrapper"].regret, result["LinTS"].regret)
    regret = result["LinTS"].regret
    np.testing.assert_allclose(result["LinTS"].mean_regret, regret.mean(axis=0))
    np.testing.assert_allclose(
        result["LinTS"].standard_error, regret.std(axis=0, ddof=1) / 2, atol=1e-12
    )


def test_learners_are_compared_run_by_run():
    learners = {"wide": tw.CRTM(3, 300, radius=50), "usual": "CRTM", "twin": "CRTM"}
    result = tw.simulate(learners, SMALL, 300, runs=4)
    assert result.best() == "usual"
    assert result.difference("twin", "usual") == (0, 0)
    gaps = (result["wide"].regret - result["usual"].regret)[:, -1]
    assert result.difference("wide", "usual") == pytest.approx((gaps.mean(), gaps.std(ddof=1) / 2))


def test_results_follow_the_seed_and_not_the_threads():
    def regrets(**options):
        result = tw.simulate(
            [tw.Bandit(), tw.LinTS(2, 200), Recorder()], Coins, 200, runs=3, **options
        )
        return [outcome.reward.tolist() for outcome in result.outcomes.values()]

    assert regrets(threads=1) == regrets(threads=4) != regrets(seed=1)


def test_ids_and_contexts_reach_a_python_learner():
    class Described(Coins):
        def next_round(self):
            return [{"id": 7, "price": 2}, {"id": 8, "price": 3}], [0, 1], {"city": "Oslo"}

    assert record(Described, 1)[0].offers == [Described(0).next_round()[::2]]
    ((offers, visitor),) = record(tw.Shop(), 1)[0].offers
    assert "coupon" in offers
    assert set(visitor) == {"device", "source", "visits"}


def test_tracking_shows_when_the_confidence_region_loses_the_parameter():
    learners = {radius: tw.CRTM(3, 500, radius=radius) for radius in ("theory", 0.1)}
    result = tw.simulate(learners, SMALL, 500, runs=3, track_confidence=True)
    assert (
        result["theory"].distance_ratio.max() < 1 < result["0.1"].distance_ratio.max(axis=1).min()
    )
    assert np.isnan(tw.simulate(["CRTM"], SMALL, 10)["CRTM"].distance_ratio).all()


def test_a_step_is_tracked_where_its_last_pull_falls():
    learner = tw.CRMM(3, 10, pulls=3)
    result = tw.simulate([learner], SMALL, 10, runs=1, track_confidence=True)
    assert result.pulls[np.isfinite(result["CRMM"].distance_ratio[0])].tolist() == [3, 6, 9]


def test_an_environment_pickles():
    environment = tw.LinearEnvironment(2, 3, "log", "pareto", 2.5, 4, fixed_arms=True, theta=[1, 2])
    assert pickle.loads(pickle.dumps(environment)).options == environment.options


def test_a_learner_given_by_name_is_told_the_moment_that_it_assumes():
    assert SMALL.learner_options("CRMM", 100)["moment"] == pytest.approx(3)
    assert SMALL.learner_options("CRTM", 100)["moment"] == pytest.approx(4)
    heavy = tw.LinearEnvironment(noise="pareto", shape=1.5)
    assert heavy.learner_options("CRTM", 100)["epsilon"] == pytest.approx(0.45)
    with pytest.raises(tw.InputError, match=r"below 0\.5"):
        heavy.learner_options("CRTM", 100, epsilon=0.5)


@pytest.mark.parametrize("learner", ["CRTM", Recorder()], ids=["native", "python"])
def test_ctrl_c_stops_it(learner):
    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        tw.simulate([learner], SMALL, 1e12, progress=False)


def test_progress_ends_at_the_total():
    seen = []
    tw.simulate(["CRTM", "CRMM"], SMALL, 1000, runs=3, progress=lambda *pair: seen.append(pair))
    assert seen[-1] == (6000, 6000)


def test_a_plugins_exception_passes_on_and_stops_the_other_runs():
    class Broken(Recorder):
        def learn(self, decision, reward):
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        tw.simulate(["CRTM", Broken()], SMALL, 1e12, threads=2)


def changed(base, **methods):
    return type("Changed", (base,), methods)


@pytest.mark.parametrize(
    ("learners", "environment", "message"),
    [
        ([], SMALL, "no learners"),
        (["CRTN"], SMALL, "one of: CRTM, CRMM"),
        (["CRTM", "CRTM"], SMALL, "two learners are called"),
        (["CRTM"], Coins, "needs a LinearEnvironment"),
        ([tw.CRTM(4, 10)], SMALL, "dimension is 4"),
        ([3], SMALL, "no method called choose"),
        ([Recorder()], "shop", "environment is 'shop'"),
        ([Recorder(pulls=0)], SMALL, "0 pulls"),
        ([changed(Recorder, choose=lambda *_: 5)()], SMALL, "index 5"),
        ([changed(Recorder, choose=lambda *_: None)()], SMALL, "choice is None"),
        ([Recorder()], changed(Coins, next_round=lambda _: None), "actions, means"),
        ([Recorder()], changed(Coins, next_round=lambda _: (["a"], [])), "0 means for 1"),
        ([Recorder()], changed(Coins, next_round=lambda _: (["a"], [np.nan])), "means is NaN"),
        ([Recorder()], changed(Coins, pull=lambda *_: np.inf), "reward is inf"),
    ],
)
def test_a_bad_entrant_or_plugin_is_explained(learners, environment, message):
    with pytest.raises(tw.InputError, match=message):
        tw.simulate(learners, environment, 10)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--shape 1", "above 1"),
        ("--noise gaussian --shape 2", "has no shape"),
        ("--noise cauchy", "one of: gaussian"),
        ("--noise zero_inflated --nonzero-share 0", "nonzero_share is 0"),
        ("--arms 0", "arms is 0"),
        ("--horizon 0", "horizon is 0"),
        ("--runs 0", "runs is 0"),
        ("--threads 0", "threads is 0"),
        ("--epsilon 2", "epsilon is 2"),
        ("--radius wide", "give 'theory'"),
        ("--learners TOFU --link log", "TOFU is linear"),
        ("--plot curves.txt", "end in .png"),
        ("--output missing/curves.csv", "no folder"),
    ],
)
def test_the_command_refuses_bad_options(cli, words, message):
    result = cli("simulate", *words.split())
    assert result.exit_code == 2
    assert message in result.stderr


def test_the_command_gives_the_librarys_result(cli, tmp_path):
    words = ["simulate", "--horizon", "2e3", "--runs", 3, "--link", "logistic", "--seed", 5]
    printed = cli(*words, "--json", "--plot", tmp_path / "r.png", "--output", tmp_path / "r.csv")
    rows = json.loads(printed.stdout)["learners"]
    names = [row["learner"] for row in rows]
    wanted = tw.simulate(names, tw.LinearEnvironment(link="logistic"), 2000, runs=3, seed=5)
    assert [row["regret"] for row in rows] == [row["regret"] for row in wanted.table()]
    assert (tmp_path / "r.png").read_bytes().startswith(b"\x89PNG")
    with (tmp_path / "r.csv").open() as file:
        assert float(list(csv.DictReader(file))[-1]["regret"]) == rows[-1]["regret"]
    assert f"{rows[0]['regret']:,.1f}" in cli(*words).stdout
