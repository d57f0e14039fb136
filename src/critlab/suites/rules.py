"""A suite's `rules`: graders that are written once, and whose checks say in every verdict which rule they are for."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from critlab.analysis.rules import check_id, rule_of
from critlab.core.submission import Submission
from critlab.core.verdict import Verdict
from critlab.files.yaml_tree import Place
from critlab.grading.command import Command
from critlab.judges.rubrics.rubric import Rubric
from critlab.suites.suite_file import CommandEntry

if TYPE_CHECKING:
    from critlab.agents.critic import Critic


@dataclass(frozen=True, eq=False)
class SuiteRule:
    id: str
    place: Place
    rubric: Rubric | None
    critic: Critic | None
    command: str | CommandEntry | None
    """It is built for each task, whose set-up it shares."""

    @cached_property
    def graders(self) -> list[Rubric | Critic]:
        """For the rule's own tasks. These were written to raise the point, so `when` excuses no answer to them."""
        rubrics = [replace(_marked_rubric(self.rubric, self.id), when=None)] if self.rubric else []
        return [*rubrics, *([_marked_critic(self.critic, self.id)] if self.critic else [])]

    @cached_property
    def elsewhere(self) -> Rubric | None:
        """For every other task. With no `when`, a `must` would fail all that have nothing to do with the rule."""
        return _marked_rubric(self.rubric, self.id) if self.rubric and self.rubric.when is not None else None


@dataclass(frozen=True)
class RuleCommand(Command):
    rule: str = field(default="", kw_only=True)

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"rule": self.rule}

    async def assess(self, submission: Submission) -> Verdict:
        verdict = await super().assess(submission)
        return replace(verdict, checks=tuple(replace(c, id=check_id(c.id, self.rule)) for c in verdict.checks))


def is_visiting(rubric: Rubric) -> bool:
    """Whether it is a rule's rubric on a task that is not the rule's own."""
    return rubric.when is not None and rule_of(rubric.checks[0].id) is not None


def _marked_rubric(rubric: Rubric, rule: str) -> Rubric:
    def waived(key: str) -> str:
        kind, _, check = key.partition(":")
        return f"{kind}:{check_id(check, rule)}" if check else kind

    return replace(
        rubric,
        checks=[replace(check, id=check_id(check.id, rule)) for check in rubric.checks],
        bad=[replace(bad, fails=[check_id(name, rule) for name in bad.fails]) for bad in rubric.examples("bad")],
        waive={waived(key): reason for key, reason in rubric.waive.items()},
    )


def _marked_critic(critic: Critic, rule: str) -> Critic:
    given = critic.criteria or ["It is a good answer."]
    named = given if isinstance(given, Mapping) else {f"criterion-{n}": text for n, text in enumerate(given, 1)}
    return replace(critic, criteria={check_id(name, rule): text for name, text in named.items()})
