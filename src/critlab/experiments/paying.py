"""What a call to a subject and a call to a grader share: the budget, rate limits, commits, and stopping."""

from __future__ import annotations

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeVar

from critlab.core.calls import backoff
from critlab.errors import CritlabError, RateLimitError
from critlab.experiments.budget import Budget, Payer
from critlab.store.records import Charge
from critlab.store.store import Store

Result = TypeVar("Result")


class Stopped(Exception):
    """The run was stopping, so a call was not made."""


@dataclass
class Lane:
    """Answers and grades wait and stop apart, since they may come from different providers."""

    paused_until: float = 0.0
    stopping: bool = False

    async def wait(self) -> None:
        while not self.stopping and (pause := self.paused_until - time.monotonic()) > 0:
            await asyncio.sleep(min(pause, 0.25))
        if self.stopping:
            raise Stopped


@dataclass
class Payments:
    store: Store
    budget: Budget
    answering: Lane = field(default_factory=Lane)
    grading: Lane = field(default_factory=Lane)
    commits: int = 0

    async def call(
        self,
        payer: Payer,
        estimate: Callable[[], float | None],
        make: Callable[[], Awaitable[Result]],
        give_up: Callable[[str], Result],
        keep: Callable[[Result], None],
    ) -> Result:
        """Make a call within the budget, waiting out rate limits. `keep` stores and charges it, and it is committed."""
        lane, tries = self.grading if payer.is_grader else self.answering, 0
        while True:
            tries += 1
            await lane.wait()
            await self.budget.reserve(payer, estimate)
            try:
                try:
                    result = await self._make(payer, lane, make)
                except RateLimitError as error:
                    if (delay := backoff(error, tries)) is not None:
                        # A limit is the account's, so every worker waits; each then leaves at a moment of its own.
                        lane.paused_until = max(lane.paused_until, time.monotonic() + delay)
                        await asyncio.sleep(min(delay, 1.0) * random.random())
                        continue
                    result = give_up(f"Still rate limited after {tries - 1} waits: {error}")
                keep(result)
            finally:
                self.budget.release(payer)
            await self.commit()
            return result

    async def commit(self) -> None:
        """Results that arrive in one turn of the event loop share one commit."""
        commits = self.commits
        await asyncio.sleep(0)
        if commits == self.commits:
            self.store.commit()
            self.commits += 1

    async def _make(self, payer: Payer, lane: Lane, make: Callable[[], Awaitable[Result]]) -> Result:
        await lane.wait()
        try:
            return await make()
        except CritlabError as error:
            if error.spent:
                self.store.add_charge(Charge(*payer, error.spent))
                self.budget.spent += error.spent
            raise
