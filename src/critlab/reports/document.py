"""A report's content, apart from how it is drawn. Every string in it is plain text, never markup.

Each format keeps a model's text as text. HTML escapes it, and runs no script but its own. Markdown escapes markup and
fences answers. The terminal spells out escape codes and characters that reorder text.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol, Self

Tone = Literal["plain", "strong", "quiet", "good", "bad", "warning"]


@dataclass(frozen=True)
class Heading:
    text: str
    level: Literal[1, 2] = 2


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


class Place(Protocol):
    """Whatever names one attempt."""

    @property
    def task(self) -> str: ...
    @property
    def arm(self) -> str: ...
    @property
    def trial(self) -> int: ...
    @property
    def repair(self) -> bool: ...


class AboutAttempt(str):
    """A bullet that starts by naming an attempt. It is plain text, which a page can also link to that answer."""

    place: Place
    name: str
    rest: str

    def __new__(cls, place: Place, rest: str = "") -> Self:
        name = f"{place.task}, {place.arm}, trial {place.trial}{' (repair)' * place.repair}"
        self = super().__new__(cls, name + rest)
        self.place, self.name, self.rest = place, name, rest
        return self


@dataclass(frozen=True)
class Quote:
    """Someone else's text, such as a model's answer, with its lines kept."""

    text: str


class Effect(NamedTuple):
    name: str
    result: str
    difference: float | None
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    effects: Sequence[Effect] = ()
    """Its figures as numbers, so that a page can chart them without working them out again."""

    def is_numeric(self, column: int) -> bool:
        """Whether the column holds figures, which line up on the right."""
        return column > 0 and all(_FIGURE.fullmatch(row[column]) for row in self.rows)


@dataclass(frozen=True)
class Passage:
    line: int
    """The number of its first line."""
    text: str
    verdict: str = ""
    note: str = ""
    tone: Tone = "plain"


@dataclass(frozen=True)
class MarkedFile:
    """A file with verdicts in its margin. Only a page has room for it, so a table beside it must say the same."""

    name: str
    passages: Sequence[Passage]


Block = Heading | Paragraph | Bullets | Quote | Table | MarkedFile

_FIGURE = re.compile(r"[\d\s.,/%$()+−–<≤≥×~-]*")
# Control characters but tab and line feed, the marks that reorder text, and surrogates, which no encoding takes.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with each character that a terminal would obey spelt out instead."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))
