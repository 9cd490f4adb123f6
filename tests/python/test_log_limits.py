"""Past each limit of a table or a log comes a refusal that names it."""

import gzip
import json

import pyarrow as pa
import pytest

import tailwise as tw

MEGABYTE = 2**20
HEADER = b"action,reward,x\n" + b"a,1,2\n" * 300
OURS = {"actions": [1, 2], "index": 0, "probability": 0.5, "reward": 1}
DSJSON = {"_label_cost": 1, "_label_probability": 0.5, "_labelIndex": 0, "c": {"_multi": [{}]}}


def line(record):
    return json.dumps(record).encode() + b"\n"


def swelling(path, start, filler, megabytes):
    """A small gzipped file: `start`, and then that much of `filler`."""
    member = gzip.compress(filler * (MEGABYTE // len(filler)))
    path.write_bytes(gzip.compress(start) + member * megabytes)
    return path


def learn(source):
    tw.Bandit().fit(tw.read_log(source, context="all"))


@pytest.mark.parametrize(
    ("start", "filler"),
    [
        (HEADER, b"a,1,2\n"),
        (b'{"action": 1, "reward": 1}\n', b" \n"),
        (b"PAR1", b"\0"),
        (b"1:0:0.5 | x\n", b" " * 15 + b"\n"),
    ],
    ids=["csv", "json lines", "parquet", "vw"],
)
def test_a_gzip_bomb_is_refused(tmp_path, start, filler):
    with pytest.raises(tw.InputError, match="unpacks to over 256 MB and over 200 times"):
        learn(swelling(tmp_path / "bomb.gz", start, filler, 4000))


@pytest.mark.parametrize(
    ("start", "filler", "message"),
    [
        (b"", b"x", "line 1: it is longer than 16 MB"),
        (HEADER, b"x", "line 302: it is longer than 16 MB"),
        (line(OURS) * 2, b" ", "line 3: its event is longer than 64 MB"),
        (b'{"context": "', b"x", "line 1: its event is longer than 64 MB"),
        (b"shared | s\n", b"| " + b"a" * 1021 + b"\n", "longer than 64 MB.*an empty line"),
        (HEADER + b'b,1,"2\n', b"a,1,2\n", "line 302: a quote is not closed"),
        (b'{"action": 1, "reward": 1}\n' * 30_000 + b'{"x": "', b"x", "maximum_object_size"),
    ],
    ids=["header", "row", "ours", "first", "adf", "quote", "json lines"],
)
def test_an_endless_line_is_refused(tmp_path, start, filler, message):
    with pytest.raises(tw.InputError, match=message):
        learn(swelling(tmp_path / "log.gz", start, filler, 70))


def test_quotes_in_a_large_file_are_followed(tmp_path):
    rows = b'a,1,5" disk\nb,2, "one\n""two"","\n' * 70_000 + (b"a,0," + b"x" * 2**15 + b"\n") * 600
    (tmp_path / "log").write_bytes(HEADER + rows)
    assert len(tw.read_log(tmp_path / "log")) == 300 + 140_000 + 600


def nested(depth):
    return '{"a":' * depth + "1" + "}" * depth


@pytest.mark.parametrize("depth", [40, 100_000])
@pytest.mark.parametrize(
    "record",
    [{**OURS, "context": "?"}, {**DSJSON, "x": "?"}, {"action": 1, "reward": 1, "x": "?"}],
    ids=["ours", "dsjson", "table"],
)
def test_deep_nesting_is_refused(tmp_path, record, depth):
    (tmp_path / "log").write_text(json.dumps(record).replace('"?"', nested(depth)))
    with pytest.raises(tw.InputError, match=r"nested more than 32 deep|maximum recursion depth"):
        learn(tmp_path / "log")


def test_too_many_columns_are_refused(tmp_path):
    names = ["action", "reward", *(f"x{j}" for j in range(19_999))]
    (tmp_path / "csv").write_text(",".join(names) + "\n" + ",".join("1" * len(names)))
    (tmp_path / "jsonl").write_bytes(line(dict.fromkeys(names, 1)))
    table = pa.table([pa.array([1])] * len(names), names=names)
    for source in tmp_path / "csv", tmp_path / "jsonl", table:
        with pytest.raises(tw.InputError, match="20001 columns; the limit is 20000"):
            tw.read_log(source)
    with pytest.raises(tw.InputError, match="limit of 10000 values"):
        learn(table.select(range(10_003)))


def test_too_many_actions_are_refused(tmp_path):
    many = 1_000_001
    for source in (
        b"%d:0:0.5 | x\n" % many,
        b"shared | s\n" + b"| a\n" * many,
        line({**OURS, "actions": None, "probabilities": [0] * many}),
        line({**DSJSON, "c": {"_multi": [{}] * many}}),
        pa.table({"action": pa.arange(0, many), "reward": pa.repeat(0, many)}),
    ):
        if isinstance(source, bytes):
            (tmp_path / "log").write_bytes(source)
            source = tmp_path / "log"
        with pytest.raises(tw.InputError, match="1000000"):
            tw.read_log(source)
