"""Draws laid-out text as PNG pages."""

from __future__ import annotations

import hashlib
import io
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from PIL import Image

from critlab.density.drawing.glyphs import cell_pixels
from critlab.density.drawing.layout import PADDING, PageStyle, lay_out


@dataclass(frozen=True)
class Page:
    png: bytes = field(repr=False)
    width: int
    height: int

    @cached_property
    def digest(self) -> str:
        """Names the pixels, which are the same everywhere; the bytes of a PNG vary with the compressor."""
        return hashlib.sha256(Image.open(io.BytesIO(self.png)).tobytes()).hexdigest()[:16]


def render(text: str, style: PageStyle | None = None) -> list[Page]:
    """The text as pages. A character that the font lacks is drawn as its escape, and reported in a warning."""
    style = style or PageStyle()
    layout = lay_out(text, style)
    if layout.warning:
        warnings.warn(layout.warning, stacklevel=2)
    return [draw(rows, style) for rows in layout.pages]


def resized(png: bytes, size: tuple[int, int]) -> Image.Image:
    """A page in grey, shrunk as a provider is taken to shrink it."""
    return Image.open(io.BytesIO(png)).convert("L").resize(size, Image.Resampling.LANCZOS)


def draw(rows: Sequence[str], style: PageStyle) -> Page:
    cell_width, cell_height = style.cell
    cells = {c: cell_pixels(c, style.font, style.cell, style.antialias) for c in set("".join(rows))}
    image = Image.new("L", style.size(len(rows)), 255)
    for index, row in enumerate(rows):
        if row:
            # Cells are stored column by column, so a row of them is one join away from its own transpose.
            strip = Image.frombytes("L", (cell_height, cell_width * len(row)), b"".join([cells[c] for c in row]))
            image.paste(strip.transpose(Image.Transpose.TRANSPOSE), (PADDING, PADDING + index * cell_height))
    if not style.antialias:
        image = image.convert("1", dither=Image.Dither.NONE)
    png = io.BytesIO()
    image.save(png, "PNG")
    return Page(png.getvalue(), *image.size)
