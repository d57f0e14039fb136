"""The lines that a change adds and removes: read from a diff as models write it, or worked out from two texts."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from critlab.judges.text.languages import language_of

_START = re.compile(
    r"\s*+(?:diff --git |--- .*\n\+\+\+ |@@ .*@@|\*\*\* (?:Begin Patch|\w+ File: )|(?:.*\n)?<{5,9} SEARCH$)",
    re.MULTILINE,
)
_HUNK = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})(?:,\d+)? @@")
_NAMED = re.compile(r"(?:\*\*\* (?:(?:Add|Update|Delete) File|Move to): |rename (?:from|to) |diff --git a/.* b/)(.+)")
_NOISE = re.compile(
    r"\\ No newline|\*\*\* (?:Begin|End) |index \w+\.\.|similarity index |Binary files "
    r"|(?:old|new|new file|deleted file) mode "
)
_REPLACING = re.compile(r"(<{5,9} SEARCH|={5,9}|>{5,9} REPLACE)\s*")
# Past this many changed lines, matching the commonest ones too would take quadratic time.
_EXACT_UP_TO = 2_000


class Line(NamedTuple):
    sign: str
    """`+`, `-`, or a space for a line that stays."""
    text: str
    number: int
    """Its line in the file, the old one if it is removed. Where a diff doesn't say, its line in the diff."""
    row: int = 0
    """How many lines of the diff stand above it."""


@dataclass
class Edit:
    """What happens to one file."""

    path: str | None
    lines: list[Line] = field(default_factory=list[Line])
    sides: tuple[str, str] | None = None
    """The whole text before and after, where that is known."""


def is_diff(info: str, code: str) -> bool:
    """Whether a block is a diff, by its label or by how it starts."""
    return language_of(info) == "diff" or _START.match(code) is not None


def read_diff(text: str) -> list[Edit]:
    """Read a unified diff, a Codex patch or SEARCH/REPLACE blocks. Headers and line counts may be missing or wrong."""
    rows = text.removesuffix("\n").split("\n")
    edits = [Edit(None)]
    old = new = side = None

    def enter(path: str) -> None:
        if path != edits[-1].path:
            edits.append(Edit(path))

    lines = enumerate(zip(rows, [*rows[1:], ""], strict=True))
    for row, (line, following) in lines:
        if (mark := _REPLACING.fullmatch(line)) and (side or line[0] == "<"):
            side = {"<": "-", "=": "+", ">": None}[mark[0][0]]
        elif side:
            edits[-1].lines.append(Line(side, line, row + 1, row))
        elif line.startswith("--- ") and following.startswith("+++ "):
            enter(_path(line) if _path(following) == "/dev/null" else _path(following))
            old = new = None
            next(lines)
        elif named := _NAMED.fullmatch(line):
            enter(named[1].strip())
        elif line.strip() and following.startswith("<<<<<") and _REPLACING.fullmatch(following):
            enter(line.strip())
        elif line.startswith("@@"):
            old, new = map(int, hunk.groups()) if (hunk := _HUNK.match(line)) else (None, None)
        elif not _NOISE.match(line):
            sign, content = (line[0], line[1:]) if line.startswith(("+", "-", " ")) else (" ", line)
            edits[-1].lines.append(Line(sign, content, (old if sign == "-" else new) or row + 1, row))
            old, new = old and old + (sign != "+"), new and new + (sign != "-")
    return [edit for edit in edits if edit.path or any(line.text.strip() for line in edit.lines)]


def _path(header: str) -> str:
    return re.sub(r"^[ab]/", "", header[4:].partition("\t")[0].strip().strip('"'))


def write_diff(edits: Iterable[Edit]) -> str:
    """A diff from which `read_diff` gets the same paths, and the same added and removed lines."""
    rows: list[str] = []
    for edit in edits:
        rows += [f"--- a/{edit.path}", f"+++ b/{edit.path}"] if edit.path else []
        rows += [line.sign + line.text for line in edit.lines if line.sign != " "]
    return "".join(f"{row}\n" for row in rows)


def edit_between(path: str, before: str, after: str) -> Edit:
    return Edit(path, list(_changed(_lines(before), _lines(after))), (before, after))


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _changed(old: list[str], new: list[str]) -> Iterator[Line]:
    from difflib import SequenceMatcher

    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    matcher = SequenceMatcher(None, old, new, autojunk=max(len(old), len(new)) > _EXACT_UP_TO)
    for kind, *edges in matcher.get_opcodes():
        if kind == "equal":
            continue
        sides = (("-", edges[0], old[edges[0] : edges[1]]), ("+", edges[2], new[edges[2] : edges[3]]))
        # In a long file, the matcher passes over common lines, and so reports them on both sides.
        kept = Counter(sides[0][2]) & Counter(sides[1][2])
        for sign, start, texts in sides:
            left = kept.copy()
            for number, text in enumerate(texts, head + start + 1):
                left[text] -= 1
                if left[text] < 0:
                    yield Line(sign, text, number)


def _shared_start(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((index for index, (one, other) in pairs if one != other), min(len(old), len(new)))
