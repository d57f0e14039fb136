"""How a capability grades an agent's output."""

from __future__ import annotations

import time
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from pydantic_ai import ModelMessage, RunContext, RunUsage, TextContent, UserPromptPart

from critlab import tracing
from critlab.agents.critic import Critic
from critlab.agents.supervision import belongs_to_the_run
from critlab.core.calls import current_call
from critlab.core.grading import crashed, ungradable
from critlab.core.messages import start_of_run
from critlab.core.outputs import agents_answer
from critlab.core.submission import Submission
from critlab.core.verdict import Verdict
from critlab.errors import RateLimitError, StopRunError
from critlab.judges.adapter import Adapted, AnyGrader, adapt, combined
from critlab.judges.rubrics.rubric import Rubric


def submission_of(ctx: RunContext[Any], output: object, messages: Sequence[ModelMessage]) -> Submission:
    """An output, with the prompt and the tool calls of the run that it came from."""
    start = start_of_run(messages, ctx.run_id)
    answer = agents_answer(output, messages[start:])
    return Submission(answer=answer, prompt=_prompt_text(ctx), message_history=tuple(messages[:start]))


async def assess(ctx: RunContext[Any], graders: AnyGrader, submission: Submission) -> Verdict:
    """The verdict, with a span for each grader if the agent is traced. A grader's crash is n/a, and loses no draft."""
    verdicts: list[tuple[str, Verdict]] = []
    for grader in map(_as_recorded, adapt(graders, "A capability")):
        started, verdict = time.time_ns(), await _verdict(ctx, grader, submission)
        verdicts.append((grader.name, verdict))
        if tracing.is_within_span():
            # Whether this agent's spans may hold content is not known here; its round's span has the draft if so.
            tracing.Grade(grader.source, verdict.to_dict(), content=False).record(started)
    return combined(verdicts)


async def _verdict(ctx: RunContext[Any], grader: Adapted, submission: Submission) -> Verdict:
    if (verdict := ungradable(submission.answer)) is not None:
        return verdict
    try:
        if isinstance(grader.source, Critic):
            review = await grader.source.consult_on(submission, ctx)
            if review.error and belongs_to_the_run(review.error):
                raise review.error
            return review.as_grade
        verdict = await grader.assess(submission)
    except Exception as error:
        if belongs_to_the_run(error) or (current_call() and isinstance(error, RateLimitError | StopRunError)):
            raise
        return crashed(error)
    if verdict.cost:
        ctx.usage.incr(RunUsage(cost=Decimal(str(verdict.cost))))
    return verdict


def _as_recorded(grader: Adapted) -> Adapted:
    """A resumed arm keeps the form of a shipped rubric that its stored answers were made with."""
    call = current_call()
    earlier = call.recorded_rubrics.get(grader.name) if call and isinstance(grader.source, Rubric) else None
    return grader if earlier is None else Adapted(Rubric.from_dict(earlier))


def _prompt_text(ctx: RunContext[Any]) -> str:
    """The words of the user's request, also when the run took it from its history."""
    given = (part.content for message in ctx.messages for part in message.parts if isinstance(part, UserPromptPart))
    prompt = ctx.prompt if ctx.prompt is not None else next(given, "")
    items = [prompt] if isinstance(prompt, str) else prompt
    texts = (item.content if isinstance(item, TextContent) else item for item in items)
    return "\n".join(text for text in texts if isinstance(text, str))
