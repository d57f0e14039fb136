"""`Reflect` revises a draft from feedback; `BestOf`, its control, only draws fresh ones."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Self

from pydantic_ai import ModelMessage, ModelRequest, ModelResponse, RunContext, ThinkingPart, UserPromptPart
from pydantic_ai.models import ModelRequestContext

from critlab.agents.critic import Critic, Review
from critlab.agents.loop import DraftLoop
from critlab.agents.record import Round, best_round
from critlab.core.messages import start_of_run
from critlab.core.submission import Submission
from critlab.errors import InputError
from critlab.judges.adapter import AnyGrader, adapt
from critlab.judges.loading import RubricSpec, describe_judge, load_judge

_AFRESH = "Write a new answer from scratch."
_CRITIC_KEYS = ("model", "criteria", "model_settings", "retries", "show_tools")


@dataclass
class Reflect(DraftLoop):
    """Grades each draft, tells the model what failed, and returns the best draft, never merely the last.

    It does so also when the provider or a limit stops it halfway. `critlab.reflection(result)` tells what happened.

    The rubric ranks the drafts (pass, then fail by score, then n/a), the critic breaks its ties, and of equals the
    earliest wins. A draft that was cut off, filtered or empty is n/a. With no draft at all the error is raised, as is
    any exception from your own tool.

    With the rest of pydantic-ai, this and `BestOf` behave as follows:

    - History is only added to. When an earlier draft wins, two free messages marked `critlab.restated` restate it, so
      that a follow-up builds on what was returned.
    - Each later draft gets a `seed` derived from yours, or it would be the same draft.
    - The loop stops when 1.5 times its most expensive round no longer fits in `cost_limit`. If a call crosses the limit
      all the same, the run raises `UsageLimitExceeded`, with the best draft as `error.output` and the record as
      `critlab.reflection(error)`.
    - A pause for a deferred tool is not graded, and the resumed run starts a new count of drafts.
    - With `node.stream()` in `iter`, a provider's error is raised in your own block. Catch it and keep iterating, and
      the run ends on the best draft.
    """

    rubric: AnyGrader | None = None
    """A `Rubric`, any other grader, or a list. It ranks the drafts, and no critic overrides a check that it fails."""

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
            adapt(self.rubric, "Reflect")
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

    def _judge(self) -> AnyGrader | None:
        return self.rubric

    async def _consult(self, ctx: RunContext[Any], submission: Submission) -> Review | None:
        return None if self.critic is None else await self.critic.consult_on(submission, ctx)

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

    It does see the tool calls already made and their results, so that no tool's side effect is repeated.

    It is the control for `Reflect`: what it gains comes from trying again, and not from being told what was wrong.
    """

    rubric: AnyGrader
    """A `Rubric`, any other grader, or a list of them."""

    max_drafts: int = 3
    """The most drafts to write."""

    _: KW_ONLY

    on_round: Callable[[Round], object] | None = field(default=None, repr=False, compare=False)
    """Called with each round as soon as it is graded, to show progress."""

    _opening: Sequence[ModelMessage] = field(default=(), init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        self._validate()
        adapt(self.rubric, "BestOf")

    @classmethod
    def from_spec(cls, rubric: RubricSpec, max_drafts: int = 3) -> Self:
        return cls(load_judge(rubric), max_drafts)

    def describe(self) -> dict[str, Any]:
        """JSON of what decides this capability's results, with no secret."""
        return {"rubric": describe_judge(self.rubric), "max_drafts": self.max_drafts}

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """Send the run's first request again, the tool calls made since with their results, and the draft under way."""
        request_context = await super().prepare_model_request(ctx, request_context)
        messages = request_context.messages
        self._opening = self._opening or list(messages)
        restarts = [index for index, message in enumerate(messages) if _is_restart(message)]
        if not (self._state.rounds and restarts):
            return request_context
        output_tools = {tool.name for tool in request_context.model_request_parameters.output_tools}
        earlier = _tool_exchanges(messages[start_of_run(messages, ctx.run_id) : restarts[-1] + 1], output_tools)
        return replace(request_context, messages=[*self._opening, *earlier, *messages[restarts[-1] + 1 :]])

    def _judge(self) -> AnyGrader:
        return self.rubric

    def _next_prompt(self, rounds: Sequence[Round]) -> str:
        return _AFRESH


def _is_restart(message: ModelMessage) -> bool:
    parts = message.parts if isinstance(message, ModelRequest) else ()
    return any(isinstance(part, UserPromptPart) and part.content == _AFRESH for part in parts)


def _tool_exchanges(messages: Sequence[ModelMessage], output_tools: Collection[str]) -> Iterator[ModelMessage]:
    """The calls of tools and their results, without the drafts that came between them."""
    calls: set[str] = set()
    for message in messages:
        if isinstance(message, ModelResponse):
            calls = {call.tool_call_id for call in message.tool_calls if call.tool_name not in output_tools}
            kept = [p for p in message.parts if isinstance(p, ThinkingPart) or getattr(p, "tool_call_id", "") in calls]
            if calls:
                yield replace(message, parts=kept)
        elif results := [part for part in message.parts if getattr(part, "tool_call_id", "") in calls]:
            # A tool's images and files follow its result, as a prompt.
            files = [p for p in message.parts if isinstance(p, UserPromptPart) and not isinstance(p.content, str)]
            yield replace(message, parts=[*results, *files])


def _problems(reviewed: Round) -> str:
    verdict, critique = reviewed.verdict, reviewed.critique
    if verdict is not None and verdict.reason == "truncated":
        return "- It was cut off at the length limit, so it has to be shorter."
    # A critic's own error is nothing that the writer can mend.
    said = [verdict, critique if critique is not None and critique.outcome == "fail" else None]
    return "\n".join(each.feedback() for each in said if each is not None and each.outcome != "pass")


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
