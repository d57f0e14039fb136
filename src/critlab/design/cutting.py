"""Takes sections or rules out of guidance, and leaves every other byte as it was saved."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from critlab.design.outline import Section, blocks, split, split_rules
from critlab.files.text import encoding_of
from critlab.subjects.workspaces.workspace import Workspace

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


def without(workspace: Workspace, *ids: str) -> Workspace:
    """The workspace with these sections or rules taken out. Those that it lacks are passed over.

    A file that is left empty stays, so that whatever points to it still finds it.
    """
    changed: dict[str, bytes] = {}
    for file in workspace.guidance:
        if own := [id for id in ids if id == file or id.startswith(f"{file}#")]:
            encoding = encoding_of(original := workspace.files[file])
            if edits := line_edits(file, workspace.text(file) or "", own):
                changed[file] = edited(original.decode(encoding), edits).encode(encoding)
    return workspace.with_files(changed) if changed else workspace


def line_edits(file: str, text: str, ids: Collection[str]) -> dict[int, str]:
    """By its index, each line that changes when these parts go, and what takes its place."""
    sections, rules = _parts(file, text)
    gone = [part for part in {part.id: part for part in (*rules, *sections)}.values() if part.id in ids]
    edits: dict[int, str] = {}
    for part in gone:
        lines = line_range(text, part.start, part.end)
        edits |= dict.fromkeys(lines, "") | {lines.start: part.kept}
    if cut := [part for part in gone if part.within]:
        left = [rule for rule in rules if rule.id not in ids and rule.within not in ids]
        edits |= {line: "" for span in _orphans(file, text, cut, left) for line in line_range(text, *span)}
        edits |= dict.fromkeys(_spare_blanks(_LINE.findall(text), edits), "")
    return edits


def edited(saved: str, edits: dict[int, str]) -> str:
    """A text as it was saved, with its own line ends and byte-order mark, after some `line_edits`."""
    body, end = saved.lstrip("\ufeff"), "\r\n" if "\r\n" in saved else "\n"
    lines = (edits[at].replace("\n", end) if at in edits else line for at, line in enumerate(_LINE.findall(body)))
    return saved[: len(saved) - len(body)] + "".join(lines)


def line_range(text: str, start: int, end: int) -> range:
    """The indices of the lines that a stretch of a text lies on."""
    return range(text.count("\n", 0, start), text.count("\n", 0, max(start, end - 1)) + 1)


@lru_cache(maxsize=64)
def _parts(file: str, text: str) -> tuple[list[Section], list[Section]]:
    return list(split(file, text)), list(split_rules(file, text))


def _orphans(file: str, text: str, cut: Sequence[Section], left: Sequence[Section]) -> Iterator[tuple[int, int]]:
    """The lead-ins and the headings that had rules under them, and have none left.

    A title of several words stays, since it may be a rule itself, as "Never push to main" is.
    """

    def lead_ins(rules: Sequence[Section]) -> set[tuple[int, int]]:
        starts = ((text.rindex(rule.lead_in, 0, rule.start), rule) for rule in rules if _only_leads_in(rule.lead_in))
        return {(start, start + len(rule.lead_in)) for start, rule in starts}

    yield from lead_ins(cut) - lead_ins(left)
    headings = [block for block in blocks(file, text) if block.level]
    for at, heading in enumerate(headings):
        end = next((later.start for later in headings[at + 1 :] if later.level <= heading.level), len(text))
        had, has = (any(heading.start <= rule.start < end for rule in rules) for rules in (cut, left))
        if had and not has and len(heading.title.split()) < 2:
            yield heading.start, heading.end


def _only_leads_in(text: str) -> bool:
    return text.rstrip("*_ \n").endswith(":") or len(text.split()) == 1


def _spare_blanks(lines: Sequence[str], edits: dict[int, str]) -> list[int]:
    """The blank lines that would double up where something was taken out, or be left at the start or the end."""
    spare: list[int] = []
    blanks: list[int] = []
    has_text = is_at_a_cut = False
    for at, line in enumerate(lines):
        if edits.get(at) == "":
            is_at_a_cut = True
        elif not line.strip():
            blanks.append(at)
        else:
            spare += blanks[has_text:] * is_at_a_cut
            blanks, has_text, is_at_a_cut = [], True, False
    return spare + blanks * is_at_a_cut
