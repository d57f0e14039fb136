"""The grid and every answer behind it, as data that the page's script draws a screenful at a time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import urlencode

from markupsafe import Markup

from critlab.core.answer import ToolEvent
from critlab.core.outputs import output_text
from critlab.core.shared_drafts import STARTED_FROM
from critlab.core.snapshot import Snapshot
from critlab.grading.command import is_output
from critlab.grading.flips import Flip
from critlab.grading.panel import stored_panels
from critlab.judges.exact_read import ExactRead
from critlab.reports.document import Place, printable
from critlab.reports.figures import dollars
from critlab.reports.html.grading import graded, scopes_of
from critlab.reports.html.payload import cut_short, embedded, note
from critlab.reports.html.revisions import revisions
from critlab.results.drafts import drafts_of
from critlab.results.mechanism import Finding, audit_run
from critlab.results.pooling import task_labels
from critlab.results.run import Run
from critlab.results.summary import Summary, describe_model
from critlab.store.records import Attempt, TaskRecord

_MOST_TOOL_CALLS = 50


class Regrading(NamedTuple):
    """The verdicts of one run that changed from one cut to the next."""

    run: int
    before: str
    after: str
    flips: Sequence[Flip]


@dataclass(slots=True)
class _Cell:
    """One task in one arm. An outcome is its initial: pass, fail, abstained or n/a."""

    trials: str = ""
    repairs: str = ""
    traits: set[str] = field(default_factory=set[str])
    """What the grid's filter can find in it."""

    def add(self, attempt: Attempt, traits: Sequence[str]) -> None:
        verdict = attempt.verdict
        letter = "n" if verdict is None else "a" if verdict.reason == "abstained" else verdict.outcome[0]
        if not attempt.repair:
            self.trials += letter
        elif "repaired" in traits:
            self.repairs += letter
        self.traits.update(traits)

    @property
    def last_failed(self) -> bool:
        return self.trials.endswith(("f", "a"))


class Answers:
    """A row of the grid for each task, and beside it that task's answers, which are parsed only when asked for."""

    def __init__(self, summary: Summary, cut: str | None) -> None:
        self._arms = {name: index for index, name in enumerate(summary.arms)}
        self._baseline = self._arms[summary.baseline]
        self._labels = task_labels(summary.runs)
        self._tasks: dict[str, TaskRecord] = {}
        self._cells: dict[str, list[_Cell]] = {}
        self._attempts: dict[str, list[str]] = {}
        self._expected: dict[str, str] = {}
        self.has_drafts = False
        self.regradings = [
            Regrading(number, before, after, run.flips(before, after))
            for number, run in enumerate(summary.runs)
            for before, after in pairwise(each.name for each in run.cuts)
        ]
        for number, run in enumerate(summary.runs):
            for task in run.tasks:
                self._tasks.setdefault(self._labels[number][task.id], task)
            self._take(run, number, cut)

    def grid(self, legend: Mapping[str, str]) -> Markup:
        rows = [
            [printable(name), [[cell.trials, cell.repairs, *sorted(cell.traits)] for cell in self._cells[name]]]
            for name in self._answered()
        ]
        arms, words = [*map(printable, self._arms)], [printable(legend.get(arm, "")) for arm in self._arms]
        return Markup(embedded({"arms": arms, "baseline": self._baseline, "legend": words, "rows": rows}))

    def lines(self) -> Iterator[Markup]:
        """A line for each row of the grid: the task and, after a tab, its answers. A search reads only the first."""
        for name in self._answered():
            task = self._tasks[name]
            about = {"prompt": task.prompt, "clue": task.clue, "expected": self._expected.get(name)}
            about["history"] = "\n".join(f"{turn['role']}: {output_text(turn['content'])}" for turn in task.history)
            about["tags"] = ", ".join(f"{tag}: {value}" for tag, value in task.tags.items())
            shown = {key: printable(cut_short(text)) for key, text in about.items() if text}
            yield Markup(f"{embedded(shown)}\t[{','.join(self._attempts[name])}]")

    def link(self, place: Place, run: int = 0) -> str:
        """The address, within the page, that opens one answer."""
        task, arm = printable(self._labels[run][place.task]), printable(place.arm)
        asked = {"task": task, "arm": arm, "trial": place.trial, "repair": int(place.repair), "run": run}
        return f"#{urlencode({key: value for key, value in asked.items() if value != 0})}"

    def _answered(self) -> list[str]:
        return [name for name in self._tasks if name in self._attempts]

    def _take(self, run: Run, number: int, cut: str | None) -> None:
        judges, panels, audit = run.judges(cut), stored_panels(run.cut(cut)), audit_run(run, cut)
        findings = {_key(finding): finding for finding in audit.findings} if audit else {}
        regraded = self._regraded(number)
        scopes: dict[str, dict[str, str]] = {}
        for attempt in run.attempts(cut):
            task, answer, finding = attempt.task, attempt.answer, findings.get(_key(attempt))
            name, arm, judge = self._labels[number][task], self._arms[attempt.arm], judges.get(task)
            if task not in scopes:
                scopes[task] = scopes_of(panels.get(task))
            expected = panels[task].expected if task in panels else None
            self._expected[name] = judge.expected if isinstance(judge, ExactRead) else output_text(expected)
            drafts = drafts_of(attempt, judge, expected)
            self.has_drafts |= bool(drafts)
            cell = self._cells.setdefault(name, [_Cell() for _ in self._arms])[arm]
            doubts, changed = [*_doubts(finding)], regraded.get(_key(attempt), [])
            has = {
                "repaired": attempt.repair and cell.last_failed,
                "revised": len(drafts) > 1,
                "regraded": changed,
                "doubted": doubts,
            }
            traits = [trait for trait, holds in has.items() if holds]
            cell.add(attempt, traits)
            shown = {
                **graded(answer, attempt.verdict, scopes[task]),
                **revisions(answer, drafts, scopes[task]),
                "run": number,
                "trial": attempt.trial,
                "repair": attempt.repair,
                "traits": traits,
                "facts": _facts(attempt, run.label if len(self._labels) > 1 else None),
                "warnings": [*map(note, (*doubts, *answer.warnings))],
                "notes": [*map(note, (*changed, *_guidance_read(finding), *_left_unsaid(attempt)))],
                "tools": _tool_calls(answer.tool_events or ()),
            }
            self._attempts.setdefault(name, []).append(embedded({k: v for k, v in shown.items() if v} | {"arm": arm}))

    def _regraded(self, run: int) -> Mapping[tuple[str, str, int, bool], list[str]]:
        told = defaultdict[tuple[str, str, int, bool], list[str]](list)
        for each in self.regradings:
            for flip in each.flips if each.run == run else ():
                change = f"{flip.before.outcome} → {flip.after.outcome}, {flip.why}"
                told[_key(flip)].append(f"From the grading {each.before} to {each.after}: {change}")
        return told


def _key(place: Place) -> tuple[str, str, int, bool]:
    return place.task, place.arm, place.trial, bool(place.repair)


def _facts(attempt: Attempt, origin: str | None) -> str:
    answer, usage = attempt.answer, attempt.answer.usage
    facts = [
        origin,
        answer.model and describe_model(answer.model, answer.effort),
        answer.seconds is not None and f"{answer.seconds:,.1f} s",
        usage and f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out",
        answer.cost and dollars(answer.cost),
        attempt.verdict is not None and attempt.verdict.model and f"graded by {attempt.verdict.model}",
    ]
    return printable(" · ".join(fact for fact in facts if isinstance(fact, str)))


def _left_unsaid(attempt: Attempt) -> Iterator[str]:
    """Why something that a reader would look for is not there."""
    answer, checks = attempt.answer, () if attempt.verdict is None else attempt.verdict.failed_checks
    match answer.details.get(STARTED_FROM):
        case {"arm": str(arm)}:
            yield f"Its first draft is the answer of {arm}. The time and tokens above are only what it added."
        case _:
            pass
    exported = isinstance(answer.starting_files, Snapshot) and not answer.starting_files.whole
    if exported and any(is_output(check) and not check.evidence for check in checks):
        yield "An export leaves out what the grader's command printed, since that can quote hidden tests."


def _tool_calls(events: Sequence[ToolEvent]) -> list[str]:
    more = len(events) - _MOST_TOOL_CALLS
    return [*(note(_tool_call(event)) for event in events[:_MOST_TOOL_CALLS]), *[f"… and {more:,} more"] * (more > 0)]


def _tool_call(event: ToolEvent) -> str:
    given = event.target or output_text(event.arguments)
    result = "" if event.result is None else f"\n  → {output_text(event.result)}"
    return f"{event.tool}: {given}{' (failed)' * (event.status == 'failed')}{result}"


def _doubts(finding: Finding | None) -> Iterator[str]:
    if finding and finding.lucky_pass:
        yield "It passed without reading the guidance."
    if finding and finding.contaminated:
        yield f"It may have had help: it looked for {', '.join(finding.contact.reached_for + finding.contact.outside)}."


def _guidance_read(finding: Finding | None) -> Iterator[str]:
    if finding and (opened := finding.contact.read + finding.contact.requested):
        yield f"It read {', '.join(opened)}."
