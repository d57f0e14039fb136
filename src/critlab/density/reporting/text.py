"""A density run's report: the best choice, the reads, the cost, and what was misread."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from critlab.density.frontier import Frontier, Result, frontiers, results
from critlab.density.gate import Reads
from critlab.density.reporting import cost_table as density_cost
from critlab.density.routes import Route, routes
from critlab.density.stored import Read, reads
from critlab.reports.document import Block, Bullets, Heading, Paragraph, Table
from critlab.reports.figures import UNKNOWN, percent
from critlab.results.run import Run

OCR_CAVEAT = "Read by a local OCR model: a baseline that says nothing about how hosted models read these pages."
MISREADS_TITLE = "Wrong reads"
_COUNTS = ("asked for", "correct", "abstained", "wrong", "n/a")
_MISREADS_SHOWN = 4
_ANSWER_SHOWN = 40


def blocks(run: Run, cut: str | None = None) -> list[Block]:
    found = results(run, cut)
    fronts = frontiers(found)
    direct = [result for front in fronts for result in front.results]
    return [
        Heading("Conclusion"),
        *(Paragraph(conclusion(front), "strong") for front in fronts),
        *(Paragraph(route_conclusion(route), "strong") for route in routes(found)),
        *([Paragraph(OCR_CAVEAT, "warning")] if any(front.reader == "ocr" for front in fronts) else []),
        *(_reads(fronts) if fronts else ()),
        *_cost(direct),
        *_routes(routes(found)),
        *_misreads(found),
        *_provenance(found),
    ]


def conclusion(front: Frontier) -> str:
    """A provider's result in a few sentences."""
    pages = [result for result in front.results if not result.is_control]
    if (pick := front.pick) and (spending := pick.spending):
        about = "" if spending.text_measured and spending.basis != "estimate" else "about "
        return (
            f"{front.title}: the best choice is {pick.name}. It read every needle ({pick.needles.total}) and saves "
            f"{about}{spending.saving:.0%} of the text's tokens. It could still get up to "
            f"{percent(pick.needles.silent_wrong_bound)} of needles wrong."
        )
    if not pages:
        return f"{front.title}: there is nothing to choose from, as only plain text was sent."
    statuses = [result.decision.status for result in pages]
    names = {"accepted": "accepted but missing some needles", "rejected": "rejected", "undecided": "undecided"}
    counts = ", ".join(f"{statuses.count(status)} {name}" for status, name in names.items() if status in statuses)
    verdict = "was shown to be good enough" if "undecided" in statuses else "was good enough"
    return f"{front.title}: no configuration {verdict} to replace the text ({counts}).{_nearest(pages)}"


def _nearest(pages: Sequence[Result]) -> str:
    """The configuration that read the most, the safer and then the cheaper among equals, and what it lacked."""

    def merit(result: Result) -> tuple[int, int, float]:
        return result.needles.correct, -result.needles.silent_wrong, result.spending.saving if result.spending else 0

    best = max(pages, key=merit)
    if not best.needles.correct:
        return " None read a needle."
    spending, decision = best.spending, best.decision
    saved = f" for about {spending.saving:.0%} fewer tokens" if spending and spending.saving > 0 else ""
    read = f"{best.needles.correct} of {best.needles.total}{saved}"
    return f" {best.name} read the most needles, {read}. It is {decision.status}: {decision.reason}."


def route_conclusion(route: Route) -> str:
    if doubts := route.doubts:
        return f"{route.result.name}: the route is not proven: {'; '.join(doubts)}."
    return f"{route.result.name}: the route is proven: it was compressed, and read as much as the direct route."


def as_json(run: Run, cut: str | None = None) -> dict[str, Any]:
    found = results(run, cut)
    fronts = frontiers(found)
    return {
        "configurations": {result.name: _result_json(result) for result in found},
        "frontiers": [
            {
                "provider": front.provider,
                "reader": front.reader,
                "source": front.source,
                "cost_in": front.unit,
                "pareto": [result.name for result in front.pareto],
                "pick": front.pick and front.pick.name,
                "conclusion": conclusion(front),
            }
            for front in fronts
        ],
        "routes": {
            route.result.name: {
                "direct": route.direct and route.direct.name,
                "compressed": route.compressed,
                "median_saving": route.median_saving,
                "proven": not route.doubts,
                "conclusion": route_conclusion(route),
            }
            for route in routes(found)
        },
        "caveat": OCR_CAVEAT if any(front.reader == "ocr" for front in fronts) else None,
    }


def write_jsonl(run: Run, path: Path, cut: str | None = None) -> None:
    """A line for each question, with the raw answer."""
    lines = [json.dumps(read.to_dict()) + "\n" for read in reads(run, cut)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(lines), encoding="utf-8")


def _reads(fronts: Sequence[Frontier]) -> Iterator[Block]:
    yield Heading("Reads")
    rows: list[list[str]] = []
    for front in fronts:
        pareto = {result.name for result in front.pareto}
        for result in front.results:
            name, bound = result.name + (" *" if result.name in pareto else ""), result.needles.silent_wrong_bound
            decision = "BEST" if result is front.pick else result.decision.status
            rows += _counts(name, result, UNKNOWN if bound is None else f"{bound:.1%}", decision)
    yield Table(["configuration", *_COUNTS, "risk", "decision"], rows)
    yield Paragraph(
        "A needle is an id or a name, to be read exactly; a fact is one word of a plain sentence. abstained: the "
        "reader said that it could not read it. wrong: it gave a wrong answer with no warning. n/a: it gave no answer. "
        "risk: the highest share of wrong needles that these counts leave plausible (95%). control: the text itself "
        "was sent. *: on the frontier, as no other from its provider reads as much for less, or more for the same.",
        "quiet",
    )
    if reasons := [_why(each) for front in fronts for each in front.results if each.partial or not each.is_control]:
        yield Bullets(reasons)


def _counts(name: str, result: Result, *more: str) -> list[list[str]]:
    """A row for the needles, which ends in `more`, and one for the facts."""

    def counts(kind: Reads) -> Iterator[str]:
        return map(str, (kind.correct, kind.abstained, kind.silent_wrong, kind.no_answer))

    return [[name, "needles", *counts(result.needles), *more], ["", "facts", *counts(result.gist), *[""] * len(more)]]


def _why(result: Result) -> str:
    needles, decision = result.needles, result.decision
    text = f"{result.name}{'' if result.is_control else f' is {decision.status}'}: {decision.reason}."
    if 0 < len(missed := _facts_missed(result)) <= _MISREADS_SHOWN:  # So few words that one may have decided.
        words = ", ".join(word if times == 1 else f"{word} ×{times}" for word, times in missed.most_common())
        text += f" Facts missed: {words}."
    if needles.predicted or needles.distractor:
        text += (
            f" Of the wrong needles, {needles.predicted} differed only in look-alike characters, and "
            f"{needles.distractor} matched the planted near miss."
        )
    if result.partial and needles.answered:
        cause = ", as it was stopped at its first wrong one" if result.stopped else ""
        text += f" It answered only {needles.answered} of {needles.total} needles{cause}."
    return text


def _facts_missed(result: Result) -> Counter[str]:
    missed = (read for read in result.reads if read.outcome in ("abstained", "silent_wrong"))
    return Counter(read.expected for read in missed if read.task.data["kind"] == "gist" and read.expected)


def _cost(found: Sequence[Result]) -> Iterator[Block]:
    if spendings := {result.name: result.spending for result in found if result.spending}:
        yield Heading("Cost")
        yield from density_cost.table(spendings)


def _routes(found: Sequence[Route]) -> Iterator[Block]:
    rows: list[list[str]] = []
    for route in found:
        result, direct = route.result, route.direct
        compressed = f"{route.compressed}/{result.needles.answered + result.gist.answered}"
        rows += _counts(result.name, result, compressed, percent(route.median_saving))
        if direct:
            rows += _counts(f"direct: {direct.name}", direct, UNKNOWN, UNKNOWN)
    if rows:
        yield Heading("Through OmniRoute")
        yield Table(["route", *_COUNTS, "compressed", "median saving"], rows)


def _misreads(found: Sequence[Result]) -> Iterator[Block]:
    if rows := [_misread(read) for result in found for read in result.misreads[:_MISREADS_SHOWN]]:
        yield Heading(MISREADS_TITLE)
        yield Table(["configuration", "on the page", "answered", "misread"], rows)
    if more := sum(len(result.misreads) for result in found) - len(rows):
        yield Paragraph(f"And {more} more; `critlab density --from-run RUN --jsonl FILE` writes them all.", "quiet")


def _misread(read: Read) -> list[str]:
    text = " ".join(read.attempt.answer.text.split())
    glyphs = " ".join(f"{there or '∅'}→{seen or '∅'}" for _, there, seen in read.misread_glyphs) or UNKNOWN
    return [
        read.arm.name,
        read.expected or UNKNOWN,
        text if len(text) <= _ANSWER_SHOWN else text[:_ANSWER_SHOWN] + "…",
        glyphs + (" (the planted near miss)" if "distractor" in read.flags else ""),
    ]


def _provenance(found: Sequence[Result]) -> Iterator[Block]:
    ways: dict[str, list[str]] = {}
    for result in found:
        ways.setdefault(result.arm.facets.get("obtained", "not recorded"), []).append(result.name)
    yield Heading("How the answers were obtained")
    everyone = max(ways, key=lambda way: len(ways[way]))
    rest = [f"{', '.join(names)}: {way}." for way, names in ways.items() if way != everyone]
    yield Bullets([*rest, f"{'The others' if rest else 'All'}: {everyone}."])


def _result_json(result: Result) -> dict[str, Any]:
    needles = result.needles
    return {
        **result.arm.facets,
        "needles": asdict(needles),
        "gist": asdict(result.gist),
        "control_gist": result.control_gist and asdict(result.control_gist),
        "gist_change": result.gist_change and asdict(result.gist_change),
        "accuracy": needles.accuracy,
        "partial": result.partial,
        "silent_wrong_bound": needles.silent_wrong_bound,
        "cost": result.spending and result.spending.to_dict(),
        "gate": result.decision.status,
        "reason": result.decision.reason,
    }
