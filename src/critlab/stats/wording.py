"""How a difference, an interval and a p are written."""

from __future__ import annotations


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
