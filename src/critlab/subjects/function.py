"""An async function as a subject."""

from __future__ import annotations

import hashlib
import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from critlab.errors import InputError
from critlab.subjects.protocol import Answer, Request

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


def source_digest(code: Callable[..., Any]) -> str | None:
    """A short hash of a function's or a class's source; None where Python has not kept it."""
    try:
        source = inspect.getsource(code)
    except (OSError, TypeError):
        return None
    return hashlib.sha256(source.encode()).hexdigest()[:12]
