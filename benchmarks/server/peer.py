"""The peer: FastAPI around Vowpal Wabbit, which stores nothing and learns nothing.

`usual` declares its requests with Pydantic, as FastAPI's tutorial does. `tuned` checks nothing, and
bypasses FastAPI's JSON handling.
"""

import random

import orjson
from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, Field
from vowpalwabbit import Workspace

PATH = "/v1/bandits/{name}/decisions"
usual, tuned = FastAPI(), FastAPI()
model = Workspace("--cb_explore_adf -q ca --quiet")

Features = dict[str, float | str]


class Offer(BaseModel):
    actions: list[str] | list[Features] = Field(union_mode="left_to_right")
    context: Features


class Rankable(BaseModel):
    id: str
    features: list[Features]


class Rank(BaseModel):
    actions: list[Rankable]
    contextFeatures: list[Features]


def words(features):
    return " ".join(
        f"{name}={value}" if isinstance(value, str) else f"{name}:{value}"
        for name, value in features.items()
    )


def decide(actions, context):
    described = actions if isinstance(actions[0], str) else map(words, actions)
    lines = [f"shared |c {words(context)}", *(f"|a {action}" for action in described)]
    probabilities = model.predict(lines)
    index = random.choices(range(len(actions)), probabilities)[0]
    return {
        "id": f"{random.getrandbits(128):032x}",
        "index": index,
        "action": actions[index],
        "probability": probabilities[index],
        "probabilities": probabilities,
    }


@usual.post(PATH, status_code=201)
async def decide_as_usual(name: str, offer: Offer):
    return decide(offer.actions, offer.context)


@usual.post("/personalizer/v1.0/rank", status_code=201)
async def rank(request: Rank):
    actions = [{"id": action.id, **action.features[0]} for action in request.actions]
    answer = decide(actions, request.contextFeatures[0])
    ranking = [
        {"id": action["id"], "probability": probability}
        for action, probability in zip(actions, answer["probabilities"], strict=True)
    ]
    return {"ranking": ranking, "eventId": answer["id"], "rewardActionId": answer["action"]["id"]}


@tuned.post(PATH)
async def decide_tuned(request: Request):
    answer = decide(**orjson.loads(await request.body()))
    return Response(orjson.dumps(answer), 201, media_type="application/json")
