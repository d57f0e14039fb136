"""How a capability takes a judge, describes it, and grades an agent's output with it."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pydantic_ai import DeferredToolRequests
from pydantic_ai.output import PendingModelResponse
from pydantic_core import to_json

from critlab import tracing
from critlab.errors import InputError
from critlab.judges.verdict import Judge, NaReason, Verdict

RubricSpec = str | dict[str, Any]
"""A rubric in an agent spec: a shipped name, a path, or the keys of a rubric file."""

_UNFINISHED: dict[str | None, NaReason] = {"length": "truncated", "content_filter": "filtered", "error": "error"}


def is_pause(output: object) -> bool:
    """Whether a run ended to wait for an approval, a tool or the provider, and so has no answer to grade yet."""
    return isinstance(output, DeferredToolRequests | PendingModelResponse)


def output_text(output: object) -> str:
    """The text that a judge sees: a text output as it is, and any other as JSON."""
    if output is None:
        return ""
    return output if isinstance(output, str) else to_json(output, bytes_mode="base64", fallback=str).decode()


def ungradable(text: str, finish_reason: str | None) -> Verdict | None:
    """The n/a verdict of an output that was cut off, filtered or empty; None if it can be graded."""
    if reason := _UNFINISHED.get(finish_reason):
        return Verdict("n/a", reason)
    return None if text.strip() else Verdict("n/a", "empty")


def grade(judge: Judge, text: str, finish_reason: str | None) -> Verdict:
    """Every capability grades through here. A judge that crashes gives an n/a, and loses no draft."""
    started, verdict = time.time_ns(), _verdict(judge, text, finish_reason)
    if tracing.is_within_span():
        # Whether this agent's spans may hold content is not known here; its round's span has the draft if so.
        tracing.Grade(judge, verdict.to_dict(), content=False).record(started)
    return verdict


def _verdict(judge: Judge, text: str, finish_reason: str | None) -> Verdict:
    if (verdict := ungradable(text, finish_reason)) is not None:
        return verdict
    try:
        return judge.grade(text)
    except Exception as error:
        return Verdict("n/a", "grader_error", detail=f"{type(error).__name__}: {error}")


def require_judge(rubric: object, owner: str) -> None:
    if isinstance(rubric, type) or not isinstance(rubric, Judge):
        fix = f"Rubric.load({str(rubric)!r})" if isinstance(rubric, str | Path) else "a Rubric"
        raise InputError(f"{owner} needs a judge with a grade(text) method, not {type(rubric).__name__}: pass {fix}.")


def load_judge(spec: RubricSpec | Judge) -> Judge:
    from critlab.judges.rubric import Rubric

    if isinstance(spec, Mapping):
        return Rubric.from_dict(spec)
    return Rubric.load(spec) if isinstance(spec, str | Path) else spec


def describe_judge(judge: Judge) -> dict[str, Any]:
    """One of our judges whole; any other by its class, `name` and `version`."""
    to_dict: Callable[[], dict[str, Any]] | None = getattr(judge, "to_dict", None)
    if to_dict:
        return to_dict()
    labels = {key: str(value) for key in ("name", "version") if (value := getattr(judge, key, None)) is not None}
    return {"type": type(judge).__qualname__, **labels}
