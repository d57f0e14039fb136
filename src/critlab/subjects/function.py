"""An async function as a subject."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, is_dataclass

from critlab.core.answer import Answer
from critlab.core.outputs import as_answer
from critlab.core.subject import Request
from critlab.errors import InputError

SubjectFunction = Callable[[Request], Awaitable[object]]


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
    if hasattr(reply, "model_dump") or is_dataclass(reply):  # A structured output, or an agent's whole result.
        return as_answer(reply)
    raise InputError(f"A subject's function must return text or an Answer, not {type(reply).__name__}.")
