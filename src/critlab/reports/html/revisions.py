"""The drafts behind an answer: what was said of each, why another followed, and what changed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from critlab.core.answer import Answer
from critlab.core.verdict import CheckResult, Verdict
from critlab.reports.html.grading import graded, reason_for
from critlab.reports.html.marking import changes
from critlab.reports.html.payload import Json, compact, cut_short, note
from critlab.results.drafts import Draft

if TYPE_CHECKING:
    from critlab.agents.record import Round

_ENDINGS = {
    "approved": "the last draft was approved",
    "max_drafts": "it had written as many drafts as it may",
    "critic_error": "the critic gave no usable opinion",
    "grader_error": "its grader gave no verdict",
    "usage_limit": "it reached a usage limit",
    "timeout": "it ran out of time",
    "error": "a call failed",
}


def revisions(answer: Answer, drafts: Sequence[Draft], scopes: Mapping[str, str]) -> Json:
    """Empty for an answer that came from no drafting loop."""
    if not drafts:
        return {}
    from critlab.agents.record import Reflection

    loop = Reflection.from_dict(answer.details["reflection"])
    shown = [graded(Answer(draft.text), draft.verdict, scopes, draft.critique) for draft in drafts]
    shown[drafts[-1].best]["returned"] = True
    for index, draft in enumerate(drafts):
        if draft.critique is not None:
            shown[index]["critic"] = [draft.critique.outcome, note(draft.critique.detail or "")]
        if index:
            shown[index]["because"] = [*map(note, _objections(loop.rounds[index - 1]))]
            shown[index]["changes"] = compact(changes(cut_short(drafts[index - 1].text), cut_short(draft.text)))
    ending = f"The agent stopped because {_ENDINGS.get(loop.stopped_by, loop.stopped_by)}. {loop.error or ''}"
    return {"drafts": shown, "ending": note(ending.strip())}


def _objections(rejected: Round) -> Iterator[str]:
    """What the loop itself saw. The report's graders may be other ones, and so need not have forced anything."""
    if (verdict := rejected.verdict) is not None and verdict.outcome == "n/a":
        yield f"It could not be graded: {reason_for(verdict)}."
    yield from (f"It failed a check: {fault}" for fault in _faults(verdict))
    yield from (f"The critic objected: {fault}" for fault in _faults(rejected.critique))


def _faults(verdict: Verdict | None) -> list[str]:
    if verdict is None or verdict.outcome != "fail":
        return []
    return [*map(_fault, verdict.failed_checks)] or [verdict.feedback()]


def _fault(check: CheckResult) -> str:
    place = "" if check.line is None else f"line {check.line}: "
    return f"[{check.id}] {check.message}".strip() + (f" ({place}“{check.evidence}”)" if check.evidence else "")
