"""Writes a table's rows together with the decisions for them."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import duckdb
from numpy.typing import NDArray

from tailwise._file_tables import FilePart, identifier, literal
from tailwise._tables import connect

# A spreadsheet runs a cell that starts like this, unless it is a plain number.
_FORMULA = r"^\s*[-+=@]|^[\t\r]"
_NUMBER = r"\s*[-+]?[\d.,]*([eE][-+]?\d+)?\s*"


def _as_text(text: str) -> str:
    is_formula = re.search(_FORMULA, text) and not re.fullmatch(_NUMBER, text, re.ASCII)
    return "'" + text if is_formula else text


def _cell_as_text(cell: str) -> str:
    """`_as_text` in SQL. Letters sort after all of those characters, so most cells are quick."""
    return f"""CASE WHEN {cell} < 'A' AND regexp_matches({cell}, {literal(_FORMULA)})
        AND NOT regexp_full_match({cell}, {literal(_NUMBER)}) THEN '''' || {cell}
        ELSE nullif({cell}, '') END"""


def write_table(
    parts: Sequence[FilePart],
    ids: Sequence[str],
    index: NDArray[Any],
    added: Mapping[str, NDArray[Any]],
    path: Path,
) -> None:
    """Each row gains the `action` that `index` picks, and `added`. The file appears whole."""
    ours = {"action", *added}
    is_parquet = path.suffix.lower() == ".parquet"
    database = connect()
    # Its search for them takes time in the square of the number of columns.
    database.execute("SET disabled_optimizers = 'common_subexpressions'")
    database.register("decisions", {"index": index, **added})
    rows = database.sql(" UNION ALL BY NAME ".join(f"({part.select_all()})" for part in parts))
    rows.create_view("rows")

    cells = []
    for name, kind in zip(rows.columns, rows.types, strict=True):
        cell = f"rows.{identifier(name)}"
        label = f"input_{name}" if name.lower() in ours else name
        if not is_parquet:
            cell = _cell_as_text(cell) if str(kind) == "VARCHAR" else cell
            label = _as_text(label)
        cells.append(f"{cell} AS {identifier(label)}")
    cells += ["($ids)[decisions.index + 1] AS action", *(f"decisions.{name}" for name in added)]
    separator = "\t" if ".tsv" in path.name.lower() else ","
    form = "FORMAT parquet" if is_parquet else f"FORMAT csv, HEADER, DELIMITER '{separator}'"
    with tempfile.TemporaryDirectory(dir=path.absolute().parent, prefix=".tailwise-") as folder:
        draft = Path(folder, path.name.lower()).absolute()  # DuckDB compresses by the suffix
        try:
            database.execute(
                f"""COPY (SELECT {", ".join(cells)} FROM rows POSITIONAL JOIN decisions)
                    TO {literal(str(draft))} ({form})""",
                {"ids": list(ids) if is_parquet else [_as_text(id) for id in ids]},
            )
        except duckdb.Error as error:
            raise OSError(f"{path} cannot be written: {error}") from None
        draft.replace(path)
