"""What a reader makes of one file, and how another tool's grade becomes a pass or a fail."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from critlab.core.answer import Answer
from critlab.core.verdict import NaReason
from critlab.errors import InputError
from critlab.store.records import Attempt

_PASSES = frozenset("pass passed true yes y c correct ok success ✓ ✔ ✅ verdadero verdadeiro wahr vrai sí sim".split())  # noqa: SIM905
_FAILS = frozenset("fail failed false no n i incorrect wrong ✗ ✘ ❌ falso falsch faux não".split())  # noqa: SIM905
_BLANKS = frozenset(("", "n/a", "#n/a", "na", "nan", "none", "null", "-", "–", "—", "skipped", "unscored"))


class Unrecorded(Answer):
    """Stands for an answer whose text the source doesn't hold. Its recorded grade counts; a regrade finds it empty."""

    @property
    def na_reason(self) -> NaReason | None:
        return None if (reason := super().na_reason) == "empty" else reason


@dataclass
class Source:
    """One report, log or table."""

    label: str
    """What messages call it."""
    tool: str
    """Who graded it."""
    names: tuple[str, ...]
    """What its arm could be called, best first."""
    prompts: dict[str, str] = field(default_factory=dict[str, str])
    """By task id; empty where the source doesn't hold one."""
    attempts: list[Attempt] = field(default_factory=list[Attempt])
    """Their `arm` is empty, unless the source names its own arms."""
    facets: dict[str, Any] = field(default_factory=dict[str, Any])
    title: str | None = None
    """The name of its dataset or task."""
    notes: list[str] = field(default_factory=list[str])
    """How it was read."""
    warnings: list[str] = field(default_factory=list[str])
    reworded: list[str] = field(default_factory=list[str])
    """The tasks that came with more than one prompt."""
    keys: dict[str, str] = field(default_factory=dict[str, str])
    """By task id, the answer that was expected, if the user named its column."""

    def add_key(self, task: str, expected: str) -> None:
        if not expected.strip():
            raise InputError(f"task {task!r} has no expected answer. Fill it in on every row.")
        if self.keys.setdefault(task, expected.strip()) != expected.strip():
            raise InputError(f"task {task!r} expects both {self.keys[task]!r:.40} and {expected!r:.40}. Keep one.")

    def add_prompt(self, task: str, prompt: str) -> None:
        """A task keeps its first prompt. Spacing and the form of an accent make no other."""
        known, words = self.prompts.get(task), _words(prompt)
        if not known:
            self.prompts[task] = prompt if words else ""
        elif words and words != _words(known):
            self.reworded.append(task)


@dataclass(frozen=True)
class Choices:
    """What the user has said about how to read the sources."""

    score: str | None = None
    pass_at: float | None = None
    columns: Mapping[str, str] = field(default_factory=dict[str, str])

    def passes(self, grade: object) -> bool | None:
        """Whether a recorded grade is a pass; None where there is none. A partial score is never rounded by guess."""
        word = "" if grade is None else unicodedata.normalize("NFKC", str(grade)).strip().casefold()
        word = word.removesuffix(".") or word
        if is_blank(word):
            return None
        if word in _PASSES or word in _FAILS:
            return word in _PASSES
        try:
            value = 0.5 if word == "p" else to_number(word)
        except ValueError:
            raise InputError(f"the grade {grade!r:.60} is not pass, fail, n/a, true, false or a number.") from None
        if self.pass_at is not None:
            return value >= self.pass_at
        if value not in (0, 1):
            raise InputError(f"the grade {grade!r} is neither 0 nor 1. Give the lowest that passes, with --pass-at.")
        return value == 1

    def are_grades(self, values: Iterable[object]) -> bool:
        """Whether all can be read as grades, and not all are blank."""
        try:
            return bool({self.passes(value) for value in values} - {None})
        except InputError:
            return False


def _words(text: str) -> list[str]:
    return unicodedata.normalize("NFC", text).split()


def is_blank(value: object) -> bool:
    return value is None or str(value).strip().casefold() in _BLANKS


def to_number(text: str) -> float:
    """A finite number, with a decimal point or comma. Raises ValueError."""
    value = float(unicodedata.normalize("NFKC", text).replace(",", "."))
    if not math.isfinite(value):
        raise ValueError(text)
    return value
