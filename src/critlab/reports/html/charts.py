"""The report's charts. Each states its figures in words too, and tells things apart by shape as well as by colour."""

# matplotlib's signatures end in untyped keyword arguments.
# pyright: reportUnknownMemberType=false

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import cycle, pairwise

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from critlab.reports.document import printable
from critlab.reports.figures import passes, percent
from critlab.reports.html import svg
from critlab.reports.html.parts import Chart
from critlab.reports.html.svg import ACCENT, BAD, GOOD, INK, PAPER, QUIET, RULE, WARNING
from critlab.results.drafts import Drafting
from critlab.results.summary import Summary
from critlab.stats.comparison import Comparison, Grid, points

# Narrow enough that the text can still be read at a phone's width.
_INCHES = 4.7
_LONGEST_NAME = 30
# With more, the single tasks would stretch the axis until the interval is lost in its diamond.
_MOST_TASKS_DRAWN = 50
_COLOURS = {"helps": GOOD, "hurts": BAD, "inconclusive": INK}
_LINES = ((ACCENT, "o", "-"), (BAD, "s", "--"), (GOOD, "^", "-."), (WARNING, "D", ":"), (INK, "v", "-"))


def differences(summary: Summary) -> Chart:
    """Each arm's difference from the baseline, over the differences of its single tasks."""
    comparisons = summary.comparisons
    told = [_told(comparison, summary) for comparison in comparisons]
    by_task = 1 < max(comparison.tasks for comparison in comparisons) <= _MOST_TASKS_DRAWN
    with svg.drawing():
        # The page writes a lone difference large, above its chart.
        beside = [""] if len(comparisons) == 1 and comparisons[0].difference is not None else told
        figure, axes = _rows(
            [comparison.arm for comparison in comparisons], beside, inches_each=0.85 if by_task else 0.65
        )
        drawn = [_difference(axes, row, each) for row, each in enumerate(comparisons)]
        drawn += [_single_tasks(axes, row, each, summary.grid) for row, each in enumerate(comparisons) if by_task]
        reach = min(100.0, max(10.0, *(abs(value) for values in drawn for value in values)))
        axes.set_xlim(-1.08 * reach, 1.08 * reach)
        for row in range(len(comparisons)):
            axes.vlines(0, row - 0.22, row + 0.5, color=QUIET, linewidth=1, zorder=1)
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10], symmetric=True))
        axes.xaxis.set_major_formatter(FuncFormatter(_signed))
        axes.set_xlabel(f"points against {_name(summary.baseline)}", color=QUIET)
        description = "; ".join(f"{each.arm}: {text}" for each, text in zip(comparisons, told, strict=True))
        image = svg.inline(svg.saved(figure), printable(f"Difference from {summary.baseline}. {description}"))
    parts = [
        "The diamond is the mean difference",
        "its bar the 95% interval for tasks like these" * any(each.interval for each in comparisons),
        "the dotted line the worst to best case of the n/a" * any(each.bounds for each in comparisons),
        "circles count the tasks at each difference" * by_task,
    ]
    if not any(each.interval for each in comparisons):
        parts.append("these tasks give no interval")
    return Chart(f"Difference in pass rate from {summary.baseline}", image, "; ".join(filter(None, parts)) + ".")


def _told(comparison: Comparison, summary: Summary) -> str:
    if comparison.difference is None:
        return "no task graded in both"
    tallies = (summary.arms[arm].tally for arm in (comparison.arm, comparison.baseline))
    counts = " against ".join(f"{tally.passed}/{tally.graded}" for tally in tallies)
    return f"{points(comparison.difference)} ({' to '.join(map(points, comparison.interval or ())) or counts})"


def _difference(axes: Axes, row: int, comparison: Comparison) -> list[float]:
    """Draws one row, and returns the values that the axis must reach."""
    if comparison.difference is None:
        return [0]
    colour, mean = _COLOURS[comparison.conclusion], 100 * comparison.difference
    bounds, interval = (
        [max(-100, min(100, 100 * end)) for end in ends or ()] for ends in (comparison.bounds, comparison.interval)
    )
    axes.plot(bounds, [row - 0.14] * len(bounds), "|:", color=WARNING, linewidth=1.5)
    axes.plot(interval, [row] * len(interval), "|-", color=colour, linewidth=3, markersize=10, solid_capstyle="butt")
    axes.plot(mean, row, "D", color=colour, markersize=10, markeredgecolor=PAPER, zorder=4)
    return [mean, *bounds, *interval]


def _single_tasks(axes: Axes, row: int, comparison: Comparison, grid: Grid) -> list[int]:
    """A circle for each difference that a task has. Returns those differences."""
    baseline = grid[comparison.baseline]
    counts = Counter(
        round(100 * (tally.passed / tally.graded - baseline[task].passed / baseline[task].graded))
        for task, tally in grid[comparison.arm].items()
        if tally.graded and task in baseline and baseline[task].graded
    )
    values = sorted(counts)
    sizes = [14 + 90 * counts[value] / max(counts.values()) for value in values]
    axes.scatter(values, [row + 0.3] * len(values), sizes, facecolor=PAPER, edgecolor=QUIET, zorder=2)
    # Counts are written only where they have room.
    for value, following in pairwise([*values, math.inf]):
        if following - value > max(map(abs, values)) / 6:
            count = str(counts[round(value)])
            axes.annotate(count, (value, row + 0.3), (7, -3), textcoords="offset points", color=QUIET, fontsize=9)
    return values


def _signed(value: float, position: int) -> str:
    return f"{value:+g}".replace("-", "−") if value else "0"


def rates(summary: Summary) -> Chart:
    arms = summary.arms
    told = [f"{passes(arm.tally)} · {percent(arm.rate)}" for arm in arms.values()]
    with svg.drawing():
        figure, axes = _rows(list(arms), told, inches_each=0.55)
        for row, (name, arm) in enumerate(arms.items()):
            axes.barh(row + 0.1, 1, 0.36, color=RULE, alpha=0.45)
            axes.barh(row + 0.1, arm.rate or 0, 0.36, color=QUIET if name == summary.baseline else ACCENT)
        axes.set_xlim(0, 1)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        description = "; ".join(f"{name}: {text}" for name, text in zip(arms, told, strict=True))
        image = svg.inline(svg.saved(figure), printable(f"Pass rates. {description}"))
    return Chart("First attempts that passed", image, "Of the graded answers: an n/a is neither a pass nor a fail.")


def scores_by_round(arms: Mapping[str, Drafting]) -> Chart:
    rounds = range(1, max(arm.rounds for arm in arms.values()) + 1)
    scores = {name: [arm.score_after(n).mean for n in rounds[: arm.rounds]] for name, arm in arms.items()}
    with svg.drawing():
        figure = Figure(figsize=(_INCHES, 2.5), layout="constrained")
        axes = figure.add_subplot()
        for index, ((name, means), (colour, marker, line)) in enumerate(zip(scores.items(), cycle(_LINES))):
            # Arms often tie, and would hide one another.
            shift = 0.03 * (index - (len(scores) - 1) / 2) * min(1, 4 / len(scores))
            known = [(n + shift, mean) for n, mean in enumerate(means, 1) if mean is not None]
            label = f"{_name(name, 14)}: {percent(known[-1][1] if known else None)}"
            axes.plot(
                *zip(*known or [(math.nan, math.nan)], strict=True), line, color=colour, marker=marker, label=label
            )
        axes.set(xlim=(0.8, rounds[-1] + 0.2), ylim=(-0.04, 1.04))
        axes.set_xlabel("round", color=QUIET)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="y", color=RULE, linewidth=0.6)
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, handlelength=2.6)
        _plain(axes)
        description = "; ".join(f"{name}: {', '.join(map(percent, means))}" for name, means in scores.items())
        image = svg.inline(svg.saved(figure), printable(f"Score by round. {description}"))
    return Chart(
        "Score by round", image, "The judge's mean score for the draft that each loop would have returned by then."
    )


def _rows(names: Sequence[str], figures: Sequence[str], *, inches_each: float) -> tuple[Figure, Axes]:
    """Axes with a row for each name, under a line that holds the name and its figures."""
    figure = Figure(figsize=(_INCHES, 0.55 + inches_each * len(names)), layout="constrained")
    axes = figure.add_subplot()
    axes.set(ylim=(len(names) - 0.5, -0.55), yticks=[])
    across = axes.get_yaxis_transform()
    for row, (name, text) in enumerate(zip(names, figures, strict=True)):
        shown = _name(name, min(_LONGEST_NAME, 46 - len(text)))
        axes.text(0, row - 0.26, shown, transform=across, fontweight="bold", fontsize=11)
        axes.text(1, row - 0.26, text, transform=across, ha="right", fontsize=11)
    _plain(axes)
    return figure, axes


def _plain(axes: Axes) -> None:
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(RULE)
    axes.tick_params(color=RULE, labelcolor=QUIET, left=False)


def _name(name: str, longest: int = _LONGEST_NAME) -> str:
    """The end of a long name is kept, since that is where the arms of one family differ."""
    text = " ".join(printable(name).split())
    return text if len(text) <= longest else f"…{text[1 - longest :]}"
