"""The design of an ablation, as its run stores it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from critlab.results.run import Run
from critlab.studies.parts import Part

KIND = "ablation"
HALVES = "random halves"
"""The one arm of a screen."""
DEFAULT_MARGIN = 0.1

_WITHOUT = "without "


@dataclass(frozen=True)
class Design:
    arm: str
    """The arm that has all the guidance."""
    parts: tuple[Part, ...]
    """Every one that was asked about, those that no task concerns included."""
    unit: Literal["section", "rule"] = "section"
    screen: bool = False
    margin: float = DEFAULT_MARGIN
    doubts: dict[str, str] = field(default_factory=dict[str, str])
    """By a part's id, why its tasks could never show that it is idle."""
    texts: dict[str, str] = field(default_factory=dict[str, str])
    """The guidance, by file."""

    @classmethod
    def of(cls, run: Run) -> Design:
        if stored := run.about.notes.get(KIND):
            return cls(**stored | {"parts": tuple(map(Part.from_dict, stored["parts"]))})
        # The first release kept only the arms.
        return cls(run.arms[0].name, parts_tested_by(run.grid()))

    def as_notes(self) -> dict[str, Any]:
        return {"kind": KIND, KIND: asdict(self)}

    @property
    def folder_name(self) -> str:
        return KIND + "-rules" * (self.unit == "rule") + "-screen" * self.screen

    @property
    def tested(self) -> list[Part]:
        return [part for part in self.parts if part.tasks or self.screen]


def arm_without(part: Part) -> str:
    return _WITHOUT + part.id


def parts_tested_by(tasks_by_arm: Mapping[str, Iterable[str]]) -> tuple[Part, ...]:
    """As much of each part as its arm tells."""
    ids = {arm.removeprefix(_WITHOUT): tasks for arm, tasks in tasks_by_arm.items() if arm.startswith(_WITHOUT)}
    return tuple(Part(id, id.partition("#")[0], id, None, None, tuple(tasks)) for id, tasks in ids.items())


def is_ablation(run: Run) -> bool:
    return run.about.notes.get("kind") == KIND


def is_only_an_ablation(run: Run) -> bool:
    """False once `critlab run` has been given an ablation's folder."""
    others = (arm.name for arm in run.current().arms if arm.name != run.about.baseline)
    return is_ablation(run) and all(name.startswith(_WITHOUT) for name in others)
