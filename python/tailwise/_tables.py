"""Tables in memory as Arrow streams, which the extension reads in place."""

from __future__ import annotations

import importlib.util
import reprlib
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from tailwise._core import InputError, threads
from tailwise._plain import is_instance

if TYPE_CHECKING:
    import duckdb

# What pandas infers for the object columns that have one Arrow type.
_UNIFORM = {"boolean", "date", "empty", "floating", "string"}


class Part(Protocol):
    """A file or a table in memory, as the extension's table reader sees it."""

    name: str
    columns: list[str]
    separator: str

    def open(self, positions: list[int]) -> object:
        """An Arrow stream of these columns."""

    def where(self, row: int) -> str:
        """A row, counted from 0, as an error names it."""


def connect() -> duckdb.DuckDBPyConnection:
    """A DuckDB that is silent, fetches no extensions and leaves no files."""
    import duckdb

    connection = duckdb.connect(
        config={"autoinstall_known_extensions": False, "temp_directory": "", "threads": threads()}
    )
    connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
    return connection


def _mixed_columns(frame: Any) -> list[int]:
    from pandas.api.types import infer_dtype

    return [
        position
        for position, dtype in enumerate(frame.dtypes)
        if dtype.kind == "O"
        and (dtype.name == "object" or dtype.name.startswith(("period", "interval", "Sparse")))
        and infer_dtype(frame.iloc[:, position]) not in _UNIFORM
    ]


def _from_pandas(frame: Any) -> object:
    """The index is left out: it is no feature."""
    names = [str(name) for name in frame.columns]
    if len(set(names)) < len(names):
        raise InputError(
            f"a table has the columns {reprlib.repr(names)}; rename the repeated ones."
        )
    if importlib.util.find_spec("pyarrow") is None:
        return connect().from_df(frame.set_axis(names, axis=1))
    import pyarrow as pa

    # Not the Series: pyarrow asks one for attributes in a way that swallows a Ctrl-C.
    columns = [c.to_numpy() if isinstance(c.dtype, np.dtype) else c.array for _, c in frame.items()]
    try:
        arrays = [pa.array(column, from_pandas=True) for column in columns]
    except (pa.ArrowException, TypeError, OverflowError) as error:
        raise InputError(f"a column has no single type ({error}). Convert it.") from None
    return pa.table(arrays, names=names)


def is_table(value: object) -> bool:
    if is_instance(value, "pandas", "DataFrame") or is_instance(value, "polars", "LazyFrame"):
        return True
    has_columns = hasattr(value, "columns") or hasattr(value, "schema")
    return has_columns and hasattr(value, "__arrow_c_stream__")


def arrow_stream(table: Any) -> object | None:
    """None for what is no table, and for a pandas table that must be read cell by cell."""
    if is_instance(table, "pandas", "DataFrame"):
        return None if table.shape[1] == 0 or _mixed_columns(table) else _from_pandas(table)
    if is_instance(table, "polars", "LazyFrame"):
        table = table.collect()
    return table if is_table(table) else None


class MemoryPart:
    """A pandas, Polars or Arrow table."""

    name = "the table"
    separator = ""

    def __init__(self, table: Any) -> None:
        if is_instance(table, "pandas", "DataFrame"):
            self._table = table.copy(deep=False)
        elif (stream := arrow_stream(table)) is None:
            raise InputError(
                f"source is {reprlib.repr(table)}; "
                "it must be a path, a glob, or a pandas, Polars or Arrow table."
            )
        elif hasattr(stream, "column_names") or is_instance(stream, "polars", "DataFrame"):
            self._table = stream
        else:  # a stream that can be read only once
            self._table = connect().from_arrow(stream).to_arrow_table()
        names = getattr(self._table, "column_names", None) or self._table.columns
        self.columns = [str(name) for name in names]

    def open(self, positions: list[int]) -> object:
        if is_instance(self._table, "polars", "DataFrame"):
            return self._table[:, positions]
        if not is_instance(self._table, "pandas", "DataFrame"):
            return self._table.select(positions)
        frame = self._table.iloc[:, positions].set_axis(range(len(positions)), axis=1)
        for position in _mixed_columns(frame):
            cells = frame[position]
            if not cells.map(lambda cell: isinstance(cell, dict | list | np.ndarray)).any():
                frame[position] = cells.astype(str).where(cells.notna(), None)
        return _from_pandas(frame)

    def where(self, row: int) -> str:
        return f"the table, row {row + 1} (position {row})"
