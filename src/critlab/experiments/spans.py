"""An experiment as one trace, in which each arm is what Logfire's Evals view calls an experiment."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from critlab import tracing
from critlab.core.answer import Answer
from critlab.core.grading import grade
from critlab.core.submission import Submission
from critlab.core.verdict import Judge, Verdict
from critlab.design.task import Task
from critlab.experiments.schedule import Job
from critlab.stats.comparison import Tally
from critlab.tracing import EVALS_SCOPE, Grade, Span

Grader = Callable[[Judge, Answer], Verdict]
Trace = Callable[[Job], AbstractContextManager[Grader]]
"""Entered for the length of an attempt. It gives the function to grade with, which so sees how the attempt ended."""

_UNTRACED = nullcontext[Grader](lambda judge, answer: grade(judge, Submission(answer=answer)))
_SHOWN_FACETS = ("model", "effort", "version")


@contextmanager
def traced(name: str, tasks: Sequence[Task], trials: int, redact: Callable[[str], str]) -> Generator[Trace]:
    if not tracing.is_on():
        yield lambda job: _UNTRACED
        return
    attributes = {"name": name, "critlab.tasks": len(tasks), "critlab.trials": trials}
    with Span("experiment {name}", attributes, redact=redact).entered() as root:
        experiment = _ExperimentTrace(root, name, tasks, trials, redact)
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
    tasks: Sequence[Task]
    trials: int
    redact: Callable[[str], str]
    evaluations: dict[tuple[str, bool], _Evaluation] = field(default_factory=dict[tuple[str, bool], _Evaluation])

    @contextmanager
    def attempt(self, job: Job) -> Generator[Grader]:
        key, evaluation, content = job.key, self._evaluation(job), tracing.captures_content()
        place = {f"critlab.{name}": value for name, value in {"experiment": self.name, **key._asdict()}.items()}
        attributes: dict[str, Any] = {
            "task_name": evaluation.name,
            "case_name": f"{key.task} [{key.trial}/{self.trials}]" if self.trials > 1 else key.task,
            "test.case.name": key.task,
            **({"logfire.experiment.source_case_name": key.task} if self.trials > 1 else {}),
            "inputs": job.request.message if content else None,
            "metadata": None,
            "expected_output": None,
        }
        span = Span(
            "case: {case_name}", attributes | place, scope=EVALS_SCOPE, parent=evaluation.span, redact=self.redact
        )
        began = time.monotonic()

        def grade_and_record(judge: Judge, answer: Answer) -> Verdict:
            started, verdict = time.time_ns(), grade(judge, Submission(answer=answer))
            graded, spent = Grade(judge, verdict.to_dict(), content), _spending(answer)
            graded.record(started, key.arm, place, self.redact)
            span.set(_case_attributes(answer, verdict, graded, spent))
            if verdict.outcome == "n/a":
                span.fail(str(verdict.reason), verdict.detail)
            durations = {"task_duration": answer.seconds or 0.0, "total_duration": time.monotonic() - began}
            evaluation.add(verdict, spent | durations)
            return verdict

        with span.entered():
            yield grade_and_record

    def _evaluation(self, job: Job) -> _Evaluation:
        arm, repair = job.arm, job.key.repair
        if (arm.name, repair) not in self.evaluations:
            name, facets = f"{arm.name} (repairs)" if repair else arm.name, arm.record().facets
            cases, shown = sum(map(arm.runs, self.tasks)), {key: facets[key] for key in _SHOWN_FACETS if key in facets}
            attributes = {
                "name": name,
                "task_name": name,
                "dataset_name": self.name,
                "test.suite.name": self.name,
                "n_cases": cases,
                "gen_ai.operation.name": "experiment",
                **({"logfire.experiment.repeat": self.trials} if self.trials > 1 else {}),
                "metadata": shown,
                "critlab.arm": arm.name,
                "critlab.repair": repair,
            }
            span = Span("evaluate {name}", attributes, scope=EVALS_SCOPE, parent=self.root, redact=self.redact)
            metadata = {"n_cases": cases, **({"repeat": self.trials} if self.trials > 1 else {}), "metadata": shown}
            self.evaluations[arm.name, repair] = _Evaluation(span, name, metadata)
        return self.evaluations[arm.name, repair]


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
