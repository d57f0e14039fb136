"""What a run keeps of the guidance that it takes apart, so that its report needs no suite."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from critlab.analysis.rules import rule_of
from critlab.core.answer import Answer
from critlab.core.verdict import Verdict
from critlab.results.mechanism import Auditor
from critlab.stats.tallies import Tally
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
    names: tuple[str, ...] = ()
    """What tasks, and so a suite's `rules`, call it."""

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Part:
        return cls(**tupled(data, "lines", "tasks", "names"))

    def outcome(self, verdict: Verdict | None) -> str | None:
        """How an attempt went, as far as this part goes. Another rule's check that always fails would hide it."""
        if verdict is None or verdict.outcome != "fail":
            return None if verdict is None else verdict.outcome
        has_own = any(rule_of(check.id) in self.names for check in verdict.checks)
        failed = [rule_of(check.id) for check in verdict.failed_checks]
        return "pass" if has_own and failed and set(failed).isdisjoint((None, *self.names)) else "fail"

    def tallies(self, attempts: Iterable[Attempt], arm: str) -> dict[str, Tally]:
        """By task, how an arm did on this part's tasks."""
        found, tasks = dict[str, Tally](), set(self.tasks)
        for attempt in attempts:
            if attempt.arm == arm and attempt.task in tasks and not attempt.repair:
                found.setdefault(attempt.task, Tally()).add(self.outcome(attempt.verdict))
        return found


class Openings:
    """On which tasks an attempt opened, or may have opened, each file of the guidance."""

    def __init__(self, files: Collection[str]) -> None:
        self._auditors = {file: Auditor(frozenset([file])) for file in files}
        self._opened: dict[str, set[str]] = {}

    def add(self, attempt: Attempt) -> None:
        files = (file for file, auditor in self._auditors.items() if auditor.contact(attempt.answer).opened != "no")
        self._opened.setdefault(attempt.task, set()).update(files)

    def never(self, part: Part) -> bool:
        """Whether it is known that no attempt at any of a part's tasks opened its file."""
        return bool(part.tasks) and all(t in self._opened and part.file not in self._opened[t] for t in part.tasks)


def without_answer(attempt: Attempt) -> Attempt:
    """A whole run of these is small enough to keep, and to go through once for each part."""
    return replace(attempt, answer=Answer())
