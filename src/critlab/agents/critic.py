"""A model's opinion of a text, through a validated schema."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, ValuesView
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar

from pydantic import BaseModel
from pydantic_ai import Agent, AgentRun, ModelResponse, ModelSettings, RunContext, RunUsage, UsageLimits
from pydantic_ai.capabilities import AbstractCapability, Instrumentation
from pydantic_ai.exceptions import (
    AgentRunError,
    FallbackExceptionGroup,
    ModelAPIError,
    OutputRetriesExceeded,
    RunTimedOut,
    UnexpectedModelBehavior,
)
from pydantic_ai.models import Model

from critlab.agents.critique import background, draft_of, question, read_reply, reply_schema
from critlab.agents.record import total_usage
from critlab.agents.supervision import Supervised
from critlab.core.answer import Answer
from critlab.core.calls import current_call, interruption, prepare_graders_model
from critlab.core.grading import ungradable
from critlab.core.outputs import output_text
from critlab.core.pricing import estimate_cost
from critlab.core.submission import Submission
from critlab.core.verdict import Verdict
from critlab.errors import InputError

MODEL_ERRORS = (AgentRunError, FallbackExceptionGroup)
"""What a provider, a limit or a model's own behaviour raises, as opposed to a mistake in the program."""

# Past `timeout=`, pydantic-ai raises where no hook can recover.
_SHARE_OF_TIME_LEFT = 0.8

# Headers and bodies may hold a key, and timeouts don't change what is said.
_DECIDING_SETTINGS = ("max_tokens", "temperature", "top_p", "top_k", "seed", "thinking")


@dataclass(frozen=True)
class Review:
    """A critic's verdict, with what it took."""

    verdict: Verdict
    responses: Sequence[ModelResponse] = ()
    error: Exception | None = None

    @property
    def as_grade(self) -> Verdict:
        """The verdict on another's answer, in which the critic's own failure is a `grader_error`."""
        return replace(self.verdict, reason="grader_error") if self.error else self.verdict


@dataclass(frozen=True)
class Critic:
    """Asks a model whether a text meets each criterion, with a quote and a fix; with no criteria, whether it is good.

    ```python
    Task("t1", prompt, [rubric, Critic("anthropic:claude-haiku-4-5", ["It is polite."])])
    ```

    It is shown the task and the answer, and never an arm's name, instructions, guidance or model.

    Of an attempt that edits files, it sees the reply and the changed lines, except those of a CLAUDE.md, an AGENTS.md
    or a skill; with `show_tools`, also the commands. Under `Reflect` it sees the conversation and the draft, and its
    usage counts toward the run's usage and limits.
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
    show_tools: bool = False
    """Whether it also sees the agent's own tool calls and their results. They may give an arm away."""

    name: ClassVar[str] = "critic"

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

    async def assess(self, submission: Submission) -> Verdict:
        """The critic as a `Grader`. Its failure is a `grader_error`, so that it is never taken for the subject's."""
        review = await self.consult_on(submission)
        if review.error and current_call() and interruption(review.error):
            raise review.error
        return review.as_grade

    @property
    def lacks_model(self) -> bool:
        return self.model is None

    def estimate(self, submission: Submission) -> float | None:
        return estimate_cost(self.model, question(self._criteria(), draft_of(submission), submission.prompt))

    async def prepare(self) -> None:
        await prepare_graders_model(self.model, "The critic")

    async def consult_on(self, submission: Submission, ctx: RunContext[Any] | None = None) -> Review:
        """Review a whole attempt. Inside an agent's run, it shares that run's limits, and may borrow its model."""
        text, prompt = draft_of(submission), submission.prompt or None
        shown = background(submission, tools=self.show_tools)
        if ctx is None:
            return await self.consult(text, prompt=prompt, usage=None, usage_limits=None, background=shown)
        return await replace(self, model=self.model or ctx.model).consult(
            text,
            prompt=prompt,
            usage=ctx.usage,
            usage_limits=ctx.usage_limits,
            timeout=time_allowed(ctx),
            # The critic is traced as its writer is, and so keeps out of a trace the content that the writer keeps out.
            capabilities=[each for each in ctx.capabilities.values() if isinstance(each, Instrumentation)],
            background=shown,
        )

    async def consult(
        self,
        text: str,
        *,
        prompt: str | None,
        usage: RunUsage | None,
        usage_limits: UsageLimits | None,
        timeout: float | None = None,
        capabilities: Sequence[AbstractCapability[Any]] = (),
        background: Sequence[tuple[str, str]] = (),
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
            output_type=reply_schema(len(criteria), text if _is_local(self.model) else None),
            model_settings=self.model_settings,
            retries=self.retries,
            capabilities=[*capabilities, Supervised()],
        )

        def quotes_are_real(reply: BaseModel) -> BaseModel:
            read_reply(reply, criteria, text)
            return reply

        agent.output_validator(quotes_are_real)
        run: AgentRun[Any, BaseModel] | None = None
        try:
            asking = agent.iter(
                question(criteria, text, prompt, background), usage=usage, usage_limits=usage_limits, timeout=timeout
            )
            async with asking as run:
                async for _ in run:
                    pass
        except MODEL_ERRORS as error:
            return _priced(_failure(error, _responses(run)), _responses(run), error)
        assert run.result is not None
        return _priced(read_reply(run.result.output, criteria, text), _responses(run))

    def describe(self) -> dict[str, Any]:
        """JSON of what decides this critic's opinions, with no secret."""
        own = self.model.settings if isinstance(self.model, Model) else None
        settings: dict[str, Any] = {**(own or {}), **(self.model_settings or {})}
        return {
            "model": self.model.model_id if isinstance(self.model, Model) else self.model,
            "criteria": self._criteria(),
            "settings": {name: settings[name] for name in _DECIDING_SETTINGS if name in settings},
            "retries": self.retries,
            **({"show_tools": True} if self.show_tools else {}),
        }

    def _criteria(self) -> dict[str, str]:
        return dict(self.criteria) if isinstance(self.criteria, Mapping) else {text: text for text in self.criteria}


def time_allowed(ctx: RunContext[Any]) -> float | None:
    """The seconds that one more call may take, if the run has a deadline, and still leave time to return."""
    left = ctx.remaining_time()
    return None if left is None else max(left * _SHARE_OF_TIME_LEFT, 0.001)


def _is_local(model: Model | str) -> bool:
    """A hosted model reads its schema, so one that lists the draft's passages would cost tokens and spoil caching."""
    return isinstance(model, Model) and model.system == "local"


def _priced(verdict: Verdict, responses: Sequence[ModelResponse], error: Exception | None = None) -> Review:
    if responses:
        cost = total_usage(responses).cost
        verdict = replace(verdict, cost=None if cost is None else float(cost), model=responses[-1].model_name)
    return Review(verdict, responses, error)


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
