"""Grades an answer with graders that take time or money. Each grade is stored once, like an answer."""

from __future__ import annotations

from dataclasses import dataclass

from critlab.core.calls import Call
from critlab.core.grading import crashed, no_verdict
from critlab.core.submission import Submission
from critlab.core.verdict import Verdict
from critlab.errors import RateLimitError, StopRunError
from critlab.experiments.budget import Payer
from critlab.experiments.paying import Payments
from critlab.experiments.spans import AttemptTrace
from critlab.grading.panel import Member, Panel, flagged
from critlab.judges.adapter import Adapted
from critlab.store.records import Grade


@dataclass(frozen=True)
class Assessor:
    payments: Payments
    timeout: float | None

    async def assess(self, attempt: int, panel: Panel, submission: Submission, trace: AttemptTrace) -> Verdict:
        """The panel's verdict. A grader is asked only if the store has no grade of its own on this answer."""
        verdicts: list[Verdict] = []
        for member in panel.members:
            verdict = None if member.is_instant else self.payments.store.grade(attempt, panel.key(member))
            if verdict is None:
                assert member.grader is not None
                with trace.grading(member.grader) as record:
                    record(verdict := await self._ask(attempt, panel, member, member.grader, submission))
            verdicts.append(verdict)
        return panel.verdict(verdicts)

    async def _ask(
        self, attempt: int, panel: Panel, member: Member, grader: Adapted, submission: Submission
    ) -> Verdict:
        if grader.is_instant:
            return flagged(await grader.assess(submission), submission.answer)

        def keep(verdict: Verdict) -> None:
            self.payments.store.add_grade(attempt, Grade(panel.key(member), member.id, verdict))
            self.payments.budget.charge_grade(member.id, verdict.cost, verdict.model, failed=verdict.outcome == "n/a")

        return await self.payments.call(
            Payer(member.id, is_grader=True),
            lambda: grader.estimate(submission),
            lambda: self._timed(grader, submission),
            no_verdict,
            keep,
        )

    async def _timed(self, grader: Adapted, submission: Submission) -> Verdict:
        call = Call()
        try:
            return flagged(await call.make(lambda: grader.assess(submission), self.timeout), submission.answer)
        except (RateLimitError, StopRunError):
            raise
        except TimeoutError:
            return no_verdict(f"It timed out: no verdict after {call.seconds:.1f} s.")
        except Exception as error:
            return crashed(error)
