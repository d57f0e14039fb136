"""The cap on what a run may spend."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

from critlab.errors import InputError, StopRunError
from critlab.store.store import Store


class Payer(NamedTuple):
    """An arm or a grader."""

    id: str
    is_grader: bool = False


@dataclass(slots=True, eq=False)
class _Account:
    dearest: float = 0.0
    estimate: float | None = None
    priced: int = 0
    """Calls that cost more than nothing."""
    unknown: int = 0
    """Calls that may have been billed, for an amount that nobody told."""
    in_flight: int = 0
    failed_unpriced: bool = False
    """Whether such a call has ended in this invocation, with no price to count it at."""


class Budget:
    """Lets a call start only if the cap has room for it and for all in flight, each at its payer's dearest price.

    A price is known only afterwards, so a call dearer than all before it can overshoot by that excess. To bound that, a
    payer has no more calls in flight than it has had priced, and one with no price yet goes alone among its kind.

    A failed attempt of unknown cost is counted at the highest price so far, and stops the run if there is none.
    """

    def __init__(self, cap: float | None) -> None:
        self.cap = cap
        self.spent = 0.0
        """What is known to have been spent, including earlier invocations."""
        self.grades_due: Callable[[], int] = lambda: 0
        """How many answers are waiting for a grader."""
        self._accounts: defaultdict[Payer, _Account] = defaultdict(_Account)
        self._settled = asyncio.Event()

    @classmethod
    def resumed(cls, cap: float | None, store: Store, only_graders: Collection[str] | None = None) -> Budget:
        """The budget with all that a store has paid for, or with what some graders have."""
        budget = cls(cap)
        for arm, cost, na_reason in store.costs() if only_graders is None else ():
            budget.charge(Payer(arm), cost, failed=na_reason is not None)
        for grader, cost, model, outcome in store.grading_costs():
            if only_graders is None or grader in only_graders:
                budget.charge_grade(grader, cost, model, failed=outcome == "n/a")
        for payer, is_grader, cost in store.charges():
            if only_graders is None or (is_grader and payer in only_graders):
                budget.spent += cost
        for account in budget._accounts.values():
            account.failed_unpriced = False
        return budget

    async def reserve(self, payer: Payer, estimate: Callable[[], float | None]) -> None:
        """Wait until the budget allows another call, or stop the run if it never will."""
        account = self._accounts[payer]
        if self.cap is not None and not account.priced and (guess := estimate()) is not None:
            account.estimate = guess
        while self.cap is not None and not self._is_free(account):
            busy = [other for other in self._accounts.values() if other.in_flight and not self._is_free(other)]
            peers = [
                each for other, each in self._accounts.items() if other.is_grader == payer.is_grader and each in busy
            ]
            probing = peers and not all(other.priced for other in (account, *peers))
            price = self._price(account)
            if account.failed_unpriced and not price and not payer.is_grader:
                raise StopRunError(
                    f"An attempt of arm {payer.id!r} failed without telling its cost, and there is no price to count "
                    "it at, so the cost cap can't hold. Have the subject return an Answer with its `error` and `cost`."
                )
            # An answer is of no use without its grade, so the answers in hand get theirs first.
            owed = 0.0 if payer.is_grader else self.grades_due() * self._dearest_grade()
            fits = self._committed() + owed + price <= self.cap + 1e-9
            if fits and not probing and account.in_flight < max(1, account.priced):
                break
            if not busy:
                unknown = self._committed() - self.spent
                assumed = f", and up to ${unknown:.4f} on calls whose cost is unknown" if unknown > 1e-9 else ""
                raise StopRunError(
                    f"The next {'grade' if payer.is_grader else 'attempt'} (about ${price:.4f}) would pass the cost "
                    f"cap of ${self.cap:g}, with ${self.spent:.4f} spent{assumed}. Raise the cap to go on."
                )
            self._settled.clear()
            await self._settled.wait()
        account.in_flight += 1

    def release(self, payer: Payer) -> None:
        self._accounts[payer].in_flight -= 1
        self._settled.set()

    def charge(self, payer: Payer, cost: float | None, *, failed: bool) -> None:
        account = self._accounts[payer]
        if cost is not None:
            self.spent += cost
            account.dearest = max(cost, account.dearest)
            account.priced += cost > 0
        elif failed:
            account.unknown += 1
            account.failed_unpriced = not self._is_free(account)
        elif self.cap is not None:
            raise unpriced("A grader" if payer.is_grader else f"Arm {payer.id!r}")

    def charge_grade(self, grader: str, cost: float | None, model: str | None, *, failed: bool) -> None:
        """A grader that gives a verdict and names neither a cost nor a model is free."""
        payer = Payer(grader, is_grader=True)
        if cost is not None or model or failed:
            self.charge(payer, cost, failed=failed)
        elif self._accounts[payer].estimate is None:
            self._accounts[payer].estimate = 0.0

    @staticmethod
    def _is_free(account: _Account) -> bool:
        return account.estimate == 0 and not account.priced

    def _price(self, account: _Account) -> float:
        if account.priced or account.estimate is not None:
            return account.dearest or account.estimate or 0.0
        return max(other.dearest for other in self._accounts.values())

    def _dearest_grade(self) -> float:
        return max((self._price(each) for payer, each in self._accounts.items() if payer.is_grader), default=0.0)

    def _committed(self) -> float:
        accounts = self._accounts.values()
        return self.spent + sum((each.in_flight + each.unknown) * self._price(each) for each in accounts)


def unpriced(who: str) -> InputError:
    return InputError(
        f"{who} has no known price, so a cost cap can't hold. Choose a model with a published price, "
        "have it report its `cost`, or run with no cap."
    )
