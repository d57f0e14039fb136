"""A pydantic-evals evaluator as a grader."""

from __future__ import annotations

import inspect
import itertools
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime, timedelta
from statistics import fmean
from typing import Any, cast

from pydantic_ai import ModelResponse
from pydantic_ai.models import Model, infer_model
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_evals import Case
from pydantic_evals.evaluators import EvaluationReason, EvaluatorContext, GEval, IsInstance, LLMJudge, StructuredJudge
from pydantic_evals.otel import SpanTreeRecordingError
from pydantic_evals.otel.span_tree import SpanNode, SpanTree

from critlab.core.answer import Answer
from critlab.core.calls import current_call, prepare_graders_model, without_sdk_retries
from critlab.core.grading import no_verdict
from critlab.core.outputs import OUTPUT_TYPE, as_json, as_type, know_types, output_text, typed_output
from critlab.core.pricing import estimate_cost
from critlab.core.submission import Submission
from critlab.core.threads import in_thread
from critlab.core.verdict import NO_ASSERTION, CheckResult, Verdict
from critlab.errors import CritlabError
from critlab.pydantic_ai_internals import default_judge_model

_ASKS_A_MODEL = (LLMJudge, StructuredJudge, GEval)
_EPOCH = datetime(2000, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class EvaluatorGrader:
    """Passes an answer when all of the evaluator's assertions hold."""

    evaluator: Any
    case: Case[Any, Any, Any] | None = field(default=None, repr=False)
    """The case that the task was made from, whose inputs and metadata the evaluator expects."""

    @property
    def name(self) -> str:
        return self.evaluator.get_default_evaluation_name()

    @property
    def kind_name(self) -> str:
        return type(self.evaluator).__qualname__

    @property
    def version(self) -> str | None:
        return self.evaluator.get_evaluator_version()

    @property
    def watched(self) -> list[object]:
        return [self.evaluator]

    def describe(self) -> dict[str, Any]:
        # pydantic-evals' own evaluators never read metadata, so a new tag need not buy their grades again.
        is_theirs = type(self.evaluator).__module__.endswith(("evaluators.common", "evaluators.agentic"))
        model = self._model
        return {
            "model": model.model_id if isinstance(model, Model) else model,
            "metadata": None if self.case is None or is_theirs else as_json(self.case.metadata),
        }

    def estimate(self, submission: Submission) -> float | None:
        return 0.0 if self._model is None else estimate_cost(self._model, submission.prompt + submission.answer.text)

    async def prepare(self) -> None:
        await prepare_graders_model(self._model, self.name)

    async def assess(self, submission: Submission) -> Verdict:
        if self._model is None:
            return await self._evaluate(self.evaluator, submission)
        metered = _Metered(infer_model(self._model))
        verdict = await self._evaluate(replace(self.evaluator, model=metered), submission)
        costs = [response.usage.cost for response in metered.responses]
        cost = None if None in costs else float(sum(each or 0 for each in costs))
        return replace(verdict, cost=cost, model=metered.responses[-1].model_name) if costs else verdict

    @property
    def _model(self) -> Model | str | None:
        return (self.evaluator.model or default_judge_model()) if isinstance(self.evaluator, _ASKS_A_MODEL) else None

    async def _evaluate(self, evaluator: Any, submission: Submission) -> Verdict:
        context, answer = self._context(submission), submission.answer
        if isinstance(evaluator, IsInstance) and OUTPUT_TYPE in answer.details and context.output is answer.output:
            return no_verdict(f"The output's class, {answer.details[OUTPUT_TYPE]}, is not known in this process.")
        if answer.tool_events is None and type(evaluator).__module__.endswith(".agentic"):
            return no_verdict(f"{self.name} needs the attempt's tool calls, and this subject records none.")
        if not answer.text.strip() and not type(evaluator).__module__.endswith(".agentic"):
            return Verdict("n/a", "empty")
        try:
            if inspect.iscoroutinefunction(evaluator.evaluate) or current_call() is None:
                found = evaluator.evaluate(context)
            else:
                found = await in_thread(lambda: evaluator.evaluate(context))
            return _verdict(self.name, await found if inspect.isawaitable(found) else found)
        except CritlabError as error:
            if isinstance(verdict := getattr(error, "verdict", None), Verdict):  # Our own evaluators raise their n/a.
                return verdict
            raise

    def _context(self, submission: Submission) -> EvaluatorContext[Any, Any, Any]:
        answer, case, expected = submission.answer, self.case, submission.expected_output
        know_types((expected[0] if expected.__class__ is list and expected else expected).__class__)
        output = typed_output(answer)
        # Equal values must be equal, whichever of the two came as JSON.
        if OUTPUT_TYPE not in answer.details or output is answer.output:
            expected = as_json(expected)
        elif expected is not None and expected.__class__ is not output.__class__:
            expected = as_type(output.__class__, as_json(expected))
        spent = {"cost": answer.cost} | (asdict(answer.usage) if answer.usage else {})
        return EvaluatorContext[Any, Any, Any](
            name=case.name if case else None,
            inputs=case.inputs if case else submission.prompt,
            metadata=case.metadata if case else submission.data,
            expected_output=expected,
            output=output,
            duration=answer.seconds or 0.0,
            _span_tree=_span_tree(answer),
            attributes={},
            metrics={name: value for name, value in spent.items() if value is not None},
        )


def _verdict(name: str, returned: Any) -> Verdict:
    results = cast("Mapping[str, Any]", returned) if isinstance(returned, Mapping) else {name: returned}
    said = {
        key: each if isinstance(each, EvaluationReason) else EvaluationReason(each) for key, each in results.items()
    }
    checks = tuple(
        CheckResult(key, each.value, message=each.reason or ("" if each.value else "It does not hold."))
        for key, each in said.items()
        if isinstance(each.value, bool)
    )
    measures = {key: each.value for key, each in said.items() if not isinstance(each.value, bool)}
    if not said or None in measures.values():
        return no_verdict(f"{name} gave no result. It may need an expected output, which this task lacks.")
    if not checks:
        return replace(no_verdict(f"It asserts nothing, and measures {measures}."), flags=(NO_ASSERTION,))
    scores = [value for value in measures.values() if isinstance(value, int | float) and 0 <= value <= 1]
    outcome = "pass" if all(check.passed for check in checks) else "fail"
    return Verdict(outcome, score=fmean(scores or [check.passed for check in checks]), checks=checks)


def _span_tree(answer: Answer) -> SpanTree | SpanTreeRecordingError:
    """The spans that pydantic-ai would have made, from the stored record: evaluators of tool use read those."""
    if answer.tool_events is None:
        return SpanTreeRecordingError("This subject records no tool calls.")
    nodes: list[SpanNode] = []

    def add(name: str, attributes: dict[str, Any], *, failed: bool = False) -> None:
        at, parent = _EPOCH + timedelta(seconds=len(nodes)), 1 if nodes else None
        place: dict[str, Any] = {"trace_id": 1, "span_id": len(nodes) + 1, "parent_span_id": parent}
        status = "error" if failed else "unset"
        nodes.append(
            SpanNode(name=name, start_timestamp=at, end_timestamp=at, attributes=attributes, status=status, **place)
        )

    add("invoke_agent agent", {"gen_ai.operation.name": "invoke_agent"})
    for _ in range(answer.usage.requests if answer.usage else 0):
        add("chat model", {"gen_ai.operation.name": "chat", "gen_ai.request.model": "model"})
    for event in answer.tool_events:
        call = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": event.tool,
            "gen_ai.tool.call.arguments": json.dumps(event.arguments),
            "gen_ai.tool.call.result": output_text(event.result),
        }
        add(f"execute_tool {event.tool}", call, failed=event.status == "failed")
    tree = SpanTree()
    tree.add_spans(nodes)
    return tree


class _Metered(WrapperModel):
    """Keeps the responses that a judge's model gives, since the evaluator tells nothing of their cost."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.responses: list[ModelResponse] = []

    async def request(self, *arguments: Any, **options: Any) -> ModelResponse:
        call, tries = current_call(), itertools.count(1)
        with without_sdk_retries(self.wrapped if call else None) as had_retries:
            while True:
                try:
                    self.responses.append(response := await super().request(*arguments, **options))
                    return response
                except Exception as error:
                    if not (call and await call.waits_out(error, next(tries), retry_server_errors=had_retries)):
                        raise
