"""`Guard` lets an agent's output through only if it passes."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from pydantic_ai import AgentRunResult, ModelMessage, RunContext
from pydantic_ai.capabilities import AbstractCapability, AgentNode

from critlab.agents.grading import assess, submission_of
from critlab.core.outputs import is_pause
from critlab.core.verdict import Verdict
from critlab.errors import CritlabError
from critlab.judges.adapter import AnyGrader, adapt
from critlab.judges.loading import RubricSpec, describe_judge, load_judge


class _GuardError(CritlabError):
    def __init__(self, verdict: Verdict, output: object) -> None:
        super().__init__(verdict, output)
        self.verdict = verdict
        self.output = output
        """What the agent would have returned."""


class RejectedError(_GuardError):
    """The output failed its `Guard`. It has the `verdict`, and the `output` that was held back."""

    def __str__(self) -> str:
        return f"The output was rejected:\n{self.verdict.feedback()}"


class UngradedError(_GuardError):
    """A `Guard` could not grade the output, which is neither a pass nor a fail. It has the `verdict` and `output`."""

    def __str__(self) -> str:
        return f"The output could not be graded ({self.verdict.reason}). {self.verdict.detail or ''}".strip()


@dataclass
class Guard(AbstractCapability[Any]):
    """Passes the run's output on if the rubric passes it, or raises `RejectedError` (fail) or `UngradedError` (n/a).

    It never asks the model again. Beside `Reflect` or `BestOf`, in either order, it grades the draft that they return.
    It can't take back what a stream has already shown.
    """

    rubric: AnyGrader
    """A `Rubric`, any other grader, or a list of them."""
    _admitted: bool = field(default=False, init=False, repr=False, compare=False)

    telemetry_namespace: ClassVar[str | None] = "critlab"

    def __post_init__(self) -> None:
        adapt(self.rubric, "Guard")

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        return copy(self)

    @classmethod
    def from_spec(cls, rubric: RubricSpec) -> Self:
        return cls(load_judge(rubric))

    def describe(self) -> dict[str, Any]:
        """JSON of what decides this capability's results, with no secret."""
        return {"rubric": describe_judge(self.rubric)}

    async def before_node_run(self, ctx: RunContext[Any], *, node: AgentNode[Any]) -> AgentNode[Any]:
        # `run_stream` ends on a node of its own, and its `get_output()` returns before `after_run` is called.
        if final := getattr(node, "final_result", None):
            await self._admit(ctx, final.output, ctx.messages)
        return node

    async def after_run(self, ctx: RunContext[Any], *, result: AgentRunResult[Any]) -> AgentRunResult[Any]:
        await self._admit(ctx, result.output, result.all_messages())
        return result

    async def _admit(self, ctx: RunContext[Any], output: object, messages: Sequence[ModelMessage]) -> None:
        if is_pause(output) or self._admitted:
            return
        verdict = await assess(ctx, self.rubric, submission_of(ctx, output, messages))
        if verdict.outcome != "pass":
            raise (RejectedError if verdict.outcome == "fail" else UngradedError)(verdict, output)
        self._admitted = True
