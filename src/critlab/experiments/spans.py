"""An experiment as one trace, in which each arm is what Logfire's Evals view calls an experiment."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Generator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from critlab import tracing
from critlab.core.answer import Answer
from critlab.core.outputs import as_json
from critlab.core.subject import Request
from critlab.core.verdict import Verdict
from critlab.grading.panel import Panel
from critlab.judges.adapter import Adapted
from critlab.stats.comparison import Tally
from critlab.store.records import Key
from critlab.store.store import Store
from critlab.tracing import EVALS_SCOPE, Grade, Span

_SHOWN_FACETS = ("model", "effort", "version")


class AttemptTrace:
    """An attempt's span, which stays open until its grades are in. This one records nothing."""

    def current(self) -> AbstractContextManager[object]:
        """Make the span the current one. An error ends it."""
        return _NOTHING

    def grading(self, grader: Adapted) -> AbstractContextManager[Callable[[Verdict], object]]:
        """Entered while a grader works. It gives the function to call with the verdict."""
        return _IGNORING

    def finish(self, panel: Panel, answer: Answer, verdict: Verdict) -> None:
        pass

    def end(self) -> None:
        pass


Trace = Callable[[Key, Request], AttemptTrace]

_NOTHING = nullcontext()
_IGNORING = nullcontext[Callable[[Verdict], object]](id)


@contextmanager
def traced(name: str, store: Store) -> Generator[Trace]:
    if not tracing.is_on():
        untraced = AttemptTrace()
        yield lambda key, request: untraced
        return
    plan = list(store.plan())
    trials = max((count for _, _, count in plan), default=1)
    attributes = {"name": name, "critlab.tasks": len({task for task, _, _ in plan}), "critlab.trials": trials}
    with Span("experiment {name}", attributes, redact=store.redact).entered() as root:
        facets, cases = {arm.name: arm.facets for arm in store.arms()}, Counter(arm for _, arm, _ in plan)
        experiment = _ExperimentTrace(root, name, facets, cases, trials, store.redact)
        try:
            yield experiment.attempt
        finally:
            for evaluation in experiment.evaluations.values():
                evaluation.end()


@dataclass
class _Evaluation:
    """The span over one arm's first attempts in this invocation, or over its repairs."""

    span: Span
    name: str
    metadata: dict[str, Any]
    tally: Tally = field(default_factory=Tally)
    checks: Counter[bool] = field(default_factory=Counter[bool])
    sums: dict[str, tuple[float, int]] = field(default_factory=dict[str, tuple[float, int]])

    def add(self, verdict: Verdict, measures: Mapping[str, float]) -> None:
        self.tally.add(verdict.outcome)
        self.checks.update(check.passed for check in verdict.checks)
        for name, value in measures.items():
            total, count = self.sums.get(name, (0.0, 0))
            self.sums[name] = total + value, count + 1

    def end(self) -> None:
        tally, means = self.tally, {name: total / count for name, (total, count) in self.sums.items()}
        outcomes = {"pass": tally.passed, "fail": tally.failed, "n/a": tally.na}
        held = self.checks[True] / self.checks.total() if self.checks else None
        averages = {
            "name": "Averages",
            "scores": {"passed": tally.passed / tally.graded} if tally.graded else {},
            "labels": {"outcome": {key: count / sum(outcomes.values()) for key, count in outcomes.items() if count}},
            "assertions": held,
            "task_duration": means.pop("task_duration", 0.0),
            "total_duration": means.pop("total_duration", 0.0),
            "metrics": means,
        }
        self.span.set(
            {
                "logfire.experiment.metadata": self.metadata | {"averages": averages},
                **({} if held is None else {"assertion_pass_rate": held}),
                "critlab.passed": tally.passed,
                "critlab.graded": tally.graded,
                "critlab.na": tally.na,
            }
        )
        self.span.end()


@dataclass
class _ExperimentTrace:
    root: Span
    name: str
    facets: Mapping[str, Mapping[str, Any]]
    cases: Mapping[str, int]
    """By arm, as `facets` is."""
    trials: int
    redact: Callable[[str], str]
    evaluations: dict[tuple[str, bool], _Evaluation] = field(default_factory=dict[tuple[str, bool], _Evaluation])

    def attempt(self, key: Key, request: Request) -> AttemptTrace:
        evaluation, content = self._evaluation(key.arm, key.repair), tracing.captures_content()
        place = {f"critlab.{name}": value for name, value in {"experiment": self.name, **key._asdict()}.items()}
        attributes: dict[str, Any] = {
            "task_name": evaluation.name,
            "case_name": f"{key.task} [{key.trial}/{self.trials}]" if self.trials > 1 else key.task,
            "test.case.name": key.task,
            **({"logfire.experiment.source_case_name": key.task} if self.trials > 1 else {}),
            "inputs": request.message if content else None,
            "metadata": None,
            "expected_output": None,
        }
        span = Span(
            "case: {case_name}", attributes | place, scope=EVALS_SCOPE, parent=evaluation.span, redact=self.redact
        )
        return _AttemptSpan(span, evaluation, key.arm, place, content, self.redact)

    def _evaluation(self, arm: str, repair: bool) -> _Evaluation:
        if (arm, repair) not in self.evaluations:
            name, facets = f"{arm} (repairs)" if repair else arm, self.facets[arm]
            cases, shown = self.cases[arm], {key: facets[key] for key in _SHOWN_FACETS if key in facets}
            attributes = {
                "name": name,
                "task_name": name,
                "dataset_name": self.name,
                "test.suite.name": self.name,
                "n_cases": cases,
                "gen_ai.operation.name": "experiment",
                **({"logfire.experiment.repeat": self.trials} if self.trials > 1 else {}),
                "metadata": shown,
                "critlab.arm": arm,
                "critlab.repair": repair,
            }
            span = Span("evaluate {name}", attributes, scope=EVALS_SCOPE, parent=self.root, redact=self.redact)
            metadata = {"n_cases": cases, **({"repeat": self.trials} if self.trials > 1 else {}), "metadata": shown}
            self.evaluations[arm, repair] = _Evaluation(span, name, metadata)
        return self.evaluations[arm, repair]


@dataclass
class _AttemptSpan(AttemptTrace):
    span: Span
    evaluation: _Evaluation
    arm: str
    place: Mapping[str, Any]
    content: bool
    redact: Callable[[str], str]
    began: float = field(default_factory=time.monotonic)

    def current(self) -> AbstractContextManager[object]:
        return self.span.entered(end=False)

    @contextmanager
    def grading(self, grader: Adapted) -> Generator[Callable[[Verdict], object]]:
        started, span = time.time_ns(), None
        if not grader.is_judge:  # Its own calls to a model belong inside its span, which so can't wait for the verdict.
            span = Span("grade", {**self.place, "logfire.msg": f"grade by {grader.name}"}, redact=self.redact)

        def record(verdict: Verdict) -> None:
            Grade(grader.source, verdict.to_dict(), self.content).record(
                started, self.arm, self.place, self.redact, span
            )

        with span.entered() if span else _NOTHING:
            yield record

    def finish(self, panel: Panel, answer: Answer, verdict: Verdict) -> None:
        first = panel.members[0].grader
        graded, spent = Grade(first and first.source, verdict.to_dict(), self.content), _spending(answer)
        if answer.na_reason:  # No grader saw it.
            graded.record(time.time_ns(), self.arm, self.place, self.redact)
        self.span.set(_case_attributes(answer, verdict, graded, spent))
        if self.content and panel.expected is not None:
            self.span.set({"expected_output": as_json(panel.expected)})
        if verdict.outcome == "n/a":
            self.span.fail(str(verdict.reason), verdict.detail)
        durations = {"task_duration": answer.seconds or 0.0, "total_duration": time.monotonic() - self.began}
        self.evaluation.add(verdict, spent | durations)
        self.end()

    def end(self) -> None:
        self.span.end()


def _spending(answer: Answer) -> dict[str, float]:
    """Only what is known: a missing cost must not be summed as zero."""
    usage = answer.usage
    tokens = {name: getattr(usage, name) for name in ("input_tokens", "output_tokens", "requests")} if usage else {}
    return tokens | ({} if answer.cost is None else {"cost": answer.cost})


def _case_attributes(answer: Answer, verdict: Verdict, graded: Grade, spent: dict[str, float]) -> dict[str, Any]:
    passed = {} if verdict.outcome == "n/a" else {"passed": graded.result("passed", float(verdict.outcome == "pass"))}
    return {
        "output": answer.text if graded.content else None,
        "task_duration": answer.seconds or 0.0,
        "metrics": spent,
        "attributes": {"model": answer.model, "effort": answer.effort, "finish_reason": answer.finish_reason},
        "assertions": {result["name"]: result for result in graded.assertions()},
        "scores": passed,
        "labels": {"outcome": graded.result("outcome", verdict.outcome, verdict.reason)},
        **graded.attributes(),
        **{f"critlab.{name}": value for name, value in spent.items()},
        **({"critlab.model": answer.model} if answer.model else {}),
    }
