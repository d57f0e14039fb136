"""What a drafting loop did, round by round. It travels in the run's messages, and so survives JSON."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal

from pydantic_ai import AgentRunResult, ModelMessage, ModelResponse, RunUsage
from pydantic_ai.exceptions import UsageLimitExceeded

from critlab.core.messages import last_response
from critlab.core.verdict import Verdict
from critlab.errors import InputError

RECORD_KEY = "critlab.reflection"
"""The key of the record in the `metadata` of a run's last response."""
RESTATED_KEY = "critlab.restated"
"""Marks, with that draft's number, the two messages that put an earlier draft back at the end of the history."""
REPLAYED_KEY = "critlab.replayed"
"""Marks the messages of a draft that another arm wrote and paid for."""

StoppedBy = Literal["approved", "max_drafts", "critic_error", "grader_error", "usage_limit", "timeout", "error"]

_COUNTS = ("requests", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")


@dataclass(frozen=True)
class Round:
    """One draft, and what was said of it."""

    number: int
    """Counted from 1."""
    draft: str
    """The output as text; a structured output as JSON."""
    verdict: Verdict | None
    """The rubric's. With no rubric it is None, except on a draft that was cut off, filtered or empty."""
    critique: Verdict | None = None
    """The critic's, or None if none was asked. An n/a is a critic error."""
    usage: RunUsage = field(default_factory=RunUsage)
    """The whole round's, the critic included. Its `cost` is None unless every request has a price."""
    critic_usage: RunUsage = field(default_factory=RunUsage)
    """The critic's part of `usage`."""
    critic_model: str | None = None
    """The model that really wrote the critique."""

    @property
    def approved(self) -> bool:
        """Whether the rubric and the critic, or the only one of them, passed the draft."""
        return {said.outcome for said in (self.verdict, self.critique) if said is not None} == {"pass"}

    @property
    def rank(self) -> tuple[float, ...]:
        """Higher is better. The rubric decides, and the critic only breaks its ties."""
        return (*_standing(self.verdict), *_standing(self.critique))

    def to_dict(self) -> dict[str, Any]:
        return {
            "number": self.number,
            "draft": self.draft,
            "verdict": None if self.verdict is None else self.verdict.to_dict(),
            "critique": None if self.critique is None else self.critique.to_dict(),
            "usage": _usage_to_dict(self.usage),
            "critic_usage": _usage_to_dict(self.critic_usage),
            "critic_model": self.critic_model,
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Round:
        verdict, critique = (data[key] and Verdict.from_dict(data[key]) for key in ("verdict", "critique"))
        usage, critic_usage = (_usage_from_dict(data[key]) for key in ("usage", "critic_usage"))
        return cls(data["number"], data["draft"], verdict, critique, usage, critic_usage, data["critic_model"])


@dataclass(frozen=True)
class Reflection:
    """The record of one run under `Reflect` or `BestOf`.

    `stopped_by` is one of these:

    - `approved`: a draft passed both the rubric and the critic.
    - `max_drafts`: the last draft was reviewed.
    - `critic_error`: the critique could not be used, and the rubric had nothing left to ask for. This is no approval.
    - `grader_error`: a check broke, so more drafts could not be graded either.
    - `usage_limit`: a `UsageLimits` was reached, or one more round would probably have crossed `cost_limit`.
    - `timeout`: a call was given up so that the run could return within its `timeout`.
    - `error`: the provider failed, or the model gave no valid output.
    """

    rounds: tuple[Round, ...]
    stopped_by: StoppedBy
    error: str | None = None
    """What cut the loop short, when something did."""

    @property
    def best(self) -> Round:
        """The round whose draft the run returned."""
        return best_round(self.rounds)

    @property
    def approved(self) -> bool:
        """Whether the returned draft passed. A run that returns is not always a run that succeeded."""
        return self.best.approved

    def to_dict(self) -> dict[str, Any]:
        """The record as JSON data, in which `best` is a round's number."""
        return {
            "rounds": [each.to_dict() for each in self.rounds],
            "best": self.best.number,
            "approved": self.approved,
            "stopped_by": self.stopped_by,
            "error": self.error,
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Reflection:
        return cls(tuple(map(Round.from_dict, data["rounds"])), data["stopped_by"], data["error"])


class OverCostLimit(UsageLimitExceeded):
    """A call crossed `cost_limit`. It has the `reflection` so far, and the best draft as `output`."""

    def __init__(self, message: str, reflection: Reflection | None = None, output: object = None) -> None:
        super().__init__(message)
        self.reflection = reflection
        self.output = output


def reflection(result: AgentRunResult[Any] | Sequence[ModelMessage] | UsageLimitExceeded) -> Reflection:
    """The record of a `Reflect` or `BestOf` run, from its result, its messages, or its error at `cost_limit`."""
    record = getattr(result, "reflection", None) if isinstance(result, UsageLimitExceeded) else find_reflection(result)
    if record is None:
        raise InputError(
            "This run has no reflection record: it had neither Reflect nor BestOf, or it ended before any draft."
        )
    return record


def find_reflection(result: AgentRunResult[Any] | Sequence[ModelMessage]) -> Reflection | None:
    """The same as `reflection`, but None for a run that has no record."""
    response = last_response(result.all_messages() if isinstance(result, AgentRunResult) else result)
    data = (response.metadata or {}).get(RECORD_KEY) if response else None
    return None if data is None else Reflection.from_dict(data)


def best_round(rounds: Sequence[Round]) -> Round:
    """Of equals, the earliest: a revision has to be better to win."""
    return max(rounds, key=lambda each: each.rank)


def total_usage(responses: Sequence[ModelResponse]) -> RunUsage:
    usage = RunUsage(requests=sum(REPLAYED_KEY not in (each.metadata or {}) for each in responses))
    for response in responses:
        usage.incr(response.usage)
    # pydantic-ai would sum the costs that it knows, and pass that off as the total.
    if any(response.usage.cost is None for response in responses):
        usage.cost = None
    return usage


def _standing(verdict: Verdict | None) -> tuple[float, float]:
    """A pass is above a fail, and a fail above an n/a, whatever their scores."""
    if verdict is None:
        return 0, 0
    return {"pass": 1, "fail": 0, "n/a": -1}[verdict.outcome], verdict.score or 0


def _usage_to_dict(usage: RunUsage) -> dict[str, Any]:
    return {name: getattr(usage, name) for name in _COUNTS} | {
        "cost": None if usage.cost is None else float(usage.cost)
    }


def _usage_from_dict(data: Mapping[str, Any]) -> RunUsage:
    cost = None if data["cost"] is None else Decimal(str(data["cost"]))
    return RunUsage(**{name: data[name] for name in _COUNTS}, cost=cost)
