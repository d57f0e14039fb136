"""The comments that mark a document's claims."""

from __future__ import annotations

import re
import shlex
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches

from critlab.reports.claims.page import Grid, Page, Span

_SETTINGS = ("run", "cut", "baseline", "task", "round", "slice", "labels", "base", "margin", "calibration")
_SKIP = "-"
# Editors curl quotation marks and paste hard spaces; a backslash is a Windows path's, not an escape.
_AS_TYPED = str.maketrans("“”\xa0\u202f\\", '""  /')
_MARGIN = re.compile(r"[\s>]*+(?:(?:[-+*]|\d+[.)])\s+)?")
# Also what an editor's smart punctuation makes of a comment's opening.
_OPENING = re.compile(r"<![-–— ]{0,5}\s{0,80}(?P<word>[A-Za-z]{4,7})\b")


@dataclass(frozen=True)
class Reference:
    """What a figure claims to be."""

    quantities: tuple[str, ...] = ()
    """Several where one place holds several figures, as in `48/52 (92%)`."""
    arm: str | None = None
    settings: dict[str, str] = field(default_factory=dict[str, str])


@dataclass(frozen=True)
class Mark:
    reference: Reference
    span: Span
    """A table's cell, or the text that ends with the figure."""
    is_cell: bool = False
    labels: tuple[str, ...] = ()
    """Of a cell, the text at the head of its row and of its column."""


def read_marks(page: Page, quantities: Collection[str]) -> list[Mark]:
    """Every claim of a page. A mark that is malformed, or that would show or spoil the rendering, is refused."""
    reader = _Reader(page, quantities)
    comments = {span.start: span for span in page.comments}
    marks: list[Mark] = []
    for match in _OPENING.finditer(page.source):
        word, at = match["word"].lower(), match.start()
        if page.is_code(at) or not (word.startswith("cl") or sorted(word) in (sorted("claim"), sorted("claims"))):
            continue
        if word not in ("claim", "claims"):
            if get_close_matches(word, ("claim", "claims"), cutoff=0.8):
                raise page.error(at, f"this comment starts with {match['word']!r}: write `claim`, or reword it.")
            continue
        if at not in comments or not page.source.endswith("-->", at, comments[at].end):
            raise page.error(at, "this mark is not a whole comment, so it would show: write <!-- claim ... -->.")
        marks += reader.read(comments[at], word, page.source[match.end() : comments[at].end - 3])
    return marks


@dataclass
class _Reader:
    page: Page
    quantities: Collection[str]
    declared: Reference = field(default_factory=Reference)
    previous: int = 0
    """Where the last mark ended: no figure belongs to two."""

    def read(self, comment: Span, keyword: str, text: str) -> list[Mark]:
        page, (previous, self.previous) = self.page, (self.previous, comment.end)
        words = self._split(comment, text.removeprefix(":"))
        starts_line = _MARGIN.fullmatch(page.source, page.line_at(comment.start).start, comment.start) is not None
        if keyword == "claim" and words[:1] != ["table"]:
            if starts_line:
                raise page.error(
                    comment.start,
                    "a line that starts with a comment loses its Markdown: put the mark right after its figure.",
                )
            span = Span(max(previous, page.block_at(comment.start).start), comment.start)
            return [Mark(self._complete(comment, words), span)]
        if starts_line and page.source[comment.end : page.line_at(comment.end).end].strip():
            raise page.error(comment.start, "text after this comment loses its Markdown: start it on the next line.")
        if keyword == "claim":
            return list(self._table(comment, words[1:]))
        if not words or any("=" not in word for word in words):
            raise page.error(
                comment.start, "`claims` takes settings, as in <!-- claims run=runs/first -->; `claim` marks a figure."
            )
        self.declared = self._refer(comment, words)
        return []

    def _table(self, comment: Span, words: Sequence[str]) -> Iterator[Mark]:
        grid = self._grid_after(comment)
        lists = {key: value for key, _, value in (word.partition("=") for word in words) if key in ("rows", "columns")}
        shared = [word for word in words if word.partition("=")[0] not in lists]
        header, *body = grid.rows
        columns = self._axis(comment, "columns", lists.get("columns", "*"), header[1:])
        rows = self._axis(comment, "rows", lists.get("rows", "*"), [row[0] for row in body])
        if not any(rows) or not any(columns):
            raise self.page.error(comment.start, "this mark covers no cell of its table: name a row and a column.")
        for row, row_words in zip(body, rows, strict=True):
            for cell, head, column_words in zip(row[1:], header[1:], columns, strict=True):
                if row_words and column_words:
                    reference = self._complete(Span(cell.start, cell.end), [*shared, *row_words, *column_words])
                    yield Mark(reference, cell, True, (self.page.words(row[0]), self.page.words(head)))

    def _grid_after(self, comment: Span) -> Grid:
        index = bisect_left(self.page.grids, comment.end, key=lambda grid: grid.span.start)
        for grid in self.page.grids[index : index + 1]:
            if not self.page.words(Span(comment.end, grid.span.start)):
                return grid
        raise self.page.error(comment.start, "no table follows this mark: put it on the line above the header.")

    def _axis(self, comment: Span, name: str, text: str, heads: Sequence[Span]) -> list[list[str]]:
        """The words that each row, or each column, adds to its cells' claims. A `*` stands for its own label."""
        entries = [self._split(comment, entry) for entry in text.split(",")]
        if len(entries) == 1 and "*" in text:
            entries *= len(heads)
        if len(entries) != len(heads):
            raise self.page.error(
                comment.start,
                f"{name}= lists {len(entries)}, and the table has {len(heads)} besides its labels: "
                f"give one for each, with {_SKIP} for any that is not a claim.",
            )
        return [
            [word.replace("*", self.page.words(head)) for word in entry if word != _SKIP]
            for entry, head in zip(entries, heads, strict=True)
        ]

    def _split(self, place: Span, text: str) -> list[str]:
        try:
            return shlex.split(text.translate(_AS_TYPED))
        except ValueError:
            raise self.page.error(place.start, "a quotation mark in this mark is never closed: close it.") from None

    def _complete(self, place: Span, words: Sequence[str]) -> Reference:
        reference = self._refer(place, words)
        if not reference.quantities:
            raise self.page.error(place.start, "this claim names no quantity: write <!-- claim ARM QUANTITY -->.")
        return reference

    def _refer(self, place: Span, words: Sequence[str]) -> Reference:
        settings: dict[str, str] = {}
        bare: list[str] = []
        for word in words:
            key, is_setting, value = word.partition("=")
            if not is_setting:
                bare.append(word)
            elif key in (*_SETTINGS, "arm") and value:
                settings[key] = value
            else:
                known = ", ".join(f"{name}=" for name in ("arm", *_SETTINGS))
                raise self.page.error(place.start, f"{word!r} is not a setting with a value; they are {known}.")
        # Another run has other cuts and arms, so naming one starts afresh.
        inherited = Reference() if "run" in settings else self.declared
        arm = settings.pop("arm", inherited.arm)
        reference = Reference((), arm, inherited.settings | settings)
        if not bare:
            return reference
        named = next((word for word in reversed(bare) if word.split("+")[0] in self.quantities), bare[-1])
        bare.remove(named)
        for quantity in named.split("+"):
            if quantity not in self.quantities:
                near = get_close_matches(quantity, self.quantities, n=1)
                fix = f"did you mean {near[0]!r}?" if near else "`critlab claims --quantities` lists them."
                raise self.page.error(place.start, f"there is no quantity {quantity!r}: {fix}")
        if len(bare) > 1:
            raise self.page.error(place.start, f"this claim names several arms, {bare}: quote a name that has spaces.")
        return replace(reference, quantities=tuple(named.split("+")), arm=bare[0] if bare else arm)
