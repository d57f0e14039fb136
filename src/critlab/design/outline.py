"""Splits one guidance file into sections, and its sections into rules."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

import pyromark

_MARKDOWN = frozenset({".md", ".markdown", ".mdc", ".mdx"})
_PLAIN_TEXT = frozenset({"", ".txt", ".rst"})
_BYTES_A_TOKEN = 4
_WORDS_IN_AN_ID = 4
_WORD = re.compile(r"\w")
_LICENCE = re.compile(r"(?:LICEN[CS]E|COPYING|NOTICE)(?:-[A-Z\d]+)?(?:\.\w+)?|(?i:licen[cs]e(?:\.txt)?)")
# The parser takes any block between two rules for front matter, so that is looked for only at the top.
_FRONT_MATTER = re.compile(r"---\n(?!\s*\n)(?:.*\n)*?---(?:\n|\Z)")
_DESCRIPTION = re.compile(r"^description:.*\n(?:(?:[ \t]*\n)*[ \t]+\S.*\n)*", re.MULTILINE)
_LEAD_IN = re.compile(r"(?:(?![.!?]\s).)*:[*_]*|(\*\*|__)[^*_\n.!]+\1", re.DOTALL)
_LABEL = re.compile(r"\W*(?:\w+\W+){0,2}\w+[*_]*:[*_]*")
_SENTENCE_END = re.compile(r"[.!?][\"')*_`]*\s*$")
_LIST_MARK = re.compile(r"\s*\d+[.)]\s")


@dataclass(frozen=True)
class Section:
    """A part of a guidance file that can be taken out: a heading with its own text, or one rule within that."""

    id: str
    """`FILE#heading`; `FILE#top` above the first heading; `FILE` if it has none. A rule adds `/its-first-words`."""
    file: str
    title: str
    text: str = field(repr=False)
    start: int = field(repr=False)
    """Where `text` starts in the file's text."""
    body_start: int = field(default=0, repr=False)
    """Where in `text` its heading ends."""
    kept: str = field(default="", repr=False)
    """What stays when it is taken out: its heading, if subsections hang from it."""
    parents: tuple[str, ...] = field(default=(), repr=False)
    """The ids of the headings that it lies under."""
    within: str | None = field(default=None, repr=False)
    """For a rule, the id of its section."""
    lead_in: str = field(default="", repr=False)
    """For a bullet, the words that open its list, such as "Never edit these:"."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def tokens(self) -> int:
        return max(0, math.ceil((len(self.text.encode()) - len(self.kept.encode())) / _BYTES_A_TOKEN))


@dataclass
class Block:
    """A heading, a paragraph, a bullet or another block that lies in no other. It spans whole lines."""

    kind: str
    start: int
    end: int
    level: int = 0
    title: str = ""


def estimate_tokens(text: str) -> int:
    """At four bytes of UTF-8 a token."""
    return math.ceil(len(text.encode()) / _BYTES_A_TOKEN)


def slug(title: str) -> str:
    return "-".join(re.findall(r"\w+", title.lower().replace("'", "").replace("’", "")))


def wording(text: str) -> str:
    """A rule's text as a slug, of which its id has the start. It is the same however an accent was saved."""
    return slug(unicodedata.normalize("NFC", text[mark.end() :] if (mark := _LIST_MARK.match(text)) else text))


def split(file: str, text: str) -> Iterator[Section]:
    """The sections of one file's text. They never overlap. A licence has none; a skill's description is one."""
    path = PurePosixPath(file)
    if _LICENCE.fullmatch(path.name):
        return
    top = _body_start(file, text)
    if path.name == "SKILL.md" and (found := _DESCRIPTION.search(text, 0, top)):
        # Codex loads no skill that lacks a description, so the bare name stands in.
        kept = f"description: {path.parent.name or 'skill'}\n"
        yield Section(f"{file}#skill-description", file, "description", found[0], found.start(), kept=kept)
    headings = [block for block in blocks(file, text) if block.level]
    starts = [*(heading.start for heading in headings), len(text)]
    if _WORD.search(text, top, starts[0]):
        yield Section(f"{file}#top" if headings else file, file, file, text[top : starts[0]], top)
    used = Counter(["top"] if _WORD.search(text, top, starts[0]) else [])
    above: list[tuple[int, str]] = []
    for heading, following, end in zip(headings, [*headings[1:], None], starts[1:], strict=False):
        id = f"{file}#{_unused(slug(heading.title) or 'section', used)}"
        above = [(level, parent) for level, parent in above if level < heading.level]
        if _WORD.search(text, heading.end, end):
            kept = text[heading.start : heading.end] + "\n" if following and following.level > heading.level else ""
            body, parents = text[heading.start : end], tuple(parent for _, parent in above)
            yield Section(id, file, heading.title, body, heading.start, heading.end - heading.start, kept, parents)
        above.append((heading.level, id))


def split_rules(file: str, text: str) -> Iterator[Section]:
    """The rules of one file's text: its bullets and paragraphs, each with the examples that follow it."""
    found = blocks(file, text)
    for section in split(file, text):
        body = section.start + section.body_start
        spans = list(_rule_spans(text, [block for block in found if body <= block.start < section.end]))
        if section.end <= _body_start(file, text):
            yield replace(section, within=section.id)
            continue
        parents, home = (*section.parents, section.id), section.id if "#" in section.id else f"{file}#top"
        rules = [
            Section("", file, section.title, text[start:end], start, 0, "", parents, section.id, lead_in)
            for start, end, lead_in in spans or [(body, section.end, "")]
        ]
        for rule, name in zip(rules, _short_names([wording(rule.text) for rule in rules]), strict=True):
            yield replace(rule, id=f"{home}/{name}")


def blocks(file: str, text: str) -> list[Block]:
    """The blocks after the front matter. Only a Markdown file has headings, and a program's source has no blocks."""
    suffix, top = PurePosixPath(file).suffix.lower(), _body_start(file, text)
    if suffix not in _MARKDOWN | _PLAIN_TEXT:
        return []
    data, byte, character = text[top:].encode(), 0, top

    def position(offset: int) -> int:
        # The parser counts bytes. Offsets only grow, so each stretch is decoded once.
        nonlocal byte, character
        byte, character = max(byte, offset), character + len(data[byte:offset].decode())
        return character

    found: list[Block] = []
    inside: list[str] = []
    for event, span in pyromark.events_with_range(text[top:]):
        match event:
            case {"Start": tag}:
                kind = tag if isinstance(tag, str) else next(iter(tag))
                if inside == ["List"] or (not inside and kind != "List"):
                    found.append(Block(kind, position(span["start"]), position(span["end"])))
                inside.append(kind)
            case {"End": _}:
                inside.pop()
            case {"Text": words} | {"Code": words} if inside[:1] == ["Heading"]:
                found[-1].title += words
            case _:
                pass
        match event:
            case {"Start": {"Heading": {"level": level}}} if len(inside) == 1 and suffix in _MARKDOWN:
                found[-1].level = int(level[1])
            case _:
                pass
    return [block if block.level else _in_whole_lines(block, text) for block in found]


def _in_whole_lines(block: Block, text: str) -> Block:
    last = block.start + len(text[block.start : block.end].rstrip())
    return Block(block.kind, text.rfind("\n", 0, block.start) + 1, text.find("\n", last) + 1 or len(text))


def _rule_spans(text: str, found: Sequence[Block]) -> Iterator[tuple[int, int, str]]:
    """Where each rule starts and ends, and its lead-in."""
    spans: list[tuple[int, int, str]] = []
    lead_in = ""
    for block, following in zip(found, [*(each.kind for each in found[1:]), ""], strict=False):
        own = text[block.start : block.end]
        lead_in = lead_in if block.kind == "Item" else ""
        if block.kind == "Heading" or not _WORD.search(own) or own.lstrip().startswith("<!--"):
            continue
        if block.kind == "Paragraph" and following == "Item" and _LEAD_IN.fullmatch(own.strip()):
            lead_in = own
        elif spans and not text[spans[-1][1] : block.start].strip() and _goes_with_the_last(text, block, following):
            spans[-1] = (spans[-1][0], block.end, spans[-1][2])
        elif block.kind == "Paragraph" and all(_SENTENCE_END.search(line) for line in own.rstrip("\n").split("\n")):
            spans += [(*line.span(), "") for line in re.compile(r".+\n?").finditer(text, block.start, block.end)]
        else:
            spans.append((block.start, block.end, lead_in))
    yield from spans


def _goes_with_the_last(text: str, block: Block, following: str) -> bool:
    """Whether a block is an example, an example's label, or the table or quotation that a colon leads to."""
    if block.kind == "Paragraph" and text[block.start] != "|":
        return following == "CodeBlock" and bool(_LABEL.fullmatch(text[block.start : block.end].strip()))
    return block.kind == "CodeBlock" or (block.kind != "Item" and text[: block.start].rstrip().endswith(":"))


def _short_names(wordings: Sequence[str]) -> Iterator[str]:
    """The first words of each: a few, and more where those would fit another."""
    starts = Counter(tuple(words[:count]) for words in map(_words, set(wordings)) for count in range(len(words) + 1))
    used = Counter[str]()
    for words in map(_words, wordings):
        count = next((n for n in range(_WORDS_IN_AN_ID, len(words)) if starts[tuple(words[:n])] == 1), len(words))
        yield _unused("-".join(words[:count]) or "rule", used)


def _words(wording: str) -> list[str]:
    return wording.split("-", 20)[:20]


def _unused(base: str, used: Counter[str]) -> str:
    name = base
    while used[name]:
        used[base] += 1
        name = f"{base}-{used[base]}"
    used[name] += 1
    return name


def _body_start(file: str, text: str) -> int:
    found = _FRONT_MATTER.match(text) if PurePosixPath(file).suffix.lower() in _MARKDOWN else None
    return found.end() if found else 0
