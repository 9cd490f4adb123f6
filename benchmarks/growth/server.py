"""The decision server, as a process of its own. Times include its client, which is this one."""

from __future__ import annotations

import contextlib
import itertools
import json
import random
import resource
import signal
import sys
import urllib.request
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from job import Job

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests/python/server"))

from serving import Served, Server, until

PATIENT = ("--timeout-seconds", "600")  # for a connection that is idle while others are busy
OFFERS = [f"offer{number}" for number in range(10)]


def posts(
    count: int, bandits: int = 1, actions: list = OFFERS, numbers: int = 8
) -> Iterator[bytes]:
    """Requests for decisions, with random ids. The bandits are named 0, 1 and so on."""
    draws = random.Random(0)
    contexts = [{f"x{j}": round(draws.random(), 3) for j in range(numbers)} for _ in range(50)]
    rests = [json.dumps({"actions": actions, "context": one}).encode()[1:] for one in contexts]
    for number, rest in zip(range(count), itertools.cycle(rests)):
        body = b'{"id":"%032x",%s' % (draws.getrandbits(128), rest)
        head = b"POST /v1/bandits/%d/decisions HTTP/1.1\r\nContent-Length: %d\r\n\r\n"
        yield head % (number % bandits, len(body)) + body


def send(server: Server, requests: Iterable[bytes], connections: int = 500) -> None:
    """Keeps one request under way on each connection."""
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    )
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(server.connect()) for _ in range(connections)]
        left = iter(requests)
        while asked := list(zip(sockets, left, strict=False)):
            for connection, request in asked:
                connection.sendall(request)
            for connection, _ in asked:
                answer = connection.recv(1 << 20)
                assert answer.startswith(b"HTTP/1.1 201 "), answer
                while not answer.endswith(b"}"):  # the echo of an action comes early
                    answer = connection.recv(1 << 20)


def job(
    name: str,
    size: int,
    grows: str,
    work: Callable[[Server, int], object],
    fill: Callable[[Server, int], object] | None = None,
    options: tuple[str, ...] = (),
    **limits: float,
) -> Job:
    """Measures a server from its start to its stop. `fill` runs first, on one that is killed."""

    def write(size: int, folder: Path) -> None:
        server = Server(folder, *PATIENT)
        fill(server, size)
        server.stop(signal.SIGKILL)

    def prepare(size: int, folder: Path) -> Callable[[], None]:
        def run() -> None:
            server = Server(folder, *PATIENT, *options)
            work(server, size)
            server.stop(signal.SIGKILL)

        return run

    return Job(name, size, grows, prepare, fill and write, **limits)


def decide(server: Server, count: int, connections: int = 500, **shape: object) -> Served:
    bandit = server.create("0")
    send(server, posts(count, **shape), connections)
    assert bandit.get().json["pending"] == count
    return bandit


def learn(server: Server, count: int, connections: int = 500, **shape: object) -> None:
    assert decide(server, count, connections, **shape).settle()["learned"] == count


def many_bandits(server: Server, count: int) -> None:
    for name in range(count):
        server.create(str(name), reward_wait_seconds=0.01)
    send(server, posts(50 * count, bandits=count))

    def learned() -> int:
        return sum(
            one["learned"] for one in server.expect(200, "GET", "/v1/bandits").json["bandits"]
        )

    until(lambda: learned() == 50 * count)
    server.expect(200, "GET", "/metrics")
    server.restart()
    assert learned() == 50 * count


def export(server: Server, count: int) -> None:
    with urllib.request.urlopen(f"{server.url}/v1/bandits/0/log") as lines:
        assert sum(1 for _ in lines) == count


def restarted(server: Server, count: int) -> None:
    assert Served(server, "0").get().json["learned"] == count


def expire(server: Server, count: int) -> None:
    until(lambda: not Served(server, "0").log(f"?after={count - 1}"), seconds=100)


def featured(count: int) -> list[dict]:
    return [
        {"price": number % 97, "size": number % 5, "brand": f"b{number % 12}"}
        for number in range(count)
    ]


JOBS = [
    job("serve, learn and restart", 100, "bandits", many_bandits),
    job("keep waits open", 30_000, "decisions", decide, memory_growth=1),
    job("serve and learn", 100, "connections", lambda server, n: learn(server, 100 * n, n)),
    job(
        "serve and learn",
        1000,
        "ids",
        lambda server, n: learn(server, 300, 8, actions=list(range(n))),
    ),
    job(
        "serve and learn",
        1000,
        "featured actions",
        lambda server, n: learn(server, 100, 8, actions=featured(n)),
    ),
    job("export the log", 30_000, "decisions", export, learn, memory_growth=1),
    # Up to half a million decisions, a restart may read the ids of them all.
    job(
        "restart after kill -9",
        100_000,
        "decisions",
        restarted,
        learn,
        time_growth=2,
        memory_growth=1,
        most_seconds=300,
    ),
    job(
        "delete by retention",
        30_000,
        "decisions",
        expire,
        learn,
        ("--retention-days", "1e-7"),
        memory_growth=1,
    ),
]
