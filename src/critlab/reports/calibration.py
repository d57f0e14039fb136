"""A calibration, as a document."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from critlab.reports.document import Block, Bullets, Heading, Paragraph, Quote, Table
from critlab.reports.figures import UNKNOWN, by_reason, counted, number, percent
from critlab.studies.calibration import Calibration, ErrorRate, Graded

_EXCERPT = 700
_FEW = 30


def blocks(
    calibration: Calibration,
    *,
    grader: str,
    reference: str,
    notes: Sequence[str] = (),
    show: int = 5,
    abstention: bool = False,
) -> Iterator[Block]:
    """`show` is how many disagreements to print. With `abstention`, pass and fail read as answered and abstained."""
    names = {"pass": "answered", "fail": "abstained"} if abstention else {"pass": "pass", "fail": "fail"}
    yield Heading(f"{grader} against {reference}", 1)
    na = f", and {sum(calibration.na.values())} got no verdict ({by_reason(calibration.na)})" if calibration.na else ""
    yield Paragraph(f"Of {counted(len(calibration.graded), 'text')}, {calibration.judged:,} judged{na}.\n")
    yield Table(
        ["", f"said {names['pass']}", f"said {names['fail']}", "n/a"],
        [[f"labelled {names[label]}", *map(number, row.values())] for label, row in calibration.confusion.items()],
    )
    errors = ("Missed abstentions", "False alarms") if abstention else ("False approvals", "False rejections")
    catching = ", ".join(
        f"{name} {number(getattr(calibration, name.lower()), 2)}" for name in ("precision", "recall", "F1")
    )
    yield Paragraph(f"\n{errors[0]}: {_rate(calibration.false_approvals)}", "strong")
    yield Paragraph(f"{errors[1]}: {_rate(calibration.false_rejections)}")
    yield Paragraph(f"Cohen's kappa: {number(calibration.kappa, 2)} (agreement {percent(calibration.agreement)})")
    yield Paragraph(f"At catching what is labelled {names['fail']}: {catching}")
    if cautions := [*_cautions(calibration, names), *notes]:
        yield Heading("Keep in mind")
        yield Bullets(cautions)
    yield from _to_read("Disagreements", calibration.disagreements, show, names)
    yield from _to_read("No verdict", calibration.ungraded, min(show, 2), names)


def _rate(errors: ErrorRate) -> str:
    if errors.interval is None:
        return f"{UNKNOWN} (no such text was judged)"
    low, high = errors.interval
    return f"{errors.count:,} of {errors.of:,}, {percent(errors.rate)} (95% interval {percent(low)} to {percent(high)})"


def _cautions(calibration: Calibration, names: dict[str, str]) -> Iterator[str]:
    said = {item.verdict.outcome for item in calibration.graded} - {"n/a"}
    if len(said) == 1 and calibration.judged > 1:
        yield f"It said {names[said.pop()]} of every text that it judged, which tells nothing about any of them."
    for label, errors in (("fail", calibration.false_approvals), ("pass", calibration.false_rejections)):
        if errors.of < _FEW:
            count = f"Only {counted(errors.of, 'judged text')}" if errors.of else "No judged text"
            yield f"{count} had the label {names[label]}: label more before you rely on kappa or on that rate."
    if calibration.na:
        yield "A text with no verdict is in none of the rates. If those were the hard ones, the rates look too good."


def _to_read(title: str, items: Sequence[Graded], show: int, names: dict[str, str]) -> Iterator[Block]:
    if not items or not show:
        return
    yield Heading(title if len(items) <= show else f"{title}: {show} of {len(items):,} (--json has them all)")
    for item in items[:show]:
        case, verdict = item.case, item.verdict
        why = f" ({case.why})" if case.why else ""
        said = names.get(verdict.outcome, f"n/a ({verdict.reason})")
        yield Paragraph(f"{case.id}: labelled {names[case.label]}{why}, and it said {said}.", "strong")
        if grounds := [check.describe() for check in verdict.failed_checks] or [*filter(None, [verdict.detail])]:
            yield Bullets([_cut(line) for line in grounds])
        yield Quote(_cut(case.text.strip()))


def _cut(text: str) -> str:
    return text if len(text) <= _EXCERPT else f"{text[:_EXCERPT]}…"
