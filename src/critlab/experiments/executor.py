"""Makes one attempt: asks the subject, times it, and turns a crash into an answer."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Protocol

from critlab.core.answer import Answer
from critlab.core.subject import Prepared, Request
from critlab.design.arm import Arm
from critlab.errors import CritlabError, InputError, RateLimitError, StopRunError

DEFAULT_CONCURRENCY = 8


class Executor(Protocol):
    """Makes attempts, in this process or on a cluster."""

    @property
    def concurrency(self) -> int: ...

    async def prepare(self, arms: Iterable[Arm]) -> None: ...

    async def ask(self, arm: Arm, request: Request, timeout: float | None) -> Answer: ...


@dataclass(frozen=True)
class LocalExecutor:
    concurrency: int

    async def prepare(self, arms: Iterable[Arm]) -> None:
        for arm in arms:
            await prepare(arm)

    async def ask(self, arm: Arm, request: Request, timeout: float | None) -> Answer:
        return await ask(arm, request, timeout)


def default_concurrency(arms: Iterable[Arm]) -> int:
    """A local model answers one request at a time, and a wait in its queue would count as an attempt's time."""
    is_local = any(str(arm.record().facets.get("model")).startswith("local:") for arm in arms)
    return 1 if is_local else DEFAULT_CONCURRENCY


async def prepare(arm: Arm) -> None:
    if isinstance(arm.subject, Prepared):
        await arm.subject.prepare()


async def ask(arm: Arm, request: Request, timeout: float | None) -> Answer:
    """The subject's answer, timed. A crash or a timeout is an answer too; only what concerns the run is raised."""
    started = time.monotonic()
    try:
        async with asyncio.timeout(timeout):
            answer = _checked(await arm.subject.answer(request), arm.name)
    except (RateLimitError, StopRunError, InputError):
        raise
    except TimeoutError:
        answer = Answer(error=f"No answer after {time.monotonic() - started:.1f} s.", finish_reason="timeout")
    except Exception as error:
        answer = Answer(error=str(error) if isinstance(error, CritlabError) else f"{type(error).__name__}: {error}")
    return answer if answer.seconds is not None else replace(answer, seconds=time.monotonic() - started)


def _checked(answer: object, arm: str) -> Answer:
    text: object = getattr(answer, "text", None)
    if not isinstance(answer, Answer) or not isinstance(text, str):
        raise InputError(f"The subject of arm {arm!r} must return an Answer whose text is a str; got {answer!r:.80}.")
    return answer
