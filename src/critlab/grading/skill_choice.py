"""Grades which skills an agent chose."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from critlab.core.grading import no_verdict
from critlab.core.submission import Submission
from critlab.core.verdict import CheckResult, Verdict
from critlab.errors import InputError
from critlab.subjects.workspaces.skills import SKILL_FILE


@dataclass(frozen=True, kw_only=True)
class SkillChoice:
    """Passes if the agent opened each skill in `chosen`, and none in `not_chosen`. A skill goes by its folder's name.

    ```python
    SkillChoice(chosen=["sql-migrations"], not_chosen=["release"])
    ```
    """

    chosen: Sequence[str] = ()
    not_chosen: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name, given in (("chosen", self.chosen), ("not_chosen", self.not_chosen)):
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given))
        if not (self.chosen or self.not_chosen) or set(self.chosen) & set(self.not_chosen):
            raise InputError("Name at least one skill as `chosen` or as `not_chosen`, and none as both.")

    def describe(self) -> dict[str, Any]:
        return {"chosen": list(self.chosen), "not_chosen": list(self.not_chosen)}

    def estimate(self, submission: Submission) -> float:
        return 0.0

    async def assess(self, submission: Submission) -> Verdict:
        answer, wanted = submission.answer, {name: name in self.chosen for name in (*self.chosen, *self.not_chosen)}
        if answer.tool_events is None:
            return no_verdict("The answer has no record of its tool calls.")
        if given := _skills_in(answer.loaded or ()) & wanted.keys():
            return no_verdict(f"The skill {min(given)} was loaded with the prompt, unchosen.")
        opened = _skills_in(path for event in answer.tool_events for path in event.shown or ())
        # A command whose output was filtered still shows which skill it went for.
        unclear = " ".join(e.target for e in answer.tool_events if e.shown is None and e.status != "failed")
        opened |= {name for name in wanted if f"skills/{name}/SKILL.md" in unclear}
        checks = tuple(
            CheckResult(
                f"skill-{name}", (name in opened) == want, message="" if (name in opened) == want else _say(name, want)
            )
            for name, want in wanted.items()
        )
        passed = sum(check.passed for check in checks)
        return Verdict("pass" if passed == len(checks) else "fail", score=passed / len(checks), checks=checks)


def _say(name: str, wanted: bool) -> str:
    return f"The skill {name} was {'not ' * wanted}chosen."


def _skills_in(paths: Iterable[str]) -> set[str]:
    return {found[2] for path in paths if (found := SKILL_FILE.fullmatch(path))}
