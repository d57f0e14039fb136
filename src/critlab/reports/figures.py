"""How figures are written, the same in every report. An unknown is a dash, never a zero."""

from __future__ import annotations

from collections.abc import Mapping

from critlab.stats import wording
from critlab.stats.comparison import Tally

UNKNOWN = "–"


def number(value: float | None, decimals: int = 0) -> str:
    return UNKNOWN if value is None else f"{value:,.{decimals}f}"


def percent(fraction: float | None) -> str:
    return UNKNOWN if fraction is None else f"{fraction:.1%}"


def dollars(value: float | None) -> str:
    return UNKNOWN if value is None else wording.dollars(value)


def estimate(cost: float | None) -> str:
    return "unknown, as the model has no published price" if cost is None else dollars(cost)


def passes(tally: Tally | None) -> str:
    """Passes over graded, with any n/a beside it."""
    if tally is None:
        return UNKNOWN
    return f"{tally.passed}/{tally.graded}" + (f" ({tally.na} n/a)" if tally.na else "")


def by_reason(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {reason}" for reason, count in sorted(counts.items())) or "0"


def change(value: float | None, reference: float | None) -> str:
    """A relative change, such as −25.3%."""
    if value is None or not reference:
        return UNKNOWN
    return f"{value / reference - 1:+.1%}".replace("-", "−")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def signed_points(fraction: float | None) -> str:
    return UNKNOWN if fraction is None else wording.points(fraction)


def spanned(ends: tuple[float, float] | None) -> str:
    return UNKNOWN if ends is None else wording.span(ends)


def p_figure(p: float | None) -> str:
    return "< 0.001" if p is not None and p < 0.001 else number(p, 3)
