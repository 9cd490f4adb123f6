"""Plots of simulations. They use no pyplot, so they need no display and change no global state."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import Any

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from tailwise._core import InputError


def panels(columns: int, rows: int = 1) -> tuple[Figure, list[Axes]]:
    size = (7.0 if columns == 1 else 4.6 * columns, 4.2 if rows == 1 else 3.4 * rows)
    figure = Figure(figsize=size, dpi=100, layout="constrained")
    FigureCanvasAgg(figure)
    grid = list(figure.subplots(rows, columns, squeeze=False).flat)
    for axes in grid:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="0.92")
    return figure, grid


def share_legend(figure: Figure) -> None:
    """Replaces the panels' legends, which are all alike, with one beside them."""
    legends = [legend for axes in figure.axes if (legend := axes.get_legend())]
    names = [text.get_text() for text in legends[0].get_texts()]
    figure.legend(legends[0].get_lines(), names, loc="outside right center", frameon=False)
    for legend in legends:
        legend.remove()


def check_path(path: str | PathLike[str]) -> None:
    """Refuses a path that `save` could not write, so that a long run is not lost to it."""
    path = Path(path)
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"the plot's path is '{path}'; it must end in .png, .svg or .pdf.")
    if not path.parent.is_dir():
        raise InputError(f"there is no folder '{path.parent}' for the plot; make it first.")


def save(figure: Figure, path: str | PathLike[str]) -> None:
    check_path(path)
    figure.savefig(path)


def line_style(position: int) -> dict[str, Any]:
    """Ten colours, and then the same ones dashed."""
    return {
        "color": colormaps["tab10"](position % 10),
        "linestyle": ["-", "--", "-."][position // 10 % 3],
    }
