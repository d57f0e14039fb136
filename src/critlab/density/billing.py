"""A provider's rule for one image: the size that its model sees, and the tokens that it bills."""

from __future__ import annotations

import datetime
import math
from bisect import bisect_right
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from critlab.errors import InputError

Provider = Literal["anthropic", "openai", "gemini"]
Detail = Literal["low", "high", "auto", "original"]
MediaResolution = Literal["low", "medium", "high", "ultra"]
Formula = Literal["fitted_patches", "capped_patches", "tiles", "crops", "flat"]
Basis = Literal["measured", "documented", "estimate"]

_NEEDS: dict[Formula, tuple[str, ...]] = {
    "fitted_patches": ("patch", "cap", "max_edge"),
    "capped_patches": ("patch", "cap"),
    "tiles": ("per_tile",),
    "crops": ("per_tile",),
    "flat": ("base",),
}
# Gemini does not say what size a flat-rate image is read at. Assumed: as many pixels a token as in its own tiles.
_FLAT_PIXELS_A_TOKEN = 768 * 768 / 258


@dataclass(frozen=True)
class Bill:
    tokens: int
    seen: tuple[int, int]
    """The image's size after the provider's resize."""
    basis: Basis


@dataclass(frozen=True, kw_only=True)
class Rule:
    """One row of the cost table."""

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    provider: Provider
    models: tuple[str, ...]
    formula: Formula
    basis: Basis = "documented"
    detail: Detail | None = None
    """The OpenAI setting under which the rule holds."""
    media_resolution: MediaResolution | None = None
    """The Gemini setting under which the rule holds."""
    base: int = 0
    """Tokens for each image, whatever its size."""
    patch: int = 0
    """A patch's side, in pixels."""
    cap: int = 0
    """The most patches of one image."""
    max_edge: int = 0
    per_tile: int = 0
    multiplier: float = 1
    dollars_per_million: float | None = None
    """The price of input tokens, for a model that genai-prices does not know or a price of your own."""
    source: str | None = None
    """The page that gives the rule. With none, it is unverified."""
    checked: datetime.date | None = None
    """When the rule was last compared with its source."""

    def __post_init__(self) -> None:
        for name in (*_NEEDS[self.formula], "multiplier"):
            if not 0 < getattr(self, name) < math.inf:
                raise InputError(f"the formula {self.formula} needs `{name}`, above 0")
        if self.base < 0 or not 0 <= (self.dollars_per_million or 0) < math.inf:
            raise InputError("`base` and `dollars_per_million` are 0 or more")

    def bill(self, width: int, height: int) -> Bill:
        if not all(type(side) is not bool and hasattr(side, "__index__") and side > 0 for side in (width, height)):
            raise InputError(f"An image's width and height are whole numbers of pixels, not {width!r} and {height!r}.")
        size, basis = (width, height), self.basis
        match self.formula:
            case "fitted_patches":
                size = self._fit(size, self.max_edge)
                tokens = _squares(size, self.patch)
            case "capped_patches":
                if 0 < self.max_edge < max(size):
                    size = _scale(size, Fraction(self.max_edge, max(size)))
                tokens = min(_squares(size, self.patch), self.cap)
                if _squares(size, self.patch) > self.cap:  # How it is shrunk is not exact: the cap is an upper bound.
                    size, basis = self._fit(size, max(size)), "estimate"
            case "tiles":
                size = _scale(size, min(1, 2048 / max(size), 768 / min(size)))
                tokens = self.per_tile * _squares(size, 512)
            case "crops":
                tokens = self.per_tile * (1 if max(size) <= 384 else _squares(size, max(1, min(size) * 2 // 3)))
            case "flat":
                size = _scale(size, min(1, math.sqrt(self.base * _FLAT_PIXELS_A_TOKEN / (width * height))))
                tokens = 0
        return Bill(self.base + math.ceil(tokens * Fraction(str(self.multiplier))), size, basis)

    def _fit(self, size: tuple[int, int], max_edge: int) -> tuple[int, int]:
        """The largest size of the same shape that is within the edge and the cap."""
        edges = range(1, min(max(size), max_edge) + 1)
        edge = bisect_right(
            edges, self.cap, key=lambda edge: _squares(_scale(size, Fraction(edge, max(size))), self.patch)
        )
        return _scale(size, Fraction(edge, max(size)))


def _scale(size: tuple[int, int], factor: float | Fraction) -> tuple[int, int]:
    width, height = (max(1, math.floor(side * factor + Fraction(1, 2))) for side in size)
    return width, height


def _squares(size: tuple[int, int], side: int) -> int:
    return -(-size[0] // side) * -(-size[1] // side)
