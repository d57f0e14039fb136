"""An async function as a subject."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from critlab.core.answer import Answer
from critlab.core.subject import Request
from critlab.errors import InputError

SubjectFunction = Callable[[Request], Awaitable[str | Answer]]


@dataclass(frozen=True)
class FunctionSubject:
    function: SubjectFunction

    async def answer(self, request: Request) -> Answer:
        pending: object = self.function(request)
        if not inspect.isawaitable(pending):
            raise InputError("A subject's function must be async: define it with `async def`.")
        return _as_answer(await pending)


def _as_answer(reply: object) -> Answer:
    if isinstance(reply, Answer):
        return reply
    if reply is None or isinstance(reply, str):  # The providers' SDKs give None for a reply with no text.
        return Answer(reply or "")
    raise InputError(f"A subject's function must return text or an Answer, not {type(reply).__name__}.")
