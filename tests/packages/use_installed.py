"""Runs the demo, an evaluation and the server of the tailwise that this Python has installed.

The arguments, if any, are an emulator to run them under. It writes to the current folder.
"""

import json
import subprocess
import sys
from pathlib import Path
from urllib.request import Request, urlopen

import tailwise

EMULATOR = sys.argv[1:]
PACKAGE = Path(tailwise.__file__).parent
COMMAND = [str(Path(sys.executable).with_name("tailwise"))]
SERVER = [*COMMAND, "serve"]
if EMULATOR:  # which runs only machine code, and would not follow the command into the server
    COMMAND, SERVER = (
        [*EMULATOR, sys.executable, *COMMAND],
        [*EMULATOR, PACKAGE / "tailwise-server"],
    )


def run(words):
    return json.loads(subprocess.check_output([*COMMAND, *words.split(), "--json"]))


def demo():
    ours, _, even = run("demo --visitors 4000 --runs 2 --plot demo.png")["learners"]
    assert ours["revenue_per_visitor"] > even["revenue_per_visitor"]
    assert Path("demo.png").read_bytes().startswith(b"\x89PNG")


def evaluate_served_log():
    assert run("evaluate served.jsonl --always coupon --baseline nothing")["lift"] > 3


def evaluate_table():
    rows = (f"coupon,{2 + n % 3},0.5\nnothing,{n % 3},0.5\n" for n in range(300))
    Path("log.csv").write_text("offer,spend,p\n" + "".join(rows))
    result = run(
        "evaluate log.csv --action offer --reward spend --probability p --always coupon "
        "--report report.html"
    )
    assert (round(result["value"], 6), result["verdict"]) == (3, "better")
    assert "coupon" in Path("report.html").read_text()


def serving(port):
    def call(method, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        with urlopen(Request(f"http://127.0.0.1:{port}{path}", data, method=method)) as answer:
            return answer.read()

    bandit = "/v1/bandits/offers"
    call("PUT", bandit, {"seed": 0})
    for n in range(200):
        offer = {"id": str(n), "actions": ["coupon", "nothing"], "context": {"visits": n % 7}}
        index = json.loads(call("POST", f"{bandit}/decisions", offer))["index"]
        call("POST", f"{bandit}/decisions/{n}/rewards", {"value": n % 3 + 5 * (index == 0)})
    call("PATCH", bandit, {"reward_wait_seconds": 0.001})
    while json.loads(call("GET", bandit))["pending"]:
        pass
    model = tailwise.from_bytes(call("GET", f"{bandit}/model"))
    assert model.probabilities(["coupon", "nothing"], {"visits": 3})[0] > 0.8
    Path("served.jsonl").write_bytes(call("GET", f"{bandit}/log"))
    assert b"<html" in call("GET", "/")


def server():
    words = [*SERVER, "--data", "bandits", "--port", "0", "--json"]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
        try:
            serving(json.loads(process.stdout.readline())["port"])
        finally:
            process.terminate()
    assert process.returncode == 0


assert PACKAGE.is_relative_to(sys.prefix), f"{PACKAGE} is not an installed copy"
ask = "import tailwise; print(tailwise.kernel_level(), end='')"
level = subprocess.check_output([*EMULATOR, sys.executable, "-c", ask], text=True)
demo()
server()
evaluate_served_log()
if not (EMULATOR and level == "baseline"):  # DuckDB's own wheel, which reads tables, needs AVX2
    evaluate_table()
print(level)
