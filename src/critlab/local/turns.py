"""Decides which local requests are worked on together, and which wait their turn.

A server's slots share one context, and it fails every request in flight once that is full. Nor does a slot see what
another has read, so a long prefix would be read once a slot. Two servers that worked at once would each want every
core, which is many times slower than taking turns.
"""

from __future__ import annotations

import asyncio
import threading
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from critlab.core.calls import Call, current_call

LONG_PREFIX_TOKENS = 256
"""From this length, reading a prefix again costs more than writing side by side saves."""
_TICK_SECONDS = 0.05


@dataclass(eq=False)
class _Turn:
    server: str
    tokens: int
    prefix: tuple[int, ...] | None
    call: Call | None
    running: bool = False


class Turns:
    """The queue of this process. It polls, because requests come from any thread and event loop."""

    def __init__(self, slots: int, context_tokens: int) -> None:
        self._slots, self._context_tokens = slots, context_tokens
        self._turns: list[_Turn] = []
        self._lock = threading.Lock()

    @asynccontextmanager
    async def take(self, server: str, prompt: Sequence[int], max_tokens: int | None) -> AsyncGenerator[None]:
        """Wait until the server has room for this prompt and its longest answer, and hold that room."""
        room = self._context_tokens
        tokens = min(room, len(prompt) + max_tokens) if max_tokens and max_tokens > 0 else room
        prefix = tuple(prompt[:LONG_PREFIX_TOKENS]) if len(prompt) >= LONG_PREFIX_TOKENS else None
        turn = _Turn(server, tokens, prefix, current_call())
        with self._lock:
            self._turns.append(turn)
            self._admit()
        clock = asyncio.create_task(self._keep_time(turn))
        try:
            while not turn.running:
                await asyncio.sleep(_TICK_SECONDS)
            yield
        finally:
            clock.cancel()
            with self._lock:
                self._turns.remove(turn)
                self._admit()

    def _admit(self) -> None:
        """In order of arrival, so that short requests never starve a long one."""
        running = [turn for turn in self._turns if turn.running]
        for turn in self._turns:
            if turn.running or (turn.prefix and any(other.prefix == turn.prefix for other in running)):
                continue
            fits = sum(each.tokens for each in (*running, turn)) <= self._context_tokens
            if not fits or len(running) == self._slots or any(other.server != turn.server for other in running):
                return
            turn.running = True
            running.append(turn)

    async def _keep_time(self, turn: _Turn) -> None:
        """Charge a run's call only its share of the server, so that a queue is never a timeout or a slow answer."""
        while turn.call:
            since = time.monotonic()
            await asyncio.sleep(_TICK_SECONDS)
            with self._lock:
                first = next(each for each in self._turns if each.call is turn.call)
                others = [each.call is not turn.call for each in self._turns if each.running]
            if turn is first:  # A call may have several requests in flight, and has one clock.
                turn.call.excuse((time.monotonic() - since) * sum(others) / len(others))
