"""critlab's judges as pydantic-evals evaluators.

An n/a is raised as `UngradedError`, so that the report lists it as an evaluator failure: it adds no assertion to an
average, and `assert_passed` doesn't let it by.

Output that is not text is graded as JSON. In `OnlineEvaluation`, wrap an evaluator in `OnlineEvaluator(...,
run_on_errors=True)` to report crashed runs as evaluator failures.

In a dataset file, rubric paths are relative to the working directory, and `Outcomes` needs
`custom_report_evaluator_types=[Outcomes]`. `to_file` saves a `Rubric`'s checks but not its examples, and function
checks can't be loaded back.
"""

from __future__ import annotations

from abc import abstractmethod
from collections import Counter
from collections.abc import Awaitable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Any

from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings
from pydantic_core import from_json
from pydantic_evals.evaluators import (
    EvaluationReason,
    Evaluator,
    EvaluatorContext,
    ReportEvaluator,
    ReportEvaluatorContext,
)
from pydantic_evals.otel import SpanTreeRecordingError
from pydantic_evals.reporting.analyses import TableResult

from critlab.agents.critic import Critic
from critlab.agents.guard import UngradedError
from critlab.core.answer import Answer, ToolEvent
from critlab.core.grading import grade, ungradable
from critlab.core.outputs import as_answer, output_text
from critlab.core.submission import Submission
from critlab.core.verdict import CheckResult, Verdict
from critlab.errors import InputError
from critlab.integrations.importing.evals_report import read_report_object
from critlab.judges.abstention.detector import SENTINELS, detect_abstention, require_words
from critlab.judges.exact_read import ExactRead
from critlab.judges.loading import JudgeArgument, describe_judge, load_judge
from critlab.results.summary import UNGRADED
from critlab.store.records import Attempt

__all__ = ["EVALUATOR_TYPES", "Abstains", "CriticApproves", "Meets", "Outcomes", "ReadsExactly"]

_Context = EvaluatorContext[object, object, object]
_Results = dict[str, EvaluationReason]

# A report repeats an evaluator's arguments in each of its results, and these keys decide no verdict.
_NOT_GRADED_BY = ("examples", "waive", "description", "blind_spots")


@dataclass(repr=False)
class _VerdictEvaluator(Evaluator[object, object, object]):
    _: KW_ONLY
    evaluation_name: str | None = None
    """The name of the outcome's label, and a prefix for the assertions' names."""

    @abstractmethod
    def evaluate(self, ctx: _Context) -> _Results | Awaitable[_Results]: ...

    def get_default_evaluation_name(self) -> str:
        return self.evaluation_name or self.get_serialization_name()

    def _results(self, verdict: Verdict, ctx: _Context) -> _Results:
        """An assertion for each check, and the outcome as a label: its average, unlike theirs, is the pass rate."""
        if verdict.outcome == "n/a":
            raise UngradedError(verdict, ctx.output)
        prefix = f"{self.evaluation_name}." if self.evaluation_name else ""
        results = {prefix + c.id: EvaluationReason(c.passed, _reason(c)) for c in _deciding_checks(verdict)}
        name = self.get_default_evaluation_name()
        return results | {f"{name}.outcome" if name in results else name: _label(verdict)}


@dataclass(repr=False)
class Meets(_VerdictEvaluator):
    """Grades the output with a rubric: an assertion for each check, with its reason."""

    rubric: JudgeArgument
    """A `Rubric` or another judge; a shipped name; a path; or the keys of a rubric file."""

    def __post_init__(self) -> None:
        self._judge = load_judge(self.rubric)
        if isinstance(self.rubric, str | Path | dict):
            self._spec = str(self.rubric) if isinstance(self.rubric, Path) else self.rubric
        else:
            self._spec = {key: value for key, value in describe_judge(self._judge).items() if key not in _NOT_GRADED_BY}

    def evaluate(self, ctx: _Context) -> _Results:
        return self._results(grade(self._judge, _submission(ctx)), ctx)

    def get_evaluator_version(self) -> str | None:
        version = getattr(self._judge, "version", None)
        return None if version is None else str(version)

    def build_serialization_arguments(self) -> dict[str, Any]:
        return super().build_serialization_arguments() | {"rubric": self._spec}


@dataclass(repr=False)
class Abstains(_VerdictEvaluator):
    """Asserts that the output declines to answer or, with `expected=False`, that it doesn't."""

    expected: bool = True
    _: KW_ONLY
    sentinels: Sequence[str] = SENTINELS
    """The words that the model was told to answer instead of guessing."""

    def __post_init__(self) -> None:
        if type(self.expected) is not bool:
            raise InputError(f"Abstains takes true or false, not {self.expected!r}: give words as `sentinels`.")
        self.sentinels = require_words("sentinels", self.sentinels)

    def evaluate(self, ctx: _Context) -> _Results:
        return self._results(grade(self, _submission(ctx)), ctx)

    def grade(self, text: str) -> Verdict:
        found = detect_abstention(text, self.sentinels)
        passed = found.abstained == self.expected
        message = f"It declined ({found.kind})." if found.abstained else "It answered."
        check = CheckResult("abstains" if self.expected else "answers", passed, found.evidence, found.line, message)
        if passed:
            return Verdict("pass", checks=(check,))
        return Verdict("fail", "abstained" if found.abstained else "unmet", checks=(check,))


@dataclass(repr=False)
class ReadsExactly(_VerdictEvaluator):
    """Asserts that the output is the expected text. The label tells `abstained` from `silent_wrong`."""

    expected: str | None = None
    """Left out, it is the case's `expected_output`."""
    distractors: Sequence[str] = ()
    _: KW_ONLY
    sentinels: Sequence[str] = SENTINELS

    def __post_init__(self) -> None:
        self.distractors = require_words("distractors", self.distractors)
        self.sentinels = require_words("sentinels", self.sentinels)
        if self.expected is not None:
            ExactRead(self.expected, self.distractors)

    def evaluate(self, ctx: _Context) -> _Results:
        if self.expected is None and ctx.expected_output is None:
            raise InputError("ReadsExactly has nothing to compare with: give it `expected`, or the case an output.")
        judge = ExactRead(self.expected or output_text(ctx.expected_output), self.distractors, sentinels=self.sentinels)
        return self._results(grade(judge, _submission(ctx)), ctx)


@dataclass(repr=False)
class CriticApproves(_VerdictEvaluator):
    """Asks a `Critic`: an assertion for each criterion. It is a model's opinion, so calibrate it first."""

    criteria: Sequence[str] | dict[str, str] = ()
    model: Model | str | None = None
    """Left out, it is `CRITLAB_MODEL`, else the local model."""
    _: KW_ONLY
    model_settings: ModelSettings | None = None
    include_input: bool = True
    """Whether the critic is shown what the output answers."""

    def __post_init__(self) -> None:
        from critlab.local.model import choose_model  # It imports the OpenAI SDK, which only a critic needs.

        model = self.model if isinstance(self.model, Model) else choose_model(self.model)
        self._critic = Critic(model, self.criteria, model_settings=self.model_settings)

    async def evaluate(self, ctx: _Context) -> _Results:
        answer = _answer(ctx)
        if (verdict := ungradable(answer)) is not None:
            raise UngradedError(verdict, ctx.output)
        prompt = output_text(ctx.inputs) if self.include_input else None
        return self._results(await self._critic.review(answer.text, prompt=prompt), ctx)

    def build_serialization_arguments(self) -> dict[str, Any]:
        arguments = super().build_serialization_arguments()
        return arguments | ({"model": self.model.model_id} if isinstance(self.model, Model) else {})


@dataclass(repr=False)
class Outcomes(ReportEvaluator[object, object, object]):
    """Adds a table that counts every case, also the crashed and ungraded ones that the averages leave out."""

    def evaluate(self, ctx: ReportEvaluatorContext[object, object, object]) -> TableResult:
        counts = Counter(map(_outcome, read_report_object(ctx.report).attempts))
        passed, graded, total = counts["pass"], counts["pass"] + counts["fail"], counts.total()
        description = f"{passed} of {graded} graded cases passed every assertion."
        if total > graded:
            low, high = passed / total, (passed + total - graded) / total
            description += f" Of all {total}, from {low:.1%} to {high:.1%} would, as the n/a turn out."
        outcomes = ["pass", "fail", *sorted(counts.keys() - {"pass", "fail"})]
        rows: list[list[Any]] = [[outcome, counts[outcome]] for outcome in outcomes]
        return TableResult(title="Outcomes", description=description, columns=["Outcome", "Cases"], rows=rows)


EVALUATOR_TYPES = (Meets, Abstains, ReadsExactly, CriticApproves)
"""For `custom_evaluator_types`, when a dataset is read from a file or written to one."""


def _submission(ctx: _Context) -> Submission:
    answer = _answer(ctx)
    if answer.tool_events is None:
        answer = replace(answer, tool_events=_traced_tool_calls(ctx))
    return Submission(answer=answer, prompt=output_text(ctx.inputs), expected_output=ctx.expected_output)


def _traced_tool_calls(ctx: _Context) -> tuple[ToolEvent, ...] | None:
    """None unless an agent's run was traced: no span of a tool is then no proof that none was called."""
    try:
        spans = sorted(ctx.span_tree, key=lambda span: span.start_timestamp)
    except SpanTreeRecordingError:
        return None
    if not any(span.attributes.get("gen_ai.operation.name") == "invoke_agent" for span in spans):
        return None
    return tuple(
        ToolEvent(
            str(span.attributes["gen_ai.tool.name"]),
            "other",
            "",
            "failed" if span.status == "error" else "ok",
            arguments=from_json(str(span.attributes.get("gen_ai.tool.call.arguments", "null")), allow_partial=True),
        )
        for span in spans
        if "gen_ai.tool.name" in span.attributes and "output function" not in str(span.attributes.get("logfire.msg"))
    )


def _answer(ctx: _Context) -> Answer:
    """A bare output doesn't say that it was cut off. A trace does, where the model gave only one reply."""
    answer = as_answer(ctx.output)
    if answer.finish_reason is not None:
        return answer
    try:
        ends = [node.attributes.get("gen_ai.response.finish_reasons") for node in ctx.span_tree]
    except SpanTreeRecordingError:
        return answer
    replies = [str(end[0]) for end in ends if isinstance(end, list | tuple) and end and end[0] != "tool_call"]
    return replace(answer, finish_reason=replies[0]) if len(replies) == 1 else answer


def _outcome(attempt: Attempt) -> str:
    verdict = attempt.verdict
    if attempt.answer.na_reason or verdict is None:
        return f"n/a ({attempt.answer.na_reason or UNGRADED})"
    return f"n/a ({verdict.reason})" if verdict.outcome == "n/a" else verdict.outcome


def _deciding_checks(verdict: Verdict) -> Sequence[CheckResult]:
    """Checks that all hold just when the verdict is a pass. Another's judge may have none, or may weigh them."""
    passed = verdict.outcome == "pass"
    if verdict.checks and passed != bool(verdict.failed_checks):
        return verdict.checks
    return [CheckResult("passes", passed, message=verdict.feedback())]


def _reason(check: CheckResult) -> str | None:
    return check.describe().removeprefix(check.id).lstrip(": ") or None


def _label(verdict: Verdict) -> EvaluationReason:
    value = verdict.outcome if verdict.reason in (None, "unmet") else str(verdict.reason)
    return EvaluationReason(value, ", ".join(verdict.flags) or None)
