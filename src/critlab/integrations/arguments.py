"""What every adapter accepts as a rubric and as an output, so that each gives the verdict that a run would."""

from __future__ import annotations

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, cast

from critlab.errors import InputError
from critlab.judges.rubric import Rubric
from critlab.judges.verdict import Judge
from critlab.subjects.protocol import Answer

RubricArgument = Judge | str | Path | dict[str, Any]
"""A judge; a shipped rubric's name; a rubric file's path; or that file's keys."""


def as_judge(rubric: object) -> Judge:
    if isinstance(rubric, str | PathLike):
        return Rubric.load(cast("str | PathLike[str]", rubric))
    if isinstance(rubric, Mapping):
        return Rubric.from_dict(cast("Mapping[str, Any]", rubric))
    if isinstance(rubric, type) or not isinstance(rubric, Judge):
        raise InputError(f"A rubric is a Rubric or another judge, a shipped name or a path; got {rubric!r:.80}.")
    return rubric


def as_answer(output: object) -> Answer:
    """Text as it is, an exception as an error, an agent's result with its finish reason, and anything else as JSON."""
    if isinstance(output, str):
        return Answer(output)
    if isinstance(output, Answer):
        return output
    if isinstance(output, BaseException):
        finish_reason = "timeout" if isinstance(output, TimeoutError) else None
        return Answer(error=f"{type(output).__name__}: {output}", finish_reason=finish_reason)
    from pydantic_ai import AgentRunResult

    from critlab.agents.grading import output_text

    if isinstance(output, AgentRunResult):
        result = cast("AgentRunResult[object]", output)
        return Answer(output_text(result.output), finish_reason=result.response.finish_reason)
    return Answer(output_text(output))
