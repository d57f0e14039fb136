"""Turns whatever a user gives as a judge into one, and describes it for storing."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, cast

from critlab.core.verdict import Judge
from critlab.errors import InputError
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


def require_judge(rubric: object, owner: str) -> None:
    if isinstance(rubric, type) or not isinstance(rubric, Judge):
        fix = f"Rubric.load({str(rubric)!r})" if isinstance(rubric, str | Path) else "a Rubric"
        raise InputError(f"{owner} needs a judge with a grade(text) method, not {type(rubric).__name__}: pass {fix}.")


def describe_judge(judge: Judge) -> dict[str, Any]:
    """One of our judges whole; any other by its class, `name` and `version`."""
    to_dict: Callable[[], dict[str, Any]] | None = getattr(judge, "to_dict", None)
    if to_dict:
        return to_dict()
    labels = {key: str(value) for key in ("name", "version") if (value := getattr(judge, key, None)) is not None}
    return {"type": type(judge).__qualname__, **labels}
