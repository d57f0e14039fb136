"""The t and beta distributions. SciPy would add 100 MB for these few lines; the tests hold them against it."""

from __future__ import annotations

import math
from collections.abc import Callable


def beta_cdf(x: float, a: float, b: float) -> float:
    """The regularised incomplete beta function, by its continued fraction (DLMF 8.17.22) and Lentz's method."""
    if x <= 0 or x >= 1:
        return float(x >= 1)
    if x > (a + 1) / (a + b + 2):  # Where the fraction converges slowly, its mirror image converges fast.
        return 1 - beta_cdf(1 - x, b, a)
    fraction, upper, lower = 1.0, 1.0, 0.0
    for term in range(1, 100_000):
        m = term // 2
        top = -(a + m) * (a + b + m) if term % 2 else m * (b - m)
        coefficient = top * x / ((a + term - 1) * (a + term))
        upper = (1 + coefficient / upper) or 1e-300
        lower = 1 / ((1 + coefficient * lower) or 1e-300)
        fraction *= upper * lower
        if abs(upper * lower - 1) < 1e-15:
            break
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta) / (a * fraction)


def beta_quantile(probability: float, a: float, b: float) -> float:
    return _bisect(lambda x: beta_cdf(x, a, b) < probability)


def t_two_tails(t: float, degrees: int) -> float:
    """The chance of a value at least this far from zero."""
    return beta_cdf(degrees / (degrees + t * t), degrees / 2, 0.5)


def t_critical(two_tails: float, degrees: int) -> float:
    x = beta_quantile(two_tails, degrees / 2, 0.5)
    return math.sqrt(degrees * (1 - x) / x)


def _bisect(is_below: Callable[[float], bool]) -> float:
    low, high = 0.0, 1.0
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if is_below(middle) else (low, middle)
    return (low + high) / 2
