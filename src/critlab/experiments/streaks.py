"""Notices an outage: one attempt after another that fails in the same way."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from critlab.core.answer import Answer
from critlab.errors import StopRunError
from critlab.store.records import Key

LONGEST_STREAK = 8


@dataclass
class Streaks:
    retried: Collection[tuple[object, ...]] = ()
    """The attempts of the outage that last stopped the run. If they fail again they stay n/a, so that a run can end."""
    outage: list[Key] = field(default_factory=list[Key])
    """The attempts of the streak that stopped this invocation."""
    _kind: str | None = None
    _streaks: dict[str | None, tuple[str, list[Key]]] = field(default_factory=dict[str | None, tuple[str, list[Key]]])

    def note(self, key: Key, answer: Answer) -> None:
        """Raise `StopRunError` on a long streak, in one arm or in all together."""
        if answer.na_reason != "error":
            self._streaks.pop(key.arm, None)
            self._streaks.pop(None, None)
            return
        if key._replace(retry=key.retry - 1) in self.retried:
            return
        # Ids, ports and counts differ between errors that are otherwise the same.
        kind = re.sub(r"\S*\d\S*", "#", answer.error or "")[:60]
        if self.outage:
            self.outage += [key] if kind == self._kind else []
            return
        for scope in (key.arm, None):
            if self._streaks.get(scope, ("", []))[0] != kind or scope not in self._streaks:
                self._streaks[scope] = kind, []
            (streak := self._streaks[scope][1]).append(key)
            if len(streak) >= LONGEST_STREAK:
                alike = (each for other, keys in self._streaks.values() if other == kind for each in keys)
                self._kind, self.outage = kind, list(dict.fromkeys([*streak, *alike]))
                whose = "" if scope is None else f" of arm {scope!r}"
                raise StopRunError(
                    f"{len(streak)} attempts{whose} in a row failed alike, and resuming asks them again: {answer.error}"
                )
