"""Reads promptfoo's results. Each pair of a provider and a prompt is an arm, and repeats of a test are trials.

The grade is `success`, or a named metric, or with `pass_at` alone the test's score. A failed assertion is a fail. A
provider's error, a cut-off reply or an unreachable grading model is n/a. A test with no assertions, which promptfoo
passes, gets no verdict.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, Field
from pydantic.alias_generators import to_camel

from critlab.core.answer import Answer, Usage
from critlab.core.digests import digest
from critlab.core.names import numbered
from critlab.core.outputs import as_answer, output_text
from critlab.core.verdict import CheckResult, Verdict
from critlab.errors import InputError
from critlab.files.documents import Document
from critlab.files.tables import Row, Table
from critlab.integrations.importing.records import Records
from critlab.integrations.importing.replies import ending, error_message, tool_calls_in
from critlab.integrations.importing.source import Choices, Source

_CRASHED = 2
"""The `failureReason` of an error. That of a failed assertion is 1, and its message is in `error` too."""


class _Camel(BaseModel, alias_generator=to_camel, coerce_numbers_to_str=True, allow_inf_nan=False):
    pass


class _Assertion(_Camel):
    type: str = "assertion"
    metric: str | None = None


class _Grading(_Camel):
    passed: bool = Field(alias="pass")
    reason: str | None = None
    assertion: _Assertion | None = None
    component_results: list[_Grading] | None = None
    metadata: dict[str, Any] | None = None

    @property
    def broke(self) -> bool:
        """Whether it failed only because a model that grades could not be asked."""
        failed = [part for part in self.component_results or () if not part.passed]
        return bool((self.metadata or {}).get("graderError") or (failed and all(part.broke for part in failed)))


class _Tokens(_Camel):
    prompt: int | None = Field(default=None, ge=0)
    completion: int | None = Field(default=None, ge=0)


class _Response(_Camel):
    output: Any = None
    error: Any = None
    finish_reason: str | None = None
    token_usage: _Tokens | None = None
    cost: float | None = Field(default=None, ge=0)
    cached: bool | None = None


class _Labelled(_Camel):
    id: str = ""
    label: str | None = None
    raw: str = ""


class _Test(_Camel):
    description: str | None = None
    vars: dict[str, Any] | None = None
    assertions: Any = Field(default=None, alias="assert")


class _Result(_Camel):
    test_idx: int = 0
    prompt_idx: int = 0
    test_case: _Test = _Test()
    vars: dict[str, Any] | None = None
    provider: _Labelled = _Labelled()
    prompt: _Labelled = _Labelled()
    response: _Response | None = None
    error: Any = None
    failure_reason: int | None = None
    success: bool
    score: float | None = None
    named_scores: dict[str, Any] | None = None
    grading_result: _Grading | None = None
    latency_ms: float | None = Field(default=None, ge=0)

    @property
    def inputs(self) -> str:
        given = self.test_case.vars or self.vars or {}
        return ", ".join(f"{name}={output_text(given[name])}" for name in sorted(given) if not name.startswith("_"))

    @property
    def column(self) -> tuple[int, str, str]:
        return self.prompt_idx, self.provider.label or self.provider.id, self.prompt.label or ""


class _Summary(BaseModel):
    results: list[dict[str, Any]] = Field(min_length=1)


def recognises(table: Table) -> bool:
    nested = any(isinstance(row.cells.get(name), dict) for row in table.rows[:1] for name in ("provider", "testCase"))
    return "success" in table.columns and ("promptIdx" in table.columns or "vars" in table.columns) and nested


def read_whole(document: Document, choices: Choices) -> Source:
    """The results in a JSON file, which are the lines of a JSONL one."""
    path, results = document.path, document.parse(_Summary).results
    columns = tuple(dict.fromkeys(key for result in results for key in result))
    return read_results(Table(path, columns, [Row(*each) for each in enumerate(results, 1)], unit="result"), choices)


def read_results(table: Table, choices: Choices) -> Source:
    records = Records(table, choices, "promptfoo")
    # Results are written as they finish.
    rows = sorted(records.parsed(_Result), key=lambda each: (each[1].prompt_idx, each[1].test_idx))
    results = [result for _, result in rows]
    scores = ["success", "score", *dict.fromkeys(name for result in results for name in result.named_scores or ())]
    if records.score not in (None, *scores):
        raise InputError(f"{table.path} has no score {records.score!r}. It has: {', '.join(scores)}.")
    arms = _arm_names(results)
    for (row, result), task in zip(rows, _task_ids(results), strict=True):
        with records.reading(row):
            # The wording of the prompt belongs to the arm, where arms differ in it.
            prompt = result.prompt.raw if len({label for *_, label in arms}) == 1 else result.inputs
            verdict = _verdict(result, records.score, choices)
            records.add(row, task, prompt, _answer(result), verdict, arms[result.column] if len(arms) > 1 else "")
    source = records.source
    if len(arms) == 1:
        source.names = (results[0].column[1], *source.names) if results[0].column[1] else source.names
    if unjudged := sum(_has_no_assertions(result) for result in results):
        source.warnings.append(f"{table.path.name}: {unjudged:,} results have no assertion, and so no verdict here.")
    return source


def _arm_names(results: Sequence[_Result]) -> dict[tuple[int, str, str], str]:
    """By whichever of the provider and the prompt differs."""
    columns = list(dict.fromkeys(result.column for result in results))
    providers, prompts = ({column[part] for column in columns} for part in (1, 2))
    names = [
        provider if len(prompts) == 1 else _brief(prompt) if len(providers) == 1 else f"{provider}: {_brief(prompt)}"
        for _, provider, prompt in columns
    ]
    return dict(zip(columns, numbered([name or "arm" for name in names]), strict=True))


def _task_ids(results: Sequence[_Result]) -> list[str]:
    """A test's description, or else its variables. `testIdx` won't do: it counts repeats, and shifts with an edit."""
    tests = [(r.test_case.description or "", r.inputs, digest(r.test_case.assertions)) for r in results]
    distinct = list(dict.fromkeys(tests))
    shared = Counter(description for description, _, _ in distinct)
    names = [
        description if description and shared[description] == 1 else f"{description} {_brief(inputs)}".strip() or "test"
        for description, inputs, _ in distinct
    ]
    ids = dict(zip(distinct, numbered(names), strict=True))
    return [ids[test] for test in tests]


def _brief(text: str) -> str:
    words = " ".join(text.split())
    return words if len(words) <= 60 else f"{words[:50]}… {digest(text)[:8]}"


def _crashed(result: _Result) -> bool:
    if result.failure_reason is None:
        return bool(result.error) and result.grading_result is None
    return result.failure_reason == _CRASHED


def _has_no_assertions(result: _Result) -> bool:
    """promptfoo counts such a test as passed."""
    return result.grading_result is not None and result.grading_result.reason == "No assertions"


def _answer(result: _Result) -> Answer:
    response = result.response or _Response()
    error = response.error or (result.error if response.output is None and _crashed(result) else None)
    tokens = response.token_usage or _Tokens()
    return replace(
        as_answer(response.output),
        error=error_message(error) if error else None,
        finish_reason=ending(response.finish_reason),
        model=result.provider.id or None,
        usage=None if tokens.prompt is None or tokens.completion is None else Usage(tokens.prompt, tokens.completion),
        # The result's own `cost` is 0 where the price is unknown.
        cost=response.cost,
        seconds=None if response.cached or result.latency_ms is None else result.latency_ms / 1000,
        tool_events=tool_calls_in(response.output),
    )


def _verdict(result: _Result, score: str | None, choices: Choices) -> Verdict | None:
    grading = result.grading_result
    if _crashed(result):
        answered = result.response is not None and result.response.output is not None and not result.response.error
        return Verdict("n/a", "grader_error", detail=error_message(result.error)) if answered else None
    parts = (grading.component_results if grading else None) or []
    if _has_no_assertions(result):
        return None
    if score not in (None, "success") or choices.pass_at is not None:
        overall = score in (None, "success", "score")
        counted = (part for part in parts if overall or (part.assertion and part.assertion.metric == score))
        passed = choices.passes(result.score if overall else (result.named_scores or {}).get(score or ""))
        if passed is False and (broken := next((part for part in counted if part.broke), None)):
            return Verdict("n/a", "grader_error", detail=broken.reason)
        return None if passed is None else Verdict("pass" if passed else "fail")
    if not result.success and grading and grading.broke:
        return Verdict("n/a", "grader_error", detail=grading.reason)
    names = numbered([(each := part.assertion or _Assertion()).metric or each.type for part in parts])
    checks = tuple(
        CheckResult(name, part.passed, message="" if part.passed else part.reason or "")
        for name, part in zip(names, parts, strict=True)
    )
    return Verdict("pass" if result.success else "fail", checks=checks)
