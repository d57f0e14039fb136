"""A number as a document writes it, and whether that is an honest rounding of a value.

`2,077` has a decimal comma or a thousands separator, and is read as the document's other numbers would have it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_EVEN, Decimal
from typing import Literal

Point = Literal[".", ","]

_SPACES = " \xa0\u2009\u202f"
NUMBER = rf"(?:\d{{1,3}}(?:[{_SPACES}]\d{{3}})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![\w.])\.\d+)"
_MOST_DECIMALS = 12


def point_of(prose: str) -> Point | None:
    """The decimal mark that a document mostly uses, going by the numbers that can be read in only one way."""
    marks = re.findall(r"(?<![\w.,-])(?:0(?=[.,]\d)|\d+(?=[.,]\d\d?(?![.,]?\d)))([.,])", prose)
    commas, points = marks.count(","), marks.count(".")
    return None if commas == points else "," if commas > points else "."


@dataclass(frozen=True)
class Reading:
    value: Decimal
    """Its exponent is the last digit shown."""
    point: Point
    group: str
    """What separates thousands, if anything does."""

    @property
    def decimals(self) -> int:
        return max(0, -int(self.value.as_tuple().exponent))


def readings(digits: str, usual: Point | None) -> list[Reading]:
    """`1,234` is read as the rest of its document would have it, and both ways where nothing tells."""
    found = [reading for point in (usual or ".", "," if usual != "," else ".") for reading in _read(digits, point)]
    return found[:1] if usual else found


def _read(digits: str, point: Point) -> Iterator[Reading]:
    group = f"[{',' if point == '.' else '.'}{_SPACES}]"
    if match := re.fullmatch(rf"(?P<whole>\d*|[1-9]\d?\d?(?:(?P<group>{group})\d{{3}})+)(?:[{point}](\d+))?", digits):
        whole = re.sub(r"\D", "", match["whole"]) or "0"
        yield Reading(Decimal(f"{whole}.{match[3] or ''}"), point, match["group"] or "")


def is_honest(shown: Decimal, value: float, edges: Sequence[float] = ()) -> bool:
    """Within half a unit of the last digit shown, and neither on nor across an edge that the value doesn't reach.

    So 99.8% is not 100%, a p of 0.054 is not 0.05, and nothing is 0 that is something.
    """
    exact = Decimal(f"{value:.12g}")
    half_unit = Decimal(5).scaleb(int(shown.as_tuple().exponent) - 1)
    sides = ((shown.compare(edge), exact.compare(edge)) for edge in map(Decimal, map(str, (0, *edges))))
    return abs(shown - exact) <= half_unit and all(written == true for written, true in sides)


def rounded(value: float, decimals: int, edges: Sequence[float] = ()) -> Decimal:
    """To this many decimals, or as many more as honesty needs."""
    exact = Decimal(f"{value:.12g}")
    for places in range(min(decimals, _MOST_DECIMALS), _MOST_DECIMALS):
        if is_honest(shown := exact.quantize(Decimal(1).scaleb(-places), ROUND_HALF_EVEN), value, edges):
            return shown
    return exact


def write(size: Decimal, point: Point, group: str) -> str:
    """Without its sign."""
    return f"{abs(size):,f}".translate({ord(","): group, ord("."): point})
