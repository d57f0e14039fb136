"""Screening by random halves: every attempt gets about half of the parts, so each attempt tells of them all."""

from __future__ import annotations

import hashlib
import itertools
from dataclasses import dataclass
from typing import Any

from critlab.core.subject import Request
from critlab.design import cutting
from critlab.subjects.workspaces.workspace import Workspace

BLOCK = 4
"""A part is in exactly half of every four trials of a task, so more trials can be added later."""
DEALT = "random_halves_of"
"""The setting of a screen's arm that lists the parts."""

_HANDS = list(itertools.combinations(range(BLOCK), BLOCK // 2))


def block_of(trial: int) -> int:
    return (trial - 1) // BLOCK


def is_dealt(part: str, task: str, trial: int) -> bool:
    """Whether an attempt has a part. Stored runs are read with this, so it must never change."""
    draw = hashlib.sha256(f"{part}\n{task}\n{block_of(trial)}".encode(errors="replace")).digest()
    return (trial - 1) % BLOCK in _HANDS[int.from_bytes(draw[:8]) % len(_HANDS)]


@dataclass(frozen=True)
class Halves:
    """A `Variation` that takes from a workspace the parts that an attempt was not dealt."""

    parts: tuple[str, ...]

    def __call__(self, workspace: Workspace, request: Request) -> Workspace:
        lacking = (part for part in self.parts if not is_dealt(part, request.task_id, request.trial))
        return cutting.without(workspace, *lacking)

    def describe(self) -> dict[str, Any]:
        return {DEALT: list(self.parts)}
