import re
import runpy
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/new_algorithm/compare.py"


def test_clipping_wins_where_outliers_are_noise_and_loses_where_they_are_the_reward(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    assert re.findall(r"(\w+) wins", capsys.readouterr().out) == ["ClippedUCB", "CRTM"]
    assert (tmp_path / "regret.png").read_bytes().startswith(b"\x89PNG")
