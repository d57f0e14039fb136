"""The two axes of an experiment: tasks and arms."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from critlab.judges.verdict import Judge


@dataclass(frozen=True)
class Task:
    id: str
    prompt: str
    judge: Judge
    _: KW_ONLY
    clue: str | None = None
    sections: Sequence[str] = ()
    data: Any = None


@dataclass(frozen=True)
class Arm:
    name: str
    subject: Any
    _: KW_ONLY
    version: str | None = None
    tasks: Collection[str] | None = None
