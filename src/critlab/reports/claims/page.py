"""A Markdown document as its reader sees it, with each character still at its place in the source."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pyromark

from critlab.errors import InputError

_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH | pyromark.Options.ENABLE_FOOTNOTES
_SPELT = re.compile(r"(?:&#?\w+;|\\\W)\Z")
_LONGEST_ENTITY = 12
_HTML = re.compile(r"<!--.*?(?:-->|\Z)|<[^<>]*>|(?P<text>[^<]+)", re.DOTALL)


class Span(NamedTuple):
    start: int
    end: int


@dataclass
class Grid:
    """A table's cells, the header first."""

    span: Span
    rows: list[list[Span]] = field(default_factory=list[list[Span]])


class Page:
    def __init__(self, path: Path, source: str) -> None:
        self.path = path
        self.source = source
        self.comments: list[Span] = []
        self.code: list[Span] = []
        self.grids: list[Grid] = []
        self.headings: list[Span] = []
        self._blocks: list[Span] = []
        self._cells: dict[int, tuple[Grid, list[Span], int]] = {}
        self._line_ends = [match.start() for match in re.finditer("\r\n?|\n", source)]
        self._shown = [" "] * len(source)
        for event, span in _events(source):
            self._take(event, span)
        self.prose = "".join(self._shown)
        """The source with a space for each character of markup, of a comment or of a code block."""

    def line(self, position: int) -> int:
        return bisect_left(self._line_ends, position) + 1

    def line_at(self, position: int) -> Span:
        index = self.line(position) - 1
        end = self._line_ends[index] if index < len(self._line_ends) else len(self.source)
        return Span(self._line_ends[index - 1] + 1 if index else 0, end)

    def error(self, position: int, message: str) -> InputError:
        return InputError(f"{self.path}, line {self.line(position)}: {message}")

    def words(self, span: Span) -> str:
        return " ".join(self.prose[span.start : span.end].split())

    def as_written(self, span: Span) -> Span:
        """With the rest of the entity, or the backslash, that its first character is written with."""
        start = span.start
        spelt = _SPELT.search(self.source, max(0, start - _LONGEST_ENTITY), start + 1) if span.end > start else None
        return Span(spelt.start(), span.end) if spelt else span

    def is_code(self, position: int) -> bool:
        return any(position < span.end for span in _last_before(self.code, position))

    def block_at(self, position: int) -> Span:
        """The paragraph, heading, list item or cell that a position is in."""
        around = (span for span in _last_before(self._blocks, position) if position <= span.end)
        return next(around, self.line_at(position))

    def labels_of(self, position: int) -> list[Span]:
        """Beyond its own block, what tells a reader what a figure is: row, column and caption; then the heading."""
        labels: list[Span] = []
        if cell := self._cells.get(self.block_at(position).start):
            grid, row, column = cell
            above = _last_before(self._blocks, grid.span.start - 1)
            labels = [row[0], grid.rows[0][column], *(span for span in above if span.start not in self._cells)]
        return [*labels, *_last_before(self.headings, position)]

    def _take(self, event: Any, span: Span) -> None:
        match event:
            case {"Start": "HtmlBlock"}:
                self._take_html(span)
                if "".join(self._shown[span.start : span.end]).strip():
                    self._blocks.append(span)
            case {"Start": {"CodeBlock": _}}:
                self.code.append(span)
            case {"Start": {"Table": _}}:
                self.grids.append(Grid(span))
            case {"Start": "TableHead" | "TableRow"}:
                self.grids[-1].rows.append([])
            case {"Start": "TableCell"}:
                row = self.grids[-1].rows[-1]
                self._cells[span.start] = (self.grids[-1], row, len(row))
                row.append(span)
                self._blocks.append(span)
            case {"Start": {"Heading": _}}:
                self.headings.append(span)
                self._blocks.append(span)
            case {"Start": "Paragraph" | "Item"}:
                self._blocks.append(span)
            case {"InlineHtml": _}:
                self._take_html(span)
            case {"Code": _}:
                self.code.append(span)
                self._show(span, self.source[span.start : span.end].replace("`", " "))
            case {"Text": str(text)} if not self.is_code(span.start):
                self._show(span, text)
            case _:
                pass

    def _take_html(self, span: Span) -> None:
        for match in _HTML.finditer(self.source, *span):
            if match["text"]:
                self._show(Span(*match.span()), match["text"])
            elif match[0].startswith("<!--"):
                self.comments.append(Span(*match.span()))

    def _show(self, span: Span, text: str) -> None:
        """An entity is shorter shown than written. It keeps to the right, beside the digits whose sign it may be."""
        width = span.end - span.start
        self._shown[span.start : span.end] = text[:width].rjust(width)


def _last_before(spans: list[Span], position: int) -> list[Span]:
    """The last span that starts at or before a position, if there is one."""
    index = bisect_right(spans, position, key=lambda span: span.start)
    return spans[max(0, index - 1) : index]


def _events(source: str) -> Iterator[tuple[Any, Span]]:
    """The parser's events, with its offsets in UTF-8 bytes turned into offsets in characters."""
    # The parser ends no code fence at a lone carriage return.
    text = re.sub("\r(?!\n)", "\n", source)
    continuations = [match.start() for match in re.finditer(b"[\x80-\xbf]", text.encode())]
    for event, span in pyromark.events_with_range(text, options=_OPTIONS):
        yield event, Span(*(byte - bisect_left(continuations, byte) for byte in (span["start"], span["end"])))
