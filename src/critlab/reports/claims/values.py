"""The kinds of figure: how each is found in a text, compared with its true value, and written again."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, NamedTuple, Protocol

import regex

from critlab.reports.claims import numbers
from critlab.reports.claims.numbers import NUMBER, Point, Reading
from critlab.reports.claims.page import Span
from critlab.stats.significance import ALPHA

Match = regex.Match[str]


class Edit(NamedTuple):
    span: Span
    text: str


class Style(NamedTuple):
    """How a document writes."""

    point: Point | None
    spanish: bool

    @property
    def mark(self) -> Point:
        return self.point or ("," if self.spanish else ".")


class Value(Protocol):
    """The true value of a quantity."""

    @property
    def pattern(self) -> str:
        """How a figure of this kind may be written."""
        ...

    def corrections(self, match: Match, style: Style) -> list[Edit]:
        """The least that must change for the figure to be true; nothing if it is."""
        ...

    def write(self, style: Style) -> str: ...


def _signed(name: str) -> str:
    return rf"(?P<{name}>(?P<{name}_sign>(?<![\w%])[-+−–])?(?:\$ ?)?(?P<{name}_digits>{NUMBER}))"


_PERCENT = r"(?P<percent>\s*(?:%|percent\b|per cent\b|por ciento\b))?"
_ROUGHLY = r"(?P<roughly>(?:\b(?:about|roughly|around|some|un[oa]s|cerca de|aproximadamente)|[~≈])\s*)?"
_LESS = r"(?P<less>(?:\s+\w+)?\s+(?:fewer|less|lower|worse|menos|menor|peor)\b)?"
_ONE = rf"{_ROUGHLY}(?P<bound>[<≤>≥]\s*)?(?<!\d[.,]?|/\s*){_signed('n')}{_PERCENT}{_LESS}"

Unit = Literal["count", "mean", "dollars", "rate", "change", "points", "p"]
_DECIMALS: dict[Unit, int] = {"count": 0, "mean": 2, "dollars": 4, "rate": 1, "change": 1, "points": 1, "p": 3}


@dataclass(frozen=True)
class Number:
    value: float
    unit: Unit

    @property
    def pattern(self) -> str:
        return _ONE

    def corrections(self, match: Match, style: Style) -> list[Edit]:
        if self.unit == "p" and match["bound"]:
            return self._bound_corrections(match, style)
        percent = self.unit == "points" or match["percent"] is not None
        sign = -1 if match["less"] else 1
        return self.correct(match, "n", style, scale=sign * (100 if percent else 1), roughly=bool(match["roughly"]))

    def correct(self, match: Match, name: str, style: Style, *, scale: int, roughly: bool = False) -> list[Edit]:
        """Of one number in a figure, which shows the value times `scale`."""
        value, edges = self.value * scale, [edge * scale for edge in self._edges]
        negative = (match[f"{name}_sign"] or "+") != "+"
        found = numbers.readings(match[f"{name}_digits"], style.point)
        for reading in found:
            # "About 2,100" shows two digits, where a bare 2,100 shows four.
            shown = reading.value.normalize() if roughly and not reading.decimals else reading.value
            if numbers.is_honest(-shown if negative else shown, value, edges):
                return []
        like = min(found, key=lambda each: each.point != style.mark, default=Reading(Decimal(0), style.mark, ""))
        # A whole number written in place of 0.92 was never meant as its rounding.
        decimals = like.decimals if like.decimals or abs(value) >= 1 else 2 * (value != 0)
        right = numbers.rounded(value, decimals, edges)
        minus = match[f"{name}_sign"] if negative else "−"
        sign = minus if right < 0 else "+" if right > 0 and match[f"{name}_sign"] else ""
        edits = [Edit(Span(*match.span(f"{name}_digits")), numbers.write(right, like.point, like.group))]
        if sign != (match[f"{name}_sign"] or ""):
            start = match.start(name)
            edits.insert(0, Edit(Span(start, start + len(match[f"{name}_sign"] or "")), sign))
        return edits

    def write(self, style: Style) -> str:
        scale = 100 if self.unit in ("rate", "change", "points") else 1
        decimals = 0 if self.unit == "mean" and self.value >= 100 else _DECIMALS[self.unit]
        if self.unit == "p" and self.value < 1e-6:
            return f"< 0{style.mark}001"
        right = numbers.rounded(self.value * scale, decimals, [edge * scale for edge in self._edges])
        sign = "−" if right < 0 else "+" if right > 0 and self.unit in ("change", "points") else ""
        digits = numbers.write(right, style.mark, "," if style.mark == "." else "")
        return f"{sign}{'$' * (self.unit == 'dollars')}{digits}{'%' * (self.unit in ('rate', 'change'))}"

    @property
    def _edges(self) -> tuple[float, ...]:
        return {"rate": (1.0,), "p": (ALPHA,)}.get(self.unit, ())

    def _bound_corrections(self, match: Match, style: Style) -> list[Edit]:
        found = numbers.readings(match["n_digits"], style.point)
        below = match["bound"][0] in "<≤"
        if any(self.value <= each.value if below else self.value >= each.value for each in found):
            return []
        return [Edit(Span(match.start("bound"), match.end("n")), self.write(style))]


@dataclass(frozen=True)
class Share:
    """So many of so many. It may be written whole, as the count alone, or as a percentage."""

    count: int
    total: int
    na: int | None = None

    @property
    def pattern(self) -> str:
        of = r"\s*(?:/|\b(?:out\sof|of|in|de|sobre)(?:\s(?:the|los|las|cada))?\b)\s*"
        na = rf"(?:\s*\({_signed('na')} n/[ad]\))?"
        return rf"(?:{_signed('count')}{of}{_signed('total')}{na}|{_ONE})"

    def corrections(self, match: Match, style: Style) -> list[Edit]:
        if match["count"] is None:
            is_rate = match["percent"] is not None and self.total > 0
            alone = Number(self.count / self.total, "rate") if is_rate else Number(self.count, "count")
            return alone.corrections(match, style)
        parts = {"count": self.count, "total": self.total, "na": self.na or 0}
        return [
            edit
            for name, value in parts.items()
            if match[name] is not None
            for edit in Number(value, "count").correct(match, name, style, scale=1)
        ]

    def write(self, style: Style) -> str:
        return f"{self.count}/{self.total}"


@dataclass(frozen=True)
class Interval:
    """Written in hundredths, unless its unit is a mean."""

    low: float
    high: float
    unit: Unit = "points"

    @property
    def pattern(self) -> str:
        between = r"\s*%?(?:\s+(?:to|and|a|y|hasta)\s+|[,;]\s+|\s*(?:–|—|…|\.\.)\s*)"
        return f"{_signed('low')}{between}{_signed('high')}"

    def corrections(self, match: Match, style: Style) -> list[Edit]:
        ends = {"low": self.low, "high": self.high}
        scale = 1 if self.unit == "mean" else 100
        return [
            edit for name in ends for edit in Number(ends[name], self.unit).correct(match, name, style, scale=scale)
        ]

    def write(self, style: Style) -> str:
        return (" a " if style.spanish else " to ").join(
            Number(end, self.unit).write(style) for end in (self.low, self.high)
        )


@dataclass(frozen=True)
class Word:
    """One of a few words, in English or in Spanish."""

    value: str
    choices: Sequence[Sequence[str]]
    """For each meaning, its English word and then its Spanish ones. A name has only itself."""

    @property
    def pattern(self) -> str:
        words = sorted({self.value, *(word for choice in self.choices for word in choice)}, key=lambda w: (-len(w), w))
        spelt = "|".join(r"\s+".join(map(regex.escape, word.split())) for word in words)
        return rf"(?<![\w-]|\b(?:no|not|never|nunca)\s+)(?:{spelt})(?![\w-])"

    def corrections(self, match: Match, style: Style) -> list[Edit]:
        shown = " ".join(match[0].lower().split())
        if shown in map(str.lower, self._spellings):
            return []
        spanish = any(shown in choice[1:] for choice in self.choices)
        right = self.write(style._replace(spanish=spanish))
        capital = match[0][0].isupper() and len(self._spellings) > 1
        return [Edit(Span(*match.span()), right.capitalize() if capital else right)]

    def write(self, style: Style) -> str:
        return self._spellings[min(style.spanish, len(self._spellings) - 1)]

    @property
    def _spellings(self) -> Sequence[str]:
        return next((choice for choice in self.choices if choice[0] == self.value), [self.value])


@dataclass(frozen=True)
class Unknown:
    """What can't be computed. Only a dash, or an empty cell, says so truly."""

    @property
    def pattern(self) -> str:
        return rf"(?:(?P<dash>(?<!\S)[–—-](?!\S))|{Interval(0, 0).pattern}|{Share(0, 0).pattern})"

    def corrections(self, match: Match, style: Style) -> list[Edit]:
        return [] if match["dash"] else [Edit(Span(*match.span()), self.write(style))]

    def write(self, style: Style) -> str:
        return "–"
