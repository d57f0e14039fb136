"""The loop that `Reflect` and `BestOf` share: grade each draft, ask for another or stop, and end on the best."""

from __future__ import annotations

import zlib
from abc import abstractmethod
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, ClassVar, Self

from pydantic_ai import (
    AgentRunResult,
    CallToolsNode,
    ModelRequest,
    ModelResponse,
    RequestUsage,
    RunContext,
    TextPart,
    UserPromptPart,
)
from pydantic_ai.capabilities import AbstractCapability, AgentNode, NodeResult, WrapNodeRunHandler
from pydantic_ai.exceptions import ModelRequestTimeout, RunCancelled, RunTimedOut, UsageLimitExceeded
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.result import FinalResult
from pydantic_ai.settings import ModelSettings
from pydantic_graph import End

from critlab.agents.critic import MODEL_ERRORS, Review, time_allowed
from critlab.agents.grading import assess, submission_of
from critlab.agents.record import (
    RECORD_KEY,
    RESTATED_KEY,
    OverCostLimit,
    Reflection,
    Round,
    StoppedBy,
    find_reflection,
    total_usage,
)
from critlab.agents.supervision import belongs_to_the_run
from critlab.core.answer import Answer
from critlab.core.grading import ungradable
from critlab.core.messages import last_response
from critlab.core.outputs import is_pause, output_text
from critlab.core.submission import Submission
from critlab.errors import InputError
from critlab.judges.adapter import AnyGrader

# Past `cost_limit` a run has to raise, so the loop stops short of it.
_NEXT_ROUND_COSTS = Decimal("1.5")


@dataclass
class _LoopState:
    """What one run has done so far."""

    rounds: list[Round] = field(default_factory=list[Round])
    outputs: list[tuple[FinalResult[Any], ModelResponse]] = field(
        default_factory=list[tuple[FinalResult[Any], ModelResponse]]
    )
    """For each round, what the agent returned and the response that it came from."""
    responses: list[ModelResponse] = field(default_factory=list[ModelResponse])
    """The writer's, in the round that is under way."""
    in_node: bool = False


class DraftLoop(AbstractCapability[Any]):
    """The hooks. A subclass says who reviews a draft, and what to ask for next."""

    telemetry_namespace: ClassVar[str | None] = "critlab"

    max_drafts: int
    on_round: Callable[[Round], object] | None
    _state: _LoopState

    @abstractmethod
    def _judge(self) -> AnyGrader | None: ...

    @abstractmethod
    def _next_prompt(self, rounds: Sequence[Round]) -> str: ...

    async def _consult(self, ctx: RunContext[Any], submission: Submission) -> Review | None:
        return None

    def _validate(self) -> None:
        if type(self.max_drafts) is not int or self.max_drafts < 1:
            raise InputError(f"max_drafts is a whole number from 1 up, not {self.max_drafts!r}.")

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        fresh = copy(self)
        fresh._state = _LoopState()
        return fresh

    async def before_run(self, ctx: RunContext[Any]) -> None:
        if sum(isinstance(capability, DraftLoop) for capability in ctx.capabilities.values()) > 1:
            raise InputError(
                "An agent takes one Reflect or BestOf, as each decides when the run ends: merge the rubrics."
            )

    async def after_run(self, ctx: RunContext[Any], *, result: AgentRunResult[Any]) -> AgentRunResult[Any]:
        """Raise the error that pydantic-ai is about to raise, with the drafts that were paid for."""
        if ctx.usage_limits and (record := find_reflection(result)):
            try:
                ctx.usage_limits.check_cost(result.usage, warn_if_cost_unavailable=False)
            except UsageLimitExceeded as error:
                raise OverCostLimit(error.message, record, result.output) from None
        return result

    async def before_node_run(self, ctx: RunContext[Any], *, node: AgentNode[Any]) -> AgentNode[Any]:
        # Only `run_stream` calls this hook outside `wrap_node_run`.
        if not self._state.in_node:
            raise InputError(
                f"{type(self).__name__} can't work under run_stream(), which hands over the first draft before it is "
                "graded: use run(), run_stream_events() or iter()."
            )
        return node

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        if not (done := len(self._state.rounds)):
            return request_context
        settings = ModelSettings(**request_context.model_settings or {})
        if "seed" in settings:
            # The same seed would write the same draft again, and the next seed up may be the next trial's.
            settings["seed"] = zlib.crc32(f"{settings['seed']}/{done}".encode()) >> 1
        if (seconds := time_allowed(ctx)) is not None:
            settings["request_timeout"] = min(seconds, settings.get("request_timeout", seconds))
        return replace(request_context, model_settings=settings)

    async def wrap_node_run(
        self, ctx: RunContext[Any], *, node: AgentNode[Any], handler: WrapNodeRunHandler[Any]
    ) -> NodeResult[Any]:
        if isinstance(node, CallToolsNode):
            self._state.responses.append(node.model_response)
        self._state.in_node = True
        try:
            result = await handler(node)
        except MODEL_ERRORS as error:
            if not self._state.rounds or isinstance(error, RunCancelled) or belongs_to_the_run(error):
                raise
            return self._finish(ctx, _stop_for(error) or "error", f"{type(error).__name__}: {error}")
        finally:
            self._state.in_node = False
        # With a message still queued the model has another turn to come, so this is not its answer yet.
        if not isinstance(result, End) or is_pause(result.data.output) or ctx.pending_messages:
            return result

        latest, review = await self._review(ctx, result.data)
        if latest.approved:
            return self._finish(ctx, "approved")
        if latest.verdict is not None and latest.verdict.reason == "grader_error":
            return self._finish(ctx, "grader_error", latest.verdict.detail)
        if review and review.error:
            if belongs_to_the_run(review.error):
                raise review.error
            passed = latest.verdict is None or latest.verdict.outcome == "pass"
            # While the rubric still has something to say, the loop goes on without the critic.
            if stop := _stop_for(review.error) or ("critic_error" if passed else None):
                return self._finish(ctx, stop, review.verdict.detail)
        if latest.number >= self.max_drafts:
            return self._finish(ctx, "max_drafts")
        if not self._can_afford_another(ctx):
            return self._finish(ctx, "usage_limit", "Another round would probably cross the cost_limit.")
        ctx.enqueue(self._next_prompt(self._state.rounds), priority="when_idle")
        return result

    async def _review(self, ctx: RunContext[Any], final: FinalResult[Any]) -> tuple[Round, Review | None]:
        progress, judge = self._state, self._judge()
        number, draft = len(progress.rounds) + 1, output_text(final.output)
        response = last_response(ctx.messages) or ModelResponse([])
        with ctx.instrumentation.open_span(
            f"round {number}", attributes={"critlab.round": number}, content={"critlab.draft": draft}
        ) as span:
            submission = submission_of(ctx, final.output, ctx.messages)
            unfit = ungradable(Answer(draft, finish_reason=submission.answer.finish_reason))
            verdict = unfit if judge is None else await assess(ctx, judge, submission)
            review = await self._consult(ctx, submission) if unfit is None else None
            replies = review.responses if review else ()
            latest = Round(
                number,
                draft,
                verdict,
                critique=review.verdict if review else None,
                usage=total_usage([*progress.responses, *replies]),
                critic_usage=total_usage(replies),
                critic_model=replies[-1].model_name if replies else None,
            )
            span.set_attributes(_span_attributes(latest))
        progress.rounds.append(latest)
        progress.outputs.append((final, response))
        progress.responses.clear()
        if self.on_round:
            self.on_round(latest)
        return latest, review

    def _can_afford_another(self, ctx: RunContext[Any]) -> bool:
        if ctx.usage_limits is None or ctx.usage_limits.cost_limit is None or ctx.usage.cost is None:
            return True
        costs = [each.usage.cost for each in self._state.rounds if each.usage.cost is not None]
        dearest = max(costs, default=ctx.usage.cost / len(self._state.rounds))
        return ctx.usage.cost + dearest * _NEXT_ROUND_COSTS <= ctx.usage_limits.cost_limit

    def _finish(self, ctx: RunContext[Any], stopped_by: StoppedBy, error: str | None = None) -> End[FinalResult[Any]]:
        """End on the best draft, with the history ending on it too, so that a follow-up builds on what was returned."""
        record = Reflection(tuple(self._state.rounds), stopped_by, error)
        final, response = self._state.outputs[record.best.number - 1]
        if response is not last_response(ctx.messages) or self._awaits_reply(ctx):
            request, response = _restatement(ctx, record.best, response)
            ctx.messages.extend([request, response])
            final = FinalResult(final.output)
        response.metadata = {**(response.metadata or {}), RECORD_KEY: record.to_dict()}
        self._state = _LoopState()
        return End(final)

    @staticmethod
    def _awaits_reply(ctx: RunContext[Any]) -> bool:
        last = ctx.messages[-1]
        return isinstance(last, ModelRequest) and any(isinstance(part, UserPromptPart) for part in last.parts)


def _stop_for(error: Exception) -> StoppedBy | None:
    if isinstance(error, UsageLimitExceeded):
        return "usage_limit"
    return "timeout" if isinstance(error, ModelRequestTimeout | RunTimedOut) else None


def _restatement(ctx: RunContext[Any], best: Round, source: ModelResponse) -> tuple[ModelRequest, ModelResponse]:
    """Two marked messages that no model was paid for. History is only ever added to, which keeps prompt caches good."""
    stamps: dict[str, Any] = {"run_id": ctx.run_id, "conversation_id": ctx.conversation_id}
    request = ModelRequest(
        [UserPromptPart("Stop here, and give your best answer again, unchanged.")],
        metadata={RESTATED_KEY: best.number},
        **stamps,
    )
    return request, ModelResponse(
        [TextPart(best.draft)],
        usage=RequestUsage(cost=Decimal(0)),
        model_name=source.model_name,
        finish_reason="stop" if source.finish_reason == "tool_call" else source.finish_reason,
        metadata={RESTATED_KEY: best.number},
        **stamps,
    )


def _span_attributes(latest: Round) -> dict[str, Any]:
    attributes: dict[str, Any] = {"critlab.approved": latest.approved}
    for name, said in (("verdict", latest.verdict), ("critique", latest.critique)):
        if said is not None:
            failed = [check.id for check in said.failed_checks]
            values = {"outcome": said.outcome, "reason": said.reason, "score": said.score, "failed_checks": failed}
            attributes |= {f"critlab.{name}.{key}": value for key, value in values.items() if value is not None}
    return attributes
