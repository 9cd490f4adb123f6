"""A store that a release wrote opens whole. `released/README.md` describes it."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from serving import Served, Server

import tailwise as tw

FOLDER = Path(__file__).parents[1] / "released" / "format1"


def test_format_1_keeps_its_log_its_model_and_its_pending_decisions(tmp_path):
    facts = json.loads((FOLDER / "facts.json").read_text())["store"]
    for packed in (FOLDER / "store").iterdir():
        (tmp_path / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
    server = Server(tmp_path)
    try:
        offers = Served(server, "offers")
        assert facts["counts"].items() <= offers.get().json.items()
        assert sum(line["reward"] for line in offers.log()) == pytest.approx(facts["total"])
        model = tw.from_bytes(offers.get("/model").body)
        expected = [model.choose(["a", "b", "c"], c).expected for c in facts["contexts"]]
        # A third of its 300 rewards came after the snapshot, and today's learner takes those.
        assert np.abs(np.array(expected) / facts["expected"] - 1).mean() < 0.03
        assert Served(server, "routes").decision("only")["status"] == "pending"

        assert offers.decision("pending0")["reward"] is not None
        assert offers.reward("pending1", 12.5) == 204
        assert offers.settle()["learned"] == 320
        server.restart()
        assert offers.decision("pending1")["reward"] == 12.5
        assert tw.from_bytes(offers.get("/model").body).learned == 320
    finally:
        server.stop()
