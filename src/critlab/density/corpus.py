"""The text to read: filler, a labelled needle and its near miss in each section, and some gist facts."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

from critlab.density.facts import DEFAULT_FACTS, MAX_FACTS, facts_of
from critlab.errors import InputError
from critlab.judges.exact_read import CONFUSABLE_GLYPHS

DEFAULT_SEED = 20260705
DEFAULT_SECTIONS = 9
MAX_SECTIONS = 1000

Kind = Literal["verbatim", "gist"]

_INSTRUCTION = "Answer with the exact text alone. If you cannot read it with certainty, answer ILEGIVEL."
_MASK = 0xFFFFFFFF
_DIGITS = "0123456789"
_HEX = _DIGITS + "abcdef"
# Each word has a letter with a look-alike, so every name has a near miss.
_WORDS = (
    "batch", "bucket", "cache", "cipher", "filter", "frame", "graph", "header", "index", "kernel", "ledger", "merge",
    "packet", "parser", "patch", "probe", "queue", "relay", "render", "schema", "shard", "socket", "token", "vector",
)  # fmt: skip
_FILLER_LINES = 5  # With the two planted lines, a section is about as long as in OmniGlyph's corpus.
_LONGEST_WORD = 200  # A longer run with no space is cut anywhere, or every needle would land before it.


class Mulberry32:
    """A 32-bit generator whose output is the same in every language and release."""

    def __init__(self, seed: int) -> None:
        self._state = seed & _MASK

    def next(self) -> int:
        self._state = t = (self._state + 0x6D2B79F5) & _MASK
        t = (t ^ t >> 15) * (t | 1) & _MASK
        t ^= t + (t ^ t >> 7) * (t | 61) & _MASK
        return t ^ t >> 14

    def below(self, limit: int) -> int:
        return self.next() * limit >> 32

    def pick(self, options: Sequence[str], times: int = 1) -> str:
        return "".join(options[self.below(len(options))] for _ in range(times))


@dataclass(frozen=True)
class Question:
    """Something to ask of a corpus, with its answer."""

    id: str
    prompt: str
    expected: str
    distractors: tuple[str, ...]
    """A needle's near miss, which is planted on an unlabelled line."""
    data: dict[str, Any]
    """A task's data: what a reader needs to build the corpus again, the `kind`, and the `cue` before the answer."""


@dataclass(frozen=True)
class Corpus:
    seed: int
    text: str = field(repr=False)
    questions: tuple[Question, ...] = field(repr=False)


@lru_cache(maxsize=8)
def build_corpus(
    seed: int = DEFAULT_SEED, sections: int = DEFAULT_SECTIONS, *, text: str | None = None, facts: int = DEFAULT_FACTS
) -> Corpus:
    """The corpus of a seed: one needle a section and `facts` facts, planted in generated logs or else in `text`."""
    if not DEFAULT_FACTS <= facts <= MAX_FACTS:
        raise InputError(f"A corpus has from {DEFAULT_FACTS} to {MAX_FACTS} facts, not {facts}.")
    if not 1 <= sections <= MAX_SECTIONS:
        raise InputError(f"A corpus has from 1 to {MAX_SECTIONS:,} sections, not {sections}.")
    if text is not None and not text.strip():
        raise InputError("The text is empty, so there is nowhere to plant the needles.")
    random = Mulberry32(seed)
    questions: list[Question] = []
    planted: list[str] = []
    origin: dict[str, Any] = {"seed": seed, "sections": sections}
    if facts != DEFAULT_FACTS:
        origin["facts"] = facts
    if text is not None:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        origin["text_sha256"] = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    taken = (text or "").lower()

    def ask(label: str, kind: Kind, prompt: str, cue: str, expected: str, *distractors: str) -> None:
        if cue.lower() in taken:
            raise InputError(f"The text already holds {cue!r}, so a question would have two answers. Reword it there.")
        data = {**origin, "label": label, "kind": kind, "cue": cue}
        questions.append(Question(f"{seed}-{label}", f"{prompt} {_INSTRUCTION}", expected, distractors, data))

    for number, (value, near_miss) in enumerate(_needles(random, sections), 1):
        label = f"RECORD-{number:02}"
        ask(label, "verbatim", f"What is the value of {label}?", f"{label}:", value, near_miss)
        pair = [f"{label}: {value};", f"stale ref {near_miss};"]
        planted += reversed(pair) if random.below(2) else pair
    for label, prompt, cue, values in facts_of(seed, facts):
        value = random.pick(values)
        ask(label, "gist", prompt, cue, value)
        planted.insert(random.below(len(planted) + 1), f"Note: {cue} {value}.")
    if text is None:
        text = "".join(_filler(random) for _ in range(sections * _FILLER_LINES))
    return Corpus(seed, _plant(random, planted, text), tuple(questions))


def _needles(random: Mulberry32, count: int) -> list[tuple[str, str]]:
    """Values of the three classes in turn, each with its near miss, and no two alike."""
    needles: list[tuple[str, str]] = []
    used: set[str] = set()
    while len(needles) < count:
        value = (_hex_id, _name, _digit_id)[len(needles) % 3](random)
        places = [place for place, character in enumerate(value) if character in CONFUSABLE_GLYPHS]
        place = places[random.below(len(places))]
        pair = value, value[:place] + CONFUSABLE_GLYPHS[value[place]] + value[place + 1 :]
        if used.isdisjoint(pair):
            used.update(pair)
            needles.append(pair)
    return needles


def _hex_id(random: Mulberry32) -> str:
    return random.pick(_HEX, 12)


def _name(random: Mulberry32) -> str:
    return random.pick(_WORDS) + random.pick(_WORDS).title() + random.pick(_WORDS).title()


def _digit_id(random: Mulberry32) -> str:
    return random.pick(_DIGITS, 6) + random.pick(_HEX, 4)


def _filler(random: Mulberry32) -> str:
    service, action = random.pick(_WORDS), random.pick(_WORDS)
    trace, node = random.pick(_HEX, 8), f"{random.pick(_WORDS)}-{random.below(40)}"
    if random.below(2):
        figures = f'"ms":{random.below(900)},"rows":{random.below(5000)},"ok":{random.pick(("true", "false"))}'
        return f'{{"service":"{service}","step":"{action}","trace":"{trace}","node":"{node}",{figures}}}\n'
    clock = f"{random.below(24):02}:{random.below(60):02}:{random.below(60):02}"
    level = random.pick(("INFO", "INFO", "WARN", "DEBUG"))
    outcome = f"status={random.pick(('200', '200', '404', '503'))} took={random.below(900)}ms"
    return f"2026-07-05T{clock}Z {level} {service}.{action} trace={trace} node={node} {outcome}\n"


def _plant(random: Mulberry32, lines: Sequence[str], text: str) -> str:
    """Put each line in its own stretch of the text: between lines where the stretch has a break, else between words."""
    pieces: list[str] = []
    done = 0
    for index, line in enumerate(lines):
        start, end = len(text) * index // len(lines), len(text) * (index + 1) // len(lines)
        aim = start + random.below(end - start + 1)
        breaks = (found + 1 for mark in "\n " for found in (text.find(mark, aim, end), text.rfind(mark, start, aim)))
        cut = next(filter(None, breaks), aim if end - start > _LONGEST_WORD else done)
        before = text[done:cut]
        pieces += [before, "\n" if before and not before.endswith("\n") else "", line, "\n"]
        done = cut
    return "".join(pieces) + text[done:]
