"""The folders are those of docs/architecture.md, and includes point up its table."""

import ast
import graphlib
import os
import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def faults(root):
    page = (root / "docs/architecture.md").read_text()
    rows = re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", page, re.MULTILINE)
    source, public = root / "src", root / "include/tailwise"
    rank = {source / folder: place for place, (folder, _) in enumerate(rows)}
    for place, (_, headers) in enumerate(rows):
        rank |= {public / name: place for name in re.findall(r"`(.+?)`", headers)}
    if strays := rank.keys() ^ {*source.iterdir(), *public.iterdir()}:
        return [f"the page and the tree differ in {path.relative_to(root)}" for path in strays]

    def rank_of(path):
        return next(rank[each] for each in (path, *path.parents) if each in rank)

    found = []
    for path in [*source.rglob("*.?pp"), *public.iterdir()]:
        for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(), re.MULTILINE):
            places = (
                Path(os.path.normpath(base / name)) for base in (path.parent, source, public.parent)
            )
            target = next(filter(Path.is_file, places), None)
            if target is None:
                continue
            leaks = path.parent == public and target.parent != public
            if leaks or rank_of(target) > rank_of(path):
                found.append(f"{path.relative_to(root)} includes {name}")
    return found


def test_includes_point_one_way():
    assert faults(ROOT) == []


@pytest.mark.parametrize(
    ("path", "name", "fault"),
    [
        ("src/base/new.cpp", '"linalg/matrix.hpp"', "includes linalg/matrix.hpp"),
        ("src/base/new.cpp", '"../linalg/matrix.hpp"', "includes ../linalg/matrix.hpp"),
        ("src/model/new.cpp", "<tailwise/bandit.hpp>", "includes tailwise/bandit.hpp"),
        ("include/tailwise/bandit.hpp", '"base/check.hpp"', "includes base/check.hpp"),
        ("src/extra/new.cpp", "<vector>", "differ in src/extra"),
    ],
)
def test_a_violation_is_found(tmp_path, path, name, fault):
    for folder in ("docs", "include", "src"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / path).parent.mkdir(exist_ok=True)
    (tmp_path / path).write_text(f"#include {name}\n")
    (found,) = faults(tmp_path)
    assert found.endswith(fault)


def test_the_python_package_has_no_import_circle():
    package = ROOT / "python"
    paths = {
        ".".join(path.relative_to(package).with_suffix("").parts).removesuffix(".__init__"): path
        for path in package.rglob("*.py")
    }

    def imported(path):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                for name in (f"{node.module}.{alias.name}" for alias in node.names):
                    yield name if name in paths or name == "tailwise._core" else node.module

    graph = {module: set(imported(path)) for module, path in paths.items()}
    assert {name for name in graph if any(n.startswith("tailwise.cli") for n in graph[name])} <= {
        name for name in graph if name.startswith(("tailwise.cli", "tailwise.__main__"))
    }
    assert paths.keys() <= {*graphlib.TopologicalSorter(graph).static_order()}
