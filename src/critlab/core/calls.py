"""One call to a subject or a grader: its time limit, and what a provider's error in it means for the run."""

from __future__ import annotations

import asyncio
import sys
import time
from collections.abc import Awaitable, Callable, Generator, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

from critlab.errors import CritlabError, InputError, RateLimitError, StopRunError

BACKOFF_SECONDS = (1.0, 2.0, 4.0, 8.0, 16.0)
_SERVER_ERROR_RETRIES = 2
_LONGEST_WAIT_SECONDS = 300
_FATAL = {
    "ModelQuotaExceededError": "The account is out of credit or quota",
    "ModelAuthenticationError": "The provider rejected the API key",
    "ModelNotFoundError": "The provider doesn't know this model, or its address is wrong",
}

Result = TypeVar("Result")

_current: ContextVar[Call | None] = ContextVar("critlab_call", default=None)
_retries_taken: dict[int, tuple[int, int]] = {}
"""By SDK client, its own number of retries, and how many requests now need it to be none."""


@dataclass(slots=True)
class Call:
    """A call that a run is making. Code inside it finds it with `current_call()`."""

    recorded_rubrics: Mapping[str, Any] = field(default_factory=dict[str, Any])
    """By name, the earlier form of each shipped rubric that this arm's stored answers were made with."""
    requests: int = 0
    spent: float = 0.0
    gave_up: bool = False
    """Whether it has already waited out a rate limit for as long as a run does."""
    _started: float = 0.0
    _limit: asyncio.Timeout | None = None
    _loop: asyncio.AbstractEventLoop | None = None

    @property
    def seconds(self) -> float:
        """Waits for a provider are not counted."""
        return time.monotonic() - self._started

    async def make(self, work: Callable[[], Awaitable[Result]], timeout: float | None) -> Result:
        """Do the work. A provider's error that concerns the whole run is raised as ours, with what was spent."""
        self._started, token = time.monotonic(), _current.set(self)
        self._loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(timeout) as self._limit:
                return await work()
        except asyncio.CancelledError as error:
            if (task := asyncio.current_task()) is None or task.cancelling():
                raise
            raise RuntimeError("Something that it waited for was cancelled.") from error
        except Exception as error:
            if (ours := error if isinstance(error, CritlabError) else interruption(error)) is None:
                raise
            ours.spent = ours.spent or self.spent
            if ours is error:
                raise
            raise ours from error
        finally:
            self._limit = None
            _current.reset(token)

    def note_response(self, cost: Any) -> None:
        self.requests += 1
        self.spent += float(cost or 0)

    async def waits_out(self, error: Exception, tries: int, *, retry_server_errors: bool) -> bool:
        """Wait after a failed request if it is worth sending again, and say whether it is.

        A rate limit on the first request is left to the run, which pauses every attempt. Later in an attempt, starting
        again would pay twice and repeat the tools' side effects.
        """
        if isinstance(limit := interruption(error), RateLimitError) and self.requests:
            delay = backoff(limit, tries)
            self.gave_up = delay is None
        elif retry_server_errors and tries <= _SERVER_ERROR_RETRIES and _is_transient(error):
            delay = BACKOFF_SECONDS[0] * tries / 4
        else:
            return False
        if delay is None:
            return False
        self._extend(delay)
        await asyncio.sleep(delay)
        self._started += delay
        return True

    def excuse(self, seconds: float) -> None:
        """Leave time that went to other calls out of this one's seconds and its limit. Any thread may call it."""
        self._started += seconds
        if self._loop and not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._extend, seconds)

    def _extend(self, seconds: float) -> None:
        if self._limit and (deadline := self._limit.when()) is not None and not self._limit.expired():
            self._limit.reschedule(deadline + seconds)


def current_call() -> Call | None:
    return _current.get()


def backoff(error: RateLimitError, tries: int) -> float | None:
    """The seconds to wait after so many tries; None when it is time to give up."""
    if error.retry_after is not None and error.retry_after > _LONGEST_WAIT_SECONDS:
        raise StopRunError(f"The provider asks for a wait of {error.retry_after / 60:.0f} minutes: {error}") from error
    if tries > len(BACKOFF_SECONDS):
        return None
    return BACKOFF_SECONDS[tries - 1] if error.retry_after is None else error.retry_after


def interruption(error: Any) -> RateLimitError | StopRunError | None:
    """Our error for one of pydantic-ai's on which a run should wait or stop; None for an attempt's own failure."""
    errors: Any = sys.modules.get("pydantic_ai.exceptions")
    if errors is None:
        return None
    if isinstance(error, errors.FallbackExceptionGroup):
        found = [each for each in map(interruption, error.exceptions) if each]
        # While any of its models is only busy, waiting can help.
        return min(found, key=lambda each: isinstance(each, StopRunError), default=None)
    if isinstance(error, errors.ModelRateLimitError | errors.ModelUnavailableError):
        call = current_call()
        return None if call and call.gave_up else RateLimitError(str(error), error.retry_after)
    cause = next((cause for name, cause in _FATAL.items() if isinstance(error, getattr(errors, name))), None)
    if isinstance(error, errors.ModelHTTPError) and error.status_code == 402:
        cause = _FATAL["ModelQuotaExceededError"]
    return StopRunError(f"{cause}: {error}") if cause else None


def _is_transient(error: Exception) -> bool:
    from pydantic_ai import exceptions

    if isinstance(error, exceptions.ModelHTTPError):
        return interruption(error) is None and (error.status_code >= 500 or error.status_code in (408, 409))
    return isinstance(error, exceptions.ModelConnectionError)


@contextmanager
def without_sdk_retries(model: object) -> Generator[bool]:
    """Turn a model's SDK retries off for a request, and say whether it had any.

    They would multiply ours, sleep through any Retry-After, and count as the attempt's time.
    """
    clients = list(_clients(model))
    for client in clients:
        own, users = _retries_taken.get(id(client), (client.max_retries, 0))
        _retries_taken[id(client)], client.max_retries = (own, users + 1), 0
    try:
        yield any(_retries_taken[id(client)][0] for client in clients)
    finally:
        for client in clients:
            own, users = _retries_taken.pop(id(client))
            if users > 1:
                _retries_taken[id(client)] = own, users - 1
            else:
                client.max_retries = own


def _clients(model: Any) -> Iterator[Any]:
    if inner := [model.wrapped] if hasattr(model, "wrapped") else getattr(model, "models", None):
        yield from (client for each in inner for client in _clients(each))
    elif isinstance(getattr(client := getattr(model, "client", None), "max_retries", None), int):
        yield client


async def prepare_model(model: Any) -> None:
    """Fetch and load a local model, so that no timed call has to. Any other needs nothing."""
    if getattr(model, "system", None) == "local" and hasattr(model, "ready"):
        await model.ready()


async def prepare_graders_model(model: Any, grader: str) -> None:
    """A missing key is reported here, before any answer is paid for."""
    from pydantic_ai import UserError
    from pydantic_ai.models import infer_model

    try:
        found = model and infer_model(model)
    except (UserError, ImportError) as error:
        raise InputError(f"{grader} can't use the model {model}: {error}") from error
    await prepare_model(found)
