"""How far a true rate may lie from the one that was counted."""

from __future__ import annotations

from critlab.stats.significance import ALPHA


def rate_upper_bound(count: int, total: int, alpha: float = ALPHA) -> float:
    """The highest rate that `count` in `total` leaves plausible: one-sided, exact (Clopper-Pearson)."""
    from scipy.special import betaincinv

    return 1.0 if count >= total else float(betaincinv(count + 1, total - count, 1 - alpha))


def rate_interval(count: int, total: int) -> tuple[float, float]:
    """The exact 95% interval of a rate of independent events."""
    return 1 - rate_upper_bound(total - count, total, ALPHA / 2), rate_upper_bound(count, total, ALPHA / 2)
