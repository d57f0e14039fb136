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

SLICES, ROUNDS = "Groups of tasks", "Round by round"
_ROUND = "A round is one trial of every task in every arm."
_CHANGES = ("change in the mean", "in a typical attempt", "result")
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
        is_news = score.conclusion not in ("inconclusive", comparison.conclusion) and says_more(score, comparison)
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
        return f"Not settled after {counted(rounds, 'round')} of at most {looks.cap}. {_ROUND}"
    early = rounds < looks.cap and any(each.conclusion != "inconclusive" for each in summary.comparisons)
    caveat = " A run that stops early tends to overstate the size of an effect." * early
    return f"Settled after {counted(rounds, 'round')} of at most {looks.cap}. {_ROUND}{caveat}"


def says_more(found: MetricComparison, comparison: Comparison) -> bool:
    """Where every score is 0 or 1, its mean is the pass rate again."""
    means = ((found.baseline_mean, comparison.baseline_rate), (found.arm_mean, comparison.arm_rate))
    return found.metric != "score" or any(abs((mean or 0) - (rate or 0)) > 1e-9 for mean, rate in means)


def _price(comparison: Comparison, metrics: Mapping[Metric, MetricComparison]) -> str:
    """What a gain costs; or, with no gain, any change in spending that is shown."""
    gained = comparison.conclusion == "helps"
    spent = [metrics[name] for name in _SPENT if metrics[name].baseline_mean or metrics[name].arm_mean]
    parts = [f"{each.metric} {each.change}" for each in spent if gained or each.conclusion != "inconclusive"]
    if not parts:
        return ""
    if not gained:
        return f"Per attempt, {comparison.arm} compared with {comparison.baseline}: {', '.join(parts)}."
    extra, gain = metrics["cost"].difference, comparison.difference
    each = f" That is about {dollars(extra / gain)} for each extra pass." if extra and gain and extra > 0 else ""
    return f"What that gain costs per attempt of {comparison.arm}: {', '.join(parts)}.{each}"


def sections(summary: Summary) -> Iterator[Block]:
    yield from _rates(list(summary.rates.values()))
    yield from _slices(summary)
    yield from _rounds(summary)
    shown = [
        each
        for found in summary.findings.metrics.values()
        for each, comparison in zip(found, summary.comparisons, strict=True)
        if each.metric == summary.questions.metric or says_more(each, comparison)
    ]
    yield from other_outcomes([(each.arm, each) for each in shown], summary.baseline)


def other_outcomes(by_arm: Sequence[tuple[str, MetricComparison]], baseline: str) -> Iterator[Block]:
    known = [(arm, each) for arm, each in by_arm if each.baseline_mean or each.arm_mean]
    if not known:
        return
    yield Heading("Score and cost")
    yield Table(
        ["measure", "arm", f"{baseline} mean", "arm's mean", *_CHANGES],
        [[each.metric, arm, *_metric_cells(each)] for arm, each in known],
    )
    lacking = dict.fromkeys(each.metric for _, each in known if each.unknown)
    yield Paragraph(
        "Means per attempt, over the tasks that both arms have, with 95% intervals for tasks like these. A score is "
        "partial credit, from 0 to 1. Spending includes attempts that timed out or were cut off. A few long ones can "
        "sway a mean, but hardly the typical attempt (a geometric mean). Each result is corrected for any other arms "
        "and for early stopping, and the intervals are not."
        + (f" Some attempts have no figure for {', '.join(lacking)}, and are left out." if lacking else ""),
        "quiet",
    )


def _metric_cells(c: MetricComparison) -> list[str]:
    means = (UNKNOWN if mean is None else c.amount(mean) for mean in (c.baseline_mean, c.arm_mean))
    rose = (c.conclusion == "helps") == (c.metric == "score")
    result = c.conclusion if c.conclusion == "inconclusive" else "higher" if rose else "lower"
    return [*means, c.change or UNKNOWN, c.typical_change or UNKNOWN, result]


def _slices(summary: Summary) -> Iterator[Block]:
    slices, baseline, metric = summary.slices, summary.baseline, summary.questions.metric
    if not slices:
        return
    yield Heading(f"{SLICES}: by {', '.join(dict.fromkeys(part.by for part in slices))}")
    if not summary.comparisons:
        rows = [[slice_name(part, slices), f"{part.tasks:,}", _rate(part.arms[baseline])] for part in slices]
        yield Table(["group", "tasks", baseline], rows)
        return
    yield Table(
        ["group", "arm", "tasks", f"{baseline} passed", "arm passed", "points", "interval", "p", "result"],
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
    looks = ", and for early stopping" if summary.findings.looks.cap else ""
    tests = sum(c.p_adjusted is not None for part in slices for c in part.comparisons)
    yield Paragraph(
        f"Each p and interval is for these tasks only, corrected for making {counted(tests, 'comparison')}{looks}.",
        "quiet",
    )
    if metric:
        yield Table(
            ["group", "arm", f"{baseline} {metric}", f"arm's {metric}", *_CHANGES],
            [[slice_name(part, slices), c.arm, *_metric_cells(c)] for part in slices for c in part.metric_comparisons],
        )
        yield Paragraph("Each result is corrected for the number of groups, but these intervals are not.", "quiet")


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
        ["round", "arm", "points", "interval", "p", "shown so far"],
        [
            [str(look.round), c.arm, *_difference_cells(c, c.p_looks), (c.settled or "nothing yet").replace("_", " ")]
            for look in rounds
            for c in look.comparisons
        ],
    )
    yield Paragraph(
        f"A difference of under {100 * (looks.margin or 0):g} points (the margin) counts as none. Each p and interval "
        f"is for these tasks only, and is corrected for checking the result up to {counted(looks.cap or 1, 'time')}.",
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
            "pass rate, corrected": rated(r.estimate, r.interval),
            "pass rate, by the grader": rated(r.raw, r.raw_interval),
            "pass rate, by the labels alone": rated(r.labels_alone, r.labels_alone_interval),
            "difference, corrected": signed_points(r.difference) + ends,
            "difference, by the grader": signed_points(r.raw_difference),
            "answers labelled": f"{r.labels:,}",
            "labels that the grader agrees with": percent(r.agreement),
            "answers that it wrongly passes / fails": f"{r.false_passes} / {r.false_fails}",
        }

    columns = [figures(rate) for rate in rates]
    rows = [[label, *(column[label] for column in columns)] for label in columns[0]]
    yield Heading("Corrected for the grader's errors")
    yield Table(["", *(rate.arm for rate in rates)], [row for row in rows if set(row[1:]) != {UNKNOWN}])
    yield Paragraph(
        "In brackets are 95% intervals for tasks like these. The grader's own interval ignores its errors.", "quiet"
    )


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
