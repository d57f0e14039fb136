"""Guidance as sections: listing them, matching tasks to them, and taking one out."""

from __future__ import annotations

import difflib
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import pyromark

from critlab.design.task import Task
from critlab.errors import InputError
from critlab.files.text import encoding_of
from critlab.subjects.workspaces.workspace import Workspace

_MARKDOWN = frozenset({".md", ".markdown", ".mdc", ".mdx"})
_BYTES_A_TOKEN = 4
_WORD = re.compile(r"\w")


@dataclass(frozen=True)
class Section:
    """A heading and the text under it, up to the next heading of any level. Sections never overlap."""

    id: str
    """`FILE#heading-slug`; `FILE#top` for the text above the first heading; `FILE` for a file with no headings."""
    file: str
    title: str
    text: str = field(repr=False)
    start: int = field(repr=False)
    """Where `text` starts in the file's text."""
    body_start: int = field(default=0, repr=False)
    """Where in `text` its heading ends."""
    kept: str = field(default="", repr=False)
    """What stays when the section is taken out: its heading, if subsections hang from it."""
    parents: tuple[str, ...] = field(default=(), repr=False)
    """The ids of the headings that it lies under."""

    @property
    def tokens(self) -> int:
        """An estimate, at four bytes of UTF-8 a token."""
        return math.ceil((len(self.text.encode()) - len(self.kept.encode())) / _BYTES_A_TOKEN)

    def answers_to(self, name: str) -> set[str]:
        """The ids, of itself or of what holds it, that `name` could mean."""
        file, mark, heading = name.partition("#")
        if not mark and _is_file(self.file, name):
            return {self.file}
        if mark and file and not _is_file(self.file, file):
            return set()
        wanted = f"{self.file}#{_slug(heading if mark else name)}"
        return {wanted} & {self.id, *self.parents}


@dataclass(frozen=True)
class Coverage:
    """Which tasks concern which sections."""

    sections: tuple[Section, ...]
    tasks: dict[str, tuple[str, ...]]
    """Task ids by section id."""

    @property
    def uncovered(self) -> list[Section]:
        return [section for section in self.sections if not self.tasks[section.id]]


def sections(workspace: Workspace) -> list[Section]:
    """The sections of a workspace's guidance, in order. Front matter and bare headings are not sections."""
    return [section for file in workspace.guidance for section in split(file, workspace.text(file) or "")]


def coverage(tasks: Iterable[Task], workspaces: Iterable[Workspace]) -> Coverage:
    """Match each task's `sections` to the guidance. A name is an id, a file, a parent heading or a unique heading."""
    known = {section.id: section for workspace in workspaces for section in sections(workspace)}
    covering: dict[str, dict[str, None]] = {id: {} for id in known}
    for task in tasks:
        for name in task.sections:
            for section in named(name, list(known.values()), f"Task {task.id}"):
                covering[section.id][task.id] = None
    return Coverage(tuple(known.values()), {id: tuple(ids) for id, ids in covering.items()})


def named(name: str, known: Sequence[Section], asker: str) -> list[Section]:
    """The sections that a name means. An error opens with `asker`."""
    meanings = {section.id: ids for section in known if (ids := section.answers_to(name))}
    choices = {id for ids in meanings.values() for id in ids}
    if name in choices:
        choices = {name}
    if len(choices) > 1:
        raise InputError(f"{asker}: the section {name!r} could be {' or '.join(sorted(choices))}. Name one in full.")
    if not choices:
        ids = [section.id for section in known]
        close = difflib.get_close_matches(name, ids, n=1, cutoff=0.4)
        hint = f"Did you mean {close[0]}?" if close else f"Its sections are: {', '.join(ids[:20]) or 'none'}."
        raise InputError(f"{asker}: the guidance has no section {name!r}. {hint}")
    return [section for section in known if choices & meanings.get(section.id, set())]


def without(workspace: Workspace, section_id: str) -> Workspace:
    """The workspace with one section taken out, or as it is if it has no such section.

    A file that is left empty stays, so that whatever points to it still finds it.
    """
    section = next((section for section in sections(workspace) if section.id == section_id), None)
    if section is None:
        return workspace
    text = workspace.text(section.file) or ""
    rest = text[: section.start] + section.kept + text[section.start + len(section.text) :]
    # The file is saved as it was, so that the section is the only difference.
    original = workspace.files[section.file]
    encoding = encoding_of(original)
    if "\r\n" in original.decode(encoding, "replace"):
        rest = rest.replace("\n", "\r\n")
    return workspace.with_files({section.file: rest.encode(encoding)})


def points_to(text: str, guidance: Collection[str]) -> bool:
    """Whether a text names one of the guidance's files, or a path into one of its folders."""
    paths = [PurePosixPath(path) for path in guidance]
    names = {path.name for path in paths if path.suffix}
    folders = {str(folder) for path in paths for folder in (path.parents[:-1] if path.suffix else (path,))}
    words = (word.rstrip(".") for word in re.findall(r"[\w./-]+", text.replace("\\", "/")))
    return any(word.rpartition("/")[2] in names or any(f"/{f}/" in f"/{word}" for f in folders) for word in words)


def hide_paths(clue: str, guidance: Collection[str]) -> str:
    """A clue without the paths of the guidance, so that a repair prompt sends no arm looking for them."""
    # A clue that opens with its source, as in "lore/a.md — the rule", is the rule alone.
    source = re.match(r"\s*(\S+?)(?::\s+|\s+[-–—]\s+)", clue)
    if source and points_to(source[1], guidance):
        clue = clue[source.end() :]
    return re.sub(r"\S+", lambda word: "the guidance" if points_to(word[0], guidance) else word[0], clue)


def split(file: str, text: str) -> Iterator[Section]:
    """The sections of one file's text."""
    top, headings = _outline(text) if PurePosixPath(file).suffix.lower() in _MARKDOWN else (0, [])
    starts = [*(heading.start for heading in headings), len(text)]
    if _WORD.search(text, top, starts[0]):
        yield Section(f"{file}#top" if headings else file, file, file, text[top : starts[0]], top)
    used = Counter(["top"] if _WORD.search(text, top, starts[0]) else [])
    above: list[tuple[int, str]] = []
    for heading, following, end in zip(headings, [*headings[1:], None], starts[1:], strict=False):
        slug = base = _slug(heading.title) or "section"
        while used[slug]:
            used[base] += 1
            slug = f"{base}-{used[base]}"
        used[slug] += 1
        above = [(level, id) for level, id in above if level < heading.level]
        if _WORD.search(text, heading.end, end):
            kept = text[heading.start : heading.end] + "\n" if following and following.level > heading.level else ""
            body, parents = text[heading.start : end], tuple(id for _, id in above)
            yield Section(
                f"{file}#{slug}", file, heading.title, body, heading.start, heading.end - heading.start, kept, parents
            )
        above.append((heading.level, f"{file}#{slug}"))


@dataclass
class _Heading:
    level: int
    start: int
    end: int
    title: str = ""


def _outline(text: str) -> tuple[int, list[_Heading]]:
    """Where the front matter ends, and the headings that are in no fence, quote or list."""
    data = text.encode()
    byte = character = top = depth = 0

    def position(offset: int) -> int:
        # The parser counts bytes. Offsets only grow, so each stretch is decoded once.
        nonlocal byte, character
        byte, character = offset, character + len(data[byte:offset].decode())
        return character

    headings: list[_Heading] = []
    in_heading = False
    # The parser takes any block between two rules for front matter, so it is asked for that only at the top.
    front_matter = re.match(r"---\n(?!\s*\n)(?:.*\n)*?---(?:\n|\Z)", text)
    if front_matter:
        top = character = front_matter.end()
        data = text[top:].encode()
    for event, span in pyromark.events_with_range(text[top:]):
        match event:
            case {"Start": {"Heading": {"level": level}}} if depth == 0:
                headings.append(_Heading(int(level[1]), position(span["start"]), position(span["end"])))
                depth, in_heading = 1, True
            case {"Start": _}:
                depth += 1
            case {"End": _}:
                depth -= 1
                in_heading = in_heading and depth > 0
            case {"Text": words} | {"Code": words} if in_heading:
                headings[-1].title += words
            case _:
                pass
    return top, headings


def _slug(title: str) -> str:
    return "-".join(re.findall(r"\w+", title.lower().replace("'", "").replace("’", "")))


def _is_file(file: str, name: str) -> bool:
    return f"/{file}".endswith(f"/{name}")
