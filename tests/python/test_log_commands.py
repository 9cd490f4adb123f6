"""`tailwise train`, `choose` and `evaluate`, and the report."""

import io
import json
import shutil

import pandas as pd
import pytest

import tailwise as tw
from campaigns import COLUMNS, campaign

NAMES = ["--action", "offer", "--reward", "spend", "--probability", "p"]


@pytest.fixture
def folder(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    campaign().to_csv("log.csv", index=False)
    campaign(500, seed=1).to_csv("later.csv", index=False)
    result = cli("train", "log.csv", *NAMES, "--context", "device,vis*", "-o", "m.tw", "--json")
    assert json.loads(result.stdout)["context"] == ["device", "visits"]
    return tmp_path


def test_choose_gives_the_librarys_decisions(cli, folder):
    visitors = campaign(200, seed=2)[["visits", "device"]]
    saved = visitors.rename(columns=str.upper).assign(Action="kept", user="007")
    saved.to_csv("visitors.csv", sep=";", decimal=",", index=False)
    printed = cli("choose", "m.tw", "visitors.csv", "--seed", 3).stdout
    chosen = pd.read_csv(io.StringIO(printed), dtype={"user": str})
    bandit = tw.load("m.tw")
    bandit.reseed(3)
    decisions = bandit.choose_many(["coupon", "nothing", "shipping"], visitors)
    assert chosen.action.tolist() == [d.action for d in decisions]
    assert chosen.probability.tolist() == pytest.approx([d.probability for d in decisions])
    assert (chosen.action[visitors.device == "phone"] == "coupon").mean() > 0.9
    assert chosen.loc[0, ["input_Action", "user"]].tolist() == ["kept", "007"]
    for name, read in ("out.parquet", pd.read_parquet), ("out.csv.gz", pd.read_csv):
        result = cli("choose", "m.tw", "visitors.csv", "--seed", 3, "--output", name, "--json")
        assert json.loads(result.stdout)["rows"] == 200
        assert read(name).action.tolist() == chosen.action.tolist()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (",-,\nphone,3,9\n", "row 1 (line 2): ',-,' looks like a row of units"),
        (",,kg\nphone,3,9\n", "row 1 (line 2): ',,kg' looks like a row of units"),
        ("watch,1,9\nPHONE,3,9\n", "it has 'PHONE' where the bandit has learnt 'phone'"),
    ],
)
def test_choose_refuses_what_it_would_misread(cli, folder, rows, message):
    (folder / "visitors.csv").write_text("device,visits,weight\n" + rows)
    result = cli("choose", "m.tw", "visitors.csv")
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize("first", ["NA,NA", ",NA", "phone,-", "watch,"])
def test_choose_keeps_a_first_row_with_missing_values(cli, folder, first):
    (folder / "visitors.csv").write_text(f"device,visits\n{first}\nphone,3\n")
    assert len(cli("choose", "m.tw", "visitors.csv").stdout.splitlines()) == 3


def test_evaluate_gives_the_librarys_result(cli, folder):
    log = tw.read_log("later.csv", **COLUMNS, context="all")
    for words, result in [
        (["--always", "coupon"], tw.evaluate(log, tw.always("coupon"))),
        (
            ["--model", "m.tw", "--baseline-uniform"],
            tw.evaluate(log, tw.load("m.tw"), tw.uniform()),
        ),
        (["--backtest", "--context", "all"], tw.backtest(log, tw.Bandit(seed=0))),
    ]:
        printed = json.loads(cli("evaluate", "later.csv", *NAMES, *words, "--json").stdout)
        assert printed == json.loads(json.dumps(result.to_dict()))
        assert printed["verdict"] == "better"
    assert "is better than" in cli("evaluate", "later.csv", *NAMES, "--always", "coupon").stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["choose", "m.tw", "lacking.csv", "-o", "out"], "'visits', which lacking.csv lacks"),
        (["choose", "log.csv", "log.csv", "-o", "out"], "model"),
        (["choose", "m.tw", "log.csv", "-o", "m.tw"], "also an input"),
        (["train", "log.csv", *NAMES, "-o", "out"], "'device', 'visits'"),
        (["train", "log.csv", *NAMES, "--context", "all", "-o", "log.csv"], "also an input"),
        (["evaluate", "log.csv", *NAMES], "one policy"),
        (["evaluate", "log.csv", *NAMES, "--model", "m.tw"], "backtest"),
        (["evaluate", "log.csv", *NAMES, "--uniform", "--report", "no/out"], "cannot be written"),
    ],
)
def test_bad_input_exits_with_2(cli, folder, words, message):
    (folder / "lacking.csv").write_text("device\nphone\n")
    result = cli(*words)
    assert result.exit_code == 2
    assert message in result.stderr
    assert not (folder / "out").exists()


def test_names_stay_text_in_a_spreadsheet(cli, folder):
    (folder / "in.csv").write_text("device,visits,=head\nphone,-1.5,@cell\n")
    printed = cli("choose", "m.tw", "in.csv", "--actions", "=1+1").stdout.splitlines()
    assert printed[0].startswith("device,visits,'=head,action")
    assert printed[1].startswith("phone,-1.5,'@cell,'=1+1,1.0")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_report_in_a_browser(cli, folder):
    from playwright.sync_api import sync_playwright

    markup = '<img src=x onerror="document.title=1">'
    frame = campaign().replace({"coupon": markup, "phone": "</td><b>phone"})
    frame.rename(columns={"device": "<i>device"}).to_csv("odd.csv", index=False)
    words = ["--always", markup, "--baseline", "nothing", "--context", "all", "--json"]
    result = json.loads(cli("evaluate", "odd.csv", *NAMES, *words, "--report", "r.html").stdout)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((folder / "r.html").as_uri())
        assert requests == [(folder / "r.html").as_uri()]
        assert f"'{markup}' is better than always choosing 'nothing'" in page.inner_text("h1")
        assert f"{result['lift_interval'][0]:+.3g} to" in page.inner_text("#values")
        assert "<i>device" in page.inner_text("#segments")
        assert "</td><b>phone" in page.inner_text("#segments")
        assert page.locator("img, i, script, td b").count() == 0
        assert page.locator("#tail rect").count() == 100
        page.set_viewport_size({"width": 400, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == 400


def test_choose_offers_every_id_that_the_model_knows(cli, tmp_path):
    ids = 1050  # more than a summary lists
    log, model = tmp_path / "log.csv", tmp_path / "model.tw"
    log.write_text("action,reward\n" + "".join(f"a{k},{k % 3}\n" for k in range(ids)))
    assert cli("train", log, "--output", model).exit_code == 0
    result = cli("choose", model, log, "--output", tmp_path / "chosen.csv", "--json")
    assert len(json.loads(result.stdout)["chosen"]) == ids
