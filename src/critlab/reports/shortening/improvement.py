"""An improvement's result. It is the `ReportSection` of the run on the held-out tasks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, get_args

from critlab.reports import run as run_report
from critlab.reports.decisions.findings import tally_json
from critlab.reports.document import Block, Effect, Heading, Paragraph, Table, Tone
from critlab.reports.figures import counted, number, passes, signed_points, spanned
from critlab.reports.marked_files import Mark, marked_files
from critlab.reports.shortening import chart
from critlab.results.run import Run
from critlab.results.summary import summarise
from critlab.stats.margins import gate_of
from critlab.studies.improvement.result import KIND, Candidate, CutRule, ImprovementResult, result_of
from critlab.studies.improvement.search import ORIGINAL, SHORTER, Fate

if TYPE_CHECKING:
    from critlab.reports.claims.scope import Quantity, Scope
    from critlab.reports.html.parts import Chart, Section

_ORDER: tuple[Fate, ...] = get_args(Fate)
_TONES: dict[Fate, Tone] = {"cut": "bad", "kept": "good", "untested": "quiet"}


def blocks(run: Run, cut: str | None) -> list[Block]:
    candidate = Candidate.of(run)
    result = result_of(run, cut, candidate)
    marks = (Mark(d.rule, d.fate, f"{d.why}; {number(d.rule.tokens)} tokens", _TONES[d.fate]) for d in result.decisions)
    return [
        *conclusion(result),
        *_what_is_open(result, candidate.margin),
        *decisions(result, marked_files(candidate.original, marks)),
        *_by_rule(result),
        *run_report.arms(summarise([run], cut)),
    ]


def conclusion(result: ImprovementResult) -> Iterator[Block]:
    yield Heading("Conclusion")
    yield Paragraph(result.sentence, "strong")
    if result.run:
        fates, (before, after) = Counter(decision.fate for decision in result.decisions), result.tokens
        yield Paragraph(
            f"The shorter guidance lacks {fates['cut']} of {counted(fates.total(), 'rule')}: about {after:,} tokens "
            f"in place of {before:,}. The result holds for these tasks and this model."
        )
    if result.trials_needed:
        yield Paragraph(f"At these rates, about {result.trials_needed:,} trials of each task (-n) would decide it.")
    yield from (Paragraph(text, "warning") for text in result.warnings)


def _what_is_open(result: ImprovementResult, margin: float) -> Iterator[Block]:
    unproved = sum(gate_of(rule.interval, margin) != "not_worse" for rule in result.by_rule)
    if result.proved and unproved:
        yield Paragraph(
            f"What is proved is the mean over all the held-out tasks. For {unproved} of "
            f"{counted(len(result.by_rule), 'cut rule')}, a loss of more than {100 * margin:g} points on the rule's "
            "own tasks is not ruled out."
        )


def _by_rule(result: ImprovementResult) -> Iterator[Block]:
    ranked = sorted(result.by_rule, key=lambda rule: rule.interval or (-1.0, 1.0))
    rows = [
        (rule.id, passes(rule.original), passes(rule.shorter), signed_points(rule.difference), spanned(rule.interval))
        for rule in ranked
    ]
    yield Heading("The held-out tasks, by cut rule")
    whole = ("the whole file", "", "", signed_points(result.difference), spanned(result.interval))
    effects = [Effect(SHORTER, result.gate, result.difference, result.interval)]
    yield Table(("tasks of", ORIGINAL, SHORTER, "difference", "95% interval"), [whole, *rows], effects)


def decisions(result: ImprovementResult, files: Iterable[Block] = ()) -> Iterator[Block]:
    yield Heading("What the search made of each rule")
    yield from files
    ranked = sorted(result.decisions, key=lambda decision: _ORDER.index(decision.fate))
    yield Table(
        ("rule", "tokens", "decision"), [(d.rule.id, number(d.rule.tokens), f"{d.fate}: {d.why}") for d in ranked]
    )
    yield Paragraph("These decisions chose what to test, and prove nothing. Only the held-out figure does.", "quiet")


def as_json(run: Run, cut: str | None) -> dict[str, Any]:
    return result_json(result_of(run, cut))


def result_json(result: ImprovementResult) -> dict[str, Any]:
    names = ("proved", "gate", "sentence", "held_out", "difference", "interval", "trials_needed", "saving", "warnings")
    return {name: getattr(result, name) for name in names} | {
        "tokens": dict(zip((ORIGINAL, SHORTER), result.tokens, strict=True)),
        "rules": [asdict(each.rule) | {"fate": each.fate, "why": each.why} for each in result.decisions],
        "by_rule": list(map(_cut_rule_json, result.by_rule)),
    }


def _cut_rule_json(rule: CutRule) -> dict[str, Any]:
    return vars(rule) | {ORIGINAL: tally_json(rule.original), SHORTER: tally_json(rule.shorter)}


def illustrate(run: Run, cut: str | None, sections: list[Section]) -> tuple[Chart, list[Section]]:
    return chart.of_effects(sections, "On the held-out tasks", "the original", Candidate.of(run).margin), sections


def quantities() -> dict[str, Quantity]:
    from critlab.errors import InputError
    from critlab.reports.claims.scope import Quantity, known
    from critlab.reports.claims.values import Word

    def result(scope: Scope) -> ImprovementResult:
        if (run := scope.summary.runs[0]).about.notes.get("kind") != KIND:
            raise InputError(f"{run.label} is not the folder of a `critlab improve`.")
        return result_of(run, scope.figures.cut)

    return {
        "tokens_saved": Quantity("improve: the share of the guidance cut", lambda s: known(result(s).saving, "rate")),
        "rules_cut": Quantity(
            "improve: how many", lambda s: known(sum(each.fate == "cut" for each in result(s).decisions), "count")
        ),
        "proof": Quantity(
            "improve: proved or unproved",
            lambda s: Word("proved" if result(s).proved else "unproved", (("proved",), ("unproved",))),
        ),
    }
