"""Cost against accuracy, a panel for each provider. A point's shape tells the gate's decision, as its colour does."""

# matplotlib's signatures end in untyped keyword arguments.
# pyright: reportUnknownMemberType=false

from __future__ import annotations

import io
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter, StrMethodFormatter

from critlab.density.frontier import Frontier, Result, frontiers, results
from critlab.errors import InputError
from critlab.reports.document import printable
from critlab.reports.figures import counted
from critlab.results.run import Run
from critlab.stats.intervals import rate_interval

FORMATS = ("png", "svg", "pdf")
_MARKS = {
    "best": ("*", "#007a5a"),
    "accepted": ("o", "#007a5a"),
    "rejected": ("X", "#c4420d"),
    "undecided": ("D", "#767676"),
    "control": ("s", "#0f62b0"),
}
_REQUESTS_PRICED = 1000


def plot(run: Run, cut: str | None = None, *, format: str = "svg") -> bytes:
    """The frontier as a self-contained image."""
    fronts = [front for front in frontiers(results(run, cut)) if any(map(front.point, front.results))]
    heights = [max(3.6, 1 + 0.38 * len(front.results)) for front in fronts] or [1.0]
    # Names are the user's text, in which a dollar sign starts no formula.
    with matplotlib.rc_context({"text.parse_math": False, "svg.hashsalt": "critlab", "font.size": 10}):
        figure = Figure(figsize=(10, sum(heights)), dpi=130, layout="constrained")
        grid = figure.add_gridspec(len(heights), height_ratios=heights)
        for index, front in enumerate(fronts):
            _panel(figure.add_subplot(grid[index]), front)
        if not fronts:
            figure.text(0.5, 0.5, "No configuration has both a cost and answers, so there is no frontier.", ha="center")
        image = io.BytesIO()
        figure.savefig(image, format=format, metadata={"Date": None} if format == "svg" else None)
    return image.getvalue()


def format_of(path: Path) -> str:
    if (format := path.suffix.lower().lstrip(".")) not in FORMATS:
        raise InputError(f"{path}: a plot's name ends in {', '.join(f'.{each}' for each in FORMATS)}.")
    return format


def save_plot(run: Run, path: Path, cut: str | None = None) -> None:
    image = plot(run, cut, format=format_of(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(image)


def _panel(axes: Axes, front: Frontier) -> None:
    per = _REQUESTS_PRICED if front.unit == "dollars" else 1
    points = {each.name: (point[0] * per, point[1]) for each in front.results if (point := front.point(each))}
    legend: list[Line2D] = []
    spots: list[tuple[tuple[float, float], list[str]]] = []
    for number, result in enumerate(front.results, 1):
        status = "best" if result is front.pick else result.decision.status
        marker, colour = _MARKS[status]
        mark = Line2D([], [], linestyle="", marker=marker, color=colour, markersize=15 if status == "best" else 8)
        mark.set(label=f"{number}  {printable(result.name)}\n     {_summary(result, status)}", zorder=3)
        if result.partial:
            mark.set_markerfacecolor("white")
        legend.append(mark)
        if point := points.get(result.name):
            mark.set_data([point[0]], [point[1]])
            axes.add_line(mark)
            low, high = rate_interval(result.needles.correct, result.needles.answered)
            axes.vlines(point[0], low, high, color=colour, alpha=0.25, linewidth=1.2)
            near = next((numbers for spot, numbers in spots if _overlap(spot, point)), None)
            if near is None:
                spots.append((point, near := []))
            near.append(str(number))
    for point, numbers in spots:
        axes.annotate(",".join(numbers), point, xytext=(7, 6), textcoords="offset points", fontweight="bold")
    if steps := [points[result.name] for result in front.pareto]:
        legend += axes.step(*zip(*steps, strict=True), "k--", where="post", linewidth=1, label="Pareto frontier")
    axes.legend(handles=legend, loc="upper left", bbox_to_anchor=(1.01, 1.02), frameon=False, fontsize=8.5)
    _frame(axes, front, [cost for cost, _ in points.values() if cost > 0] or [1])


def _frame(axes: Axes, front: Frontier, costs: list[float]) -> None:
    reader = " (local OCR baseline: says nothing about hosted models)" if front.reader == "ocr" else ""
    axes.set_title(printable(front.title) + reader, loc="left", fontsize=11)
    unit = (
        f"Dollars of input for {_REQUESTS_PRICED:,} requests" if front.unit == "dollars" else "Input tokens a request"
    )
    axes.set(xscale="log", xlabel=f"{unit} (log scale)", ylabel="Needles read exactly (95% interval)")
    axes.set(xlim=(min(costs) / 1.5, max(costs) * 1.5), ylim=(-0.06, 1.12))
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.2)


def _summary(result: Result, status: str) -> str:
    needles = result.needles
    if not needles.answered:
        return f"{status}: no answers"
    kinds = (("needle", needles), ("fact", result.gist))
    wrong = "".join(f", {counted(kind.silent_wrong, f'wrong {name}')}" for name, kind in kinds if kind.silent_wrong)
    return f"{status}: {needles.correct}/{needles.answered} read{wrong}{' (partial)' if result.partial else ''}"


def _overlap(first: tuple[float, float], second: tuple[float, float]) -> bool:
    return abs(first[0] - second[0]) <= 0.06 * first[0] and abs(first[1] - second[1]) < 0.04
