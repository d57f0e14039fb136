"""The reader that asks Anthropic, OpenAI or Gemini."""

from __future__ import annotations

import os
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any, cast

from pydantic_ai import Agent, BinaryContent, ModelSettings

from critlab.core.answer import Answer
from critlab.core.subject import Request
from critlab.density.billing import Provider
from critlab.density.configurations import Configuration
from critlab.density.cost import bare_name
from critlab.density.readers.parcel import Parcel
from critlab.local.model import choose_model
from critlab.subjects.agent import ask, estimate_cost

ONE_BY_ONE = "one request a question"

_PREFIXES: dict[Provider, str] = {"anthropic": "anthropic", "openai": "openai", "gemini": "google"}
_KEYS: dict[Provider, tuple[str, ...]] = {
    "anthropic": ("ANTHROPIC_API_KEY",),
    "openai": ("OPENAI_API_KEY",),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
}


@dataclass(frozen=True)
class HostedReader:
    """Sends the pages and one question to the configuration's model, in one paid request."""

    configuration: Configuration
    _: KW_ONLY
    text: str | None = field(default=None, repr=False)
    """The text that `build_corpus` was given, if any."""

    def __post_init__(self) -> None:
        choose_model(self._model)  # A missing key or extra is reported now.

    async def answer(self, request: Request) -> Answer:
        parcel = Parcel.of(request, self.configuration, self.text)
        settings = self._image_settings()
        images = [BinaryContent(page.png, media_type="image/png", vendor_metadata=settings) for page in parcel.pages]
        return parcel.recorded_in(await ask(self._agent, [*(images or [parcel.text]), request.prompt]), request)

    def describe(self) -> dict[str, Any]:
        return {**self.configuration.describe(), "model": self._model, "reader": "hosted", "obtained": ONE_BY_ONE}

    def estimate(self, request: Request) -> float | None:
        return estimate_request(self._model, request, Parcel.of(request, self.configuration, self.text))

    @cached_property
    def _agent(self) -> Agent:
        """Made where it is used, so that a reader can be sent to another machine, and no key with it."""
        return Agent(choose_model(self._model), model_settings=self._request_settings())

    @property
    def _model(self) -> str:
        model = self.configuration.model
        return model if ":" in model else f"{_PREFIXES[self.configuration.rule.provider]}:{model}"

    def _request_settings(self) -> ModelSettings | None:
        # pydantic-ai's name for Gemini's request-wide media_resolution, which is the only form that 2.5 takes.
        if (level := self.configuration.media_resolution) in (None, "ultra"):
            return None
        return cast(ModelSettings, {"google_video_resolution": f"MEDIA_RESOLUTION_{level.upper()}"})

    def _image_settings(self) -> dict[str, Any] | None:
        if self.configuration.media_resolution == "ultra":  # Gemini takes this level only image by image.
            return {"media_resolution": {"level": "MEDIA_RESOLUTION_ULTRA_HIGH"}}
        return {"detail": detail} if (detail := self.configuration.rule.detail) else None


def estimate_request(model: str, request: Request, parcel: Parcel) -> float | None:
    """Dollars for the parcel, the question and a reply of middling length."""
    question = estimate_cost(model, request.prompt)
    return None if question is None or parcel.quote.dollars is None else question + parcel.quote.dollars


def missing_key(configuration: Configuration) -> str | None:
    """The variable that has to be set before the configuration's provider can be asked, if it is not."""
    if configuration.model != bare_name(configuration.model) and not configuration.model.startswith(
        _PREFIXES[configuration.rule.provider]
    ):
        return None  # Another route to the model, such as a cloud's, has credentials of its own.
    names = _KEYS[configuration.rule.provider]
    return None if any(os.environ.get(name, "").strip() for name in names) else names[0]
