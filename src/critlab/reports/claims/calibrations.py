"""The quantities of a calibration, which come from a file of labels and verdicts and not from a run."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from critlab.reports.claims.decisions import ranging
from critlab.reports.claims.scope import known
from critlab.reports.claims.values import Share, Unknown, Value
from critlab.studies.agreement import Calibration, ErrorRate


@dataclass(frozen=True)
class Agreement:
    meaning: str
    compute: Callable[[Calibration], Value]


def _share(errors: ErrorRate) -> Value:
    return Share(errors.count, errors.of) if errors.of else Unknown()


def _errors(name: str, meaning: str) -> dict[str, Agreement]:
    return {
        name: Agreement(meaning, lambda c: _share(getattr(c, name))),
        f"{name}.interval": Agreement("its 95% interval", lambda c: ranging(getattr(c, name).interval, "rate")),
    }


AGREEMENTS: dict[str, Agreement] = {
    "judged": Agreement("with calibration=: texts that got a verdict", lambda c: Share(c.judged, len(c.graded))),
    **_errors("false_approvals", "judged texts labelled fail that the grader passed"),
    **_errors("false_rejections", "judged texts labelled pass that it failed"),
    "kappa": Agreement("Cohen's kappa", lambda c: known(c.kappa, "mean")),
}
