"""Runs the code in the manual. docs/architecture.md says which blocks run, and how."""

import contextlib
import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import Request, urlopen

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

import tailwise as tw
from campaigns import MEANS, OFFERS, campaign

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
LIBRARY = Path(os.environ.get("TAILWISE_LIBRARY", ROOT / "build/python/libtailwise.a"))
NOT_RUN = re.compile(r"(#|//) not run by the tests", re.IGNORECASE)
OWN_SCRIPT = re.compile(r"^(?:python3? )?((?:scripts|benchmarks|examples)/\S+).*", re.MULTILINE)

# `tailwise serve` goes to the background, in place of the last one, and is waited for.
SHELL = r"""
set -euo pipefail
curl() { command curl --fail-with-body --silent --show-error "$@"; }
tailwise() {
  if [[ $1 != serve ]]; then "$PYTHON" -m tailwise "$@"; return; fi
  healthy() { curl -o /dev/null "localhost:$PORT/healthz" 2>/dev/null; }
  if [[ -f server.pid ]]; then kill "$(<server.pid)"; while healthy; do sleep 0.05; done; fi
  "$PYTHON" -m tailwise "$@" --port "$PORT" &
  echo $! >server.pid
  until healthy; do kill -0 $!; sleep 0.05; done
}
"""


def write_files(folder):
    """What the manual takes its reader to have."""
    log = campaign(1500)
    for name in ("campaign", "log", "last_month"):
        log.to_csv(folder / f"{name}.csv", index=False)
    campaign(1500, seed=1).to_csv(folder / "this_month.csv", index=False)
    visitors = log[["device", "visits"]]
    visitors.to_csv(folder / "visitors.csv", index=False)
    revenue = MEANS[log.device].T.to_numpy() * np.random.default_rng(0).lognormal(size=(1500, 3))
    orders = visitors.join(pd.DataFrame(revenue, columns=OFFERS).add_prefix("revenue_"))
    for name in ("orders.csv", "orders.csv.gz"):
        orders.to_csv(folder / name, index=False)
    (folder / "products.csv").write_text("id,price,brand\nkettle,30,Ash\ntoaster,45,Elm\n")
    for name in ("etc/tailwise", "var/lib", "backup"):
        (folder / name).mkdir(parents=True)
    (folder / "etc/tailwise/key").write_text("a-key-for-the-tests")


class Reader:
    """Follows one page, in a folder and with a port of its own."""

    def __init__(self, folder, cleanup):
        self.folder, self.cleanup, self.names = folder, cleanup, {}
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def follow(self, text, page="a page"):
        for block in MarkdownIt().parse(text):
            if block.type not in ("fence", "code_block") or NOT_RUN.search(block.content):
                continue
            language = block.info if block.type == "fence" else "sh"
            run = {"python": self.python, "sh": self.shell, "cpp": self.cpp}.get(language)
            if run:
                print(f"== {page}, line {block.map[0] + 1}")
                run(self.confine(block.content))
            else:
                assert language in ("cmake", "json", "nginx", "text"), f"{page}: name the language"

    def confine(self, code):
        assert not re.search(r"://(?!localhost:|127\.0\.0\.1:)", code), "it would leave loopback"
        code = re.sub(r"(localhost|127\.0\.0\.1):\d+", f"localhost:{self.port}", code)
        return re.sub(r"(?<![\w.}])/(?=(etc|var|backup)/)", f"{self.folder}/", code)

    def python(self, code):
        if "pyspark" in code:  # whose Java process would keep the folder in which it first started
            pytest.importorskip("pyspark")
            (self.folder / "job.py").write_text(code)
            self.bash('"$PYTHON" job.py')
        else:
            with contextlib.chdir(self.folder):
                exec(code, self.names)

    def cpp(self, code):
        if not LIBRARY.exists():
            pytest.skip("needs the library that scripts/test builds, or TAILWISE_LIBRARY")
        (self.folder / "main.cpp").write_text(code)
        self.bash(f"c++ -std=c++20 -Wall -Werror -I'{ROOT}/include' main.cpp '{LIBRARY}'; ./a.out")

    def shell(self, code):
        assert not re.search(r"\b(apt|pip|sudo)\b", code), "mark it: # not run by the tests"
        for script in OWN_SCRIPT.findall(code):
            assert (ROOT / script).exists()
        if re.search(r"/v1/bandits/\S+/log\b", code):
            self.let_traffic_pass()
        code = re.sub(r"(tailwise serve.*) --port \d+", r"\1", OWN_SCRIPT.sub("", code))
        self.bash(re.sub(r"(tailwise serve[^#\n]*)&", r"\1", code))

    def bash(self, code):
        more = {"PYTHON": sys.executable, "PORT": str(self.port)}
        more["PYTHONPATH"] = str(Path(tw.__file__).parents[1])
        process = subprocess.Popen(
            ["bash", "-c", SHELL + code], cwd=self.folder, env=os.environ | more, process_group=0
        )
        self.cleanup.callback(stop_group, process.pid)
        assert process.wait(200) == 0, code

    def let_traffic_pass(self):
        """Gives each bandit on the server some settled decisions, so that it has a log."""

        def call(method, path, body=None):
            url = f"http://localhost:{self.port}/v1/bandits{path}"
            with urlopen(Request(url, body and json.dumps(body).encode(), method=method)) as answer:
                return json.loads(answer.read() or "null")

        for bandit in call("GET", "")["bandits"]:
            path = f"/{bandit['name']}"
            for number, device in enumerate(["phone", "desktop"] * 30):
                offer = {"id": str(number), "actions": OFFERS, "context": {"device": device}}
                action = call("POST", f"{path}/decisions", offer)["action"]
                call("POST", f"{path}/decisions/{number}/rewards", {"value": MEANS[device][action]})
            call("PATCH", path, {"reward_wait_seconds": 0.001})
            while call("GET", path)["pending"]:
                time.sleep(0.01)


def stop_group(group):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)


@pytest.fixture
def reader(tmp_path, monkeypatch):
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    spark = "--master local[1] --conf spark.ui.enabled=false pyspark-shell"
    monkeypatch.setenv("PYSPARK_SUBMIT_ARGS", spark)
    monkeypatch.delenv("TAILWISE_API_KEY", raising=False)
    write_files(tmp_path)
    with contextlib.ExitStack() as cleanup:
        yield Reader(tmp_path, cleanup)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_code_on_each_page_runs(reader, page):
    reader.follow(page.read_text(), page.name)


@pytest.mark.parametrize(
    "text",
    [
        "```python\nimport tailwise as tw\ntw.Bandit().pick(['a'])\n```",
        "    tailwise replay orders.csv --reward-columns x\n    true",
        "```sh\ntailwise serve --data bandits &\ncurl localhost:8080/v1/nothing\n```",
        "    scripts/nothing",
        "```pyhton\npass\n```",
    ],
)
def test_a_wrong_snippet_fails(reader, text):
    with pytest.raises((AssertionError, AttributeError)):
        reader.follow(text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / (target or page.name)
        assert path.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
