"""Finds each claim's figure, and says what is wrong with it.

A finding's `fault` is one of these:

- `value`: 32/36 for 33/36, or 91.6% for 91.67%.
- `denominator`: 33/37 or 11/12 for 33/36.
- `cut`: a figure from another cut, or text that names the wrong cut.
- `kind`: an estimated cost presented as measured, or the reverse, or an estimate that is not called one.
- `arm`: a table's label that names a different arm from its mark.
- `verdict`: a stored verdict that its stored grader no longer gives.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal

import regex

from critlab.errors import InputError
from critlab.files.text import MEGABYTE, read_text
from critlab.reports.claims import wording
from critlab.reports.claims.calibrations import AGREEMENTS
from critlab.reports.claims.marks import Mark, read_marks
from critlab.reports.claims.numbers import point_of
from critlab.reports.claims.page import Page, Span
from critlab.reports.claims.quantities import QUANTITIES
from critlab.reports.claims.scope import Figures, Scope
from critlab.reports.claims.sources import Regrading, Sources
from critlab.reports.claims.values import Edit, Match, Style, Unknown, Value

Fault = Literal["value", "denominator", "cut", "kind", "arm", "verdict"]

_LARGEST_DOCUMENT = 10 * MEGABYTE
_LONGEST_FIGURE = 200
# A unit may stand between a figure and its mark, as in "+23.1 percentage points".
_UNIT = re.compile(r"[\s%×)\]]*(?:[^\W\d]+[\s)\]]*){0,2}+")


@dataclass(frozen=True)
class Finding:
    line: int
    fault: Fault
    claim: str
    message: str
    shown: str | None = None
    right: str | None = None
    edits: Sequence[Edit] = field(default=(), repr=False)
    """What mends it; nothing where only the author can."""


@dataclass(frozen=True)
class Checked:
    path: Path
    source: str = field(repr=False)
    claims: int
    findings: list[Finding]
    regradings: list[Regrading]


def check(paths: Sequence[Path], runs: Sequence[Path] = ()) -> list[Checked]:
    """Recompute every claim of some documents: from the runs that they name, or all from `runs`."""
    sources = Sources()
    pages = (Page(path, read_text(path, limit=_LARGEST_DOCUMENT)) for path in dict.fromkeys(paths))
    return [_Checker(page, sources, runs).check() for page in pages]


class _Checker:
    def __init__(self, page: Page, sources: Sources, runs: Sequence[Path]) -> None:
        self.page, self.sources, self.runs = page, sources, runs
        self.style = Style(point_of(page.prose), spanish=".es" in page.path.suffixes)
        self.regradings: dict[tuple[str, str], Regrading] = {}
        self.true_labels: set[Span] = set()

    def check(self) -> Checked:
        page, marks = self.page, read_marks(self.page, QUANTITIES | AGREEMENTS)
        if not marks:
            raise InputError(
                f"{page.path} has no claims, so nothing in it is checked. Name its run with <!-- claims run=FOLDER --> "
                "and follow a figure with <!-- claim ARM QUANTITY -->."
            )
        findings: list[Finding] = []
        for mark in marks:
            try:
                of_calibration = AGREEMENTS.keys() & mark.reference.quantities
                findings += self._check_calibration(mark) if of_calibration else self._check(mark)
            except InputError as error:
                raise page.error(mark.span.end, str(error)) from None
        # A word that is right for one figure can't be rewritten for another.
        findings = [
            replace(finding, edits=()) if any(edit.span in self.true_labels for edit in finding.edits) else finding
            for finding in findings
        ]
        claims = sum(len(mark.reference.quantities) for mark in marks)
        return Checked(page.path, page.source, claims, findings, list(self.regradings.values()))

    def _check(self, mark: Mark) -> Iterator[Finding]:
        reference = mark.reference
        files = {key: str(self._beside(name)) for key, name in reference.settings.items() if key in ("labels", "base")}
        scope = Scope(self._figures(reference.settings), reference.arm, reference.settings | files)
        for narrowing in (narrowings := sorted({"task", "round", "slice"} & scope.settings.keys())):
            if wide := [name for name in reference.quantities if narrowing not in QUANTITIES[name].takes]:
                raise InputError(f"{wide[0]} can't be narrowed with {narrowing}=: leave that out.")
        if len(narrowings) > 1:
            raise InputError(f"a claim can't be narrowed with both {narrowings[0]}= and {narrowings[1]}=: keep one.")
        line = self.page.line(mark.span.end)
        regradings = self.sources.regrade(scope.figures)
        if "base" in files:
            regradings += self.sources.regrade(self.sources.figures([Path(files["base"])], None, None))
        yield from self._stale(line, regradings)
        values = [QUANTITIES[name].compute(scope) for name in reference.quantities]
        found = [
            finding
            for name, value, (span, match) in zip(reference.quantities, values, self._find(mark, values), strict=True)
            for finding in self._findings(line, scope, name, value, span, match)
        ]
        found += self._wrong_arm(line, mark, scope)
        # Figures that rest on doubtful verdicts are not written into anyone's document.
        doubtful = any(regrading.stale for regrading in regradings)
        yield from (replace(finding, edits=()) if doubtful else finding for finding in found)

    def _check_calibration(self, mark: Mark) -> Iterator[Finding]:
        names, file = mark.reference.quantities, mark.reference.settings.get("calibration")
        if of_runs := [name for name in names if name not in AGREEMENTS]:
            raise InputError(f"{of_runs[0]} is a run's quantity, and the rest a calibration's: give it its own mark.")
        if file is None:
            raise InputError(f"{names[0]} needs calibration=FILE, a file that `critlab calibrate --out` wrote.")
        values = [AGREEMENTS[name].compute(self.sources.calibration(self._beside(file))) for name in names]
        for name, value, (span, match) in zip(names, values, self._find(mark, values), strict=True):
            yield from self._wrong_value(self.page.line(mark.span.end), name, value, span, match)

    def _figures(self, settings: dict[str, str]) -> Figures:
        if not self.runs and "run" not in settings:
            raise InputError("this claim names no run: put <!-- claims run=FOLDER --> above it, or give --run.")
        paths = self.runs or [self._beside(name) for name in settings["run"].split("+")]
        return self.sources.figures(paths, settings.get("cut"), settings.get("baseline"))

    def _beside(self, name: str) -> Path:
        return Path(os.path.normpath(self.page.path.parent / name))

    def _stale(self, line: int, regradings: Sequence[Regrading]) -> Iterator[Finding]:
        for each in regradings:
            if (each.run, each.cut) not in self.regradings and each.stale:
                more = f", and {len(each.stale) - 1:,} more differ" if len(each.stale) > 1 else ""
                message = f"{each.stale[0]}{more}. Restore the run, or make a new cut with `critlab regrade`."
                yield Finding(line, "verdict", f"{each.run}, cut {each.cut}", message)
            self.regradings[each.run, each.cut] = each

    def _find(self, mark: Mark, values: Sequence[Value]) -> list[tuple[Span, Match | None]]:
        """Each value's figure, from the last back. No match means a blank, to be filled in."""
        prose, (start, end) = self.page.prose, mark.span
        if mark.is_cell and len(values) == 1 and self.page.words(mark.span) in ("", "–", "—", "-"):
            return [(self._blank_cell(mark.span), None)]
        found: list[tuple[Span, Match | None]] = []
        for value in reversed(values):
            last = _last_figure(value, prose, Span(max(start, end - _LONGEST_FIGURE), end))
            if not last or not (found or mark.is_cell or _UNIT.fullmatch(prose, last.end(), end)):
                where = "this cell" if mark.is_cell else "the text just before this mark"
                raise InputError(
                    f"{where} holds no figure such as {value.write(self.style)}: write one, or ? for --fix to fill in."
                )
            found.insert(0, (Span(*last.span()), None if last["blank"] else last))
            end = last.start()
        if mark.is_cell and sum(map(str.isdigit, prose[start : mark.span.end])) > sum(
            sum(map(str.isdigit, prose[span.start : span.end])) for span, _ in found
        ):
            raise InputError("this cell holds a figure that the mark doesn't name: join quantities, as in passed+rate.")
        return found

    def _blank_cell(self, cell: Span) -> Span:
        text = self.page.source[cell.start : cell.end]
        if not text:
            raise InputError("this row lacks a cell: add it, with ? for --fix to fill in.")
        start = cell.start + (len(text) - len(text.lstrip()) if text.strip() else 1)
        return Span(start, start + len(text.strip()))

    def _findings(
        self, line: int, scope: Scope, name: str, value: Value, figure: Span, match: Match | None
    ) -> Iterator[Finding]:
        claim = " ".join(filter(None, (scope.arm_name, name)))
        yield from self._wrong_value(line, claim, value, figure, match, partial(self._diagnose, scope, name))
        if not isinstance(value, Unknown):
            yield from self._wrong_kind(line, claim, figure, QUANTITIES[name].kind(scope))
        if name != "cut":
            yield from self._wrong_cut(line, claim, figure, scope)

    def _wrong_value(
        self,
        line: int,
        claim: str,
        value: Value,
        figure: Span,
        match: Match | None,
        diagnose: Callable[[Match, Sequence[Edit]], tuple[Fault, str]] | None = None,
    ) -> Iterator[Finding]:
        shown = self.page.words(figure)
        if match is None:
            edits = [] if isinstance(value, Unknown) and shown != "?" else [Edit(figure, value.write(self.style))]
        else:
            edits = value.corrections(match, self.style)
        if edits:
            right = " ".join(edited(self.page.prose, edits, figure).split())
            fault, cause = diagnose(match, edits) if diagnose and match else ("value", "")
            message = f"it is {right}, not {shown}{cause}." if match else f"it is {right}, and is not filled in."
            written = [Edit(self.page.as_written(edit.span), edit.text) for edit in edits]
            yield Finding(line, fault, claim, message, shown, right, written)

    def _diagnose(self, scope: Scope, name: str, match: Match, edits: Sequence[Edit]) -> tuple[Fault, str]:
        """What a wrong figure is, if it is some other true figure."""
        kind, _, measure = name.partition(".")
        other = {"modelled": "observed", "observed": "modelled"}.get(kind)
        if other and self._holds(scope, f"{other}.{measure}", match):
            return "kind", f", which is the {other} figure"
        for cut in scope.figures.runs[0].cuts:
            if self._holds(replace(scope, figures=self._figures({**scope.settings, "cut": cut.name})), name, match):
                return (
                    "cut",
                    f", which is the figure under cut {cut.name}; the claim cites {scope.summary.cuts[0].name}",
                )
        if match.groupdict().get("total") and any(edit.span == match.span("total_digits") for edit in edits):
            return "denominator", ": the denominator differs"
        return "value", ""

    def _holds(self, scope: Scope, name: str, match: Match) -> bool:
        try:
            value = QUANTITIES[name].compute(scope)
        except InputError:
            return False
        return _compiled(value.pattern) is match.re and not value.corrections(match, self.style)

    def _wrong_kind(self, line: int, claim: str, figure: Span, kind: wording.Kind | None) -> Iterator[Finding]:
        label = kind and wording.kind_label(self.page, figure)
        if kind == "modelled" and not label:
            message = "this figure is modelled, and nothing near it tells the reader: call it modelled or estimated."
            yield Finding(line, "kind", claim, message, right=kind)
        elif label and label.says == kind:
            self.true_labels.add(label.span)
        elif kind and label:
            word = self.page.words(label.span)
            message = f"this figure is {kind}, and line {self.page.line(label.span.start)} calls it {word!r}."
            yield Finding(line, "kind", claim, message, word, kind, [Edit(label.span, wording.relabelled(word, kind))])

    def _wrong_cut(self, line: int, claim: str, figure: Span, scope: Scope) -> Iterator[Finding]:
        cited = scope.summary.cuts[0].name
        label = wording.cut_label(self.page, figure, [cut.name for cut in scope.figures.runs[0].cuts])
        if label and label.says == cited:
            self.true_labels.add(label.span)
        elif label:
            message = f"the claim cites cut {cited}, and line {self.page.line(label.span.start)} says {label.says}."
            yield Finding(line, "cut", claim, message, label.says, cited, [Edit(label.span, cited)])

    def _wrong_arm(self, line: int, mark: Mark, scope: Scope) -> Iterator[Finding]:
        named = [label for label in mark.labels if label in scope.summary.arms]
        if named and scope.arm_name and scope.arm_name not in named:
            message = f"the table gives this figure to {named[0]}: mend its label, or the mark."
            yield Finding(line, "arm", f"{scope.arm_name} {mark.reference.quantities[0]}", message, named[0])


def _last_figure(value: Value, prose: str, within: Span) -> Match | None:
    """The longest of those that end last: in "5 in 33/36" the figure is not "5 in 33"."""
    # The stubs leave one of this method's arguments untyped.
    found = _compiled(value.pattern).finditer(prose, *within, overlapped=True)  # pyright: ignore[reportUnknownMemberType]
    return max(found, key=lambda match: (match.end(), -match.start()), default=None)


@lru_cache
def _compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(rf"(?P<blank>(?<!\w)\?)|{pattern}", regex.IGNORECASE)


def edited(text: str, edits: Sequence[Edit], within: Span | None = None) -> str:
    """The text, or a part of it, with the edits made. One that overlaps an earlier one is left out."""
    position, end = within or (0, len(text))
    parts: list[str] = []
    for edit in sorted(set(edits)):
        if edit.span.start >= position:
            parts += [text[position : edit.span.start], edit.text]
            position = edit.span.end
    return "".join(parts) + text[position:end]
