"""The grid and every answer behind it, as data that the page's script draws a screenful at a time."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from markupsafe import Markup

from critlab.core.answer import ToolEvent
from critlab.core.outputs import output_text
from critlab.core.verdict import Judge, Verdict
from critlab.judges.exact_read import ExactRead
from critlab.judges.text.fences import with_line_feeds
from critlab.reports.document import printable
from critlab.reports.figures import dollars, percent
from critlab.reports.html.editing import commands_of, diff_of
from critlab.reports.html.marking import Stretch, changes, with_evidence
from critlab.results.drafts import Draft, drafts_of
from critlab.results.mechanism import Finding, audit_run
from critlab.results.pooling import task_labels
from critlab.results.run import Run
from critlab.results.summary import UNGRADED, Summary, describe_model
from critlab.store.records import Attempt, TaskRecord

Json = dict[str, Any]

_LONGEST_TEXT = 50_000
_LONGEST_NOTE = 2_000
_MOST_TOOL_CALLS = 50


class Answers:
    """A row of the grid for each task, and beside it that task's answers, which are parsed only when asked for."""

    def __init__(self, summary: Summary, cut: str | None) -> None:
        self._arms = {name: index for index, name in enumerate(summary.arms)}
        self._tasks: dict[str, TaskRecord] = {}
        self._outcomes: dict[str, list[list[str]]] = {}
        self._attempts: dict[str, list[str]] = {}
        self._expected: dict[str, str] = {}
        self.has_drafts = self.has_abstentions = False
        for run, labels in zip(summary.runs, task_labels(summary.runs), strict=True):
            for task in run.tasks:
                self._tasks.setdefault(labels[task.id], task)
            self._take(run, cut, labels, origin=run.label if len(summary.runs) > 1 else None)

    def grid(self, legend: Mapping[str, str]) -> Markup:
        """By task and arm, the initial of how each first attempt ended: pass, fail, abstained or n/a."""
        rows = [[printable(name), list(map("".join, self._outcomes[name]))] for name in self._answered()]
        words = [printable(legend.get(arm, "")) for arm in self._arms]
        return Markup(_json({"arms": list(map(printable, self._arms)), "legend": words, "rows": rows}))

    def lines(self) -> Iterator[Markup]:
        """A line of JSON for each row of the grid."""
        for name in self._answered():
            task = self._tasks[name]
            about = {"prompt": task.prompt, "clue": task.clue, "expected": self._expected.get(name)}
            about["history"] = "\n".join(f"{turn['role']}: {output_text(turn['content'])}" for turn in task.history)
            about["tags"] = ", ".join(f"{tag}: {value}" for tag, value in task.tags.items())
            shown = {key: printable(_cut_short(text)) for key, text in about.items() if text}
            yield Markup(f"[{_json(shown)},{','.join(self._attempts[name])}]")

    def _answered(self) -> list[str]:
        return [name for name in self._tasks if name in self._attempts]

    def _take(self, run: Run, cut: str | None, labels: dict[str, str], origin: str | None) -> None:
        judges, specs, audit = run.judges(cut), run.cut(cut).judges, audit_run(run, cut)
        findings = {(f.task, f.arm, f.trial, f.repair): f for f in audit.findings} if audit else {}
        for attempt in run.attempts(cut):
            name, arm, judge = labels[attempt.task], self._arms[attempt.arm], judges.get(attempt.task)
            expected = specs.get(attempt.task, {}).get("expected_output")
            self._expected[name] = judge.expected if isinstance(judge, ExactRead) else output_text(expected)
            shown: Json = _attempt(attempt, judge, expected, findings.get(attempt.key[:4]), origin) | {"arm": arm}
            self.has_drafts |= "drafts" in shown
            self._attempts.setdefault(name, []).append(_json(shown))
            outcomes = self._outcomes.setdefault(name, [[] for _ in self._arms])
            if not attempt.repair:
                abstained = attempt.verdict is not None and attempt.verdict.reason == "abstained"
                self.has_abstentions |= abstained
                outcomes[arm].append("a" if abstained else shown["outcome"][0])


def _attempt(
    attempt: Attempt, judge: Judge | None, expected: object, finding: Finding | None, origin: str | None
) -> Json:
    answer, usage = attempt.answer, attempt.answer.usage
    facts = [
        origin,
        answer.model and describe_model(answer.model, answer.effort),
        answer.seconds is not None and f"{answer.seconds:,.1f} s",
        usage and f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out",
        answer.cost and dollars(answer.cost),
        attempt.verdict is not None and attempt.verdict.model and f"graded by {attempt.verdict.model}",
    ]
    events, checks = answer.tool_events or (), () if attempt.verdict is None else attempt.verdict.checks
    tools = list(map(_tool_call, events))
    if len(tools) > _MOST_TOOL_CALLS:
        tools[_MOST_TOOL_CALLS:] = [f"… and {len(tools) - _MOST_TOOL_CALLS:,} more"]
    shown = _graded(answer.text, attempt.verdict) | {
        "trial": attempt.trial,
        "repair": attempt.repair,
        "facts": printable(" · ".join(fact for fact in facts if isinstance(fact, str))),
        "notes": [_note(text) for text in (*answer.warnings, *(_mechanism(finding) if finding else ()))],
        "tools": list(map(_note, tools)),
        "diff": _compact(diff_of(answer, checks)),
        "commands": _compact(commands_of(answer, checks)),
        "drafts": list(_drafts(drafts_of(attempt, judge, expected))),
    }
    return {key: value for key, value in shown.items() if value}


def _tool_call(event: ToolEvent) -> str:
    given = event.target or output_text(event.arguments)
    result = "" if event.result is None else f"\n  → {output_text(event.result)}"
    return f"{event.tool}: {given}{' (failed)' * (event.status == 'failed')}{result}"


def _graded(text: str, verdict: Verdict | None) -> Json:
    checks = () if verdict is None else verdict.checks
    stretches = _compact(with_evidence(_cut_short(with_line_feeds(text)), checks))
    if verdict is None:
        return {"outcome": "n/a", "reason": UNGRADED, "text": stretches}
    score = None if verdict.score in (None, 0, 1) else f"score {percent(verdict.score)}"
    grounds = [None if verdict.reason == "unmet" else verdict.reason, score, *verdict.flags]
    return {
        "outcome": verdict.outcome,
        "reason": _note(", ".join(filter(None, grounds))),
        "detail": _note(verdict.detail or ""),
        "checks": [[_note(c.id), c.passed, _note(c.message), _note(c.evidence or ""), c.line] for c in checks],
        "text": stretches,
    }


def _drafts(drafts: Sequence[Draft]) -> Iterator[Json]:
    for index, draft in enumerate(drafts):
        shown = _graded(draft.text, draft.verdict) | {"returned": index == drafts[-1].best}
        if draft.critique is not None:
            shown["critic"] = [draft.critique.outcome, _note(draft.critique.feedback())]
        if index:
            shown["changes"] = _compact(changes(_cut_short(drafts[index - 1].text), _cut_short(draft.text)))
        yield shown


def _mechanism(finding: Finding) -> Iterator[str]:
    contact = finding.contact
    if finding.lucky_pass:
        yield "A lucky pass: it never opened the guidance."
    if opened := contact.read + contact.requested:
        yield f"Opened {', '.join(opened)}."
    if finding.contaminated:
        yield f"Reached for {', '.join(contact.reached_for + contact.outside)}."


def _compact(stretches: Sequence[Stretch]) -> list[str | Stretch]:
    return [stretch if stretch.mark else stretch.text for stretch in stretches]


def _cut_short(text: str, longest: int = _LONGEST_TEXT) -> str:
    if len(text) <= longest:
        return text
    return f"{text[:longest]}\n[… and {len(text) - longest:,} more characters, which `critlab export` writes]"


def _note(text: str) -> str:
    return printable(_cut_short(text, _LONGEST_NOTE))


def _json(data: object) -> str:
    """With no `<`, nothing in it can end the script element that holds it."""
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
