"""Turns whatever a user gives as a judge into one, and describes it for storing."""

from __future__ import annotations

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, cast

from critlab.core.verdict import Judge
from critlab.errors import InputError
from critlab.judges.adapter import adapt
from critlab.judges.rubrics.rubric import Rubric

RubricSpec = str | dict[str, Any]
"""A rubric in an agent spec: a shipped name, a path, or the keys of a rubric file."""

JudgeArgument = Judge | str | Path | dict[str, Any]


def load_judge(given: object) -> Judge:
    """A judge as it is, or the rubric of a shipped name, a path, or the keys of a rubric file."""
    if isinstance(given, str | PathLike):
        return Rubric.load(cast("str | PathLike[str]", given))
    if isinstance(given, Mapping):
        return Rubric.from_dict(cast("Mapping[str, Any]", given))
    if isinstance(given, type) or not isinstance(given, Judge):
        raise InputError(f"A rubric is a Rubric or another judge, a shipped name or a path; got {given!r:.80}.")
    return given


def describe_judge(judge: Any) -> dict[str, Any]:
    """One of our judges whole; any other by its class, `name` and `version`, and a grader by its description too."""
    if isinstance(judge, list | tuple):
        return {"all": [describe_judge(each) for each in cast("list[object]", judge)]}
    if hasattr(judge, "to_dict"):
        return judge.to_dict()
    labels = {key: str(value) for key in ("name", "version") if (value := getattr(judge, key, None)) is not None}
    settings = adapt(judge, "A capability")[0].spec.get("settings")
    return {"type": judge.__class__.__qualname__, **labels, **({"settings": settings} if settings else {})}
