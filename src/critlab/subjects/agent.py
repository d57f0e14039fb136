"""A pydantic-ai agent as a subject."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic_ai import RunContext, exceptions
from pydantic_ai.agent import AbstractAgent
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import ModelMessage, ModelMessagesTypeAdapter, ModelResponse, UserContent
from pydantic_ai.models import Model, ModelRequestContext
from pydantic_ai.usage import RunUsage

from critlab.agents.guard import RejectedError, UngradedError
from critlab.agents.record import Reflection, find_reflection
from critlab.core.answer import Answer, Usage
from critlab.core.outputs import output_text
from critlab.core.pricing import price
from critlab.core.secrets import remember_key
from critlab.core.subject import Request
from critlab.errors import CritlabError, RateLimitError, StopRunError
from critlab.subjects.agent_facets import describe_agent
from critlab.subjects.effort import effort_sent

__all__ = ["AgentSubject", "ask", "describe_agent", "estimate_cost", "prepare_model"]

_CHARACTERS_A_TOKEN = 4
_ASSUMED_OUTPUT_TOKENS = 1000
_FATAL: dict[type[Exception], str] = {
    exceptions.ModelQuotaExceededError: "The account is out of credit or quota",
    exceptions.ModelAuthenticationError: "The provider rejected the API key",
    exceptions.ModelNotFoundError: "The provider doesn't know this model, or its address is wrong",
    exceptions.UserError: "The agent can't run as it is set up",
}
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

    async def answer(self, request: Request) -> Answer:
        return await ask(self.agent, request.message)

    async def prepare(self) -> None:
        await prepare_model(self.agent.model)

    def describe(self) -> dict[str, Any]:
        return describe_agent(self.agent)

    def estimate(self, request: Request) -> float | None:
        return estimate_cost(self.agent.model, f"{self.describe().get('instructions', '')}{request.message}")


async def prepare_model(model: Model | str | None) -> None:
    """Fetch and load a local model. Any other needs nothing."""
    if isinstance(model, Model) and model.system == "local":
        from critlab.local.model import LocalModel

        if isinstance(model, LocalModel):
            await model.ready()


def estimate_cost(model: Model | str | None, text: str) -> float | None:
    """Dollars for one request of this text and a reply of middling length; None if the model has no known price."""
    if model is None:
        return None
    name = model if isinstance(model, str) else f"{model.system}:{model.model_name}"
    return price(name, Usage(len(text) // _CHARACTERS_A_TOKEN, _ASSUMED_OUTPUT_TOKENS))


async def ask(agent: AbstractAgent[Any, Any], prompt: str | Sequence[UserContent], **options: Any) -> Answer:
    """Run the agent once. `options` go to `Agent.run`.

    A provider's failure becomes an n/a answer that keeps what was spent on it, a `RateLimitError` or a `StopRunError`.
    """
    recorder, usage = _Recorder(), RunUsage()
    options["capabilities"] = [*options.get("capabilities", ()), recorder]
    try:
        result = await agent.run(prompt, usage=usage, infer_name=False, **options)
    except (exceptions.ModelRateLimitError, exceptions.ModelUnavailableError) as error:
        raise RateLimitError(str(error), error.retry_after) from error
    except _EmptyReplyError:
        return recorder.answer(usage)
    except (RejectedError, UngradedError) as error:
        # Calling a guarded agent's failures n/a would leave only its passes to be counted.
        return replace(recorder.answer(usage), text=output_text(error.output))
    except CritlabError:
        raise
    except Exception as error:
        if cause := _first_that_fits(_FATAL, error):
            raise StopRunError(f"{cause}: {error}") from error
        finish_reason = _first_that_fits(_FINISH_REASONS, error) or "error"
        return replace(recorder.answer(usage), error=f"{type(error).__name__}: {error}", finish_reason=finish_reason)
    answer = recorder.answer(usage, result.all_messages())
    answer = replace(answer, text=output_text(result.output), finish_reason=result.response.finish_reason)
    reflection = find_reflection(result)
    return _with_reflection(answer, reflection) if reflection else answer


def _with_reflection(answer: Answer, reflection: Reflection) -> Answer:
    priced = all(each.usage.cost is not None for each in reflection.rounds)
    return replace(
        answer,
        cost=answer.cost if priced else None,
        warnings=(f"The drafting loop was cut short ({reflection.stopped_by}).",) if reflection.error else (),
        details={"reflection": reflection.to_dict()},
    )


def _first_that_fits(table: dict[type[Exception], str], error: Exception) -> str | None:
    return next((value for kind, value in table.items() if isinstance(error, kind)), None)


class _EmptyReplyError(exceptions.UnexpectedModelBehavior):
    """Left alone, an agent would ask again: paying twice, and hiding that the model said nothing."""


@dataclass
class _Recorder(AbstractCapability[Any]):
    """Records each request and response of one run, so that they are known even if the run raises."""

    responses: list[ModelResponse] = field(default_factory=list[ModelResponse])
    messages: list[ModelMessage] = field(default_factory=list[ModelMessage])
    effort: str | None = None
    is_local: bool = False

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        self.messages = list(request_context.messages)
        self.is_local = request_context.model.system == "local"
        remember_key(getattr(getattr(request_context.model, "client", None), "api_key", None))
        return request_context

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        self.responses.append(response)
        self.messages.append(response)
        self.effort = effort_sent(request_context)
        said_nothing = all(part.part_kind in ("text", "thinking") for part in response.parts) and not response.text
        if said_nothing and response.finish_reason not in ("length", "content_filter"):
            raise _EmptyReplyError("The model's reply was empty.")
        return response

    def answer(self, usage: RunUsage, messages: list[ModelMessage] | None = None) -> Answer:
        """Everything but the text."""
        transcript = _transcript(messages or self.messages)
        if not self.responses:
            return Answer(transcript=transcript)
        last = self.responses[-1]
        return Answer(
            finish_reason=last.finish_reason,
            model=last.model_name,
            effort=self.effort,
            usage=Usage(
                usage.input_tokens,
                usage.output_tokens,
                usage.cache_read_tokens,
                usage.cache_write_tokens,
                usage.requests,
            ),
            cost=self._cost(usage),
            transcript=transcript,
        )

    def _cost(self, usage: RunUsage) -> float | None:
        # pydantic-ai's total leaves unpriced calls out without a word.
        if not self.is_local and any(response.usage.cost is None for response in self.responses):
            return None
        return float(usage.cost or 0)


def _transcript(messages: list[ModelMessage]) -> Any:
    """The messages as JSON, with each image or other binary part reduced to its type."""

    def without_bytes(item: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in item.items() if key != "data"} if item.get("kind") == "binary" else item

    return json.loads(ModelMessagesTypeAdapter.dump_json(messages, fallback=repr), object_hook=without_bytes)
