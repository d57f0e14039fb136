"""What a reader is handed for a question, and the record of it that stays with the answer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from critlab.core.answer import Answer
from critlab.core.subject import Request
from critlab.density.configurations import Configuration
from critlab.density.corpus import build_corpus
from critlab.density.drawing.layout import PageStyle, lay_out
from critlab.density.drawing.png import Page, draw
from critlab.density.facts import DEFAULT_FACTS
from critlab.density.quote import Quote, estimate_tokens, quote
from critlab.errors import InputError


@dataclass(frozen=True)
class Parcel:
    text: str
    pages: tuple[Page, ...]
    """Empty for a text control."""
    seen: tuple[tuple[int, int], ...]
    """The size of each page after the provider's resize."""
    quote: Quote

    @classmethod
    def of(cls, request: Request, configuration: Configuration, own_text: str | None) -> Parcel:
        text = corpus_text(request.data, own_text)
        pages = pages_of(text, configuration.style) if configuration.style else ()
        seen = tuple(configuration.rule.bill(page.width, page.height).seen for page in pages)
        return cls(text, pages, seen, quote(text, configuration))

    def recorded_in(self, answer: Answer, request: Request, **details: Any) -> Answer:
        sent = {**vars(self.quote), "prompt_tokens": estimate_tokens(request.prompt)}
        pages = {"pages": [page.digest for page in self.pages], "seen": [list(size) for size in self.seen]}
        details = {**answer.details, "sent": sent, **pages, **details}
        return replace(answer, details=details, warnings=(*answer.warnings, *filter(None, [self.quote.warning])))


def corpus_text(data: Mapping[str, Any] | None, own_text: str | None) -> str:
    """The corpus that a task's data describes."""
    if not data or not {"seed", "sections", "cue"} <= set(data):
        raise InputError("A density reader needs each task's data: give the task `data=question.data`.")
    corpus = build_corpus(data["seed"], data["sections"], text=own_text, facts=data.get("facts", DEFAULT_FACTS))
    if corpus.questions[0].data.get("text_sha256") != data.get("text_sha256"):
        raise InputError("The questions were made for another text: give build_corpus and the reader the same `text`.")
    return corpus.text


@lru_cache(maxsize=64)
def pages_of(text: str, style: PageStyle) -> tuple[Page, ...]:
    return tuple(draw(rows, style) for rows in lay_out(text, style).pages)
