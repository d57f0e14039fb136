"""An answer that went on from another arm's draft: what it notes of that draft, and what both took together."""

from __future__ import annotations

from dataclasses import asdict, astuple, replace

from critlab.core.answer import Answer, Usage

STARTED_FROM = "started_from"
"""The key of the note in `Answer.details`."""


def is_draft(answer: Answer) -> bool:
    """Whether another arm can go on from it. One that was cut off can still be mended."""
    return answer.error is None and answer.na_reason in (None, "truncated")


def noting_draft(answer: Answer, arm: str, draft: Answer) -> Answer:
    """The answer's own usage and cost stay what it added, so that a run's totals count the draft once."""
    note = {"arm": arm, "usage": draft.usage and asdict(draft.usage), "cost": draft.cost, "seconds": draft.seconds}
    return replace(answer, details={**answer.details, STARTED_FROM: note})


def with_draft(answer: Answer) -> Answer:
    """The answer as if it had paid for its draft too, which is what the arm would take on its own."""
    match answer.details.get(STARTED_FROM):
        case {"usage": usage, "cost": cost, "seconds": seconds}:
            both = answer.usage and usage and zip(astuple(answer.usage), astuple(Usage(**usage)), strict=True)
            usage = Usage(*map(sum, both)) if both else None
            return replace(answer, usage=usage, cost=_sum(answer.cost, cost), seconds=_sum(answer.seconds, seconds))
        case _:
            return answer


def _sum(own: float | None, draft: float | None) -> float | None:
    return None if own is None or draft is None else own + draft
