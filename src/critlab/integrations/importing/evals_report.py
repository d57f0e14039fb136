"""Reads a pydantic-evals report. A case that crashed, or whose evaluator did, is n/a."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from critlab import pydantic_ai_internals
from critlab.core.answer import Answer, Usage
from critlab.core.messages import as_history, start_of_run
from critlab.core.outputs import agents_answer, as_answer
from critlab.core.verdict import CheckResult, Verdict
from critlab.errors import InputError
from critlab.files.documents import Document
from critlab.integrations.importing.source import Choices, Source
from critlab.store.records import Attempt

if TYPE_CHECKING:
    from pydantic_evals.reporting import EvaluationReport

_TOOL = "pydantic-evals"
_REPEAT = re.compile(r" \[(\d+)/\d+\]$")
_OUR_NA = re.compile(r"UngradedError: The output could not be graded \((truncated|filtered)\)")
_FINISH_REASONS = {"timeout": "timeout", "truncated": "length", "filtered": "content_filter", "error": "error"}
# Only the class's name is kept of the exception that ended a case.
_NA_BY_ERROR = {"Timeout": "timeout", "TimedOut": "timeout", "ContentFilter": "filtered", "OutputToken": "truncated"}


class _Result(BaseModel):
    value: bool | int | float | str | None
    reason: str | None = None


class _EvaluatorFailure(BaseModel):
    name: str
    error_message: str


class _Named(BaseModel):
    name: str
    inputs: Any
    source_case_name: str | None = None


class _Case(_Named):
    output: Any
    assertions: dict[str, _Result] = {}
    scores: dict[str, _Result] = {}
    labels: dict[str, _Result] = {}
    metrics: dict[str, float] = {}
    task_duration: float | None = None
    evaluator_failures: list[_EvaluatorFailure] = []


class _Crash(_Named):
    error_message: str


class _Report(BaseModel):
    name: str
    cases: list[_Case]
    failures: list[_Crash] = []
    dataset_name: str | None = None


def read_report_object(report: EvaluationReport[Any, Any, Any], choices: Choices | None = None) -> Source:
    answers = [as_answer(case.output) for case in report.cases]
    # Metadata and attributes may be anything at all, and are not read.
    bare: dict[str, Any] = {"metadata": None, "expected_output": None}
    cases = [replace(case, output=None, attributes={}, **bare) for case in report.cases]
    failures = [replace(failure, **bare) for failure in report.failures]
    data = {"name": report.name, "dataset_name": report.dataset_name, "cases": cases, "failures": failures}
    document = Document(Path(f"report {report.name}"), to_jsonable_python(data, bytes_mode="base64", fallback=str))
    return read_report(document, choices or Choices(), answers)


def read_report(document: Document, choices: Choices, answers: list[Answer] | None = None) -> Source:
    report = document.parse(_Report)
    source = Source(str(document.path), _TOOL, (report.name,), title=report.dataset_name)
    graded_by = {name for case in report.cases for name in (*case.assertions, *case.scores, *case.labels)}
    if choices.score is not None and choices.score not in graded_by:
        found = ", ".join(sorted(graded_by)) or "none"
        raise InputError(f"{source.label} has no assertion, score or label {choices.score!r}. It has: {found}.")
    if graded_by and choices.score is None and not any(case.assertions for case in report.cases):
        source.warnings.append(
            f"{document.path.name} has no assertions. To grade by {' or '.join(sorted(graded_by))}, give --score."
        )

    trials = Counter[str]()

    def add(case: _Named, answer: Answer, verdict: Verdict | None) -> None:
        task = case.source_case_name or case.name
        trials[task] += 1
        repeat = _REPEAT.search(case.name) if case.source_case_name else None
        source.add_prompt(task, as_answer(case.inputs).text)
        source.attempts.append(Attempt(task, "", int(repeat[1]) if repeat else trials[task], answer, verdict))

    for case, answer in zip(report.cases, answers or map(_saved_output, report.cases), strict=True):
        try:
            add(case, _with_spending(answer, case), _verdict(case, choices))
        except InputError as error:
            raise InputError(f"{source.label}, case {case.name!r}: {error}") from None
    for crash in report.failures:
        kind = crash.error_message.partition(":")[0]
        reason = next((reason for mark, reason in _NA_BY_ERROR.items() if mark in kind), "error")
        add(crash, Answer(error=crash.error_message, finish_reason=_FINISH_REASONS[reason]), None)
    return source


def _saved_output(case: _Case) -> Answer:
    """A task that returns an agent's whole result is saved with that result's fields."""
    match case.output:
        case {"output": output, pydantic_ai_internals.SAVED_RESULT_STATE: {"message_history": [*earlier, last]}}:
            try:
                messages = as_history([*earlier, last])
            except ValueError:  # Saved by a version whose messages differ; how it ended may still be there.
                return replace(as_answer(output), finish_reason=_ending(last))
            return agents_answer(output, messages[start_of_run(messages, messages[-1].run_id) :])
        case {"output": output, pydantic_ai_internals.SAVED_RESULT_STATE: _}:
            return as_answer(output)
        case output:
            return as_answer(output)


def _ending(message: Any) -> str | None:
    match message:
        case {"finish_reason": str(reason)}:
            return reason
        case _:
            return None


def _with_spending(answer: Answer, case: _Case) -> Answer:
    metrics, usage = case.metrics, None
    if "input_tokens" in metrics:
        names = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "requests")
        usage = Usage(*(int(metrics.get(name, 0)) for name in names))
    # What our own evaluators knew of the ending has to outlive the import, or a regrade would grade half an answer.
    for failure in case.evaluator_failures:
        if ours := _OUR_NA.match(failure.error_message):
            answer = replace(answer, finish_reason=_FINISH_REASONS[ours[1]])
    return replace(answer, usage=usage, cost=metrics.get("cost"), seconds=case.task_duration)


def _verdict(case: _Case, choices: Choices) -> Verdict | None:
    results = case.assertions
    if choices.score is not None:
        every = case.labels | case.scores | case.assertions
        results = {choices.score: every[choices.score]} if choices.score in every else {}
    if case.evaluator_failures and (choices.score is None or not results):
        detail = "; ".join(f"{failure.name}: {failure.error_message}" for failure in case.evaluator_failures)
        return Verdict("n/a", "grader_error", detail=detail)
    checks = [
        CheckResult(name, passed, message="" if passed else result.reason or "")
        for name, result in results.items()
        if (passed := choices.passes(result.value)) is not None
    ]
    if not checks:
        return None
    score = sum(check.passed for check in checks) / len(checks)
    if score == 1:
        return Verdict("pass", checks=tuple(checks))
    labels = {label.value for label in case.labels.values()}
    reason = "abstained" if "abstained" in labels else "silent_wrong" if "silent_wrong" in labels else "unmet"
    return Verdict("fail", reason, score, tuple(checks))
