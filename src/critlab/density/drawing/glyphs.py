"""The shipped bitmap fonts, as the pixels of one cell for each character."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Literal

Font = Literal["5x8", "8x16"]

GLYPH_SIZES: dict[Font, tuple[int, int]] = {"5x8": (5, 8), "8x16": (8, 16)}
# Where two files draw a character, the later one wins.
_FILES: dict[Font, tuple[str, ...]] = {"5x8": ("fixed-5x8", "spleen-5x8"), "8x16": ("spleen-8x16",)}
_Bitmap = list[list[int]]


@cache
def bitmaps(font: Font) -> dict[str, bytes]:
    """Each character that the font has, with a byte for each row of its glyph."""
    found: dict[str, bytes] = {}
    for name in _FILES[font]:
        for line in (Path(__file__).parents[1] / "fonts" / f"{name}.hex").read_text("ascii").split():
            code, rows = line.split(":")
            found[chr(int(code, 16))] = bytes.fromhex(rows)
    return found


@cache
def cell_pixels(character: str, font: Font, cell: tuple[int, int], antialias: bool) -> bytes:
    """The grey levels of a cell with the glyph in its middle, black on white, column by column."""
    width, height = GLYPH_SIZES[font]
    ink = [[row >> 7 - x & 1 for x in range(width)] for row in bitmaps(font)[character]]
    grey = _smooth(ink) if antialias else [[255 - 255 * dot for dot in row] for row in ink]
    left, top = (cell[0] - width) // 2, (cell[1] - height) // 2
    return bytes(
        grey[y][x] if 0 <= x < width and 0 <= y < height else 255
        for x in range(-left, cell[0] - left)
        for y in range(-top, cell[1] - top)
    )


def _smooth(ink: _Bitmap) -> _Bitmap:
    """Anti-alias in whole numbers: redraw at four times the size with the stair steps rounded, and average."""
    fine = _double(_double(ink))
    return [
        [255 - 255 * sum(sum(row[x : x + 4]) for row in fine[y : y + 4]) // 16 for x in range(0, len(fine[0]), 4)]
        for y in range(0, len(fine), 4)
    ]


def _double(ink: _Bitmap) -> _Bitmap:
    """The Scale2x rule: a quarter of a pixel takes the colour of the two sides that meet there, on a diagonal edge."""
    height, width = len(ink), len(ink[0])

    def at(x: int, y: int) -> int:
        return ink[y][x] if 0 <= x < width and 0 <= y < height else 0

    def quarter(x: int, y: int, dx: int, dy: int) -> int:
        side = at(x + dx, y)
        return side if side == at(x, y + dy) and side not in (at(x - dx, y), at(x, y - dy)) else ink[y][x]

    return [[quarter(x, y, dx, dy) for x in range(width) for dx in (-1, 1)] for y in range(height) for dy in (-1, 1)]
