"""A configuration is a model and a way to put text before it. These are the shipped ones."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field, replace
from typing import Any, Literal

from critlab.density.billing import Detail, MediaResolution, Rule
from critlab.density.cost import CostTable, bare_name
from critlab.density.drawing.layout import PageStyle
from critlab.errors import InputError

_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")


@dataclass(frozen=True)
class Configuration:
    id: str
    model: str
    """The model that bills the pages, and that a hosted reader asks."""
    style: PageStyle | None
    """None for a text control, which is sent the text itself."""
    _: KW_ONLY
    detail: Detail | None = None
    """OpenAI's setting; left out, the one in the model's billing rule."""
    media_resolution: MediaResolution | None = None
    """Gemini's setting."""
    costs: CostTable = field(default_factory=CostTable.shipped, repr=False, compare=False)
    rule: Rule = field(init=False, repr=False)

    def __post_init__(self) -> None:
        if not _ID.fullmatch(self.id):
            raise InputError(f"The id {self.id!r} names files, so it is up to 100 letters, digits, dots, - and _.")
        if self.style is None:  # Text is billed alike under every setting.
            rule = self.costs.rules_of(self.model)[0]
        else:
            rule = self.costs.rule(self.model, detail=self.detail, media_resolution=self.media_resolution)
        object.__setattr__(self, "rule", rule)

    def laid_out(self, layout: Literal["lines", "packed"]) -> Configuration:
        """The same in a layout, under another id if that is a change."""
        if self.style is None or self.style.layout == layout:
            return self
        return replace(self, id=f"{self.id}-{layout}", style=replace(self.style, layout=layout))

    def describe(self) -> dict[str, Any]:
        """The facets that every reader's arm has."""
        facets: dict[str, Any] = {"provider": self.rule.provider, "billed_as": bare_name(self.model)}
        if self.style is None:
            return {**facets, "text_control": True}
        settings = {"detail": self.rule.detail, "media_resolution": self.media_resolution}
        style = {**asdict(self.style), "cell": list(self.style.cell)}
        return {**facets, "style": style, **{name: value for name, value in settings.items() if value}}


def _page(columns: int, max_height: int, cell: tuple[int, int] = (5, 8), *, antialias: bool = True) -> PageStyle:
    return PageStyle(columns=columns, max_height=max_height, cell=cell, antialias=antialias)


CONFIGURATIONS = (
    Configuration("anthropic-std-5x8-aa", "claude-fable-5", _page(312, 728)),
    Configuration("anthropic-std-5x8-1bit", "claude-fable-5", _page(312, 728, antialias=False)),
    Configuration("anthropic-hires-5x8-aa", "claude-fable-5", _page(384, 1928)),
    Configuration("anthropic-hires-5x8-1bit", "claude-fable-5", _page(384, 1928, antialias=False)),
    Configuration("anthropic-hires-7x10-aa", "claude-fable-5", _page(274, 1928, (7, 10))),
    Configuration("anthropic-text-control", "claude-fable-5", None),
    Configuration("anthropic-opus-hires-10x16", "claude-opus-4-8", _page(192, 1928, (10, 16))),
    Configuration("anthropic-opus-std-5x8-aa", "claude-opus-4-8", _page(312, 728)),
    Configuration("anthropic-opus-text-control", "claude-opus-4-8", None),
    Configuration("openai-5.5-strip-5x8-aa", "gpt-5.5", _page(152, 2048), detail="original"),
    Configuration("openai-5.5-strip-5x8-1bit", "gpt-5.5", _page(152, 2048, antialias=False), detail="original"),
    Configuration("openai-5.5-text-control", "gpt-5.5", None),
    Configuration("gemini-tile-1533x1152", "gemini-2.5-flash", _page(305, 1152)),
    Configuration("gemini-medium-1148", "gemini-2.5-flash", _page(228, 1152), media_resolution="medium"),
    Configuration("gemini-small-384", "gemini-2.5-flash", _page(75, 384)),
    Configuration("gemini-text-control", "gemini-2.5-flash", None),
    Configuration("gemini-3-low-1148", "gemini-3-flash-preview", _page(228, 1152), media_resolution="low"),
    Configuration("gemini-3-text-control", "gemini-3-flash-preview", None),
)
"""The shipped configurations, which all keep a line a row."""


def missing_controls(configurations: Sequence[Configuration]) -> list[Configuration]:
    """A text control for each model that has none among these."""
    controlled = {bare_name(each.model) for each in configurations if each.style is None}
    ids = {each.model: each.id for each in CONFIGURATIONS if each.style is None}
    models = {bare_name(each.model): each for each in configurations}
    return [
        Configuration(
            ids.get(name) or f"{re.sub('[^A-Za-z0-9.]', '-', name)}-text-control", each.model, None, costs=each.costs
        )
        for name, each in models.items()
        if name not in controlled
    ]
