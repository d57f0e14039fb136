"""A pydantic-evals dataset as tasks."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, cast

from pydantic_evals import Dataset

from critlab.core.outputs import as_json, output_text
from critlab.design.task import Task, id_for
from critlab.errors import InputError
from critlab.judges.adapter import AnyGrader
from critlab.judges.evaluators import EvaluatorGrader


def tasks_of(dataset: Dataset[Any, Any, Any], judge: AnyGrader, prompt: Callable[[Any], str] | None) -> list[Task]:
    own: list[Any] = list(cast("list[Any]", judge)) if isinstance(judge, list | tuple) else [judge]
    tasks: dict[str, Task] = {}
    for case in dataset.cases:
        inputs = as_json(case.inputs)
        name = case.name or id_for(inputs, tasks)
        if not (graders := [*(EvaluatorGrader(each, case) for each in (*dataset.evaluators, *case.evaluators)), *own]):
            raise InputError(f"Case {name!r} has no evaluator: add one to the dataset, or pass `judge`.")
        tasks[name] = Task(
            name,
            prompt(case.inputs) if prompt else output_text(case.inputs),
            graders,
            data=None if isinstance(inputs, str) else inputs,
            expected_output=case.expected_output,
            tags=_tags(as_json(case.metadata)),
        )
    return list(tasks.values())


def _tags(metadata: Any) -> Mapping[str, Any]:
    return cast("Mapping[str, Any]", metadata) if isinstance(metadata, Mapping) else {"metadata": metadata}
