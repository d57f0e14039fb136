"""Pairs other tools' results by task, as the arms of one run."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, cast

from critlab.core.digests import digest
from critlab.design.task import Task, require_text
from critlab.errors import InputError
from critlab.grading import cuts
from critlab.grading.panel import panels_for
from critlab.integrations.importing.formats import read_source
from critlab.integrations.importing.source import Choices, Source, Unrecorded
from critlab.judges.adapter import AnyGrader
from critlab.judges.exact_read import ExactRead
from critlab.judges.loading import JudgeArgument, load_judge
from critlab.results.recorded import write_run
from critlab.results.run import Run
from critlab.store.records import About, ArmRecord, Attempt, TaskRecord

if TYPE_CHECKING:
    from inspect_ai.log import EvalLog
    from pydantic_evals.reporting import EvaluationReport

Importable: TypeAlias = "str | PathLike[str] | EvaluationReport[Any, Any, Any] | EvalLog"

_NUMBERED = re.compile(r"(?:Case )?\d+")


def import_run(
    sources: Importable | Sequence[Importable],
    out: str | PathLike[str],
    *,
    arms: Sequence[str] = (),
    baseline: str | None = None,
    rubric: JudgeArgument | None = None,
    tasks: Iterable[Task] = (),
    score: str | None = None,
    pass_at: float | None = None,
    columns: Mapping[str, str] | None = None,
    pair_by: Literal["id", "prompt"] | None = None,
) -> Run:
    """Store other tools' answers as a new run, with each source as an arm. Their verdicts become the cut `recorded`.

    A failed import writes nothing. A reply that is only a tool call keeps its grade. An arm that lacks tasks can't pass
    `--fail-under`.

    Args:
        sources: pydantic-evals reports and Inspect logs, as objects or paths; or the paths of tables, of batch
            results, or of what promptfoo or lm-evaluation-harness wrote.
        out: The new run's folder.
        arms: A name for each source. Sources that share one are pooled, as further trials.
        baseline: The arm that the others are compared with; left out, the first.
        rubric: Grades every answer again, as the cut `critlab`.
        tasks: The same with each task's own judge, by id.
        score: The one assertion, score or column that holds the recorded grade.
        pass_at: The lowest recorded score that passes.
        columns: In a table, the column for a role, such as `{"answer": "Reply"}` or `{"task": "meta.id"}`.
        pair_by: Left out, tasks pair by id, but numbered ones must have the same prompt too.
    """
    given = list(cast("Sequence[Importable]", sources)) if _is_list(sources) else [sources]
    if not given:
        raise InputError("There is nothing to import: give at least one report, log or table.")
    if arms and (isinstance(arms, str) or len(arms) != len(given)):
        raise InputError(f"Give one arm's name for each source, in order: there are {len(given)}; got {arms!r}.")
    if pair_by not in (None, "id", "prompt"):
        raise InputError(f"`pair_by` is 'id' or 'prompt', not {pair_by!r}.")
    if pass_at is not None and not math.isfinite(pass_at):
        raise InputError(f"The lowest score that passes must be a number, not {pass_at}.")
    if len({Path(s).resolve() if isinstance(s, str | PathLike) else id(s) for s in given}) < len(given):
        raise InputError("One source is given twice, which would count its answers twice.")

    read = [read_source(source, Choices(score, pass_at, columns or {})) for source in given]
    if empty := next((source for source in read if not source.attempts), None):
        raise InputError(f"{empty.label} holds no answers, so there is nothing to import.")
    if pair_by == "prompt":
        read = _renamed_by_prompt(read)
    prompts, differing = _prompts(read, strict=pair_by is None)
    facets, attempts = _as_arms(read, arms)
    if baseline is not None and baseline not in facets:
        raise InputError(f"The baseline {baseline!r} is not an arm; the arms are {', '.join(facets)}.")

    keys = _answer_keys(read)
    graders = dict.fromkeys(s.tool for s in read if any(attempt.verdict is not None for attempt in s.attempts))
    origin = " ".join(" ".join([f"Imported from {Path(source.label).name}.", *source.notes]) for source in read)
    about = About(
        read[0].title or Path(out).resolve().name,
        baseline or next(iter(facets)),
        notes={"source": origin},
        warnings=tuple(_warnings(read, differing)),
    )
    known = {task.id: task for task in tasks}
    return write_run(
        Path(out),
        about,
        [_record(task, prompt, known.get(task), keys.get(task)) for task, prompt in prompts.items()],
        [ArmRecord(name, known) for name, known in facets.items()],
        attempts,
        recorded_by=" and ".join(graders) or None,
        judges=_judges(read, prompts, rubric, list(tasks)),
    )


def _is_list(sources: object) -> bool:
    return isinstance(sources, Sequence) and not isinstance(sources, str)


def _renamed_by_prompt(sources: Sequence[Source]) -> list[Source]:
    """Give each prompt the id under which it first appears."""
    ids: dict[str, str] = {}
    taken: set[str] = set()
    renamed: list[Source] = []
    for number, source in enumerate(sources, 1):
        if len(set(source.prompts.values()) - {""}) < len(source.prompts):
            raise InputError(f"{source.label} lacks or repeats a prompt, so its tasks can't be paired by prompt.")
        for task, prompt in source.prompts.items():
            taken.add(ids.setdefault(prompt, f"{task} (source {number})" if task in taken else task))
        attempts = [replace(attempt, task=ids[source.prompts[attempt.task]]) for attempt in source.attempts]
        prompts = {ids[prompt]: prompt for prompt in source.prompts.values()}
        keys = {ids[source.prompts[task]]: key for task, key in source.keys.items()}
        renamed.append(replace(source, prompts=prompts, attempts=attempts, keys=keys))
    return renamed


def _prompts(sources: Sequence[Source], *, strict: bool) -> tuple[dict[str, str], list[str]]:
    """Each task's first prompt, and the tasks that have another elsewhere."""
    merged = Source("", "", ())
    for source in sources:
        for task, prompt in source.prompts.items():
            require_text(task, f"The id of each task in {source.label}")
            merged.add_prompt(task, prompt)
        if strict and (numbered := next(filter(_NUMBERED.fullmatch, merged.reworded), None)):
            raise InputError(
                f"Task {numbered!r} has another prompt in {source.label}, so the numbers may not stand for the same "
                "tasks. Give --pair-by prompt if the order differs, or --pair-by id if the wording does."
            )
    return merged.prompts, list(dict.fromkeys(task for source in (merged, *sources) for task in source.reworded))


def _as_arms(sources: Sequence[Source], names: Sequence[str]) -> tuple[dict[str, dict[str, Any]], list[Attempt]]:
    """Each arm's facets, and every attempt in its arm."""
    facets: dict[str, dict[str, Any]] = {}
    attempts: list[Attempt] = []
    trials = Counter[tuple[str, str]]()
    for source, name in zip(sources, names or _own_names(sources), strict=True):
        require_text(name, "An arm's name")
        own = dict.fromkeys(attempt.arm for attempt in source.attempts)
        if names and len(own) > 1:
            raise InputError(f"{source.label} names its own arms ({', '.join(own)}): leave out --arm.")
        earlier = trials.copy()
        for attempt in source.attempts:
            arm = name if names else attempt.arm or name
            trial = earlier[attempt.task, arm] + attempt.trial
            trials[attempt.task, arm] = max(trials[attempt.task, arm], trial)
            attempts.append(replace(attempt, arm=arm, trial=trial))
            if arm not in facets:
                facets[arm] = source.facets | ({} if len(own) > 1 else {"source": _identity(source)})
    return facets, attempts


def _own_names(sources: Sequence[Source]) -> Sequence[str]:
    """The best kind of name that tells all the sources apart."""
    paths = [Path(source.label) for source in sources]
    kinds = [[source.names[min(rank, len(source.names) - 1)] for source in sources] for rank in range(3)]
    kinds += [[path.stem for path in paths], [path.resolve().parent.name for path in paths], [p.name for p in paths]]
    numbered = [f"{source.names[0]} {number}" for number, source in enumerate(sources, 1)]
    return next((names for names in kinds if len(set(names) - {""}) == len(sources)), numbered)


def _identity(source: Source) -> str:
    """Two reports that were imported apart may share every name, and still must not be taken for one arm."""
    answers = [(attempt.task, attempt.trial, _said(attempt)) for attempt in source.attempts]
    return f"{Path(source.label).name} ({digest(answers)[:8]})"


def _said(attempt: Attempt) -> str:
    if isinstance(attempt.answer, Unrecorded) and attempt.verdict is not None:
        return attempt.verdict.outcome
    return attempt.answer.text or " ".join(event.target for event in attempt.answer.tool_events or ())


def _record(id: str, prompt: str, given: Task | None, key: str | None) -> TaskRecord:
    known = given.record() if given else TaskRecord(id, prompt)
    expected = key if known.expected_output is None else known.expected_output
    return TaskRecord(id, prompt, expected_output=expected, tags=known.tags)


def _judges(
    sources: Sequence[Source], prompts: Mapping[str, str], rubric: JudgeArgument | None, tasks: Sequence[Task]
) -> dict[str, AnyGrader]:
    judges: dict[str, AnyGrader] = {task.id: task.judge for task in tasks if task.id in prompts}
    if rubric is not None:
        judges = {**dict.fromkeys(prompts, load_judge(rubric)), **judges}
    elif not tasks:
        judges = {task: ExactRead(key) for task, key in _answer_keys(sources).items()}
    for source in sources if judges else ():
        if all(isinstance(attempt.answer, Unrecorded) for attempt in source.attempts):
            raise InputError(f"{source.label} holds no answers to grade. If it does, say where: --column answer=NAME.")
    if tasks and (lacking := [task for task in prompts if task not in judges]):
        raise InputError(f"The suite has no task {lacking[0]!r}: add it, or give a --rubric for the tasks it lacks.")
    cuts.self_test(panels_for((task, judge, None) for task, judge in judges.items()))
    return judges


def _answer_keys(sources: Sequence[Source]) -> dict[str, str]:
    merged = Source("", "", ())
    for source in sources:
        for task, key in source.keys.items():
            try:
                merged.add_key(task, key)
            except InputError as error:
                raise InputError(f"{source.label} and an earlier source disagree: {error}") from None
    return merged.keys


def _warnings(sources: Sequence[Source], differing: Sequence[str]) -> Iterator[str]:
    if differing:
        yield f"Tasks were paired by id though their prompts differ: {len(differing):,}, such as {differing[0]}."
    for source in sources:
        yield from source.warnings
        overruled = Counter(
            reason
            for attempt in source.attempts
            if (reason := attempt.answer.na_reason) and attempt.verdict is not None and attempt.verdict.outcome != "n/a"
        )
        if overruled:
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in overruled.items())
            yield f"{Path(source.label).name} grades answers that are n/a here: {reasons}."
