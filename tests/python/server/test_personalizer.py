import random

import pytest
from azure.cognitiveservices.personalizer import PersonalizerClient, models
from msrest.authentication import CognitiveServicesCredentials
from serving import Served

DRINKS = [
    {"id": "tea", "features": [{"taste": {"hot": True}}, {"price": 2}]},
    {"id": "juice", "features": [{"taste": {"hot": False}}, {"price": 3}]},
    {"id": "water", "features": []},
]


def test_the_real_client_learns_with_no_set_up(serve):
    server = serve(key="s3cret")
    bandit = Served(server, "personalizer")
    actions = [models.RankableAction(**drink) for drink in DRINKS]
    draws = random.Random(0)
    shares = []
    with PersonalizerClient(server.url + "/", CognitiveServicesCredentials("s3cret")) as client:
        for batch in range(4):
            right = 0
            for number in range(75):
                weather = draws.choice(["cold", "warm"])
                answer = client.rank(
                    models.RankRequest(
                        actions=actions,
                        context_features=[{"day": {"weather": weather}}],
                        event_id=f"{batch}/{number}",
                        defer_activation=True,
                    )
                )
                client.events.activate(answer.event_id)
                liked = answer.reward_action_id == {"cold": "tea", "warm": "juice"}[weather]
                client.events.reward(answer.event_id, float(liked))
                right += liked
            bandit.settle()
            shares.append(right / 75)
        with pytest.raises(models.ErrorResponseException, match="no actions"):
            client.rank(models.RankRequest(actions=[]))
    assert shares[0] < 0.6
    assert shares[-1] > 0.8


@pytest.fixture(params=["/personalizer/v1.0/{}", "/personalizer/{}?api-version=2022-09-01-preview"])
def post(request, server):
    return lambda path, body=None, status=204: server.expect(
        status, "POST", request.param.format(path), body
    )


def test_excluded_actions_stay_in_the_ranking_with_probability_0(server, post):
    body = {"actions": DRINKS, "excludedActions": ["tea", "absent"]}
    answer = post("rank", body, 201).json
    assert answer["ranking"][0] == {"id": answer["rewardActionId"], "probability": 0.5}
    assert answer["ranking"][2] == {"id": "tea", "probability": 0}
    server.restart()
    assert post("rank", {"actions": DRINKS, "eventId": answer["eventId"]}, 201).json == answer
    body["excludedActions"] = ["tea", "juice", "water"]
    assert post("rank", body, 400).json["error"]["code"] == "InvalidRankRequest"


def test_the_earliest_reward_counts_and_a_deferred_event_needs_activating(server, post):
    post("events/shown/reward", {"value": 1}, 404)
    for event, deferred in [("shown", False), ("activated", True), ("hidden", True)]:
        post("rank", {"actions": DRINKS, "eventId": event, "deferActivation": deferred}, 201)
        for value in (1, 1, 5):
            post(f"events/{event}/reward", {"value": value})
    post("events/activated/activate")
    post("events/unknown/activate", None, 404)
    post("events/shown/reward", b'{"value": NaN}', 400)
    post("rank", {"actions": DRINKS, "eventId": "late"}, 201)
    bandit = Served(server, "personalizer")
    bandit.settle()
    post("events/hidden/activate")
    post("events/late/reward", {"value": 1})
    assert {row["id"]: row["reward"] for row in bandit.log()} == {
        "shown": 1,
        "activated": 1,
        "late": 0,
    }
    assert bandit.get().json["late_rewards"] == 1


def test_rewards_can_add_up_instead(server, post):
    bandit = server.create("personalizer", reward_aggregation="sum")
    post("rank", {"actions": DRINKS, "eventId": "1"}, 201)
    for value in (1, 2):
        post("events/1/reward", {"value": value})
    assert bandit.decision("1")["reward"] == 3


def test_features_follow_personalizers_rules_and_may_change_type(server, post):
    bandit = Served(server, "personalizer")
    mixed = [{"id": "a", "features": [{"size": 1}]}, {"id": "b", "features": [{"size": "XL"}]}]
    for sent, kept in [
        ({"age": 30, "_secret": 1, "v": [1, 2]}, {"user.age": 30, "user.v.0": 1, "user.v.1": 2}),
        ({"age": None, "city": None}, {"user.age": "null", "user.city": "null"}),
        ({"age": 31, "city": 5}, {"user.age": 31, "user.city": 5}),
    ]:
        answer = post("rank", {"actions": mixed, "contextFeatures": [{"user": sent}]}, 201).json
        assert bandit.decision(answer["eventId"])["context"] == kept
    assert bandit.settle()["learned"] == 3
