"""What a file of delimited text looks like: its separator, its header, and where its rows end."""

from __future__ import annotations

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterator

from tailwise._core import InputError, spells_missing
from tailwise._files import LONGEST_LINE, File

_HEAD_LINES = 200


def read_records(lines: Iterator[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold something, each with the number of its last line."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for record in reader:
            if any(cells := [cell.strip() for cell in record]):
                yield reader.line_num, cells
    except csv.Error:  # a very long field, which DuckDB will judge
        return


def head_lines(file: File) -> list[str]:
    """The lines that show the file's form. Of very long ones, fewer do."""
    lines, size = [], 0
    for line in itertools.islice(file.lines(), _HEAD_LINES):
        lines.append(line)
        size += len(line)
        if size > (2**19 if len(lines) >= 20 else LONGEST_LINE) and len(lines) > 1:
            break
    return lines


def find_separator(head: list[str]) -> str:
    """The one that splits most rows alike. Decimal commas lose to semicolons on the header."""

    def score(separator: str) -> tuple[int, int]:
        counts = Counter(len(cells) for _, cells in read_records(iter(head), separator))
        return max(((rows, size) for size, rows in counts.items() if size > 1), default=(0, 0))

    return max(",;\t|", key=score)


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[\d.,]+", cell))


def find_header(records: list[tuple[int, list[str]]]) -> tuple[int, list[str]]:
    """The first row that is as wide as the data, unless it only groups the names below it."""

    def width(cells: list[str]) -> int:
        return max(position for position, cell in enumerate(cells) if cell) + 1

    def has_number(cells: list[str]) -> bool:
        return any(map(_is_number, cells))

    usual = max(Counter(width(cells) for _, cells in records).items(), key=lambda c: c[::-1])[0]
    wide = [record for record in records if width(record[1]) >= usual]
    if len(wide) > 2 and not all(wide[0][1][1:usual]):
        below, data = wide[1][1], wide[2][1]
        if all(below[1:usual]) and not has_number(below) and has_number(data):
            return wide[1]
    # A header whose last names are empty is narrower than its data.
    above = records[max(records.index(wide[0]) - 1, 0)]
    if has_number(wide[0][1]) and len(above[1]) >= usual > 2 and sum(map(bool, above[1])) > 1:
        return above
    return wide[0]


def holds_units(cells: list[str], below: list[list[str]]) -> bool:
    """Whether all that a row holds is dashes, and words above columns of numbers."""

    def is_unit(position: int, cell: str) -> bool:
        if not cell.strip("-\u2013\u2014"):
            return True
        column = [row[position] for row in below if any(row[position : position + 1])]
        numbers = sum(map(_is_number, column))
        return 2 * numbers > len(column) and not (re.search(r"\d", cell) or spells_missing(cell))

    return all(itertools.starmap(is_unit, enumerate(cells)))


def _line_at(file: File, offset: int) -> int:
    """The number of the line that holds this byte."""
    feeds = returns = 0
    for chunk in file.chunks():
        feeds += chunk.count(b"\n", 0, offset)
        returns += chunk.count(b"\r", 0, offset)
        if (offset := offset - len(chunk)) <= 0:
            break
    return 1 + (feeds or returns)


def check_row_lengths(file: File, separator: str) -> None:
    """DuckDB drops a very long last row in silence. A quote that is left open makes one."""
    if not file.gzipped and file.path.stat().st_size <= LONGEST_LINE:
        return
    edge = rb"[\r\n%s]" % re.escape(separator.encode())
    opens = rb"(?:(?<=%s)|(?<=%s ))" % (edge, edge)
    quoted = rb'"(?:[^"]++|"")*+"(?=[^"])'
    closed = re.compile(rb'(?:[^"]++|%s%s|(?!%s)")*+' % (opens, quoted, opens))
    text = b"\n\n"  # the last two bytes outside quotes, and an open quote with all that follows it
    offset = line_start = 0
    for chunk in file.chunks():
        ends = [end for end in (chunk.find(b"\n"), chunk.find(b"\r")) if end >= 0]
        if offset + min(ends, default=len(chunk)) - line_start > LONGEST_LINE:
            raise file.long_line(_line_at(file, line_start))
        if ends:
            line_start = offset + max(chunk.rfind(b"\n"), chunk.rfind(b"\r")) + 1
        offset += len(chunk)
        text += chunk
        match = closed.match(text, 2) if b'"' in text else None
        text = text[(match.end() if match else len(text)) - 2 :]
        if len(text) > LONGEST_LINE:
            line = _line_at(file, offset - len(text) + 2)
            raise InputError(
                f"{file.name}, line {line}: a quote is not closed within {LONGEST_LINE >> 20} MB. "
                "Close or remove it."
            )
