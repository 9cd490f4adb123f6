"""Files that can be read again and again, gzipped or not."""

from __future__ import annotations

import glob
import gzip
import io
import os
import re
import tempfile
import weakref
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from tailwise._core import InputError

LONGEST_LINE = 2**24
_CHUNK = 2**20
# Logs shrink 3 to 100 times, and only a run of the same few bytes shrinks more than this.
_MOST_SHRINKING = 200
_ANY_SHRINKING_BYTES = 2**28

StrPath = str | os.PathLike[str]


class _Unpacked(io.RawIOBase):
    """A gzipped stream that may not swell without bound."""

    def __init__(self, packed: IO[bytes], name: str) -> None:
        self._packed, self._name = packed, name
        self._stream = gzip.GzipFile(fileobj=packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._stream.readinto(buffer)
        if self._stream.tell() > max(_ANY_SHRINKING_BYTES, _MOST_SHRINKING * self._packed.tell()):
            raise InputError(
                f"{self._name} unpacks to over {_ANY_SHRINKING_BYTES >> 20} MB and over "
                f"{_MOST_SHRINKING} times its size. If that is right, unpack it first."
            )
        return size


class File:
    def __init__(self, path: StrPath) -> None:
        self.name = os.fspath(path).encode(errors="replace").decode()
        self.path = Path(path).absolute()
        self.gzipped = False
        if not self.path.is_file():  # such as a pipe
            self._spool()
        self.gzipped = self.head(2) == b"\x1f\x8b"
        self.is_parquet = self.head(4) == b"PAR1"
        if self.is_parquet and self.gzipped:
            self._spool()

    def _spool(self) -> None:
        with tempfile.NamedTemporaryFile(delete=False) as copy:
            weakref.finalize(self, os.unlink, copy.name)
            copy.writelines(self.chunks())
        self.path, self.gzipped = Path(copy.name), False

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self.path.open("rb") as raw:
                yield io.BufferedReader(_Unpacked(raw, self.name)) if self.gzipped else raw
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{self.name} is damaged ({error}). Copy it again.") from None
        except UnicodeDecodeError as error:
            raise InputError(
                f"{self.name} is not a table in UTF-8 text ({error}). "
                "Save it as CSV in UTF-8, as Parquet or as JSON Lines."
            ) from None

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def chunks(self) -> Iterator[bytes]:
        with self.open() as stream:
            if not self.gzipped:
                yield from iter(lambda: stream.read(_CHUNK), b"")
                return
            with ThreadPoolExecutor(1) as ahead:  # unpacks the next while this one is used
                coming = ahead.submit(stream.read, _CHUNK)
                while chunk := coming.result():
                    coming = ahead.submit(stream.read, _CHUNK)
                    yield chunk

    def read_through(self) -> None:
        """Refuses a file that is damaged or swells too much, before another reader gets it."""
        for _ in self.chunks():
            pass

    def lines(self) -> Iterator[str]:
        with self.open() as stream, io.TextIOWrapper(stream, "utf-8-sig", newline="") as text:
            for number, line in enumerate(iter(lambda: text.readline(LONGEST_LINE + 1), ""), 1):
                if len(line) > LONGEST_LINE:
                    raise self.long_line(number)
                yield line

    def long_line(self, number: int) -> InputError:
        return InputError(
            f"{self.name}, line {number}: it is longer than {LONGEST_LINE >> 20} MB. "
            "Write each row on a line of its own."
        )


def find_paths(sources: Sequence[StrPath]) -> list[str]:
    """Each source is a file, a glob or a folder. Matches are in order, part-2 before part-10."""
    paths: list[str] = []
    for source in (os.fspath(Path(source).expanduser()) for source in sources):
        if Path(source).is_dir():  # as Spark writes it, with _SUCCESS and .crc files
            inside = Path(source).rglob("[!._]*")
            found = [str(path) for path in inside if path.is_file()]
        elif Path(source).exists() or not glob.has_magic(source):
            found = [source]
        else:
            found = glob.glob(source, recursive=True)  # noqa: PTH207 - it may be absolute
        if not found:
            raise InputError(f"no file matches {source!r}. Check the path.")
        paths += sorted(found, key=lambda path: re.sub(r"\d+", lambda m: m[0].zfill(20), path))
    return paths


def find_files(sources: Sequence[StrPath]) -> list[File]:
    return [File(path) for path in find_paths(sources)]
