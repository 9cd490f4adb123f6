"""What the extension calls for the Python types that it does not read directly."""

from __future__ import annotations

import dataclasses
import datetime
import enum
import itertools
import numbers
import reprlib
import sys
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from tailwise._core import InputError, from_bytes


def is_instance(value: object, module: str, name: str) -> bool:
    """isinstance, without importing a module that the program has not imported itself."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def _row(table: Any) -> object:
    if len(table) != 1:
        raise InputError(
            f"a context is a table of {len(table)} rows; give one row, or use choose_many."
        )
    if is_instance(table, "pandas", "DataFrame"):
        return table.to_dict("records")[0]
    return (table.to_dicts() if is_instance(table, "polars", "DataFrame") else table.to_pylist())[0]


def plain(value: Any) -> object:
    """A None, number, str, list or dict that means the same; else NotImplemented."""
    pandas = sys.modules.get("pandas")
    if value is None or (pandas and (value is pandas.NA or value is pandas.NaT)):
        return None
    if isinstance(value, np.datetime64):
        return None if np.isnat(value) else str(value.astype("datetime64[s]"))
    if isinstance(value, np.timedelta64):
        return float(value / np.timedelta64(1, "s"))
    if isinstance(value, np.ndarray) and value.dtype.kind in "mM":
        return list(value) if value.ndim else plain(value[()])
    if isinstance(value, np.floating):
        return float(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, datetime.time):
        return 3600 * value.hour + 60 * value.minute + value.second + value.microsecond / 1e6
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real) or is_instance(value, "decimal", "Decimal"):
        return float(value)
    if is_instance(value, "uuid", "UUID"):
        return str(value)
    if isinstance(value, Mapping) or is_instance(value, "pandas", "Series"):
        return dict(value.items())
    if isinstance(value, tuple):
        return value._asdict() if hasattr(value, "_asdict") else list(value)
    if isinstance(value, Set):
        return sorted(value, key=str)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "columns") and hasattr(value, "__arrow_c_stream__"):
        return _row(value)
    return NotImplemented


def pandas_cells(frame: Any) -> tuple[list[str], object] | None:
    """A pandas table's column names, and its values as a matrix of doubles or as one flat list.

    None for any other value, and where Arrow is faster: for a long table that mixes types.
    """
    if not is_instance(frame, "pandas", "DataFrame"):
        return None
    names, rows = list(map(str, frame.columns.tolist())), len(frame.index)
    if not rows or not names or len(set(names)) < len(names):
        return None
    if rows > 500 and frame.iloc[:1].to_numpy().dtype.kind not in "fiu":
        return None
    values = frame.to_numpy()
    if values.dtype.kind in "fiu":
        return names, values.astype(float, copy=False)
    return (names, values.ravel().tolist()) if values.dtype.kind in "bO" else None


def action_list(actions: Any, limit: int) -> list[object]:
    """The items of any other collection of actions, or just enough to pass the limit."""
    if is_instance(actions, "pandas", "DataFrame"):
        return list(actions.iloc[: limit + 1].to_dict("records"))
    if isinstance(actions, np.ndarray):
        if actions.ndim not in (1, 2) or (actions.ndim == 1 and actions.dtype.kind == "f"):
            raise InputError(
                f"actions has the shape {actions.shape}; it must be K x d, a row for each action."
            )
        return list(actions.tolist())
    if isinstance(actions, str | bytes | dict | set | frozenset) or not isinstance(
        actions, Iterable
    ):
        raise InputError(
            f"actions is {reprlib.repr(actions)}; "
            "it must be a list of ids or of dicts, a K x d array or a table."
        )
    items = actions.to_pylist() if hasattr(actions, "to_pylist") else actions
    return list(itertools.islice(items, limit + 1))


def context_list(table: Any) -> Iterable[object]:
    """The rows of any other collection of contexts."""
    if is_instance(table, "pandas", "DataFrame"):
        return list(table.to_dict("records")) or [None] * len(table)
    if isinstance(table, np.ndarray) and table.dtype.names:
        return [dict(zip(table.dtype.names, row, strict=True)) for row in table]
    if isinstance(table, str | bytes | Mapping) or not isinstance(table, Iterable):
        raise InputError(
            f"contexts is {reprlib.repr(table)}; it must be a pandas, Polars or Arrow table, "
            "a matrix, or a list of dicts."
        )
    return table


def _items(value: Any) -> list[Any] | None:
    """Those of a collection that could be one row's offer."""
    if type(value) in (list, tuple, range):
        return list(value)
    if isinstance(value, Set):
        return sorted(value, key=str)
    if isinstance(value, np.ndarray):
        return value.tolist() if value.ndim and value.dtype.kind != "f" else None
    if is_instance(value, "polars", "Series") or is_instance(value, "pandas", "Series"):
        return list(value.to_list())
    return value.to_pylist() if hasattr(value, "to_pylist") and hasattr(value, "type") else None


def own_offers(actions: Any, rows: int) -> list[list[Any]] | None:
    """A list of actions for each row, if `actions` is that and not one offer for all."""
    if isinstance(actions, np.ndarray) and actions.dtype.kind not in "OU":
        return None
    lists = []
    for item in _items(actions) or []:
        if (own := _items(item)) is None:
            return None
        lists.append(own)
    kinds = {*map(type, itertools.chain.from_iterable(lists))}
    has_texts = any(issubclass(kind, str | Mapping | enum.Enum) for kind in kinds)
    if not kinds or any(issubclass(kind, (float, np.floating, bool, type(None))) for kind in kinds):
        return None
    if not has_texts and len({*map(len, lists)}) == 1:  # integers, which may be vectors
        if len(lists) != rows or any(len({*own}) < len(own) for own in lists):
            return None
        raise InputError(
            "actions has a list of as many integers for each context, which may be that row's ids "
            "or one action's vector. Give ids as strings, or vectors as a NumPy array."
        )
    if len(lists) != rows:
        raise InputError(
            f"got {len(lists)} lists of actions for {rows} contexts; give one for each, or one "
            "flat list for all. An action's features go in a dict."
        )
    return lists


def unpickle(data: bytes) -> object:
    """Stored pickles name this function, so it must stay here."""
    return from_bytes(data)
