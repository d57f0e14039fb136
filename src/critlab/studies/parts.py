"""What a run keeps of the guidance that it takes apart, so that its report needs no suite."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from critlab.design.cutting import line_range
from critlab.design.outline import Section
from critlab.results.mechanism import Auditor
from critlab.store.records import Attempt, tupled


@dataclass(frozen=True)
class Part:
    """A section or a rule."""

    id: str
    file: str
    title: str
    tokens: int | None
    lines: tuple[int, int] | None
    """Its first and last line, counted from 1. Both this and `tokens` are unknown in a run of the first release."""
    tasks: tuple[str, ...]
    """The tasks that it is measured on."""

    @classmethod
    def of(cls, section: Section, text: str, tasks: Iterable[str]) -> Part:
        lines = line_range(text, section.start, section.start + len(section.text.rstrip()))
        return cls(section.id, section.file, section.title, section.tokens, (lines[0] + 1, lines[-1] + 1), tuple(tasks))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Part:
        return cls(**tupled(data, "lines", "tasks"))

    def is_unopened(self, unopened: Collection[tuple[str, str]]) -> bool:
        return bool(self.tasks) and all((task, self.file) in unopened for task in self.tasks)


def unopened(attempts: Iterable[Attempt], files: Collection[str]) -> set[tuple[str, str]]:
    """Each task and guidance file of which it is known that none of these attempts opened it."""
    auditors = {file: Auditor(frozenset([file])) for file in files}
    tasks, opened = set[str](), set[tuple[str, str]]()
    for attempt in attempts:
        tasks.add(attempt.task)
        opened.update((attempt.task, file) for file in files if auditors[file].contact(attempt.answer).opened != "no")
    return set(itertools.product(tasks, files)) - opened
