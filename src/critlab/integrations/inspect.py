"""A rubric as an Inspect scorer."""

from __future__ import annotations

from dataclasses import dataclass, replace

from critlab.core.answer import Answer
from critlab.core.grading import grade
from critlab.core.submission import Submission
from critlab.core.verdict import Judge, Verdict
from critlab.errors import InputError, missing_extra
from critlab.integrations.importing.inspect_log import VERDICT_KEY, finish_reason, stopped_by_limit
from critlab.judges.loading import JudgeArgument, load_judge
from critlab.judges.rubrics.rubric import Rubric

try:
    from inspect_ai.event import ErrorEvent, ModelEvent, SampleLimitEvent, SpanBeginEvent
    from inspect_ai.log import transcript
    from inspect_ai.scorer import CORRECT, INCORRECT, Score, Scorer, Target, accuracy, scorer, stderr
    from inspect_ai.solver import TaskState
except ModuleNotFoundError as error:
    raise missing_extra("inspect", "The Inspect scorer") from error

__all__ = ["meets"]


def meets(rubric: JudgeArgument | None = None) -> Scorer:
    """Score each sample with the rubric or, with none, with the one in the sample's `metadata["rubric"]`.

    A pass is correct and a fail incorrect. An n/a stays unscored, and so does a sample that crashed or met a limit.

    The explanation lists the failed checks, and `metadata["critlab_verdict"]` has the full verdict. To score a log
    again, run `inspect score LOG --scorer critlab/meets -S rubric=FILE`.
    """
    if rubric is None:
        return _meets()
    # The log keeps a scorer's arguments for `inspect score`. Of an object it would keep only the name, which may be
    # that of a different, shipped rubric.
    judge = load_judge(rubric)
    return _meets(judge.to_dict() if isinstance(judge, Rubric) and judge.storable else _WrittenInPython(judge))


@dataclass(frozen=True)
class _WrittenInPython:
    judge: Judge

    def grade(self, text: str) -> Verdict:
        return self.judge.grade(text)


@scorer(metrics=[accuracy(), stderr()], name="meets")
def _meets(rubric: JudgeArgument | None = None) -> Scorer:
    shared = None if rubric is None else load_judge(rubric)

    async def score(state: TaskState, target: Target) -> Score:
        if shared is None and "rubric" not in state.metadata:
            raise InputError(f"Sample {state.sample_id} has no metadata['rubric']: add one, or give meets() a rubric.")
        verdict = grade(
            load_judge(state.metadata["rubric"]) if shared is None else shared,
            Submission(answer=_answer(state), expected_output=target.text or None),
        )
        metadata = {VERDICT_KEY: verdict.to_dict()}
        if verdict.outcome == "n/a":
            explanation = f"{verdict.feedback()} {verdict.detail or ''}".strip()
            return Score.unscored(reason=verdict.reason, explanation=explanation, metadata=metadata)
        value = CORRECT if verdict.outcome == "pass" else INCORRECT
        return Score(value=value, explanation=verdict.feedback() or None, metadata=metadata)

    return score


def _answer(state: TaskState) -> Answer:
    output = state.output
    answer = Answer(output.completion, output.error, finish_reason(output.stop_reason if output.choices else None))
    # Only the transcript tells that a sample was stopped. A solver that handles a limit calls the model again.
    ending = answer
    for event in transcript().events:
        if isinstance(event, SpanBeginEvent) and event.name == "scorers":
            break
        if isinstance(event, ModelEvent):
            ending = answer
        elif isinstance(event, SampleLimitEvent):
            ending = stopped_by_limit(answer, event.type)
        elif isinstance(event, ErrorEvent):
            ending = replace(answer, error=event.error.message)
    return ending
