"""A verdict in plain words, with each check's evidence marked where that check read it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from critlab.core.answer import Answer
from critlab.core.verdict import ALTERED, CheckResult, Verdict
from critlab.grading.panel import Panel
from critlab.judges.rubrics.rubric import Rubric
from critlab.judges.text.fences import with_line_feeds
from critlab.judges.text.reading import CHANGE_SCOPES, RECORD_SCOPES
from critlab.reports.figures import percent
from critlab.reports.html.editing import commands_of, diff_of
from critlab.reports.html.marking import with_evidence
from critlab.reports.html.payload import Json, compact, cut_short, note

_MEANINGS = {
    "abstained": "it declined to answer",
    "silent_wrong": "a wrong answer, given with no sign of doubt",
    "empty": "the answer is empty",
    "error": "the call failed",
    "timeout": "it ran out of time",
    "truncated": "cut off at the length limit",
    "filtered": "blocked by the provider's content filter",
    "paused": "it paused before it had finished",
    "grader_error": "the grader gave no verdict",
    ALTERED: "graded after a key was erased from it",
    "reasoning_only": "decided by the model's reasoning, not its final answer",
    "no_sandbox": "graded with no sandbox",
    "unsure": "it may or may not be a refusal",
}


def scopes_of(panel: Panel | None) -> dict[str, str]:
    """By id, what each check of a task's rubrics reads."""
    judges = [member.grader.source for member in panel.members if member.grader] if panel else []
    rubrics = [judge for judge in reversed(judges) if isinstance(judge, Rubric)]
    return {check.id: rubric.aim(check).lens.scope for rubric in rubrics for check in rubric.checks}


def graded(answer: Answer, verdict: Verdict | None, scopes: Mapping[str, str], critique: Verdict | None = None) -> Json:
    """The checks of a critic's opinion follow the verdict's own, and are marked in the same text."""
    own, critics = (() if each is None else each.checks for each in (verdict, critique))
    # With no changes on record, a check of the changes read a diff in the reply.
    elsewhere = RECORD_SCOPES if answer.changes is not None else ("tools", "commands")
    in_reply = _reading(own, scopes, set(scopes.values()).difference(elsewhere))
    shown = {
        "outcome": "n/a" if verdict is None else verdict.outcome,
        "reason": note(reason_for(verdict)),
        "detail": note(verdict.detail or "") if verdict is not None else "",
        "checks": [*map(_check, own)],
        "criteria": [*map(_check, critics)],
        "text": compact(with_evidence(cut_short(with_line_feeds(answer.text)), [*in_reply, *critics])),
        "diff": compact(diff_of(answer, _reading(own, scopes, CHANGE_SCOPES))),
        "commands": compact(commands_of(answer, _reading(own, scopes, ["commands"]))),
    }
    return {key: value for key, value in shown.items() if value}


def reason_for(verdict: Verdict | None) -> str:
    if verdict is None:
        return "not graded yet"
    names = [name for name in (verdict.reason, *verdict.flags) if name not in (None, "unmet")]
    score = [] if verdict.score in (None, 0, 1) else [f"score {percent(verdict.score)}"]
    return "; ".join([*(_MEANINGS.get(str(name), str(name)) for name in names), *score])


def _reading(checks: Sequence[CheckResult], scopes: Mapping[str, str], here: Collection[str]) -> list[CheckResult]:
    """The checks in their order, without the evidence of those that are known to have read something else."""
    return [c if c.id not in scopes or scopes[c.id] in here else replace(c, evidence=None) for c in checks]


def _check(check: CheckResult) -> list[str | bool]:
    return [note(check.id), check.passed, note(check.message), note(check.evidence or "")]
