"""A pydantic-ai agent as a subject."""

from __future__ import annotations

import copy
import inspect
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, get_args

from pydantic_ai import RunContext, exceptions
from pydantic_ai.agent import AbstractAgent
from pydantic_ai.capabilities import AbstractCapability, ReinjectSystemPrompt
from pydantic_ai.messages import ModelMessage, ModelMessagesTypeAdapter, ModelResponse, UserContent
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.usage import RunUsage

from critlab.agents.guard import RejectedError, UngradedError
from critlab.agents.record import OverCostLimit, Reflection, find_reflection
from critlab.agents.replay import Replay
from critlab.agents.supervision import Supervised
from critlab.core.answer import Answer, Usage
from critlab.core.calls import interruption, prepare_model
from critlab.core.messages import conversation, start_of_run, without_bytes
from critlab.core.outputs import agents_answer, know_types
from critlab.core.pricing import estimate_cost
from critlab.core.subject import Request
from critlab.errors import CritlabError, StopRunError
from critlab.subjects.agent_facets import code_of, describe_agent, setup_of
from critlab.subjects.effort import effort_sent

__all__ = ["AgentSubject", "ask", "describe_agent", "estimate_cost", "prepare_model"]

_FINISH_REASONS: dict[type[Exception], str] = {
    exceptions.ContentFilterError: "content_filter",
    exceptions.OutputTokenLimitExceeded: "length",
    exceptions.ModelTimeoutError: "timeout",
    exceptions.ModelRequestTimeout: "timeout",
    TimeoutError: "timeout",
}


@dataclass(frozen=True)
class AgentSubject:
    agent: AbstractAgent[Any, Any]
    deps: Any = field(default=None, repr=False)
    deps_factory: Callable[[Request], Any] | None = None

    runs_commands: ClassVar = True

    def __post_init__(self) -> None:
        know_types(self.agent.output_type)

    async def answer(self, request: Request) -> Answer:
        deps = self.deps_factory(request) if self.deps_factory else self.deps
        if self.deps_factory and inspect.isawaitable(deps):
            deps = await deps
        earlier: dict[str, Any] = {"message_history": request.message_history, "draft": request.draft}
        asking = partial(ask, self.agent, request.message, deps=deps, **earlier)
        if request.workspace and request.workspace.isolation:
            from critlab.subjects.workspaces.lending import with_a_copy

            return await with_a_copy(request.workspace, lambda copy: asking(workspace=copy))
        return await asking()

    async def prepare(self) -> None:
        await prepare_model(self.agent.model)

    def describe(self) -> dict[str, Any]:
        return describe_agent(self.agent)

    def setup(self) -> dict[str, Any]:
        return setup_of(self.agent)

    def watched(self) -> list[object]:
        return [self.deps, self.deps_factory, *code_of(self.agent)]

    def estimate(self, request: Request) -> float | None:
        history = conversation(request.message_history) or ""
        return estimate_cost(self.agent.model, f"{self.describe().get('instructions', '')}{history}{request.message}")

    @property
    def lacks_deps(self) -> bool:
        kind: Any = self.agent.deps_type
        optional = kind in (object, Any, None, type(None)) or type(None) in get_args(kind)
        return not optional and self.deps is None and self.deps_factory is None


async def ask(
    agent: AbstractAgent[Any, Any],
    prompt: str | Sequence[UserContent],
    *,
    message_history: Sequence[ModelMessage] = (),
    draft: Answer | None = None,
    **options: Any,
) -> Answer:
    """Run the agent once, with `draft` in place of its first answer. `options` go to `Agent.run`.

    A provider's failure becomes an n/a answer that keeps what was spent on it, a `RateLimitError` or a `StopRunError`.
    """
    recorder, usage = _Recorder(draft), RunUsage()
    options["capabilities"] = [*options.get("capabilities", ()), Supervised(), recorder]
    if message_history:
        # With a history pydantic-ai leaves out the agent's system prompt, and arms that differ in it would be alike.
        options["capabilities"].append(ReinjectSystemPrompt())
        options["message_history"] = copy.deepcopy(list(message_history))
    if draft:  # Last, so that the other capabilities have seen the request that it answers.
        options["capabilities"].append(Replay(draft))
    reflection = None
    try:
        result = await agent.run(prompt, usage=usage, infer_name=False, **options)
        output, reflection, recorder.messages = result.output, find_reflection(result), result.all_messages()
    except _EmptyReplyError:
        output = ""
    except (RejectedError, UngradedError) as error:
        # Calling a guarded agent's failures n/a would leave only its passes to be counted.
        output = error.output
    except OverCostLimit as error:
        output, reflection = error.output, error.reflection
    except CritlabError:
        raise
    except Exception as error:
        if isinstance(error, exceptions.UserError):
            raise StopRunError(f"The agent can't run as it is set up: {error}") from error
        if ours := interruption(error):
            raise ours from error
        return _failed(recorder.answer("", usage), error)
    answer = recorder.answer(output, usage)
    return _with_reflection(answer, reflection) if reflection else answer


def _failed(answer: Answer, error: Exception) -> Answer:
    finish_reason = next((reason for kind, reason in _FINISH_REASONS.items() if isinstance(error, kind)), "error")
    cost = answer.cost
    if isinstance(error, exceptions.ModelHTTPError) and not error.in_stream:
        cost = cost if answer.usage else 0.0  # A refused request is not billed.
    elif isinstance(error, exceptions.ModelAPIError | TimeoutError):
        cost = None  # A reply that never came back may have been.
    return replace(answer, error=f"{type(error).__name__}: {error}", finish_reason=finish_reason, cost=cost)


def _with_reflection(answer: Answer, reflection: Reflection) -> Answer:
    priced = all(each.usage.cost is not None for each in reflection.rounds)
    return replace(
        answer,
        cost=answer.cost if priced else None,
        warnings=(f"The drafting loop was cut short ({reflection.stopped_by}).",) if reflection.error else (),
        details={**answer.details, "reflection": reflection.to_dict()},
    )


class _EmptyReplyError(exceptions.UnexpectedModelBehavior):
    """Left alone, an agent would ask again: paying twice, and hiding that the model said nothing."""


@dataclass
class _Recorder(AbstractCapability[Any]):
    """Records each request and response of one run, so that they are known even if the run raises."""

    draft: Answer | None = None
    responses: list[ModelResponse] = field(default_factory=list[ModelResponse])
    messages: list[ModelMessage] = field(default_factory=list[ModelMessage])
    """The run's own list, which grows as it goes on."""
    run_id: str | None = None
    effort: str | None = None
    is_local: bool = False

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        self.messages, self.run_id = ctx.messages, ctx.run_id
        self.is_local = request_context.model.system == "local"
        return request_context

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        self.responses.append(response)
        self.effort = effort_sent(request_context)
        said_nothing = all(part.part_kind in ("text", "thinking") for part in response.parts) and not response.text
        if said_nothing and response.finish_reason not in ("length", "content_filter"):
            self.messages = [*self.messages, response]
            raise _EmptyReplyError("The model's reply was empty.")
        return response

    def answer(self, output: object, usage: RunUsage) -> Answer:
        own = self.messages[start_of_run(self.messages, self.run_id) :]
        dumped = ModelMessagesTypeAdapter.dump_json(self.messages, fallback=repr)
        answer = replace(agents_answer(output, own), transcript=json.loads(dumped, object_hook=without_bytes))
        if self.responses:
            answer = replace(answer, model=self.responses[-1].model_name, effort=self.effort)
        elif self.draft:
            answer = replace(answer, model=self.draft.model, effort=self.draft.effort)
        else:
            return answer
        counts = (usage.input_tokens, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens)
        # pydantic-ai counts the request that the draft stood in for.
        requests = max(0, usage.requests - (self.draft is not None))
        return replace(answer, usage=Usage(*counts, requests), cost=self._cost(usage))

    def _cost(self, usage: RunUsage) -> float | None:
        # pydantic-ai's total leaves unpriced calls out without a word.
        if not self.is_local and any(response.usage.cost is None for response in self.responses):
            return None
        return float(usage.cost or 0)
