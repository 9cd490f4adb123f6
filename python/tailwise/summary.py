"""What a bandit has learnt, as data that prints well in a terminal and in a notebook."""

from __future__ import annotations

import dataclasses
import html
import math
from typing import Any

_ROWS_SHOWN = 12
_CHANGES_SHOWN = 4
_NAME_WIDTH = 40


@dataclasses.dataclass(frozen=True)
class ActionSummary:
    """One id. `expected` is its expected reward, averaged over recent contexts."""

    id: str
    learned: int
    share: float
    recent_share: float
    expected: float


@dataclasses.dataclass(frozen=True)
class FeatureSummary:
    """The standard deviation that a feature causes in the expected reward, in reward units.

    `effect_on_choice` is the part that differs between actions, and so can change a decision.
    """

    name: str
    of_action: bool
    effect: float
    effect_on_choice: float


@dataclasses.dataclass(frozen=True)
class MixedSummary:
    """A feature that has had numbers written as text, or both numbers and other texts.

    The first count as those numbers, and each other text as a level of its own.
    """

    name: str
    of_action: bool
    numbers: int
    numbers_as_text: int
    other_texts: int

    def __str__(self) -> str:
        counts = {
            "as numbers": self.numbers,
            "as numbers written as text": self.numbers_as_text,
            "as other text": self.other_texts,
        }
        forms = ", ".join(f"{count:,} {form}" for form, count in counts.items() if count)
        return f"{_printable(self.name)} ({forms})"


@dataclasses.dataclass(frozen=True)
class TailSummary:
    """Below an `index` of 2 the variance is infinite.

    `top_share` is the share of all distance from the median that the farthest 1% of rewards hold.
    """

    index: float | None
    top_share: float
    label: str


@dataclasses.dataclass(frozen=True)
class ChangeSummary:
    """Something that happened to the rewards, from the one numbered `first` on.

    `kind` is "shift" if their level moved, for all actions or for some; "switch" if so much changed
    that earlier rewards now count for little; "unit" if they come in another unit; and "outage" if
    they were all equal, whatever was played. An outage that is over has a `last`.
    """

    kind: str
    first: int
    last: int | None

    def __str__(self) -> str:
        if self.kind != "outage":
            return f"{'new unit' if self.kind == 'unit' else self.kind} at reward {self.first:,}"
        end = "on" if self.last is None else f"to {self.last:,}"
        return f"outage from reward {self.first:,} {end}"


def _number(value: float) -> str:
    if not 1e-3 <= abs(value) < 1e12:
        return f"{value:.3g}"
    return f"{value:,.{max(0, 3 - math.floor(math.log10(abs(value))))}f}"


def _printable(text: str, width: int = _NAME_WIDTH) -> str:
    """Names come from users' data, and must not steer a terminal."""
    text = text if text.isprintable() else repr(text)
    return text if len(text) <= width else text[: width - 3] + "..."


def _shortened(rows: list[list[str]]) -> list[list[str]]:
    header, *body = rows
    if len(body) <= _ROWS_SHOWN:
        return rows
    more = [f"and {len(body) - _ROWS_SHOWN:,} more"] + [""] * (len(header) - 1)
    return [header, *body[:_ROWS_SHOWN], more]


@dataclasses.dataclass(frozen=True, repr=False)
class Summary:
    """The result of `Bandit.summary()`. "Recent" means the last 1,024 rewards."""

    learned: int
    recent_mean: float
    model: str
    tail: TailSummary
    actions: list[ActionSummary]
    features: list[FeatureSummary]
    terms: list[str] = dataclasses.field(default_factory=list)
    changes: list[ChangeSummary] = dataclasses.field(default_factory=list)
    mixed: list[MixedSummary] = dataclasses.field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """Plain data, ready for JSON."""
        return dataclasses.asdict(self)

    def _sentences(self) -> list[str]:
        if self.learned == 0:
            return ["No rewards learnt yet."]
        tail = f"Tail: {self.tail.label}"
        if self.tail.index is not None:
            tail += (
                f" (tail index {self.tail.index:.1f}; the farthest 1% of rewards hold"
                f" {self.tail.top_share:.0%} of the spread)"
            )
        sentences = [
            f"{self.learned:,} rewards learnt; recent mean {_number(self.recent_mean)}.",
            f"Model: {self.model}.",
            tail + ".",
        ]
        if self.terms:
            terms = (_printable(term, 2 * _NAME_WIDTH) for term in self.terms)
            sentences.append(f"Terms admitted: {'; '.join(terms)}.")
        if self.changes:
            shown = [str(change) for change in self.changes[-_CHANGES_SHOWN:]]
            if earlier := len(self.changes) - len(shown):
                shown.insert(0, f"{earlier} earlier")
            sentences.append(f"Changes seen: {'; '.join(shown)}.")
        if self.mixed:
            more = [f"{left} more"] if (left := len(self.mixed[_ROWS_SHOWN:])) else []
            listed = "; ".join([*map(str, self.mixed[:_ROWS_SHOWN]), *more])
            sentences.append(f"Text among numbers: {listed}.")
        return sentences

    def _tables(self) -> list[list[list[str]]]:
        actions = [
            [
                _printable(a.id),
                f"{a.learned:,}",
                f"{a.share:.1%}",
                f"{a.recent_share:.1%}",
                _number(a.expected),
            ]
            for a in self.actions
        ]
        features = [
            [
                _printable(f.name),
                "action" if f.of_action else "context",
                _number(f.effect),
                _number(f.effect_on_choice),
            ]
            for f in self.features
        ]
        tables = [
            [["action", "rewards", "traffic", "recent traffic", "expected reward"], *actions],
            [["feature", "of", "effect on reward", "effect on choice"], *features],
        ]
        return [_shortened(table) for table in tables if len(table) > 1]

    def __repr__(self) -> str:
        lines = self._sentences()
        for table in self._tables():
            first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
            lines.append("")
            for name, *cells in table:
                line = "  ".join([name.ljust(first), *map(str.rjust, cells, widths)])
                lines.append(line.rstrip())
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        def row(cells: list[str], tag: str) -> str:
            sides = ["left"] + ["right"] * (len(cells) - 1)
            return "".join(
                f'<{tag} style="text-align:{side};padding:2px 10px">{html.escape(cell)}</{tag}>'
                for cell, side in zip(cells, sides, strict=True)
            )

        parts = [f"<p>{'<br>'.join(map(html.escape, self._sentences()))}</p>"]
        for header, *body in self._tables():
            rows = "".join(f"<tr>{row(cells, 'td')}</tr>" for cells in body)
            parts.append(
                f'<table style="margin-bottom:1em"><thead><tr>{row(header, "th")}</tr></thead>'
                f"<tbody>{rows}</tbody></table>"
            )
        return "\n".join(parts)
