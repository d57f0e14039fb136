"""The dated table of billing rules, and what an image costs by it."""

from __future__ import annotations

import datetime
import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from critlab.density.billing import Detail, MediaResolution, Rule
from critlab.errors import InputError

_RELEASE = re.compile(r"-(\d{8}|\d{4}-\d\d-\d\d|latest|preview(-[\d-]+)?)$")


@dataclass(frozen=True)
class CostTable:
    """Billing rules, of which the first that fits a model applies."""

    dates: tuple[datetime.date, ...]
    """When the rules of each file in the table were recorded; the shipped file's date is last."""
    rules: tuple[Rule, ...]

    @staticmethod
    @cache
    def shipped() -> CostTable:
        data = tomllib.loads((Path(__file__).parent / "costs.toml").read_text("utf-8"))
        return CostTable((data["date"],), tuple(Rule(models=tuple(r.pop("models")), **r) for r in data["rules"]))

    @classmethod
    def load(cls, path: str | Path) -> CostTable:
        """The shipped table, with the rules of a YAML, JSON or TOML file in front."""
        from critlab.density.cost_file import CostFile
        from critlab.files.documents import Document

        own = Document.read(path).parse(CostFile)
        return cls((own.date, *cls.shipped().dates), (*own.rules, *cls.shipped().rules))

    def rules_of(self, model: str) -> list[Rule]:
        """The rules for a model, with or without its provider in front and its release date behind."""
        name = bare_name(model)
        known = [rule for rule in self.rules if name in rule.models or _RELEASE.sub("", name) in rule.models]
        if not known:
            models = ", ".join(dict.fromkeys(name for rule in self.rules for name in rule.models))
            raise InputError(
                f"The cost table has no rule for the model {model!r}. Add one in a file of your own (--costs FILE, or "
                f"CostTable.load), or use one of: {models}."
            )
        return known

    def rule(
        self, model: str, *, detail: Detail | None = None, media_resolution: MediaResolution | None = None
    ) -> Rule:
        known = self.rules_of(model)
        for rule in known:
            if detail in (None, rule.detail) and media_resolution == rule.media_resolution:
                return rule
        raise InputError(
            f"The cost table has no rule for {model} with {_settings(detail, media_resolution)}. "
            f"It has: {'; '.join(_settings(rule.detail, rule.media_resolution) for rule in known)}."
        )


def image_tokens(
    model: str,
    width: int,
    height: int,
    *,
    detail: Detail | None = None,
    media_resolution: MediaResolution | None = None,
    costs: CostTable | None = None,
) -> int:
    """The input tokens of one image as billed, overhead included. An unknown model raises `InputError`.

    `detail` defaults to the one in the model's rule. Over the patch cap of an OpenAI model, this is an upper bound.
    """
    rule = (costs or CostTable.shipped()).rule(model, detail=detail, media_resolution=media_resolution)
    return rule.bill(width, height).tokens


def bare_name(model: str) -> str:
    """A model's name without pydantic-ai's `provider:` in front."""
    return model.rpartition(":")[2]


def _settings(detail: Detail | None, media_resolution: MediaResolution | None) -> str:
    named = {"detail": detail, "media_resolution": media_resolution}
    return " and ".join(f"{name} {value}" for name, value in named.items() if value) or "no setting"
