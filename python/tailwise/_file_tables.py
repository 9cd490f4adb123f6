"""Files as Arrow streams, through DuckDB. The extension gives a CSV file's text its types."""

from __future__ import annotations

import glob
import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import duckdb

from tailwise._core import InputError, check_width
from tailwise._csv_form import (
    check_row_lengths,
    find_header,
    find_separator,
    head_lines,
    holds_units,
    read_records,
)
from tailwise._files import LONGEST_LINE, File
from tailwise._tables import connect

_TOTALS = ("Total", "TOTAL", "total", "Totals", "Total:", "Grand Total", "Grand total", "Sum")


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class FilePart:
    """Parquet or JSON Lines."""

    separator = ""

    def __init__(self, file: File, database: duckdb.DuckDBPyConnection) -> None:
        self.name = file.name
        self._file, self._database = file, database
        self._path = literal(glob.escape(str(file.path)))
        self._options = f"compression = '{'gzip' if file.gzipped else 'uncompressed'}'"
        self.columns: list[str] = []
        self._source = self._describe()

    def _describe(self) -> str:
        """Sets the columns, and returns what follows FROM."""
        if self._file.is_parquet:
            source = f"read_parquet({self._path})"
            self.columns = self._query(f"FROM {source}").columns
            return source
        if self._file.gzipped:
            self._file.read_through()
        # Types come from every row: a sample would make integers of rewards that start with zeros.
        reader = f"read_json({self._path}, {self._options}, hive_partitioning = false"
        whole = self._query(f"FROM {reader}, sample_size = -1, map_inference_threshold = -1)")
        self.columns = whole.columns
        check_width(self.name, len(self.columns))
        kinds = ("VARCHAR" if str(kind) == "JSON" else str(kind) for kind in whole.types)
        pairs = zip(map(literal, self.columns), map(literal, kinds), strict=True)
        return f"{reader}, columns = {{{', '.join(map(': '.join, pairs))}}})"

    def _query(self, sql: str) -> duckdb.DuckDBPyRelation:
        with self._explained():
            return self._database.cursor().sql(sql)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except duckdb.Error as error:
            reason = str(error).partition("\n\n")[0][:500]
            raise InputError(f"{self.name} cannot be read: {reason}") from None

    def _select(self, positions: list[int]) -> list[str]:
        return [f"#{position + 1}" for position in positions] or ["0"]

    def open(self, positions: list[int]) -> object:
        relation = self._query(f"SELECT {', '.join(self._select(positions))} FROM {self._source}")
        with self._explained():
            return _Stream(relation)

    def select_all(self) -> str:
        """SQL for every column that has a name."""
        cells = zip(self._select(list(range(len(self.columns)))), self.columns, strict=False)
        named = (f"{cell} AS {identifier(name)}" for cell, name in cells if name)
        return f"SELECT {', '.join(named)} FROM {self._source}"

    def count(self) -> int:
        with self._explained():
            return int(self._query(f"SELECT count(*) FROM {self._source}").fetchall()[0][0])

    def where(self, row: int) -> str:
        return f"{self.name}, row {row + 1}"


class _Stream:
    """Starts a query at once, so that the caller sees its first errors."""

    def __init__(self, relation: duckdb.DuckDBPyRelation) -> None:
        self._capsule = relation.__arrow_c_stream__()

    def __arrow_c_stream__(self) -> object:
        return self._capsule


class CsvPart(FilePart):
    """Delimited text. Its stream ends with the flag that the extension's TablePart describes."""

    _checked = False

    def open(self, positions: list[int]) -> object:
        if not self._checked:
            check_row_lengths(self._file, self.separator)
            self._checked = True
        return super().open(positions)

    def _describe(self) -> str:
        head = head_lines(self._file)
        self.separator = find_separator(head)
        records = list(read_records(iter(head), self.separator))
        if not records:
            raise InputError(f"{self.name} is empty. It needs a header and at least one row.")
        self._skipped, self.columns = find_header(records)
        rows = [cells for line, cells in records if line > self._skipped]
        if rows and holds_units(rows[0], rows[1:]):
            raise InputError(
                f"{self.where(0)}: {self.separator.join(rows[0])[:80]!r} looks like a row of "
                "units, not data. Remove it or, if its values are missing, write them as NA."
            )
        while len(self.columns) > 1 and not self.columns[-1]:  # a separator ends each line
            self.columns.pop()
        check_width(self.name, len(self.columns))
        # Spare fields catch rows that are too long. Only those that a row lacks are NULL.
        fields = [f"c{position}" for position in range(len(self.columns) + 2)]
        types = ", ".join(f"{field}: 'VARCHAR'" for field in fields)
        return f"""read_csv({self._path}, {self._options}, auto_detect = false, header = false,
            skip = {self._skipped}, delim = {literal(self.separator)}, quote = '"', escape = '"',
            columns = {{{types}}}, nullstr = chr(1), null_padding = true, strict_mode = false,
            parallel = false, hive_partitioning = false, max_line_size = {LONGEST_LINE},
            buffer_size = {2 * LONGEST_LINE})
            WHERE c0 >= '!' OR trim(concat({", ".join(fields)}), ' \t') <> ''"""

    def _select(self, positions: list[int]) -> list[str]:
        count = len(self.columns)
        last = f"c{count - 1}"
        row_inside = literal("%\n" + f"%{self.separator}" * (count - 1) + "%")
        flag = f"""CASE WHEN {last} IS NULL OR c{count} >= '!' OR c{count + 1} >= '!' THEN 1
            WHEN c0 IN {_TOTALS} THEN 2 WHEN {last} LIKE {row_inside} THEN 3 ELSE 0 END"""
        # Web pages give no-break spaces, and macOS gives accents as separate characters.
        cells = (f"nfc_normalize(replace(c{position}, chr(160), ' '))" for position in positions)
        return [*cells, flag]

    def where(self, row: int) -> str:
        records = read_records(self._file.lines(), self.separator)
        lines = (line for line, _ in records if line > self._skipped)
        line = next(itertools.islice(lines, row, None), None)
        return super().where(row) + (f" (line {line})" if line else "")


def file_parts(files: Sequence[File]) -> list[FilePart]:
    database = connect()

    def part(file: File) -> FilePart:
        is_json = re.match(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"', file.head(4096))
        return (FilePart if file.is_parquet or is_json else CsvPart)(file, database)

    return [part(file) for file in files]
