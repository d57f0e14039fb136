"""The user's own guidance, with a verdict beside each of its parts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from critlab.reports.document import MarkedFile, Passage, Tone
from critlab.studies.parts import Part


class Mark(NamedTuple):
    part: Part
    verdict: str
    note: str
    tone: Tone


def marked_files(texts: Mapping[str, str], marks: Iterable[Mark]) -> Iterator[MarkedFile]:
    """Lines that lie in no part are shown unmarked."""
    placed = sorted(((mark.part.lines, mark) for mark in marks if mark.part.lines), key=lambda each: each[0])
    for file, text in texts.items():
        lines, passages, done = text.replace("\r\n", "\n").split("\n"), list[Passage](), 0
        for (first, last), (part, verdict, note, tone) in placed:
            if part.file == file:
                passages += _unmarked(lines, done, first - 1)
                passages.append(Passage(first, "\n".join(lines[first - 1 : last]), verdict, note, tone))
                done = last
        if passages:
            yield MarkedFile(file, [*passages, *_unmarked(lines, done, len(lines))])


def _unmarked(lines: list[str], start: int, end: int) -> list[Passage]:
    first = next((at for at in range(start, end) if lines[at].strip()), None)
    return [] if first is None else [Passage(first + 1, "\n".join(lines[first:end]).rstrip())]
