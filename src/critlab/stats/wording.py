"""How a difference, an interval, a p and a price are written."""

from __future__ import annotations

import math


def points(fraction: float) -> str:
    """A difference of rates in percentage points. A t interval can overshoot what is possible, so it is clipped."""
    value = round(100 * max(-1.0, min(1.0, fraction)), 1)
    return f"{value:+.1f}".replace("-", "−") if value else "0.0"


def span(ends: tuple[float, float]) -> str:
    return f"{points(ends[0])} to {points(ends[1])}"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def times(ratio: float) -> str:
    """A ratio as a change, such as −25%; or, once it is large, as a multiple."""
    if ratio >= 3:
        return f"×{ratio:,.1f}"
    change = round(100 * (ratio - 1), 1 if abs(ratio - 1) < 0.1 else None)
    return f"{change:+g}%".replace("-", "−") if change else "0%"


def dollars(value: float) -> str:
    """With four decimals under a dollar, and two digits of an amount too small for those."""
    if 0 < value < 0.00005:
        return f"${value:.{1 - math.floor(math.log10(value))}f}"
    return "$0" if value == 0 else f"${value:,.2f}" if value >= 1 else f"${value:.4f}"
