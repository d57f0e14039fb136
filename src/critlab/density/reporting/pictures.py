"""What only a picture can show of a density run: the frontier, the pages, and each misread glyph on its page."""

from __future__ import annotations

import base64
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import ceil, floor
from typing import Any

from critlab.density import stored
from critlab.density.drawing.layout import PADDING, PageStyle, lay_out
from critlab.density.drawing.png import Page, resized
from critlab.density.frontier import Result, results
from critlab.density.readers.parcel import corpus_text, pages_of
from critlab.density.reporting import plot as density_plot
from critlab.density.reporting.text import MISREADS_TITLE
from critlab.density.stored import Read
from critlab.errors import InputError
from critlab.reports.document import printable
from critlab.reports.html import svg
from critlab.reports.html.marking import Stretch
from critlab.reports.html.parts import Chart, Section, template
from critlab.results.run import Run

_PAGE_BYTES = 4_000_000
_MOST_MISREADS = 500
_LONGEST_READ = 120
_FLAGS = {"distractor": "the planted near miss", "predicted": "look-alike characters"}


@dataclass(frozen=True)
class Picture:
    uri: str
    width: int
    height: int


@dataclass
class Pages:
    """The pages of one seed, and the configurations that were sent them."""

    names: list[str]
    count: int
    pictures: list[Picture] = field(default_factory=list[Picture])


@dataclass(frozen=True)
class Misread:
    arm: str
    picture: Picture | None
    """The string after the provider's resize; None where the pages are not ours."""
    written: list[Stretch]
    read: list[Stretch]
    glyphs: list[str]
    flags: Sequence[str]


@dataclass(frozen=True)
class Exhibits:
    frontier: Chart
    pages: list[Pages]
    problems: list[str]
    misreads: list[Misread]
    more_misreads: int
    confusions: list[tuple[str, int]]


def illustrate(run: Run, cut: str | None, sections: list[Section]) -> tuple[Chart, list[Section]]:
    """The grid goes last, being of less interest than the reads, and every misread is shown, not a few."""
    found = _exhibits(run, cut)
    macros: Any = template("critlab.density.reporting", "pictures.html.jinja").module
    grid, *rest = sections
    for section in rest:
        if section.title == MISREADS_TITLE and found.misreads:
            section.blocks, section.pictures = [], macros.misreads(found)
    pages = [Section("The pages", pictures=macros.pages(found))] if found.pages or found.problems else []
    return found.frontier, [*rest, *pages, grid]


def _exhibits(run: Run, cut: str | None) -> Exhibits:
    found = results(run, cut)
    drawn: dict[str, list[Page]] = {}
    problems: list[str] = []
    for result in found:
        try:
            drawn[result.name] = stored.pages(run, result.name) if stored.style_of(result.arm) else []
        except InputError:
            problems.append(f"This critlab draws other pages than {result.name} was sent, so it shows none of them.")
    wrong = [read for result in found for read in result.misreads]
    text = run.about.notes.get("text")
    misreads = [_misread(read, text, ours=bool(drawn.get(read.arm.name))) for read in wrong[:_MOST_MISREADS]]
    confusions = Counter(glyph for read in wrong for glyph in _glyphs(read)).most_common()
    return Exhibits(
        _frontier(run, cut, found), _pages(drawn), problems, misreads, len(wrong) - len(misreads), confusions
    )


def _frontier(run: Run, cut: str | None, found: Sequence[Result]) -> Chart:
    told = "; ".join(f"{r.name}: {r.needles.correct}/{r.needles.answered} read, {r.decision.status}" for r in found)
    with svg.drawing():
        image = svg.inline(density_plot.plot(run, cut), f"Cost against accuracy. {printable(told)}")
    return Chart(
        "Cost against accuracy",
        image,
        "Up and to the left is better. A mark's shape shows whether it was accepted.",
        wide=True,
    )


def _pages(drawn: dict[str, list[Page]]) -> list[Pages]:
    """Every first page, then every second and so on, while the file stays small enough to send."""
    sets: dict[tuple[str, ...], tuple[Pages, list[Page]]] = {}
    for name, pages in drawn.items():
        if pages:
            sets.setdefault(tuple(page.digest for page in pages), (Pages([], len(pages)), pages))[0].names.append(name)
    size = 0
    for number in range(max((each.count for each, _ in sets.values()), default=0)):
        for each, pages in sets.values():
            for page in pages[number : number + 1] if size < _PAGE_BYTES or not number else ():
                each.pictures.append(Picture(_uri(page.png), page.width, page.height))
                size += len(page.png)
    return [each for each, _ in sets.values()]


def _misread(read: Read, own_text: str | None, *, ours: bool) -> Misread:
    expected, style, edits = read.expected or "", stored.style_of(read.arm), read.misread_glyphs
    picture = _as_seen(read, corpus_text(read.task.data, own_text), style) if ours and style else None
    answered = [Stretch(" ".join(read.attempt.answer.text.split())[:_LONGEST_READ])]
    return Misread(
        read.arm.name,
        picture,
        list(_spelt(expected, edits, as_read=False)),
        list(_spelt(expected, edits, as_read=True)) if edits else answered,
        _glyphs(read),
        [_FLAGS.get(flag, flag) for flag in read.flags],
    )


def _glyphs(read: Read) -> list[str]:
    return [f"{there or '∅'} → {seen or '∅'}" for _, there, seen in read.misread_glyphs]


def _spelt(expected: str, edits: Sequence[tuple[int, str, str]], *, as_read: bool) -> Iterator[Stretch]:
    position = 0
    for at, there, seen in edits:
        yield Stretch(expected[position:at])
        yield Stretch(seen, "fail") if as_read else Stretch(there, "pass")
        position = at + len(there)
    yield Stretch(expected[position:])


def _as_seen(read: Read, text: str, style: PageStyle) -> Picture | None:
    """The expected string on its page after the provider's resize. None unless the page holds it on one row."""
    cue, expected = f"{read.task.data['cue']} ", read.expected or ""
    rows = [
        (page, index, row)
        for page, on_page in enumerate(lay_out(text, style).pages)
        for index, row in enumerate(on_page)
    ]
    # The same string may stand elsewhere in the text, and its cue may be on the row before.
    if not expected or (column := "".join(row for _, _, row in rows).find(cue + expected)) < 0:
        return None
    column += len(cue)
    for page, index, row in rows:
        if 0 <= column <= len(row) - len(expected):
            sent, (width, height) = pages_of(text, style)[page], style.cell
            seen = resized(sent.png, _size_seen(read, page, sent))
            across, down = seen.width / sent.width, seen.height / sent.height
            left, top = PADDING + column * width, PADDING + index * height
            right, bottom = left + len(expected) * width, top + height
            crop = seen.crop(
                (floor(left * across) - 1, floor(top * down) - 1, ceil(right * across) + 1, ceil(bottom * down) + 1)
            )
            png = io.BytesIO()
            crop.save(png, "PNG")
            return Picture(_uri(png.getvalue()), *crop.size)
        column -= len(row)
    return None


def _size_seen(read: Read, number: int, page: Page) -> tuple[int, int]:
    details = read.attempt.answer.details
    if sizes := details.get("seen"):
        return sizes[number][0], sizes[number][1]
    scale = details.get("sent", {}).get("scale", 1)  # All that the first release recorded.
    return max(1, round(page.width * scale)), max(1, round(page.height * scale))


def _uri(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"
