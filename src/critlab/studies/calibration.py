"""Compares a grader's verdicts with labels."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import cast

from critlab.core.answer import Answer
from critlab.core.grading import grade
from critlab.core.submission import Submission
from critlab.core.verdict import CheckResult, Verdict
from critlab.judges.abstention.detector import Abstention
from critlab.judges.adapter import AnyGrader, adapt, combined
from critlab.studies.agreement import Calibration, ErrorRate, Graded, Labelled, require_cases

__all__ = ["Calibration", "ErrorRate", "Graded", "Labelled", "calibrate"]


def calibrate(grader: AnyGrader | Callable[[str], Abstention], cases: Iterable[Labelled]) -> Calibration:
    """Compare any grader, or `detect_abstention`, with labels. `calibrate_critic` keeps a paid grader's verdicts."""
    labelled = require_cases(cases)
    if (
        callable(grader)
        and not isinstance(grader, type)
        and not (hasattr(grader, "grade") or hasattr(grader, "assess"))
    ):
        return Calibration(tuple(Graded(case, _detected(grader, case.text)) for case in labelled))
    graders = adapt(grader, "calibrate")
    if not all(each.is_judge for each in graders):
        from critlab.studies.calibration_critic import calibrate_critic

        work = calibrate_critic(cast("AnyGrader", grader), labelled)
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            return asyncio.run(work)
        with ThreadPoolExecutor(1) as thread:  # The caller's own event loop is running, as in a notebook.
            return thread.submit(asyncio.run, work).result()

    def verdict(case: Labelled) -> Verdict:
        submission = Submission(answer=Answer(case.text), prompt=case.prompt or "")
        return combined([(each.name, grade(each.source, submission)) for each in graders])

    return Calibration(tuple(Graded(case, verdict(case)) for case in labelled))


def _detected(detector: Callable[[str], Abstention], text: str) -> Verdict:
    if not text.strip():
        return Verdict("n/a", "empty")
    if not (found := detector(text)).abstained:
        return Verdict("pass")
    return Verdict("fail", "abstained", checks=(CheckResult(str(found.kind), False, found.evidence, found.line),))
