"""`Reflect` revises a draft from feedback; `BestOf`, its control, only draws fresh ones."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Self

from pydantic_ai import ModelMessage, ModelRequest, RunContext, TextContent, UserPromptPart
from pydantic_ai.capabilities import Instrumentation
from pydantic_ai.models import ModelRequestContext

from critlab.agents.critic import Critic, Review
from critlab.agents.loop import DraftLoop, time_allowed
from critlab.agents.record import Round, best_round
from critlab.core.verdict import Judge
from critlab.errors import InputError
from critlab.judges.loading import RubricSpec, describe_judge, load_judge, require_judge

_AFRESH = "Write a new answer from scratch."
_CRITIC_KEYS = ("model", "criteria", "model_settings", "retries")


@dataclass
class Reflect(DraftLoop):
    """Grades each draft, tells the model what failed, and returns the best draft, never merely the last.

    It does so also when the provider or a limit stops it halfway. `critlab.reflection(result)` tells what happened.
    """

    rubric: Judge | None = None
    """A `Rubric`, or any other judge. It ranks the drafts, and no critic overrides a check that it fails."""

    critic: Critic | None = None
    """A model that reviews each draft too. A draft is approved when both pass it."""

    max_drafts: int = 3
    """The most drafts to write, the first included."""

    _: KW_ONLY

    on_round: Callable[[Round], object] | None = field(default=None, repr=False, compare=False)
    """Called with each round as soon as it is graded, to show progress."""

    def __post_init__(self) -> None:
        self._validate()
        if self.rubric is None and self.critic is None:
            raise InputError("Reflect needs something to judge the drafts: pass a rubric, a critic or both.")
        if self.rubric is not None:
            require_judge(self.rubric, "Reflect")
        _require_critic(self.critic)

    @classmethod
    def from_spec(
        cls, rubric: RubricSpec | None = None, critic: bool | str | dict[str, Any] | None = None, max_drafts: int = 3
    ) -> Self:
        """`critic` is `true` for the writer's model, the name of another, or the arguments of a `Critic`."""
        return cls(None if rubric is None else load_judge(rubric), _load_critic(critic), max_drafts)

    def describe(self) -> dict[str, Any]:
        """JSON of what decides this capability's results, with no secret."""
        return {
            "rubric": None if self.rubric is None else describe_judge(self.rubric),
            "critic": self.critic.describe() if self.critic else None,
            "max_drafts": self.max_drafts,
        }

    def _judge(self) -> Judge | None:
        return self.rubric

    async def _consult(self, ctx: RunContext[Any], draft: str) -> Review | None:
        if self.critic is None:
            return None
        critic = replace(self.critic, model=self.critic.model or ctx.model)
        return await critic.consult(
            draft,
            prompt=_prompt_text(ctx),
            usage=ctx.usage,
            usage_limits=ctx.usage_limits,
            timeout=time_allowed(ctx),
            # The critic is traced as its writer is, and so keeps out of a trace the content that the writer keeps out.
            capabilities=[each for each in ctx.capabilities.values() if isinstance(each, Instrumentation)],
        )

    def _next_prompt(self, rounds: Sequence[Round]) -> str:
        best, latest = best_round(rounds), rounds[-1]
        request = (
            "Write the whole answer again. Fix those problems, keep what was right, and reply with the answer alone."
        )
        if best is latest or best.draft == latest.draft:
            return f"Your answer has these problems:\n{_problems(latest)}\n\n{request}"
        return (
            f"That answer was no better. It has these problems:\n{_problems(latest)}\n\n"
            f"Go back to your best answer so far:\n\n{best.draft}\n\n"
            f"That one has these problems:\n{_problems(best)}\n\n{request}"
        )


@dataclass
class BestOf(DraftLoop):
    """Draws fresh drafts until one passes, and returns the best. The model sees no earlier draft and no feedback.

    It is the control for `Reflect`: what it gains comes from trying again, and not from being told what was wrong.
    """

    rubric: Judge
    """A `Rubric`, or any other judge."""

    max_drafts: int = 3
    """The most drafts to write."""

    _: KW_ONLY

    on_round: Callable[[Round], object] | None = field(default=None, repr=False, compare=False)
    """Called with each round as soon as it is graded, to show progress."""

    _opening: Sequence[ModelMessage] = field(default=(), init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        self._validate()
        require_judge(self.rubric, "BestOf")

    @classmethod
    def from_spec(cls, rubric: RubricSpec, max_drafts: int = 3) -> Self:
        return cls(load_judge(rubric), max_drafts)

    def describe(self) -> dict[str, Any]:
        """JSON of what decides this capability's results, with no secret."""
        return {"rubric": describe_judge(self.rubric), "max_drafts": self.max_drafts}

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """Send the run's first request again, and then only what belongs to the draft under way."""
        request_context = await super().prepare_model_request(ctx, request_context)
        messages = request_context.messages
        self._opening = self._opening or list(messages)
        restarts = [index for index, message in enumerate(messages) if _is_restart(message)]
        if not (self._state.rounds and restarts):
            return request_context
        return replace(request_context, messages=[*self._opening, *messages[restarts[-1] + 1 :]])

    def _judge(self) -> Judge:
        return self.rubric

    def _next_prompt(self, rounds: Sequence[Round]) -> str:
        return _AFRESH


def _is_restart(message: ModelMessage) -> bool:
    parts = message.parts if isinstance(message, ModelRequest) else ()
    return any(isinstance(part, UserPromptPart) and part.content == _AFRESH for part in parts)


def _problems(reviewed: Round) -> str:
    verdict, critique = reviewed.verdict, reviewed.critique
    if verdict is not None and verdict.reason == "truncated":
        return "- It was cut off at the length limit, so it has to be shorter."
    # A critic's own error is nothing that the writer can mend.
    said = [verdict, critique if critique is not None and critique.outcome == "fail" else None]
    return "\n".join(each.feedback() for each in said if each is not None and each.outcome != "pass")


def _prompt_text(ctx: RunContext[Any]) -> str | None:
    """The words of the user's request, also when the run took it from its history."""
    given = (part.content for message in ctx.messages for part in message.parts if isinstance(part, UserPromptPart))
    prompt = ctx.prompt if ctx.prompt is not None else next(given, "")
    items = [prompt] if isinstance(prompt, str) else prompt
    texts = (item.content if isinstance(item, TextContent) else item for item in items)
    return "\n".join(text for text in texts if isinstance(text, str)) or None


def _require_critic(critic: object) -> None:
    if not isinstance(critic, Critic | None):
        raise InputError(f"Reflect's critic is a Critic, not {type(critic).__name__}: pass Critic(model, criteria).")


def _load_critic(spec: bool | str | dict[str, Any] | Critic | None) -> Critic | None:
    if isinstance(spec, dict):
        if unknown := [key for key in spec if key not in _CRITIC_KEYS]:
            raise InputError(f"A critic has no key {unknown[0]!r}: its keys are {', '.join(_CRITIC_KEYS)}.")
        return Critic(**spec)
    if isinstance(spec, bool):
        return Critic() if spec else None
    return Critic(spec) if isinstance(spec, str) else spec
