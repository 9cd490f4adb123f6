"""An evaluation as one HTML page, with no scripts and no outside assets."""

from __future__ import annotations

import itertools
import math
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import jinja2

from tailwise._core import __version__
from tailwise._figures import figure, span


def _axis(numbers: Iterable[float]) -> Callable[[float], float]:
    """Places a number, in percent, on an axis that holds the finite `numbers`."""
    finite = [number for number in numbers if math.isfinite(number)] or [0.0]
    low, width = min(finite), (max(finite) - min(finite)) or 1.0
    return lambda number: round(min(100.0, max(0.0, 4 + 92 * (number - low) / width)), 2)


def write_report(result: Any, path: str | os.PathLike[str]) -> None:
    """The template reads `result`, an Evaluation."""
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("tailwise", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(figure=figure, span=span, finite=math.isfinite)
    segments = result.segments
    page = pages.get_template("report.html").render(
        result=result,
        source=Path(result.source).name,
        version=__version__,
        on_values=_axis([*result.interval, *result.baseline_interval]),
        on_lift=_axis([0, *result.lift_interval]),
        on_segments=_axis([0, *(end for segment in segments for end in segment.lift_interval)]),
        features=[
            (name, list(its)) for name, its in itertools.groupby(segments, lambda s: s.feature)
        ],
    )
    Path(path).write_text(page, encoding="utf-8")
