"""The parts of a page, and the templates that draw them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from importlib import resources
from typing import Literal

import jinja2
from markupsafe import Markup

from critlab.reports.document import Block, Heading, Paragraph, printable

_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


@dataclass(frozen=True)
class Chart:
    title: str
    image: Markup
    caption: str
    wide: bool = False


@dataclass
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list[Block])
    exhibit: Literal["grid", "drafts"] | None = None
    """What the template adds that no block can hold."""
    pictures: Markup | None = None
    """What a kind of run adds, already as HTML."""
    chart: Chart | None = None
    run: int = 0
    """The position of the run whose attempts it names, among those that are reported together."""

    @property
    def short_title(self) -> str:
        return re.split(r"[:,] | \(", self.title)[0]

    @property
    def warnings(self) -> list[Paragraph]:
        return [block for block in self.blocks if isinstance(block, Paragraph) and block.tone == "warning"]


def split(blocks: Iterable[Block]) -> list[Section]:
    sections: list[Section] = []
    for block in blocks:
        if isinstance(block, Heading):
            sections.append(Section(block.text))
        else:
            sections[-1].blocks.append(block)
    return sections


def asset(package: str, name: str) -> str:
    return resources.files(package).joinpath(name).read_text(encoding="utf-8")


def template(package: str, name: str) -> jinja2.Template:
    """A template that escapes every value, so that a model's text stays text."""
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shown,
        loader=jinja2.FunctionLoader(partial(asset, package)),
    )
    return environment.get_template(name, globals={"kind": _kind, "isolated": _isolated})


def _kind(block: Block) -> str:
    return type(block).__name__


def _isolated(text: str, names: Iterable[str]) -> str:
    """A right-to-left name would pull the figures beside it to its other side, and their signs with them."""
    if not (found := sorted(filter(_RIGHT_TO_LEFT.search, names), key=len, reverse=True)):
        return text
    parts = re.split(f"({'|'.join(map(re.escape, found))})", printable(text))
    return Markup("").join(Markup("<bdi>{}</bdi>").format(part) if at % 2 else part for at, part in enumerate(parts))


def _shown(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
