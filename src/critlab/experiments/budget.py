"""The cap on what a run may spend."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable

from critlab.errors import InputError, StopRunError


class Budget:
    """Lets an attempt start only if the cap has room for it and for all in flight, each at its arm's dearest price.

    A price is known only afterwards, so an attempt dearer than all before it can overshoot by that excess.
    """

    def __init__(self, cap: float | None, paid: Iterable[tuple[str, float | None, str | None]]) -> None:
        self.cap = cap
        self.spent = 0.0
        """What is known to have been spent, including earlier invocations."""
        self._dearest: dict[str, float] = {}
        self._unknown = Counter[str]()
        self._in_flight = Counter[str]()
        self._estimates: dict[str, float] = {}
        self._settled = asyncio.Event()
        for arm, cost, na_reason in paid:
            self.charge(arm, cost, na_reason)

    async def reserve(self, arm: str, estimate: Callable[[], float | None]) -> None:
        """Wait until the budget allows another attempt, or stop the run if it never will."""
        if self.cap is not None and arm not in self._dearest and (guess := estimate()) is not None:
            self._estimates[arm] = guess
        while self.cap is not None:
            # An estimate can be far out, so an arm's first attempt goes alone.
            busy = +self._in_flight
            probing = busy and not self._dearest.keys() >= {arm, *busy}
            if not probing and self._committed() + self._price(arm) <= self.cap + 1e-9:
                break
            if not busy:
                raise StopRunError(
                    f"The next attempt (about ${self._price(arm):.4f}) would pass the cost cap of ${self.cap:g}, "
                    f"with ${self.spent:.4f} spent. Raise the cap to go on."
                )
            self._settled.clear()
            await self._settled.wait()
        self._in_flight[arm] += 1

    def release(self, arm: str) -> None:
        self._in_flight[arm] -= 1
        self._settled.set()

    def charge(self, arm: str, cost: float | None, na_reason: str | None) -> None:
        if cost is not None:
            self.spent += cost
            self._dearest[arm] = max(cost, self._dearest.get(arm, 0.0))
        elif na_reason is None and self.cap is not None:
            raise unpriced(arm)
        elif na_reason != "error":  # A reply that never came back may still have been billed; a refused request is not.
            self._unknown[arm] += 1

    def _price(self, arm: str) -> float:
        return self._dearest.get(arm, self._estimates.get(arm, max(self._dearest.values(), default=0.0)))

    def _committed(self) -> float:
        return self.spent + sum(count * self._price(arm) for arm, count in (self._in_flight + self._unknown).items())


def unpriced(arm: str) -> InputError:
    return InputError(
        f"Arm {arm!r} has no known price, so a cost cap can't hold. Choose a model with a published price, "
        "have the subject report `cost` in its answers, or run with no cap."
    )
