"""Which configurations to try: shipped ones by name, and a user's own from a file."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import fields, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from critlab.density.billing import Detail, MediaResolution
from critlab.density.configurations import CONFIGURATIONS, Configuration
from critlab.density.cost import CostTable
from critlab.density.drawing.glyphs import GLYPH_SIZES, Font
from critlab.density.drawing.layout import PageStyle
from critlab.errors import InputError
from critlab.files.documents import SUFFIXES, Document


class _Entry(BaseModel, extra="forbid"):
    id: str
    model: str
    text_control: bool = False
    columns: int = PageStyle.columns
    max_height: int = PageStyle.max_height
    cell: str | None = None
    font: Font = PageStyle.font
    antialias: bool = PageStyle.antialias
    layout: Literal["lines", "packed"] = PageStyle.layout
    detail: Detail | None = None
    media_resolution: MediaResolution | None = None

    def style(self) -> PageStyle | None:
        given = {field.name for field in fields(PageStyle)} & self.model_fields_set
        if self.text_control:
            if given:
                raise InputError(f"A text control has no pages: remove `{min(given)}`, or `text_control`.")
            return None
        return PageStyle(cell=self._cell(), **self.model_dump(include=given - {"cell"}))

    def _cell(self) -> tuple[int, int]:
        if self.cell is None:
            return GLYPH_SIZES[self.font]
        if not (match := re.fullmatch(r"(\d{1,3}) ?[xX×] ?(\d{1,3})", self.cell.strip())):
            raise InputError(f"Write the cell as WIDTHxHEIGHT, such as 7x10, not {self.cell!r}.")
        return int(match[1]), int(match[2])


class _File(BaseModel, extra="forbid"):
    configurations: list[_Entry] = Field(min_length=1)


def load_configurations(path: str | Path, *, costs: CostTable | None = None) -> list[Configuration]:
    """The `configurations` of a YAML, JSON or TOML file."""
    document = Document.read(path)
    found: dict[str, Configuration] = {}
    for index, entry in enumerate(document.parse(_File).configurations):
        try:
            if entry.id in found:
                raise InputError(f"The id {entry.id!r} is used twice: give each configuration its own.")
            found[entry.id] = Configuration(
                entry.id,
                entry.model,
                entry.style(),
                detail=entry.detail,
                media_resolution=entry.media_resolution,
                costs=costs or CostTable.shipped(),
            )
        except InputError as error:
            raise document.error(("configurations", index), str(error)) from None
    return list(found.values())


def select(names: Iterable[str], costs: CostTable) -> list[Configuration]:
    """The configurations that ids, patterns such as `gemini-*`, and files name, in that order."""
    chosen: dict[str, Configuration] = {}
    for name in names:
        found = [replace(shipped, costs=costs) for shipped in CONFIGURATIONS if fnmatchcase(shipped.id, name)]
        if not found and (Path(name).suffix.lower() in SUFFIXES or Path(name).is_file()):
            found = load_configurations(name, costs=costs)
        if not found:
            ids = ", ".join(shipped.id for shipped in CONFIGURATIONS)
            raise InputError(f"There is no configuration {name!r}. Give a YAML, JSON or TOML file, or some of: {ids}.")
        for configuration in found:
            if chosen.setdefault(configuration.id, configuration) != configuration:
                raise InputError(f"Two configurations have the id {configuration.id!r}: give each its own.")
    return list(chosen.values())
