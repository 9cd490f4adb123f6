import base64
import contextlib
import json
import random
import resource
import select
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from serving import until


def exchange(server, data):
    """Sends raw bytes, and returns all that comes back until the server closes."""
    with server.connect() as connection:
        connection.sendall(data)
        return connection.makefile("rb").read()


def test_without_a_key_only_local_callers_get_in(server):
    own = f"localhost:{server.port}"
    for status, headers in [
        (200, {"Host": own, "Origin": f"http://{own}"}),
        (200, {"Host": "[::1]:80", "Authorization": "Bearer anything"}),
        (403, {"Host": "example.com"}),
        (403, {"Host": "127.0.0.1.example.com"}),
        (403, {"Host": "localhost.example.com:80"}),
        (403, {"Origin": "http://example.com"}),
        (403, {"Host": own, "Origin": "http://localhost:1"}),
        (403, {"Origin": "null"}),
    ]:
        server.expect(status, "GET", "/v1/bandits", None, headers)


def test_with_a_key_only_the_health_check_is_open(serve):
    server = serve(key="s3cret")
    basic = {"Authorization": "Basic " + base64.b64encode(b"anyone:s3cret").decode()}
    for path in ("/", "/metrics", "/openapi.json", "/v1/bandits", "/healthz/x"):
        server.expect(401, "GET", path, None, {})
    for wrong in ("Bearer s3cre", "Bearer s3crets3cret", "Bearer ", "s3cret", "Basic !"):
        server.expect(401, "GET", "/", None, {"Authorization": wrong})
    server.expect(200, "GET", "/healthz", None, {})
    server.expect(401, "POST", "/healthz", b" " * 100_000, {})
    server.expect(413, "GET", "/healthz", b" " * 100_000, {})
    server.expect(200, "GET", "/", None, basic)
    server.expect(401, "PUT", "/v1/bandits/a", {}, basic)
    server.expect(201, "PUT", "/v1/bandits/a", {}, {"Ocp-Apim-Subscription-Key": "s3cret"})
    server.expect(200, "GET", "/", None, {"Authorization": "bearer s3cret", "Host": "example.com"})


def test_bad_and_oversized_requests_are_refused_and_change_nothing(server):
    bandit = server.create()
    before = bandit.get().body
    for status, named, body in [
        (400, "JSON", b'{"actions": ["a"'),
        (400, "JSON", b'{"actions": ["\xff"]}'),
        (400, "32 deep", b"[" * 100_000),
        (400, "finite", b'{"actions": ["a"], "context": {"x": 1e999}}'),
        (400, "actions", b""),
        (400, "no actions", {"actions": []}),
        (400, "repeated", {"actions": [7, "7"]}),
        (400, "contxt", {"actions": ["a"], "contxt": {}}),
        (400, "256", {"actions": ["a"], "id": "x" * 257}),
        (400, "10000", {"actions": list(range(10_001))}),
        (400, "10000", {"actions": ["a"], "context": dict.fromkeys(map(str, range(10_001)), 1)}),
        (400, "250000", {"actions": [[0] * 1000] * 251}),
        (400, "full names", {"actions": [{"k" * 1000: [0] * 900}] * 10}),
        (413, "4194304", b" " * 5_000_000),
    ]:
        assert named in server.expect(status, "POST", f"{bandit.path}/decisions", body).message
    assert bandit.get().body == before
    assert len(bandit.decide(list(range(10_000)))["probabilities"]) == 10_000


@pytest.mark.parametrize(
    ("status", "data"),
    [
        (400, b"\x16\x03\x01 not HTTP\r\n\r\n"),
        (400, b"GET /%ff HTTP/1.1\r\n\r\n"),
        (400, b"GET /%4 HTTP/1.1\r\n\r\n"),
        (400, b"PUT /v1/bandits/a HTTP/1.1\r\nContent-Length: -1\r\n\r\n"),
        (413, b"PUT /v1/bandits/a HTTP/1.1\r\nContent-Length: 999999999999\r\n\r\n"),
        (
            413,
            b"PUT /a HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n500000\r\n" + b" " * 2**22 * 2,
        ),
        (431, b"GET / HTTP/1.1\r\nX: " + b"x" * 20_000),
        (404, b"GET /nothing HTTP/1.0\r\n\r\n"),
        (405, b"POST /metrics HTTP/1.0\r\n\r\n"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_http_gets_a_json_error(server, status, data):
    head, body = exchange(server, data).split(b"\r\n\r\n")
    assert head.startswith(b"HTTP/1.1 %d " % status)
    assert json.loads(body)["error"].keys() == {"code", "message"}


def test_pipelined_chunked_head_and_old_requests_work(server):
    answers = exchange(
        server,
        b"PUT /v1/bandits/a HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
        b"1\r\n{\r\n1\r\n}\r\n0\r\n\r\n"
        b"HEAD /v1/bandits/a/log HTTP/1.1\r\n\r\n"
        b"GET /v1/bandits/a/log HTTP/1.0\r\n\r\n",
    ).split(b"HTTP/1.1 ")[1:]
    assert [answer[:3] for answer in answers] == [b"201", b"200", b"200"]
    assert [answer.partition(b"\r\n\r\n")[2] for answer in answers[1:]] == [b"", b""]


def test_slow_and_idle_connections_time_out(serve):
    server = serve("--timeout-seconds", "0.1")
    assert exchange(server, b"") == b""
    assert exchange(server, b"GET /healthz HTTP/1.1\r\n\r\n").startswith(b"HTTP/1.1 200 ")
    with server.connect() as dripping:
        dripping.sendall(b"GET / HTTP/1.1\r\nX: ")
        until(lambda: dripping.send(b"x") and select.select([dripping], [], [], 0)[0], seconds=5)
        assert dripping.recv(100).startswith(b"HTTP/1.1 408 ")


def test_connections_past_the_limit_get_429(serve):
    server = serve("--timeout-seconds", "60")
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(4096, hard), hard))
    bandit = server.create()
    with contextlib.ExitStack() as stack:
        for _ in range(1023):
            stack.enter_context(server.connect())
        assert exchange(server, b"GET / HTTP/1.1\r\n\r\n").startswith(b"HTTP/1.1 429 ")
        bandit.decide()
    until(lambda: exchange(server, b"GET / HTTP/1.0\r\n\r\n").startswith(b"HTTP/1.1 200 "))


def test_many_large_bodies_at_once_get_503_while_small_ones_are_served(serve):
    server = serve("--timeout-seconds", "60")
    bandit = server.create()
    unfinished = b"PUT /v1/bandits/a HTTP/1.1\r\nContent-Length: 4000000\r\n\r\n{"
    with contextlib.ExitStack() as stack:
        connections = [stack.enter_context(server.connect()) for _ in range(52)]
        for connection in connections:
            connection.sendall(unfinished)
        refused = select.select(connections, [], [], 20)[0]
        assert refused[0].recv(100).startswith(b"HTTP/1.1 503 ")
        bandit.decide()
    until(lambda: bandit.offer(context={"pad": "x" * 60_000}).status == 201)


def test_bandits_past_the_limit_are_refused(server):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(server.create, map(str, range(1000))))
    assert "1000" in server.expect(409, "PUT", "/v1/bandits/more", {}).message
    server.expect(204, "DELETE", "/v1/bandits/0")
    server.create("more")


def any_json(draws, depth):
    names = ["a", "b", "a.0", "0", "id", "", "zip"]
    leaves = [0, -1, 0.5, 1e308, -1e308, 5e-324, 2**64, "", "x", "7", "2024-05-31", None, True]
    kind, size = draws.random(), draws.randrange(4)
    if depth == 0 or kind < 0.3:
        return draws.choice(leaves)
    if kind < 0.55:
        return [any_json(draws, depth - 1) for _ in range(size)]
    return {draws.choice(names): any_json(draws, depth - 1) for _ in range(size)}


def test_whatever_is_acknowledged_is_learnt(server):
    def try_bandit(seed):
        draws = random.Random(seed)
        bandit = server.create(str(seed), seed=seed, categorical=["zip"])
        taken = 0
        for _ in range(60):
            actions = [any_json(draws, 2) for _ in range(2)] if seed % 2 else ["a", "b"]
            answer = bandit.offer(actions, any_json(draws, 3))
            assert answer.status in (201, 400)
            if answer.status == 201:
                taken += 1
                bandit.reward(answer.json["id"], draws.choice([0, 1, -1e308, 1e308, 5e-324]))
            if draws.random() < 0.03:
                bandit.settle()
        return bandit, taken

    with ThreadPoolExecutor(8) as pool:
        tried = list(pool.map(try_bandit, range(24)))
    server.restart()
    assert sum(taken for _, taken in tried) > 200
    for bandit, taken in tried:
        assert bandit.settle()["learned"] == taken


def test_it_keeps_to_its_openapi_spec(serve, tmp_path):
    server = serve(key="s3cret")
    bandit = server.create(holdout=0.5)
    bandit.decide(context={"device": "phone"})
    bandit.settle()
    bandit.decide(id="visit-1")
    # A schema cannot say that ids must differ or that a feature keeps its type, so data that fits
    # it may be refused.
    options = "--checks all --exclude-checks positive_data_acceptance --seed 1 --max-examples 6"
    result = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"),
            *("--header", "Authorization: Bearer s3cret"),
            *options.split(),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr


def test_uploads_have_a_limit_of_their_own(serve):
    server = serve("--timeout-seconds", "60")
    bandit = server.create()
    head = b"PUT /v1/bandits/offers/model HTTP/1.1\r\nExpect: 100-continue\r\n"
    head += b"Content-Length: %d\r\n\r\n"
    assert exchange(server, head % (2**31 + 1)).startswith(b"HTTP/1.1 413 ")
    with server.connect() as first:
        first.sendall(head % 2**31)
        assert first.recv(100).startswith(b"HTTP/1.1 100 ")
        assert exchange(server, head % 5_000_000).startswith(b"HTTP/1.1 503 ")
        bandit.decide(context={"pad": "x" * 60_000})
    until(lambda: server.request("PUT", f"{bandit.path}/model", bytes(5_000_000)).status == 400)


def test_a_burst_of_large_requests_is_answered_in_full(server):
    """Only the first few are read ahead of the worker, which reads the rest itself."""
    bandit = server.create()
    actions = [{"id": number, "price": number / 7} for number in range(3000)]
    with ThreadPoolExecutor(40) as pool:
        answers = list(pool.map(lambda _: bandit.decide(actions), range(40)))
    assert all(answer["action"] == actions[answer["index"]] for answer in answers)
    assert bandit.decide(actions, id=answers[0]["id"]) == answers[0]
