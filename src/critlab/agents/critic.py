"""A model's opinion of a text, through a validated schema."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, ValuesView
from dataclasses import KW_ONLY, dataclass
from typing import Any

from pydantic import BaseModel
from pydantic_ai import Agent, AgentRun, ModelResponse, ModelSettings, RunUsage, UsageLimits
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import (
    AgentRunError,
    FallbackExceptionGroup,
    ModelAPIError,
    OutputRetriesExceeded,
    RunTimedOut,
    UnexpectedModelBehavior,
)
from pydantic_ai.models import Model

from critlab.agents.critique import question, read_reply, reply_schema
from critlab.core.answer import Answer
from critlab.core.grading import ungradable
from critlab.core.outputs import output_text
from critlab.core.verdict import Verdict
from critlab.errors import InputError

MODEL_ERRORS = (AgentRunError, FallbackExceptionGroup)
"""What a provider, a limit or a model's own behaviour raises, as opposed to a mistake in the program."""

# Headers and bodies may hold a key, and timeouts don't change what is said.
_DECIDING_SETTINGS = ("max_tokens", "temperature", "top_p", "top_k", "seed", "thinking")


@dataclass(frozen=True)
class Review:
    """A critic's verdict, with what it took."""

    verdict: Verdict
    responses: Sequence[ModelResponse] = ()
    error: Exception | None = None


@dataclass(frozen=True)
class Critic:
    """Asks a model whether a text meets each criterion, with a quote and a fix; with no criteria, whether it is good.

    A critic advises a revision. It is an opinion, and never grades an experiment.
    """

    model: Model | str | None = None
    """Any pydantic-ai model. Under `Reflect`, None means the writer's own."""

    criteria: Sequence[str] | Mapping[str, str] = ()
    """What to judge, in plain words; or a mapping from each check's id to those words."""

    _: KW_ONLY

    model_settings: ModelSettings | None = None
    """The critic's own settings. The writer's don't apply."""

    retries: int = 1
    """How often to ask again after an unreadable reply or a quote that is not in the text."""

    def __post_init__(self) -> None:
        _validate(self.model, self.criteria, self.retries)

    async def review(
        self,
        text: str,
        *,
        prompt: str | None = None,
        usage: RunUsage | None = None,
        usage_limits: UsageLimits | None = None,
    ) -> Verdict:
        """Judge `text`, which answers `prompt` if that is given. What the critic spends is added to `usage`.

        A critic's failure is an n/a: `grader_error`, with the raw reply in `detail`, if the reply was unreadable, and
        `error` or `timeout` if the call failed.
        """
        return (await self.consult(text, prompt=prompt, usage=usage, usage_limits=usage_limits)).verdict

    async def consult(
        self,
        text: str,
        *,
        prompt: str | None,
        usage: RunUsage | None,
        usage_limits: UsageLimits | None,
        timeout: float | None = None,
        capabilities: Sequence[AbstractCapability[Any]] = (),
    ) -> Review:
        """`review`, with the responses and the error that a loop needs for its record."""
        if self.model is None:
            raise InputError("Outside Reflect there is no writer's model to borrow: give the Critic a model.")
        if (empty := ungradable(Answer(text))) is not None:
            return Review(empty)
        criteria = self._criteria()
        agent = Agent(
            self.model,
            name="critic",
            output_type=reply_schema(len(criteria)),
            model_settings=self.model_settings,
            retries=self.retries,
            capabilities=capabilities,
        )

        def quotes_are_real(reply: BaseModel) -> BaseModel:
            read_reply(reply, criteria, text)
            return reply

        agent.output_validator(quotes_are_real)
        run: AgentRun[Any, BaseModel] | None = None
        try:
            asking = agent.iter(
                question(criteria, text, prompt), usage=usage, usage_limits=usage_limits, timeout=timeout
            )
            async with asking as run:
                async for _ in run:
                    pass
        except MODEL_ERRORS as error:
            return Review(_failure(error, _responses(run)), _responses(run), error)
        assert run.result is not None
        return Review(read_reply(run.result.output, criteria, text), _responses(run))

    def describe(self) -> dict[str, Any]:
        """JSON of what decides this critic's opinions, with no secret."""
        own = self.model.settings if isinstance(self.model, Model) else None
        settings: dict[str, Any] = {**(own or {}), **(self.model_settings or {})}
        return {
            "model": self.model.model_id if isinstance(self.model, Model) else self.model,
            "criteria": self._criteria(),
            "settings": {name: settings[name] for name in _DECIDING_SETTINGS if name in settings},
            "retries": self.retries,
        }

    def _criteria(self) -> dict[str, str]:
        return dict(self.criteria) if isinstance(self.criteria, Mapping) else {text: text for text in self.criteria}


def _validate(model: object, criteria: Sequence[str] | Mapping[str, str], retries: object) -> None:
    if not isinstance(model, Model | str | None):
        raise InputError(f"A Critic's first argument is a model, not {type(model).__name__}: criteria come second.")
    if isinstance(model, str) and model.partition(":")[0] == "local":
        raise InputError(
            f"pydantic-ai has no model {model!r}: pass critlab.local_model({model!r}), or none to use the writer's."
        )
    if not _are_sentences(criteria.values() if isinstance(criteria, Mapping) else criteria):
        raise InputError(f"A Critic's criteria are a list of sentences, such as ['It is polite.'], not {criteria!r}.")
    if not isinstance(retries, int) or retries < 0:
        raise InputError(f"A Critic's retries is a whole number from 0 up, not {retries!r}.")


def _are_sentences(texts: Iterable[object]) -> bool:
    listed = isinstance(texts, Sequence | ValuesView) and not isinstance(texts, str)
    return listed and all(isinstance(text, str) and text.strip() for text in texts)


def _responses(run: AgentRun[Any, Any] | None) -> list[ModelResponse]:
    return [message for message in run.all_messages() if isinstance(message, ModelResponse)] if run else []


def _failure(error: Exception, responses: Sequence[ModelResponse]) -> Verdict:
    if isinstance(error, ModelAPIError) or not isinstance(error, UnexpectedModelBehavior):
        reason = "timeout" if isinstance(error, RunTimedOut) else "error"
        return Verdict("n/a", reason, detail=f"The call to the critic failed: {error}")
    calls = [output_text(call.args) for call in responses[-1].tool_calls] if responses else []
    raw = "\n".join(calls) or (responses[-1].text if responses else None) or ""
    invented = isinstance(error, OutputRetriesExceeded) and error.last_cause == "model_retry"
    problem = "quotes words that are not in the draft" if invented else "does not fit the schema"
    return Verdict("n/a", "grader_error", detail=f"The critic's reply {problem}:\n{raw}")
