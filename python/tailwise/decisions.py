"""A batch of decisions, by column."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from tailwise._core import Decision, Rows


class Decisions(Sequence[Decision]):
    """What choose_many returns: read-only arrays with an entry for each row, and a sequence.

    Attributes:
        indices: The chosen action's position in the row's offer.
        probability: The exact chance that it had.
        holdout: Whether the row is in the holdout branch.
        probabilities: Rows x actions. A row with fewer actions than others ends in zeros.
        expected: Rows x actions. Such a row ends in NaN.
    """

    def __init__(self, rows: Rows | list[Decision], *columns: NDArray[Any]) -> None:
        self._rows, self._columns = rows, columns
        self.indices, self.probability, self.holdout, self.probabilities, self.expected = columns

    def to_dict(self) -> dict[str, NDArray[Any]]:
        """Of each chosen action: its id or else position, its probability and expected reward."""
        if isinstance(self._rows, Rows):
            actions = self._rows.actions()
        else:
            actions = [row.index if (ids := row.ids) is None else ids[row.index] for row in self]
        is_numeric = {*map(type, actions)} == {int}
        _, probability, expected, holdout = chosen_columns(self)
        return {
            "action": np.array(actions, None if is_numeric else object),
            "probability": probability,
            "expected": expected,
            "holdout": holdout,
        }

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, where: int) -> Decision: ...
    @overload
    def __getitem__(self, where: slice) -> Decisions: ...
    def __getitem__(self, where: int | slice) -> Decision | Decisions:
        if not isinstance(where, slice):
            return self._rows[range(len(self))[operator.index(where)]]
        picked, columns = range(len(self))[where], (column[where] for column in self._columns)
        if isinstance(self._rows, Rows) and picked and picked.step == 1:
            return Decisions(self._rows.part(picked.start, picked.stop), *columns)
        return Decisions([self._rows[row] for row in picked], *columns)

    def __iter__(self) -> Iterator[Decision]:
        return map(self._rows.__getitem__, range(len(self)))

    def __add__(self, other: Iterable[Decision]) -> list[Decision]:
        return [*self, *other]

    def __radd__(self, other: Iterable[Decision]) -> list[Decision]:
        return [*other, *self]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Decisions | list) and list(self) == list(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return Decisions, (list(self), *self._columns)

    def __repr__(self) -> str:
        return f"<tailwise.Decisions: {len(self):,} rows>"


def chosen_columns(batch: Decisions) -> tuple[NDArray[Any], ...]:
    """Copies of each row's index, probability, expected reward and holdout."""
    expected = batch.expected[np.arange(len(batch)), batch.indices]
    return batch.indices.astype(np.int32), batch.probability.copy(), expected, batch.holdout.copy()


def by_row(entries: NDArray[np.float64], sizes: list[int], fill: float) -> NDArray[np.float64]:
    """Rows x actions. `sizes` counts the actions of each row, or of all."""
    width = max(sizes, default=0)
    if min(sizes, default=1) == width:
        return entries.reshape(-1, width)
    matrix = np.full((len(sizes), width), fill, np.float64)
    matrix[np.arange(width) < np.array(sizes)[:, None]] = entries
    return matrix


def from_columns(rows: Rows, sizes: list[int], *columns: NDArray[Any]) -> Decisions:
    *of_rows, chances, expected = columns
    return Decisions(rows, *of_rows, by_row(chances, sizes, 0), by_row(expected, sizes, np.nan))
