"""The reader that needs no key."""

from __future__ import annotations

import asyncio
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, ClassVar

from critlab.core.answer import Answer
from critlab.core.subject import Request
from critlab.density.configurations import Configuration
from critlab.density.drawing.layout import PageStyle
from critlab.density.readers.ocr import Reading, load_recogniser, model_file, read_pages
from critlab.density.readers.parcel import Parcel
from critlab.errors import InputError

DEFAULT_MIN_CONFIDENCE = 0.9
REVISION = "reader_revision"
"""The setting that keeps apart the answers of readers that read differently. The first release recorded none."""
_DECLINE = "ILEGIVEL"
_FIRST_CELL_AS_READ = (14, 40)


@dataclass
class OcrReader:
    """Reads the pages with a local OCR model, after the provider's resize, and answers with the word after the cue.

    It is a local baseline, and says nothing about hosted models. As a text control it makes the same look-up in the
    text itself, with no OCR.
    """

    configuration: Configuration
    _: KW_ONLY
    text: str | None = field(default=None, repr=False)
    """The text that `build_corpus` was given, if any."""
    min_confidence: float = DEFAULT_MIN_CONFIDENCE
    """It abstains when it is less sure than this of any character of the answer.

    The case of a letter counts in a needle. A fact is an ordinary word, which it answers in lower case.
    """

    first_release_fault: ClassVar[str] = "the reader distorts glyphs"

    def __post_init__(self) -> None:
        if not 0 <= self.min_confidence <= 1:
            raise InputError(f"min_confidence is from 0 to 1, not {self.min_confidence}.")
        self._is_first_release = False
        self._readings: dict[tuple[str, ...], Reading] = {}
        self._busy = asyncio.Lock()

    async def prepare(self) -> None:
        self._busy = asyncio.Lock()  # A lock belongs to one event loop, and each run has its own.
        await asyncio.to_thread(load_recogniser)

    async def answer(self, request: Request) -> Answer:
        parcel = Parcel.of(request, self.configuration, self.text)
        style = self.configuration.style
        reading = await self._read(parcel, style) if style else Reading.certain(parcel.text)
        if request.data.get("kind") == "gist" and not self._is_first_release:
            reading = reading.lower()
        read, confidence = reading.after(request.data["cue"]) or (None, None)
        text = read if read and confidence is not None and confidence >= self.min_confidence else _DECLINE
        answer = Answer(text, finish_reason="stop", model=self._model, cost=0.0)
        return parcel.recorded_in(answer, request, ocr={"read": read, "confidence": confidence})

    def describe(self) -> dict[str, Any]:
        facets = {"model": self._model, "reader": "ocr", "min_confidence": self.min_confidence}
        obtained = "each page read once, for all its questions" if self.configuration.style else "looked up in the text"
        revision = {REVISION: 2} if self.configuration.style and not self._is_first_release else {}
        return {**self.configuration.describe(), **facets, "obtained": obtained, **revision}

    def as_first_released(self) -> OcrReader:
        """The reader with which a run of the first release resumes."""
        earlier = replace(self)
        earlier._is_first_release = True
        return earlier

    def estimate(self, request: Request) -> float:
        return 0.0

    @property
    def _model(self) -> str:
        return model_file().stem if self.configuration.style else "text look-up"

    async def _read(self, parcel: Parcel, style: PageStyle) -> Reading:
        key = tuple(page.digest for page in parcel.pages)
        async with self._busy:
            if key not in self._readings:
                pages = [(page.png, size) for page, size in zip(parcel.pages, parcel.seen, strict=True)]
                cell = _FIRST_CELL_AS_READ if self._is_first_release else None
                self._readings[key] = await read_pages(pages, style, cell)
        return self._readings[key]
