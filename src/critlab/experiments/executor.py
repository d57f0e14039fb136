"""Makes one attempt: asks the subject, times it, and turns a crash into an answer."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol

from critlab.core.answer import Answer
from critlab.core.calls import Call
from critlab.core.subject import Prepared, Request
from critlab.design.arm import Arm
from critlab.errors import CritlabError, InputError, RateLimitError, StopRunError

DEFAULT_CONCURRENCY = 8
DEFAULT_TIMEOUT = 600.0


@dataclass(frozen=True)
class Terms:
    """What an attempt is made under, beside its request."""

    timeout: float | None
    recorded_rubrics: Mapping[str, Any]
    """As in `Call`."""


class Executor(Protocol):
    """Makes attempts, in this process or on a cluster."""

    @property
    def concurrency(self) -> int: ...

    async def prepare(self, arms: Iterable[Arm]) -> None: ...

    async def ask(self, arm: Arm, request: Request, terms: Terms) -> Answer: ...


@dataclass(frozen=True)
class LocalExecutor:
    concurrency: int

    async def prepare(self, arms: Iterable[Arm]) -> None:
        for arm in arms:
            await prepare(arm)

    async def ask(self, arm: Arm, request: Request, terms: Terms) -> Answer:
        return await ask(arm, request, terms)


async def prepare(arm: Arm) -> None:
    if isinstance(arm.subject, Prepared):
        await arm.subject.prepare()


async def ask(arm: Arm, request: Request, terms: Terms) -> Answer:
    """The subject's answer, timed. A crash or a timeout is an answer too; only what concerns the run is raised."""
    call = Call(terms.recorded_rubrics)
    try:
        answer = _checked(await call.make(lambda: arm.subject.answer(request), terms.timeout), arm.name)
    except (RateLimitError, StopRunError, InputError):
        raise
    except TimeoutError:
        answer = Answer(error=f"No answer after {call.seconds:.1f} s.", finish_reason="timeout")
    except Exception as error:
        answer = Answer(error=str(error) if isinstance(error, CritlabError) else f"{type(error).__name__}: {error}")
    return answer if answer.seconds is not None else replace(answer, seconds=call.seconds)


def _checked(answer: object, arm: str) -> Answer:
    text: object = getattr(answer, "text", None)
    if not isinstance(answer, Answer) or not isinstance(text, str):
        raise InputError(f"The subject of arm {arm!r} must return an Answer whose text is a str; got {answer!r:.80}.")
    return answer
