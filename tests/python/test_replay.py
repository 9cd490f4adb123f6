"""`tailwise replay`, and through it the reader of files that every command shares."""

import csv
import datetime as dt
import gzip
import io
import json

import numpy as np
import pandas as pd
import pytest

import tailwise as tw

HEADER = ["date", "country", "visits", "revenue_a", "revenue_b"]


def orders(count=300):
    random = np.random.default_rng(1)
    for row in range(count):
        country = ["UK", "NA", "São Tomé"][random.integers(3)]
        a, b = np.round(random.lognormal([6 if country == "UK" else 3, 5]), 2).tolist()
        yield [dt.date(2024, 1, 1) + dt.timedelta(row), country, int(random.integers(9)), a, b]


def text(separator=",", header=HEADER, number=str, date=str, **options):
    out = io.StringIO()
    writer = csv.writer(out, delimiter=separator, **{"lineterminator": "\n", **options})
    writer.writerow(header)
    writer.writerows([date(d), c, v, number(a), number(b)] for d, c, v, a, b in orders())
    return out.getvalue()


@pytest.fixture
def replay(cli, tmp_path):
    def run(contents, *options):
        path = tmp_path / "o'rders [1].csv"
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        result = cli("replay", path, "--rewards", "revenue_*", "--json", *options)
        if result.exit_code == 0:
            return json.loads(result.stdout)
        assert result.exit_code == 2
        assert path.name in result.stderr
        return result.stderr

    return run


@pytest.mark.parametrize("goal", ["maximize", "minimize"])
def test_it_plays_as_a_loop_in_python_does(replay, goal):
    bandit, total = tw.Bandit(seed=5, goal=goal), 0
    for *context, a, b in orders():
        decision = bandit.choose(HEADER[3:], dict(zip(HEADER, context, strict=False)))
        bandit.learn(decision, (a, b)[decision.index])
        total += (a, b)[decision.index]
    rewards = np.array([row[3:] for row in orders()])
    best = max if goal == "maximize" else min
    result = replay(text(), "--seed", 5, "--goal", goal)
    assert (result["rounds"], result["total"]) == (300, total)
    assert result["random_total"] == pytest.approx(rewards.mean(axis=1).sum())
    assert result["best_fixed_total"] == pytest.approx(best(rewards.sum(axis=0)))


def test_it_earns_more_than_random_play(replay):
    results = [replay(text(), "--seed", seed) for seed in range(5)]
    assert np.mean([r["total"] for r in results]) > 1.2 * results[0]["random_total"]


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


def serial(date):
    return (date - dt.date(1899, 12, 30)).days


FRAME = pd.DataFrame(orders(), columns=HEADER)
SAVED = {
    "gzip": gzip.compress(text().encode()),
    "parquet": FRAME.to_parquet(),
    "gzipped parquet": gzip.compress(FRAME.to_parquet()),
    "json lines": FRAME.astype({"date": str}).to_json(orient="records", lines=True),
    "saved index": FRAME.to_csv(),
    "tabs": text("\t"),
    "decimal commas": text(";", number=lambda x: str(x).replace(".", ",")),
    "thousands points": text(";", number=german),
    "thousands commas": text(number="{:,}".format),
    "byte-order mark": "\ufeff" + text(lineterminator="\r\n"),
    "old line ends": text(lineterminator="\r"),
    "all quoted": text(quoting=csv.QUOTE_ALL),
    "title": "Orders, by day\n\n" + text(),
    "padded title": "Orders;;;;\n;;;;\n" + text(";"),
    "grouped header": ",,,Revenue,Revenue\n" + text(),
    "empty rows": text().replace("\n", "\n\n,,,,\n  \n", 9),
    "trailing separator": text().replace("\n", ",\n"),
    "spaces": text().replace(",", " , "),
    "no-break spaces": text().replace("o T", "o\u00a0T", 9),
    "capitals": text(header=[f" {name.upper()} " for name in HEADER]),
    "day first": text(date="{:%d/%m/%Y}".format),
    "month first": text(date="{0.month}/{0.day}/{0:%y} 12:00 AM".format),
    "dotted dates": text(date="{:%d.%m.%Y}".format),
    "month names": text(date="{:%d %b %Y}".format),
    "serial dates": text(date=serial),
    "serial dates with decimals": text(";", number=german, date=lambda d: f"{serial(d)},00"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(replay, form):
    assert replay(SAVED[form])["total"] == replay(text())["total"]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (text() + "\n2025-01-01,UK,1,lots,2\n", "row 301 (line 303), column 'revenue_a': 'lots'"),
        (text() + "2025-01-01,UK,1,,2\n", "column 'revenue_a': the reward is empty"),
        (text() + "2025-01-01,UK,many,1,2\n", "column 'visits': 'many' is not a number"),
        (text() + "2025-01-01,UK,inf,1,2\n", "row 301 (line 302): feature 'visits' is inf"),
        (text() + "2025-01-01,UK,1,1,234.5,2\n", "row 301 (line 302): it does not have the header"),
        (text() + "2025-01-01,UK,1,3", "it does not have the header's 5 fields"),
        (text(";") + "2025-01-01;UK;1;1,5;2\n", "another decimal mark"),
        ("revenue_a;revenue_b\n1,234;0\n", "a decimal comma or a thousands separator"),
        ("day,revenue_a,revenue_b\n01/02/2024,1,2\n", "the day or the month first"),
        ("shop,revenue_a,revenue_b\nx,1,2\ny,1,2\nTotal,2,4\n", "the last row is a total"),
        ('revenue_a,revenue_b,note\n1,2,"x\n3,4,y\n5,6,z\n', "a quote is never closed"),
        ("revenue_a,revenue_b,x,x\n1,2,3,4\n", "several columns named 'x'"),
        (text() + "45600,UK,1,1,2\n", "column 'date': '45600' is not a date"),
        (text().replace("\n", "\n,,,EUR,EUR\n", 1), "(line 2): ',,,EUR,EUR' looks like a row of"),
        ("a,b\n1,2\n", "matches no column"),
        ("revenue_a,revenue_b\n", "no rows"),
        ("", "is empty"),
        (text().encode("utf-16"), "UTF-8"),
        (gzip.compress(text().encode())[:-99], "is damaged"),
        (FRAME.to_parquet()[:-9], "cannot be read"),
    ],
    ids=lambda value: value if len(value) < 60 else "file",
)
def test_a_bad_file_gets_a_message_that_names_the_cause(replay, contents, message):
    assert message in replay(contents)


@pytest.mark.parametrize(
    ("name", "is_date"),
    [("Day", True), ("orderDate", True), ("created_at", True), ("income", False),
     ("sales_per_day", False), ("sales to date", False), ("update", False)],
)  # fmt: skip
def test_numbers_are_serial_dates_only_under_a_dates_name(replay, name, is_date):
    def total(contents):
        return replay(contents)["total"]

    header = [name, *HEADER[1:]]
    as_dates = total(text(header=header))
    assert (total(text(header=header, date=serial)) == as_dates) == is_date


def test_a_glob_reads_its_files_in_order(cli, replay, tmp_path):
    FRAME[:100].to_csv(tmp_path / "part-2", index=False)
    FRAME[100:].iloc[:, ::-1].to_parquet(tmp_path / "part-10")
    result = cli("replay", tmp_path / "part-*", "--rewards", "revenue_*", "--json")
    assert json.loads(result.stdout)["total"] == replay(text())["total"]


def test_a_missing_file_is_bad_input(cli, tmp_path):
    result = cli("replay", tmp_path / "absent.csv", "--rewards", "r*")
    assert result.exit_code == 2
    assert "absent.csv: No such file" in result.stderr


def test_real_orders_earn_more_than_the_best_department(cli, shared):
    result = cli("replay", shared / "data/retail_orders.csv.gz", "--rewards", "revenue_*", "--json")
    totals = json.loads(result.stdout)
    assert totals["rounds"] == 18_343
    assert totals["total"] > totals["best_fixed_total"] > totals["random_total"]
    assert "Context: date, month" in result.stderr
