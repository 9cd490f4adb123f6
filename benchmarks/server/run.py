"""The server's benchmarks, on loopback. Each prints Markdown. `speed` and `endurance` need wrk, and
`speed` also `pip install fastapi uvicorn[standard] orjson vowpalwabbit`.

    python benchmarks/server/run.py speed      # beside FastAPI around Vowpal Wabbit; two minutes
    python benchmarks/server/run.py endurance  # ten million decisions; needs 6 GB of disk
    python benchmarks/server/run.py kills      # 100 times kill -9 under load

The store goes in a temporary folder under the current one, since /tmp may not be a disk.
"""

import argparse
import contextlib
import json
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

from shapes import OTHERS, USUAL

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parents[1] / "tests/python/server"))

from killing import kill_under_load  # noqa: E402
from serving import Server, until  # noqa: E402

SECONDS = 4
OPEN, SHORT = 600, 0.25  # waits, in seconds


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def print_heading(*cells):
    print_row(*cells)
    print("|---" * len(cells) + "|")


def wrk(url, shape, mode="", seconds=SECONDS, connections=None):
    """Sends the shape's requests as fast as they are answered. load.lua explains `mode`."""
    url += "/personalizer/v1.0/rank" if shape.personalizer else "/v1/bandits/offers/decisions"
    options = f"-t1 -c{connections or shape.connections} -d{seconds}s --timeout 60s".split()
    with tempfile.NamedTemporaryFile("w") as bodies:
        bodies.writelines(json.dumps(body) + "\n" for body in shape.bodies())
        bodies.flush()
        command = ["wrk", *options, "-s", HERE / "load.lua", url, "--", bodies.name, str(mode)]
        result = json.loads(subprocess.check_output(command).splitlines()[-1])
    assert result["errors"] == 0, result
    return result | {"rate": result["count"] / result["seconds"]}


@contextlib.contextmanager
def peer(app, workers=1):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--port {port} --workers {workers} --no-access-log --log-level warning"
    command = [sys.executable, "-m", "uvicorn", f"peer:{app}", *options.split()]

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, cwd=HERE) as process:
        try:
            until(listening)
            time.sleep(workers)  # for every worker to start
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


@contextlib.contextmanager
def fresh_server():
    with tempfile.TemporaryDirectory(dir=".") as folder:
        server = Server(Path(folder))
        try:
            yield server
        finally:
            server.stop()


def warm_start(server, shape, wait_seconds):
    name = "personalizer" if shape.personalizer else "offers"
    bandit = server.create(name, reward_wait_seconds=wait_seconds, **shape.options)
    server.expect(204, "PUT", f"{bandit.path}/model", shape.trained_model().to_bytes())
    return bandit


def time_tailwise(shape, wait_seconds, mode="", **more):
    with fresh_server() as server:
        bandit = warm_start(server, shape, wait_seconds)
        result = wrk(server.url, shape, mode, **more)
        state = bandit.get().json
    if mode == "rewards":
        result["rate"] /= 1.1  # only decisions count
    assert state["decisions"] >= 0.999 * result["rate"] * result["seconds"]
    # Learning must keep pace, and not be left for later.
    assert state["pending"] <= 1.5 * wait_seconds * result["rate"] + 1000, state["pending"]
    return result


def latencies(result):
    return (f"{result[key]:,.1f}" for key in ("mean", "p99", "slowest"))


def speed():
    peers = {}
    with peer("usual") as url:
        for shape in (USUAL, *OTHERS):
            peers[shape.name] = wrk(url, shape)
            urllib.request.urlopen(f"{url}/docs").close()  # waits out the requests that wrk left

    def show(name, result):
        ratio = result["rate"] / peers[USUAL.name]["rate"]
        print_row(name, f"{result['rate']:,.0f}", f"{ratio:.1f}", *latencies(result))
        return result

    print_heading(USUAL.name, "decisions a second", "ratio", "mean, ms", "p99, ms", "slowest, ms")
    show("FastAPI and Vowpal Wabbit, with a Pydantic body", peers[USUAL.name])
    with peer("tuned") as url:
        show("the same, tuned: no checks, orjson", wrk(url, USUAL))
    with peer("tuned", workers=2) as url:
        show("the same, tuned, in two processes with a model each", wrk(url, USUAL))
    show("tailwise, waits still open", time_tailwise(USUAL, OPEN))
    show("the same, with the caller's random ids", time_tailwise(USUAL, OPEN, "ids"))
    full = show("tailwise, learning as fast as it decides", time_tailwise(USUAL, SHORT))
    # A connection's pause and its request together take twice as long as a request did.
    show("the same, at half load", time_tailwise(USUAL, SHORT, 1.5 * full["mean"]))
    show("the same, over one connection", time_tailwise(USUAL, SHORT, connections=1))
    show(
        "the same, with the caller's ids and a reward for one in ten",
        time_tailwise(USUAL, SHORT, "rewards"),
    )

    print()
    print_heading(
        "learning as fast as it decides",
        *("peer", "tailwise", "ratio", "mean, ms", "p99, ms", "slowest, ms", "peer's slowest, ms"),
    )
    for shape in OTHERS:
        own, other = time_tailwise(shape, SHORT), peers[shape.name]
        rates = f"{other['rate']:,.0f}", f"{own['rate']:,.0f}", f"{own['rate'] / other['rate']:.1f}"
        print_row(shape.name, *rates, *latencies(own), f"{other['slowest']:,.1f}")


def endurance():
    print_heading("decisions", "a second", "slowest, ms", "peak MB", "store MB")
    with fresh_server() as server:
        bandit = warm_start(server, USUAL, 5)
        decisions = 0
        while decisions < 10_000_000:
            result = wrk(server.url, USUAL, "ids", seconds=20)
            decisions = bandit.get().json["decisions"]
            size = sum(path.stat().st_size for path in server.folder.iterdir())
            figures = (
                decisions,
                result["rate"],
                result["slowest"],
                server.memory() / 1e6,
                size / 1e6,
            )
            print_row(*(f"{figure:,.0f}" for figure in figures))
        started = time.perf_counter()
        server.restart()
        print(f"\nA restart after `kill -9` took {time.perf_counter() - started:.2f} s.")
        assert bandit.get().json["decisions"] == decisions


def kills():
    with fresh_server() as server:
        decisions, rewards, restarts = kill_under_load(server, kills=100)
    print(f"100 kills: {decisions:,} decisions and {rewards:,} rewards acknowledged, none lost;")
    print(f"the model equals a replay of the log; the longest restart took {max(restarts):.2f} s")


def main():
    jobs = {job.__name__: job for job in (speed, endurance, kills)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("job", choices=jobs)
    jobs[parser.parse_args().job]()


if __name__ == "__main__":
    main()
