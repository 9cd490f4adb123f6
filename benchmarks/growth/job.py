"""What a file of jobs needs. A file in this folder whose name has no leading _ lists `JOBS`."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from pathlib import Path


@dataclasses.dataclass(frozen=True)
class Job:
    """Work that is run at `size`, and again at ten times that."""

    name: str
    size: int
    grows: str
    """What `size` counts, such as "rows"."""
    prepare: Callable[[int, Path], Callable[[], object]]
    """Takes the size and a scratch folder, and returns the work. Only the work is measured."""
    write: Callable[[int, Path], object] | None = None
    """Fills the folder first, in a process of its own, so that its memory does not count."""
    time_growth: float = 10
    """The factor that ten times the size needs: 1 if nothing should grow, 100 for a square."""
    memory_growth: float = 10
    most_seconds: float = 120
    most_megabytes: float = 2000
