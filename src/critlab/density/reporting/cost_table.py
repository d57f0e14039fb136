"""What each configuration costs, as a table: of a run, or of a study that has not been run."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from critlab.density.quote import quote
from critlab.density.spending import Spending
from critlab.density.study import Study
from critlab.experiments.experiment import Plan
from critlab.reports.document import Block, Heading, Paragraph, Table
from critlab.reports.figures import UNKNOWN, counted, dollars, number

_REQUESTS_PRICED = 1000
_OCR_PLAN = "the local OCR model, for free. The first question on each text is slow, as its pages are read then"


def table(spendings: Mapping[str, Spending]) -> Iterator[Block]:
    yield Table(
        ["configuration", "pages", "resize", "tokens", "as text", "chars/tok", "saving", "$ saved"],
        [_row(name, spending) for name, spending in spendings.items()],
    )
    yield Paragraph(
        "resize: how far the provider shrinks the pages. tokens: the input of one request, without the question. "
        f"$ saved: over {_REQUESTS_PRICED:,} requests, at list price with no caching. ~ marks an estimate. To measure "
        "the text's tokens, send the text itself to the hosted model.",
        "quiet",
    )
    for name, spending in spendings.items():
        if spending.gaps:
            yield Paragraph(
                f"Billing gap: {name} was billed about {number(spending.billed_tokens)} tokens for its pages, and "
                f"{number(spending.predicted_tokens)} were predicted ({counted(spending.gaps, 'request')} off). "
                "The table uses the bill; the cost table may be out of date.",
                "warning",
            )


def dry_run_blocks(study: Study) -> Iterator[Block]:
    spendings, first = _quoted(study), study.corpora[0]
    questions = len(first.questions) * study.trials
    yield Heading("What the text costs as pages")
    yield Paragraph(
        f"{len(first.text):,} characters from seed {first.seed}, and {counted(questions, 'question')} for each "
        f"configuration. Billing rules of {' and '.join(_dates(study))}."
    )
    yield from table(spendings)
    yield from (Paragraph(text, "warning") for text in _warnings(study))
    total = _total_dollars(study, spendings)
    price = "an unknown amount, as a model has no price" if total is None else f"about {dollars(total)} for input"
    requests = counted(questions * len(spendings), "request")
    yield Paragraph(f"Nothing was read or sent. With --reader hosted, this is {requests} and {price}.")


def dry_run_json(study: Study) -> dict[str, Any]:
    spendings = _quoted(study)
    return {
        "dry_run": True,
        "rules_dated": _dates(study),
        "questions": sum(len(corpus.questions) for corpus in study.corpora),
        "configurations": {
            each.id: {**each.describe(), "cost": spendings[each.id].to_dict()} for each in study.configurations
        },
        "hosted_input_dollars": _total_dollars(study, spendings),
        "warnings": _warnings(study),
    }


def plan_sentence(plan: Plan, out: Path, *, paid: bool) -> str:
    stored = f" ({plan.stored:,} more are stored)" if plan.stored else ""
    cost = "unknown" if plan.cost is None else dollars(plan.cost)
    who = f"hosted models. Estimated cost: {cost}" if paid else _OCR_PLAN
    return f"Asking {counted(plan.attempts, 'question')}{stored} of {who}. The run is in {out}."


def _row(name: str, spending: Spending) -> list[str]:
    estimated, text_estimated = spending.basis == "estimate", not spending.text_measured
    tokens = [_marked(number(spending.tokens), estimated), _marked(number(spending.text_tokens), text_estimated)]
    density = _marked(number(spending.characters_a_token, 1), estimated or spending.basis == "recorded")
    if not spending.pages:
        return [name, UNKNOWN, UNKNOWN, *tokens, density, UNKNOWN, UNKNOWN]
    saved = spending.dollars_saved
    savings = (f"{spending.saving:.0%}", None if saved is None else f"{saved * _REQUESTS_PRICED:,.2f}")
    return [
        name,
        f"{round(spending.pages, 1):g}",
        UNKNOWN if spending.scale is None else f"×{spending.scale:.2f}",
        *tokens,
        density,
        *(_marked(text.replace("-", "−"), estimated or text_estimated) if text else UNKNOWN for text in savings),
    ]


def _marked(figure: str, is_estimate: bool) -> str:
    return f"~{figure}" if is_estimate else figure


def _quoted(study: Study) -> dict[str, Spending]:
    quotes = {each.id: [vars(quote(corpus.text, each)) for corpus in study.corpora] for each in study.configurations}
    return {name: Spending.quoted(each) for name, each in quotes.items()}


def _warnings(study: Study) -> list[str]:
    found = (quote(study.corpora[0].text, each).warning for each in study.configurations)
    return list(dict.fromkeys(filter(None, found)))


def _dates(study: Study) -> list[str]:
    return sorted({date.isoformat() for each in study.configurations for date in each.costs.dates})


def _total_dollars(study: Study, spendings: Mapping[str, Spending]) -> float | None:
    prices = [spending.dollars for spending in spendings.values() if spending.dollars is not None]
    return sum(prices) * len(study.corpora[0].questions) * study.trials if len(prices) == len(spendings) else None
