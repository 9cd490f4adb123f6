import math
import random
import time

import pytest
from prometheus_client.parser import text_string_to_metric_families
from serving import COMMAND, until

import tailwise as tw


def play(bandit, rounds, seed=0):
    """'a' pays on a phone, and 'b' at a desk. Returns the share of right choices."""
    draws = random.Random(seed)
    right = 0
    for number in range(rounds):
        device = draws.choice(["phone", "desk"])
        context = {"device": device, "x": draws.random()}
        answer = bandit.decide(["a", "b", "c"], context, id=f"{seed}-{number}")
        if answer["action"] == {"phone": "a", "desk": "b"}[device]:
            right += 1
            assert bandit.reward(answer["id"], 1 + draws.random()) == 204
    return right / rounds


def test_the_command_serves(serve):
    assert serve(command=COMMAND).expect(200, "GET", "/healthz").json["version"] == tw.__version__


def test_creating_twice_is_harmless_unless_the_options_differ(server):
    options = {"seed": 2**64 - 1, "holdout": 0.25, "control": "a", "categorical": ["zip"]}
    bandit = server.create(**options)
    assert (
        server.expect(200, "PUT", bandit.path, options).json["options"].items() >= options.items()
    )
    assert "0.25" in server.expect(409, "PUT", bandit.path, {"holdout": 0.5}).message
    server.restart()
    server.expect(200, "PUT", bandit.path, bandit.get().json["options"])


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"goal": "minimize"}, "default_reward"),
        ({"goal": "up"}, "up"),
        ({"holdout": 2}, "holdout"),
        ({"seed": -1}, "seed"),
        ({"reward_wait_seconds": 0}, "reward_wait_seconds"),
        ({"reward_wait": 5}, "reward_wait_seconds"),
        ([], "object"),
    ],
)
def test_bad_options_are_named(server, options, named):
    assert named in server.expect(400, "PUT", "/v1/bandits/offers", options).message
    server.expect(404, "GET", "/v1/bandits/offers")


@pytest.mark.parametrize(
    "actions",
    [
        ["a", "b"],
        [7, 9],
        [7, "x"],
        [{"id": "a", "price": 1.5}, {"id": "b", "tags": {"new": True}}],
        [{"price": 1}, {"price": 2}],
        [[0.5, 1], [2, -3]],
    ],
)
def test_a_decision_is_the_librarys_and_a_repeat_gets_the_first_answer(server, actions):
    bandit = server.create(seed=3)
    first = bandit.decide(actions, {"visits": 3}, id="v/1")
    assert first["action"] == actions[first["index"]]
    assert first["probability"] == first["probabilities"][first["index"]]
    assert first["probabilities"] == list(tw.Bandit(seed=3).probabilities(actions, {"visits": 3}))
    server.restart()
    assert bandit.decide(["other"], id="v/1") == first
    made = bandit.decide(actions)
    assert bandit.decide(["other"], id=made["id"]) == made
    assert bandit.decision("v/1")["context"] == {"visits": 3}
    assert bandit.settle()["learned"] == 2


def test_rewards_add_up_and_a_repeated_id_counts_once(server):
    bandit = server.create()
    key = bandit.decide()["id"]
    assert bandit.decision(key)["reward"] is None
    for value, more in [(1, {}), (1, {}), (5, {"id": "x"}), (5, {"id": "x"}), (0.5, {"id": 7})]:
        assert bandit.reward(key, value, **more) == 204
    assert bandit.decision(key)["reward"] == 7.5
    assert bandit.reward("unknown", 1) == 404
    assert server.create("other").reward(key, 1) == 404
    assert bandit.get().json["learned"] == 0

    bandit.settle()
    assert bandit.reward(key, 9) == 409
    assert bandit.reward(key, 5, id="x") == 204
    server.restart()
    state = bandit.get().json
    assert (state["learned"], state["late_rewards"], state["mean_reward"]) == (1, 1, 7.5)


def test_a_decision_is_learnt_when_its_wait_ends(server):
    bandit = server.create(reward_wait_seconds=0.4)
    started = time.monotonic()
    bandit.decide()
    until(lambda: bandit.get().json["learned"] == 1)
    assert time.monotonic() - started >= 0.38


@pytest.mark.parametrize(("default", "logged"), [(30, [2, 30]), (None, [2])])
def test_the_default_reward_stands_in_or_skips(server, default, logged):
    bandit = server.create(goal="minimize", default_reward=default)
    bandit.reward(bandit.decide()["id"], 2)
    silent = bandit.decide()["id"]
    state = bandit.settle()
    assert [(row["reward"], row["goal"]) for row in bandit.log()] == [
        (r, "minimize") for r in logged
    ]
    assert (state["learned"], state["skipped"]) == (len(logged), 2 - len(logged))
    assert bandit.decision(silent)["reward"] == default


def test_it_learns_and_its_log_and_model_go_into_the_library(server, tmp_path):
    bandit = server.create(seed=1, explore_floor=0.1)
    for batch in range(4):
        right = play(bandit, 150, batch)
        bandit.settle()
    assert right > 0.8
    bandit.assert_model_is_replay(tw.Bandit(seed=1, explore_floor=0.1))
    assert bandit.log("?after=598") == bandit.log()[598:]
    assert bandit.get("/log").headers["Tailwise-Sequence"] == "600"

    (tmp_path / "model.tw").write_bytes(bandit.get("/model").body)
    (tmp_path / "log").write_bytes(bandit.get("/log").body)
    log = tw.read_log(tmp_path / "log")
    assert list(log.rewards) == [row["reward"] for row in bandit.log()]
    assert tw.evaluate(log, tw.always("c")).lift < -0.5
    fitted = tw.Bandit()
    fitted.fit(log)
    for model in (fitted, tw.load(tmp_path / "model.tw")):
        assert model.probabilities(["a", "b", "c"], {"device": "desk"})[1] > 0.8


def test_an_uploaded_model_is_the_start_and_the_bandits_options_stay(server):
    trained = tw.Bandit()
    for _ in range(300):
        decision = trained.choose(["a", "b"], [1])
        trained.learn(decision, decision.index)
    bandit = server.create(holdout=0.5, control="a")
    bandit.decide(["a", "b"], [1, 2])
    bandit.settle()
    at_odds = bandit.decide(["a", "b"], [1, 2])["id"]
    model = f"{bandit.path}/model"
    server.expect(400, "PUT", model, trained.to_bytes()[:-1])
    assert "goal" in server.expect(400, "PUT", model, tw.Bandit(goal="minimize").to_bytes()).message
    server.expect(204, "PUT", model, trained.to_bytes())
    server.restart()
    assert bandit.decide(["a", "b"], [1])["probabilities"][1] == pytest.approx(0.5, abs=0.03)

    # The decision that the new model cannot learn is kept, is shown, and holds nothing up.
    bandit.settle()
    server.restart()
    state = bandit.get().json
    assert (state["learned"], state["refused"], state["summary"]["learned"]) == (2, 1, 301)
    assert "a vector has 2" in bandit.decision(at_odds)["refusal"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ((["a"], [1, 2]), (["a"], [1, 2, 3])),
        (([[1, 2]],), ([[1]],)),
    ],
)
def test_a_vector_of_another_length_than_a_pending_one_is_refused_at_once(server, first, second):
    bandit = server.create()
    bandit.decide(*first)
    assert bandit.offer(*second).status == 400
    server.restart()
    assert bandit.offer(*second).status == 400
    state = bandit.settle()
    assert (state["decisions"], state["learned"]) == (1, 1)


def test_text_among_numbers_is_learnt_and_reported(server):
    bandit = server.create()
    for age in ("unknown", 30, "31", 32):
        bandit.decide([{"size": 1}, {"size": age}], {"age": age})
    state = bandit.settle()
    assert (state["learned"], state["refused"]) == (4, 0)
    counts = {"numbers": 2, "numbers_as_text": 1, "other_texts": 1}
    assert {"name": "age", "of_action": False, **counts} in state["summary"]["mixed"]


def test_absurd_values_spoil_nothing(server):
    bandit = server.create(seed=1, holdout=0.3)
    key = bandit.decide(context={"x": 1.7e308}, id="absurd")["id"]
    for value in (math.nan, math.inf, "1", None, True, [1]):
        assert bandit.reward(key, value) == 400
    assert [bandit.reward(key, 1.7e308) for _ in range(2)] == [204, 400]
    for batch in range(3):
        right = play(bandit, 150, batch)
        state = bandit.settle()
    assert right > 0.5
    assert all(map(math.isfinite, [state["mean_reward"], *state["lift"]["interval"]]))


def test_names_and_ids_stay_text(server):
    names = ["'; DROP TABLE bandits; --", "../../x", 'a"}\\\n1', "ü \0?#%2F", "字" * 256]
    for name in names:
        bandit = server.create(name)
        assert bandit.decide([name], {name: name}, id=name)["action"] == name
        assert bandit.reward(name, 2, id=name) == 204
    server.restart()
    assert {b["name"] for b in server.expect(200, "GET", "/v1/bandits").json["bandits"]} == {*names}
    text = server.expect(200, "GET", "/metrics").body.decode()
    families = {family.name: family.samples for family in text_string_to_metric_families(text)}
    counts = {sample.labels["bandit"]: sample.value for sample in families["tailwise_decisions"]}
    assert counts == dict.fromkeys(names, 1)
    assert all(path.name.startswith(("lock", "tailwise.db")) for path in server.folder.iterdir())


def test_deleting_frees_the_name(server):
    bandit = server.create()
    bandit.decide(id="1")
    server.expect(204, "DELETE", bandit.path)
    server.restart()
    assert server.create(holdout=0.1).get().json["decisions"] == 0
    assert bandit.reward("1", 1) == 404


def test_retention_deletes_only_settled_decisions_and_keeps_what_they_taught(serve):
    server = serve("--retention-days", "1e-7")
    bandit = server.create()
    play(bandit, 200)
    bandit.settle()
    waiting = bandit.decide()["id"]
    model = bandit.get("/model").body
    until(lambda: not bandit.log())
    server.restart()
    assert bandit.get("/model").body == model
    assert bandit.decision(waiting)["sequence"] == 201


def test_actions_with_the_same_keys_are_read_like_any_others(server):
    """A list of like objects takes a faster way than one whose keys differ in order."""
    alike, mixed = (server.create(name, seed=1, categorical=["zip"]) for name in "ab")
    for number in range(60):
        actions = [
            {"id": k, "price": (k * number) % 7 / 3, "brand": "xy"[k % 2], "size": k}
            | ({"zip": k} if number % 3 == 0 else {})
            | ({"since": "2024-05-31"} if number % 5 == 0 else {})
            for k in range(4)
        ]
        others = [dict(reversed(actions[0].items())), *actions[1:]]
        first, second = alike.decide(actions, id=number), mixed.decide(others, id=number)
        assert first["probabilities"] == pytest.approx(second["probabilities"], abs=1e-4)
        assert first["action"] == second["action"]
        for bandit in (alike, mixed):
            bandit.reward(str(number), first["action"]["price"])
            if number % 20 == 19:
                bandit.settle()
    assert [row["offered"] for row in alike.log()] == [row["offered"] for row in mixed.log()]
    assert (
        "finite"
        in server.request(
            "POST", f"{alike.path}/decisions", b'{"actions": [{"new": 1}, {"new": 1e999}]}'
        ).message
    )
