"""The quantities of what a drafting loop did with its first drafts."""

from __future__ import annotations

from functools import partial

from critlab.reports.claims.decisions import ranging
from critlab.reports.claims.scope import Quantity, Scope, known
from critlab.reports.claims.values import Share, Value
from critlab.results.drafts import Count

_COUNTS = {
    "failing_approved": ("approved_failing", "failing drafts that the critic approved, of those that it reviewed"),
    "passing_approved": ("approved_passing", "the same of passing drafts"),
    "mended": ("mended", "first drafts that did not pass, and ended in an answer that does"),
    "broken": ("broken", "first drafts that passed, and ended in an answer that does not"),
    "regressed": ("regressed", "later drafts that fail a check that the first passed"),
    "cut_off": ("cut_off", "drafts that were cut off, of those that the arm wrote"),
}


def _count(field: str, scope: Scope, *, interval: bool) -> Value:
    found: Count = getattr(scope.drafting, field)
    return ranging(found.interval, "rate") if interval else Share(found.count, found.total)


def _per_1000_tokens(field: str, scope: Scope, *, interval: bool) -> Value:
    found = scope.drafting.per_1000_tokens(getattr(scope.drafting, field))
    return ranging(found and found[1:], "mean") if interval else known(found and found[0], "mean")


QUANTITIES = {
    "added_tokens": Quantity(
        "reflection: tokens after the first draft", lambda s: known(s.drafting.added_tokens.mean, "mean")
    )
}
for name, compute, meaning in (
    *((name, partial(_count, field), meaning) for name, (field, meaning) in _COUNTS.items()),
    *(
        (f"{name}.per_1000_tokens", partial(_per_1000_tokens, name), f"{name}, for 1,000 added tokens")
        for name in ("mended", "broken")
    ),
):
    QUANTITIES[name] = Quantity(f"reflection: {meaning}", partial(compute, interval=False))
    QUANTITIES[f"{name}.interval"] = Quantity("its exact 95% interval", partial(compute, interval=True))
