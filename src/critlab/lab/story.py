"""Prints one task's drafts as they arrive: the first word by word, and the rest an attempt at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from pydantic_ai import (
    ModelMessage,
    ModelResponse,
    ModelSettings,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
)
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.models.wrapper import WrapperModel

from critlab.core.shared_drafts import STARTED_FROM
from critlab.core.verdict import Judge
from critlab.reports.document import Block, Heading, Paragraph, Quote, printable
from critlab.reports.drafts import Words, marks, opinion
from critlab.reports.terminal import console, show
from critlab.results.drafts import drafts_of
from critlab.store.records import Attempt


@dataclass
class Story:
    labels: Mapping[str, str]
    """By arm. The first is the one that writes first."""
    words: Words
    judge: Judge | None
    """It grades the drafts of a loop that never saw it, for the reader alone."""
    numbers_trials: bool
    stderr: bool
    _streamed: str | None = None
    _held: list[Attempt] | None = None
    """While a draft is being written, the attempts that must not break into it."""

    def tell(self, attempts: Iterable[Attempt]) -> None:
        for attempt in sorted(attempts, key=lambda each: (each.trial, each.arm)):
            self.add(attempt)

    def add(self, attempt: Attempt) -> None:
        if self._held is None:
            show(self._blocks(attempt), stderr=self.stderr)
        elif attempt.answer.text != self._streamed:
            self._held.append(attempt)
        else:
            ending = [] if attempt.verdict is None else [marks(attempt.verdict, self.words)]
            show([*ending, Paragraph(self.words["going_on"], "quiet")], stderr=self.stderr)
            self.catch_up()

    def catch_up(self) -> None:
        held, self._held = self._held or (), None
        self.tell(held)

    async def follow(self, stream: StreamedResponse) -> None:
        out, self._held = console(stderr=self.stderr), []
        show([self._heading("draft", next(iter(self.labels)), 1, trial=None)], stderr=self.stderr)
        try:
            async for event in stream:
                if isinstance(event, PartStartEvent) and isinstance(event.part, TextPart):
                    out.out(printable(event.part.content), end="")
                elif isinstance(event, PartDeltaEvent) and isinstance(event.delta, TextPartDelta):
                    out.out(printable(event.delta.content_delta), end="")
        finally:
            out.out()
        self._streamed = stream.get().text

    def _blocks(self, attempt: Attempt) -> Iterator[Block]:
        drafts = drafts_of(attempt, self.judge)
        for number, draft in enumerate(drafts, 1):
            if number == 1 and STARTED_FROM in attempt.answer.details:
                yield self._heading("shared_draft", attempt.arm, number, attempt.trial)
            else:
                yield self._heading("draft", attempt.arm, number, attempt.trial)
                yield Quote(draft.text.strip())
                yield from [] if draft.verdict is None else [marks(draft.verdict, self.words)]
            if draft.critique is not None:
                yield opinion(draft.critique, self.words)
        if len(drafts) > 1 or (drafts and STARTED_FROM in attempt.answer.details):
            yield Paragraph(self.words["returns"].format(number=drafts[-1].best + 1), "quiet")

    def _heading(self, phrase: str, arm: str, number: int, trial: int | None) -> Heading:
        named = f"{arm}, {self.labels[arm]}" if arm in self.labels else arm
        which = self.words["trial"].format(trial=trial) if self.numbers_trials and trial else ""
        return Heading(self.words[phrase].format(arm=named, number=number) + which)


class Streaming(WrapperModel):
    """A local model whose next reply a story can follow. It keeps its name and settings, so no run can tell."""

    def __init__(self, wrapped: Model) -> None:
        super().__init__(wrapped)
        self.story: Story | None = None

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        story, self.story = self.story, None
        if story is None:
            return await self.wrapped.request(messages, model_settings, model_request_parameters)
        async with self.wrapped.request_stream(messages, model_settings, model_request_parameters) as stream:
            await story.follow(stream)
        return stream.get()
