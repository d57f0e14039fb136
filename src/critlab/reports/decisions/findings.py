"""The parts of a run's report that go beyond the pass rate, for people and as JSON."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from critlab.analysis.findings import Slice
from critlab.analysis.metrics import Metric, MetricComparison
from critlab.analysis.rates import Rate
from critlab.reports.document import Block, Heading, Paragraph, Table
from critlab.reports.figures import UNKNOWN, counted, dollars, p_figure, passes, percent, signed_points, spanned
from critlab.results.summary import Summary
from critlab.stats.comparison import Comparison
from critlab.stats.tallies import Tally

SLICES, ROUNDS = "Slices", "Round by round"
_SPENT: tuple[Metric, ...] = ("cost", "tokens", "seconds")


def asked_for(summary: Summary) -> Iterator[Paragraph]:
    """The conclusions on the metric that was named."""
    if metric := summary.questions.metric:
        yield from (Paragraph(each.sentence, "strong") for each in summary.findings.metrics[metric])


def beside_the_conclusion(summary: Summary) -> Iterator[Paragraph]:
    if stopping := _how_it_stopped(summary):
        yield Paragraph(stopping)
    for at, comparison in enumerate(summary.comparisons):
        metrics: dict[Metric, MetricComparison] = {name: each[at] for name, each in summary.findings.metrics.items()}
        score = metrics["score"]
        is_news = score.conclusion not in ("inconclusive", comparison.conclusion) and _says_more(score, comparison)
        if is_news and summary.questions.metric != "score":
            yield Paragraph(score.sentence)
        if price := _price(comparison, metrics):
            yield Paragraph(price)
    yield from (Paragraph(rate.sentence) for rate in summary.rates.values())


def _how_it_stopped(summary: Summary) -> str:
    looks = summary.findings.looks
    if not looks.cap or not summary.comparisons or summary.missing:
        return ""
    rounds = max(each.looks for each in summary.comparisons)
    if not all(each.settled for each in summary.comparisons):
        return f"Not settled after {counted(rounds, 'round')}; the stopping rule planned for {looks.cap}."
    early = rounds < looks.cap and any(each.conclusion != "inconclusive" for each in summary.comparisons)
    caveat = " A run that stops early tends to overstate the size of an effect." * early
    return f"Settled after {counted(rounds, 'round')}; the stopping rule planned for up to {looks.cap}.{caveat}"


def _says_more(score: MetricComparison, comparison: Comparison) -> bool:
    """Where every score is 0 or 1, its mean is the pass rate again."""
    means = ((score.baseline_mean, comparison.baseline_rate), (score.arm_mean, comparison.arm_rate))
    return any(abs((mean or 0) - (rate or 0)) > 1e-9 for mean, rate in means)


def _price(comparison: Comparison, metrics: Mapping[Metric, MetricComparison]) -> str:
    """What a gain costs; or, with no gain, any change in spending that is shown."""
    gained = comparison.conclusion == "helps"
    spent = [metrics[name] for name in _SPENT if metrics[name].baseline_mean or metrics[name].arm_mean]
    parts = [f"{each.metric} {each.change}" for each in spent if gained or each.conclusion != "inconclusive"]
    if not parts:
        return ""
    if not gained:
        return f"For each attempt, {comparison.arm} against {comparison.baseline}: {', '.join(parts)}."
    extra, gain = metrics["cost"].difference, comparison.difference
    each = f" That is about {dollars(extra / gain)} for each extra pass." if extra and gain and extra > 0 else ""
    return f"What the gain of {comparison.arm} costs, for each attempt: {', '.join(parts)}.{each}"


def sections(summary: Summary) -> Iterator[Block]:
    yield from _rates(list(summary.rates.values()))
    yield from _slices(summary)
    yield from _rounds(summary)
    shown = [
        each
        for found in summary.findings.metrics.values()
        for each, comparison in zip(found, summary.comparisons, strict=True)
        if each.metric != "score" or summary.questions.metric == "score" or _says_more(each, comparison)
    ]
    yield from other_outcomes([(each.arm, each) for each in shown], summary.baseline)


def other_outcomes(by_arm: Sequence[tuple[str, MetricComparison]], baseline: str) -> Iterator[Block]:
    known = [(arm, each) for arm, each in by_arm if each.baseline_mean or each.arm_mean]
    if not known:
        return
    yield Heading("Other outcomes, paired by task")
    yield Table(
        ["outcome", "arm", f"{baseline} mean", "its mean", "change", "typical attempt", "result"],
        [[each.metric, arm, *_metric_cells(each)] for arm, each in known],
    )
    lacking = dict.fromkeys(each.metric for _, each in known if each.unknown)
    yield Paragraph(
        "Means of a first attempt, with 95% intervals for tasks like these. The change is in the total, which a few "
        "long attempts can sway, so its interval is rough. A result also allows for any other arms and planned looks."
        + (f" Some attempts have no figure for {', '.join(lacking)}, and are left out." if lacking else ""),
        "quiet",
    )


def _metric_cells(c: MetricComparison) -> list[str]:
    means = (UNKNOWN if mean is None else c.amount(mean) for mean in (c.baseline_mean, c.arm_mean))
    return [*means, c.change or UNKNOWN, c.typical_change or UNKNOWN, c.conclusion]


def _slices(summary: Summary) -> Iterator[Block]:
    slices, baseline, metric = summary.slices, summary.baseline, summary.questions.metric
    if not slices:
        return
    yield Heading(f"{SLICES}: by {', '.join(dict.fromkeys(part.by for part in slices))}")
    if not summary.comparisons:
        rows = [[slice_name(part, slices), f"{part.tasks:,}", _rate(part.arms[baseline])] for part in slices]
        yield Table(["slice", "tasks", baseline], rows)
        return
    yield Table(
        ["slice", "arm", "tasks", f"{baseline} passed", "it passed", "points", "interval", "p", "result"],
        [
            [
                slice_name(part, slices),
                c.arm,
                f"{c.tasks:,}",
                _rate(part.arms[baseline]),
                _rate(part.arms[c.arm]),
                *_difference_cells(c, c.p_adjusted if c.margin is None else c.p_looks),
                c.conclusion,
            ]
            for part in slices
            for c in part.comparisons
        ],
    )
    looks = ", and for the looks" if summary.findings.looks.cap else ""
    tests = sum(c.p_adjusted is not None for part in slices for c in part.comparisons)
    yield Paragraph(
        f"On these tasks. Each p and interval is corrected for {counted(tests, 'comparison')}{looks}.", "quiet"
    )
    if metric:
        yield Table(
            ["slice", "arm", f"{baseline} {metric}", f"its {metric}", "change", "typical attempt", "result"],
            [[slice_name(part, slices), c.arm, *_metric_cells(c)] for part in slices for c in part.metric_comparisons],
        )
        yield Paragraph("Each result is corrected for the number of slices; these intervals are not.", "quiet")


def slice_name(part: Slice, among: Sequence[Slice]) -> str:
    return part.value if among[0].by == among[-1].by else f"{part.by}: {part.value}"


def _rate(tally: Tally) -> str:
    return passes(tally) + (f", {tally.passed / tally.graded:.0%}" if tally.graded else "")


def _difference_cells(c: Comparison, p: float | None) -> list[str]:
    return [signed_points(c.difference), spanned(c.interval_these_tasks), p_figure(p)]


def _rounds(summary: Summary) -> Iterator[Block]:
    rounds, looks = summary.findings.rounds, summary.findings.looks
    if not rounds or not summary.comparisons:
        return
    yield Heading(ROUNDS)
    yield Table(
        ["round", "arm", "points", "interval", "p", "shown"],
        [
            [str(look.round), c.arm, *_difference_cells(c, c.p_looks), (c.settled or "nothing yet").replace("_", " ")]
            for look in rounds
            for c in look.comparisons
        ],
    )
    yield Paragraph(
        f"On these tasks, with a margin of {100 * (looks.margin or 0):g} points. Each p and interval allows for "
        f"{counted(looks.cap or 1, 'look')}.",
        "quiet",
    )


def _rates(rates: Sequence[Rate]) -> Iterator[Block]:
    if not any(rate.labels for rate in rates):
        return

    def rated(value: float | None, ends: tuple[float, float] | None) -> str:
        return percent(value) + (f" ({ends[0]:.1%} to {ends[1]:.1%})" if ends else "")

    def figures(r: Rate) -> dict[str, str]:
        ends = f" ({spanned(r.difference_interval)})" if r.difference_interval else ""
        return {
            "rate, corrected": rated(r.estimate, r.interval),
            "rate, by the grader": rated(r.raw, r.raw_interval),
            "rate, by the labels alone": rated(r.labels_alone, r.labels_alone_interval),
            "difference, corrected": signed_points(r.difference) + ends,
            "difference, by the grader": signed_points(r.raw_difference),
            "labels": f"{r.labels:,}",
            "the grader agrees with": percent(r.agreement),
            "it wrongly passes / fails": f"{r.false_passes} / {r.false_fails}",
        }

    columns = [figures(rate) for rate in rates]
    rows = [[label, *(column[label] for column in columns)] for label in columns[0]]
    yield Heading("Corrected for the grader's errors")
    yield Table(["", *(rate.arm for rate in rates)], [row for row in rows if set(row[1:]) != {UNKNOWN}])
    yield Paragraph("95% intervals for tasks like these. The grader's own leaves out its errors.", "quiet")


def with_sentence(found: Comparison | MetricComparison | Rate) -> dict[str, Any]:
    return asdict(found) | {"sentence": found.sentence}


def tally_json(tally: Tally) -> dict[str, int]:
    return {"passed": tally.passed, "graded": tally.graded, "na": tally.na}


def as_json(summary: Summary) -> dict[str, Any]:
    findings, looks = summary.findings, summary.findings.looks
    rounds = [{"round": each.round, "comparisons": [*map(with_sentence, each.comparisons)]} for each in findings.rounds]
    settled = bool(summary.comparisons) and all(each.settled for each in summary.comparisons)
    return {
        "metrics": {name: [*map(with_sentence, found)] for name, found in findings.metrics.items()},
        "slices": [
            {
                "by": part.by,
                "value": part.value,
                "tasks": part.tasks,
                "arms": {arm: tally_json(tally) for arm, tally in part.arms.items()},
                "comparisons": [*map(with_sentence, part.comparisons)],
                "metric_comparisons": [*map(with_sentence, part.metric_comparisons)],
            }
            for part in summary.slices
        ],
        "corrected": {arm: with_sentence(rate) for arm, rate in summary.rates.items()} or None,
        "stopping": looks.cap and {"cap": looks.cap, "margin": looks.margin, "settled": settled, "rounds": rounds},
    }
