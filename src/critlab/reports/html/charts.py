"""The report's charts. Each states its figures in words too, and tells things apart by shape as well as by colour."""

# matplotlib's signatures end in untyped keyword arguments.
# pyright: reportUnknownMemberType=false

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import cycle, pairwise

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from critlab.reports.decisions.findings import slice_name
from critlab.reports.document import Effect, printable
from critlab.reports.figures import passes, percent, signed_points, spanned
from critlab.reports.html import svg
from critlab.reports.html.parts import Chart
from critlab.reports.html.svg import ACCENT, BAD, GOOD, INK, PAPER, QUIET, RULE, WARNING
from critlab.results.drafts import Drafting
from critlab.results.summary import Summary
from critlab.results.versus import RunComparison
from critlab.stats.comparison import Comparison, Grid, points

# Narrow enough that the text can still be read at a phone's width.
_INCHES = 4.7
_LONGEST_NAME = 30
# With more, the single tasks would stretch the axis until the interval is lost in its diamond.
_MOST_TASKS_DRAWN = 50
_MOST_ROWS = 20
_COLOURS = {"helps": GOOD, "hurts": BAD, "inconclusive": INK, "not_worse": GOOD, "worse": BAD}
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
        _points_axis(axes, reach, summary.baseline)
        for row in range(len(comparisons)):
            axes.vlines(0, row - 0.22, row + 0.5, color=QUIET, linewidth=1, zorder=1)
        description = "; ".join(f"{each.arm}: {text}" for each, text in zip(comparisons, told, strict=True))
        image = _image(figure, f"Difference from {summary.baseline}. {description}")
    parts = [
        "The diamond is the mean difference, in percentage points",
        "Its bar is the 95% interval for tasks like these" * any(each.interval for each in comparisons),
        "The dotted line shows how far the ungraded (n/a) attempts could move it"
        * any(each.bounds for each in comparisons),
        "The circles count the tasks at each difference" * by_task,
    ]
    if not any(each.interval for each in comparisons):
        parts.append("These tasks are too few, or too alike, to give an interval")
    return Chart(f"Difference in pass rate from {summary.baseline}", image, ". ".join(filter(None, parts)) + ".")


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
        image = _image(figure, f"Pass rates. {description}")
    return Chart("Pass rate", image, "The share of graded attempts that passed. An ungraded one (n/a) is left out.")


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
        axes.set_xlabel("drafts written", color=QUIET)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="y", color=RULE, linewidth=0.6)
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, handlelength=2.6)
        _plain(axes)
        description = "; ".join(f"{name}: {', '.join(map(percent, means))}" for name, means in scores.items())
        image = _image(figure, f"Score after each draft. {description}")
    caption = "The mean score (partial credit) of the draft that each arm would have returned, had it stopped there."
    return Chart("Score after each draft", image, caption)


def rounds(summary: Summary) -> Chart:
    """The interval as it narrows, round by round, against the margin."""
    looks, margin = summary.findings.rounds, 100 * (summary.findings.looks.margin or 0)
    arms = [comparison.arm for comparison in summary.comparisons]
    with svg.drawing():
        figure = Figure(figsize=(_INCHES, 2.7), layout="constrained")
        axes = figure.add_subplot()
        axes.axhspan(-margin, margin, color=RULE, alpha=0.45, linewidth=0)
        axes.axhline(0, color=QUIET, linewidth=1)
        step = looks[1].round - looks[0].round if len(looks) > 1 else 1
        for at, (arm, (colour, marker, line)) in enumerate(zip(arms, cycle(_LINES))):
            shift = step * min(0.15, 0.6 / len(arms)) * (at - (len(arms) - 1) / 2)
            found = [(look.round + shift, look.comparisons[at]) for look in looks]
            means = [math.nan if c.difference is None else 100 * c.difference for _, c in found]
            axes.plot(
                [x for x, _ in found], means, line, color=colour, marker=marker, linewidth=1, label=_name(arm, 14)
            )
            for x, c in found:
                ends = [100 * end for end in c.interval_these_tasks or ()]
                axes.plot([x] * len(ends), ends, "_-", color=colour, linewidth=2)
        axes.set_xlim(looks[0].round - step / 2, looks[-1].round + step / 2)
        axes.set_xlabel("round", color=QUIET)
        axes.set_ylabel(f"points, compared with {_name(summary.baseline, 14)}", color=QUIET)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.yaxis.set_major_formatter(FuncFormatter(_signed))
        if len(arms) > 1:
            axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
        _plain(axes)
        told = (
            f"round {look.round}, {c.arm} {spanned(c.interval_these_tasks)}" for look in looks for c in look.comparisons
        )
        image = _image(figure, f"The interval by round: {'; '.join(told)}")
    caption = (
        "Each bar is the interval for the difference on these tasks after that round, corrected for early stopping. "
        "A difference inside the grey band (the margin) counts as none."
    )
    return Chart("The interval by round", image, caption)


def slices(summary: Summary) -> Chart:
    several = len(summary.comparisons) > 1
    rows = [
        Effect(
            slice_name(part, summary.slices) + f", {c.arm}" * several,
            c.conclusion,
            c.difference,
            c.interval_these_tasks,
        )
        for part in summary.slices
        for c in part.comparisons
    ]
    caption = "Each bar is the interval for that group's tasks, corrected for the number of groups."
    if len(rows) > _MOST_ROWS:
        rows = sorted(rows, key=lambda row: (row.result == "inconclusive", -abs(row.difference or 0)))[:_MOST_ROWS]
        caption += f" These are the {_MOST_ROWS} that differ most; the table has all."
    return Chart(f"Difference from {summary.baseline}, by group of tasks", _intervals(rows, summary.baseline), caption)


def against_base(found: RunComparison) -> Chart:
    rows = [Effect(a.arm, a.gate or a.comparison.conclusion, a.comparison.difference, a.interval) for a in found.arms]
    return effects("Difference in pass rate", rows, "the base run", found.margin)


def effects(title: str, rows: Sequence[Effect], against: str, margin: float | None = None) -> Chart:
    caption = "The diamond is the difference, in percentage points, and its bar is the 95% interval on these tasks."
    caption += " The dashed line is the margin: the largest fall that is accepted." * (margin is not None)
    caption += f" These are the first {_MOST_ROWS} of {len(rows):,}." * (len(rows) > _MOST_ROWS)
    shown = rows[:_MOST_ROWS] or [Effect("nothing is graded yet", "inconclusive", None, None)]
    return Chart(title, _intervals(shown, against, margin), caption)


def _intervals(rows: Sequence[Effect], against: str, margin: float | None = None) -> Markup:
    told = [
        signed_points(row.difference) + f", {row.result.replace('_', ' ')}" * (row.result != "inconclusive")
        for row in rows
    ]
    with svg.drawing():
        figure, axes = _rows([row.name for row in rows], told, inches_each=0.55)
        for at, row in enumerate(rows):
            axes.vlines(0, at - 0.15, at + 0.35, color=QUIET, linewidth=1)
            if margin is not None:
                axes.vlines(-100 * margin, at - 0.15, at + 0.35, color=WARNING, linewidth=1.5, linestyle="--")
            if row.difference is not None and row.interval:
                colour, ends = _COLOURS.get(row.result, INK), [100 * end for end in row.interval]
                axes.plot(ends, [at + 0.1] * 2, "|-", color=colour, linewidth=2.5, markersize=8, solid_capstyle="butt")
                axes.plot(100 * row.difference, at + 0.1, "D", color=colour, markersize=8, markeredgecolor=PAPER)
        reach = 100 * max(0.05, margin or 0, *(abs(end) for row in rows for end in row.interval or ()))
        _points_axis(axes, reach, against)
        described = (f"{row.name}: {text} ({spanned(row.interval)})" for row, text in zip(rows, told, strict=True))
        return _image(figure, f"Against {against}. {'; '.join(described)}")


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


def _points_axis(axes: Axes, reach: float, against: str) -> None:
    axes.set_xlim(-1.08 * reach, 1.08 * reach)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10], symmetric=True))
    axes.xaxis.set_major_formatter(FuncFormatter(_signed))
    axes.set_xlabel(f"points, compared with {_name(against)}", color=QUIET)


def _image(figure: Figure, description: str) -> Markup:
    return svg.inline(svg.saved(figure), printable(description))


def _plain(axes: Axes) -> None:
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(RULE)
    axes.tick_params(color=RULE, labelcolor=QUIET, left=False)


def _name(name: str, longest: int = _LONGEST_NAME) -> str:
    """The end of a long name is kept, since that is where the arms of one family differ."""
    text = " ".join(printable(name).split())
    return text if len(text) <= longest else f"…{text[1 - longest :]}"
