"""Where each character goes on which page. It draws nothing, so a page's size and cost are known without pixels."""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass
from typing import Literal

from critlab.density.drawing.glyphs import GLYPH_SIZES, Font, bitmaps
from critlab.errors import InputError

PADDING = 4
LINE_MARK = "¶"
_TAB_STOP = 4
_MAX_SIDE = 8000
_MISSING_SHOWN = 8


@dataclass(frozen=True, kw_only=True)
class PageStyle:
    """How text is put on pages. The default is 1568×728 pixels, and holds 28,080 characters."""

    columns: int = 312
    max_height: int = 728
    """In pixels. The last page is cropped to its rows."""
    cell: tuple[int, int] = (5, 8)
    """The width and height of a character's cell. A larger cell holds the same glyph with more space around it."""
    font: Font = "5x8"
    antialias: bool = False
    """Grey edges, in place of black and white."""
    layout: Literal["lines", "packed"] = "lines"
    """A line a row, wrapped if it is long; or every row filled, with ¶ where a line ended."""

    def __post_init__(self) -> None:
        if self.font not in GLYPH_SIZES:
            raise InputError(f"The font is one of {', '.join(GLYPH_SIZES)}, not {self.font!r}.")
        if self.layout not in ("lines", "packed"):
            raise InputError(f"The layout is 'lines' or 'packed', not {self.layout!r}.")
        if any(room < glyph for room, glyph in zip(self.cell, GLYPH_SIZES[self.font], strict=True)):
            raise InputError(f"A cell of {self.cell[0]}x{self.cell[1]} is too small for the {self.font} font.")
        if self.columns < 1 or self.rows < 1:
            lowest = self.cell[1] + 2 * PADDING
            raise InputError(f"A page needs at least 1 column and a max_height of {lowest} pixels, for one row.")
        if max(self.width, self.max_height) > _MAX_SIDE:
            size = f"{self.width}×{self.max_height}"
            raise InputError(f"A page of {size} pixels is over the limit of {_MAX_SIDE} a side: make it smaller.")

    @property
    def width(self) -> int:
        return self.columns * self.cell[0] + 2 * PADDING

    @property
    def rows(self) -> int:
        return (self.max_height - 2 * PADDING) // self.cell[1]

    def size(self, rows: int) -> tuple[int, int]:
        """The pixels of a page with so many rows."""
        return self.width, rows * self.cell[1] + 2 * PADDING


@dataclass(frozen=True)
class Layout:
    pages: tuple[tuple[str, ...], ...]
    """The rows of each page."""
    missing: tuple[str, ...]
    """The characters that the font lacks. Each is written as its escape, such as `\\u4e2d`."""

    @property
    def warning(self) -> str | None:
        if not self.missing:
            return None
        shown = ", ".join(f"U+{ord(character):04X}" for character in self.missing[:_MISSING_SHOWN])
        more = f" and {len(self.missing) - _MISSING_SHOWN} more" if len(self.missing) > _MISSING_SHOWN else ""
        return f"The font lacks {shown}{more}: each is drawn as its escape, such as {_escape(self.missing[0])}."


def lay_out(text: str, style: PageStyle) -> Layout:
    text = unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    missing = sorted(set(text).difference(bitmaps(style.font), "\n\t"))
    if missing:
        text = text.translate({ord(character): _escape(character) for character in missing})
    text = text.expandtabs(_TAB_STOP).removesuffix("\n")
    lines = [text.replace("\n", LINE_MARK)] if style.layout == "packed" else text.split("\n")
    rows = [line[at : at + style.columns] for line in lines for at in range(0, len(line) or 1, style.columns)]
    pages = tuple(tuple(rows[at : at + style.rows]) for at in range(0, len(rows), style.rows))
    return Layout(pages, tuple(missing))


def _escape(character: str) -> str:
    code = ord(character)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
