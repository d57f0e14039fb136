"""The whole audit of one rubric."""

from __future__ import annotations

from collections.abc import Iterable

from critlab.judges.rubrics.audit.findings import Audit, Finding
from critlab.judges.rubrics.audit.lint import lint
from critlab.judges.rubrics.audit.mutation import unpinned
from critlab.judges.rubrics.audit.probing import Probe
from critlab.judges.rubrics.audit.tricks import cheap_passes
from critlab.judges.rubrics.audit.variation import brittleness
from critlab.judges.rubrics.checklist import Checklist
from critlab.judges.text.fences import require_text

# These are looked for only with a prompt or a run, so a waiver of one may go unused and still be needed.
_OCCASIONAL = ("echo_passes", "echo_nearly_passes", "prompt_gives_answer", "never_varies", "file_warning")


def audit(rubric: Checklist, prompt: str | None = None, more: Iterable[Finding] = ()) -> Audit:
    """`more` holds findings made elsewhere, to which the rubric's waivers also apply."""
    probe, prompt = Probe(rubric), None if prompt is None else require_text(prompt)
    found = [
        *(probe.finding(None, "selftest_fails", problem) for problem in rubric.selftest().problems),
        *(probe.finding(None, "file_warning", warning) for warning in rubric.warnings),
        *cheap_passes(probe, prompt),
        *unpinned(probe),
        *lint(probe, prompt),
        *brittleness(probe),
        *more,
    ]
    findings: list[Finding] = []
    waived: list[tuple[Finding, str]] = []
    unused = dict(rubric.waive)
    for finding in found:
        keys = [key for key in (f"{finding.kind}:{finding.check}", finding.kind) if key in rubric.waive]
        if keys and finding.kind != "selftest_fails":
            waived.append((finding, rubric.waive[keys[0]]))
            unused.pop(keys[0], None)
        else:
            findings.append(finding)
    for key in unused:
        if not key.startswith(_OCCASIONAL):
            findings.append(probe.finding(None, "unused_waiver", f"The waiver `{key}` covers no finding. Remove it."))
    return Audit(tuple(sorted(findings, key=lambda finding: finding.severity != "hole")), tuple(waived))
