"""The figures of a density run that a document can claim."""

from __future__ import annotations

from functools import lru_cache, partial

from critlab.density.frontier import Result, results
from critlab.reports.claims.scope import Figures, Quantity, Scope, known
from critlab.reports.claims.values import Share, Unit, Value, Word
from critlab.reports.claims.wording import Kind

_DECISIONS = (
    ("accepted", "aceptada", "aceptado"),
    ("rejected", "rechazada", "rechazado"),
    ("undecided", "sin decidir"),
    ("control",),
)


def _reads(outcome: str, scope: Scope) -> Value:
    return Share(getattr(_result(scope).needles, outcome), _result(scope).needles.answered)


def _sent(meaning: str, figure: str, unit: Unit, *, is_cost: bool = True) -> Quantity:
    def kind(scope: Scope) -> Kind | None:
        if not is_cost or (spending := _result(scope).spending) is None:
            return None
        # A saving also rests on the text's tokens, which only a hosted text control measures.
        billed = spending.billed_tokens is not None and (spending.text_measured or figure != "saving")
        return "observed" if billed else "modelled"

    return Quantity(meaning, lambda s: known(getattr(_result(s).spending, figure, None), unit), kind)


def quantities() -> dict[str, Quantity]:
    return {
        **{
            name: Quantity("density: of the needles answered", partial(_reads, name))
            for name in ("correct", "abstained", "silent_wrong")
        },
        "silent_wrong_bound": Quantity(
            "density: the highest plausible rate", lambda s: known(_result(s).needles.silent_wrong_bound, "rate")
        ),
        "gist": Quantity(
            "density: gist questions right", lambda s: Share(_result(s).gist.correct, _result(s).gist.answered)
        ),
        "decision": Quantity("density: what the gate says", lambda s: Word(_result(s).decision.status, _DECISIONS)),
        "pages": _sent("density: pages a request", "pages", "count", is_cost=False),
        "tokens": _sent("density: tokens a request", "tokens", "count"),
        "saving": _sent("density: tokens saved against the text", "saving", "rate"),
        "characters_a_token": _sent("density: characters a token", "characters_a_token", "mean"),
    }


def _result(scope: Scope) -> Result:
    return scope.of_arm(_results(scope.figures))


@lru_cache(maxsize=1)
def _results(figures: Figures) -> dict[str, Result]:
    return {result.name: result for run in figures.summary.runs for result in results(run, figures.cut)}
