"""Where labels come from: a table that someone filled in, a rubric, or a stored run's verdicts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Literal

from critlab.analysis.label_words import LABEL_COLUMNS, LabelWords, cell_text
from critlab.core.verdict import Judge, Verdict
from critlab.errors import InputError
from critlab.files.tables import Table, read_table
from critlab.results.run import Run
from critlab.studies.calibration import Calibration, Graded, Labelled

_TEXT = ("text", "answer", "response", "output", "completion", "draft", "respuesta", "resposta", "texto")
_PROMPT = ("prompt", "question", "input", "pregunta", "pergunta")
_WHY = ("why", "reason", "note", "notes", "comment")
_UNKNOWN_WORD = "Write pass, fail, answered or abstained, or say what it means with --pass-label or --fail-label."


@dataclass(frozen=True)
class Labels:
    """Labelled texts, and what had to be left out. Iterate over it for the texts."""

    cases: tuple[Labelled, ...]
    notes: tuple[str, ...] = ()
    recorded: Calibration | None = None
    """The verdicts that the file itself holds, if their column was named."""

    def __iter__(self) -> Iterator[Labelled]:
        return iter(self.cases)

    def __len__(self) -> int:
        return len(self.cases)


def read_labels(
    path: str | PathLike[str],
    *,
    text: str | None = None,
    label: str | None = None,
    passing: Sequence[str] = (),
    failing: Sequence[str] = (),
    against: Judge | None = None,
    verdicts: str | None = None,
    abstention: bool = False,
) -> Labels:
    """Read a CSV or JSON lines file of texts and labels. `text` and `label` name columns that go by unusual names.

    `passing` and `failing` add to the words that a label may be. With `against`, that judge's verdicts are the labels.
    `verdicts` names a column of grades that some grader has already given. With `abstention`, a bare true or 1 could
    mean either, so it is read only in a column whose name says which.
    """
    table = read_table(
        Path(path), expect=(*_TEXT, *LABEL_COLUMNS, *_PROMPT, "id", *filter(None, (text, label, verdicts)))
    )
    texts = _column(table, [text] if text else _TEXT, "Name the column of texts with --text-column.")
    fix = "Name the column of labels with --label-column, or let a rubric give them with --against."
    labels = None if against else _column(table, [label] if label else LABEL_COLUMNS, fix)
    said = table.require(verdicts, fix="Give --verdicts one of these.") if verdicts else None
    ids, prompts, whys = table.find("id"), table.find(*_PROMPT), table.find(*_WHY)
    words = LabelWords(table, passing, failing, abstention=abstention, fix=_UNKNOWN_WORD)
    cases: list[Labelled] = []
    recorded: list[Graded] = []
    for row in table.rows:
        if texts not in row.cells:
            raise table.error(row, f"this row has no {texts!r}. Add it, or remove the row.")
        answer = cell_text(row, texts)
        if against:
            outcome, why = _label_of(against.grade(answer))
        else:
            outcome, why = words.meaning(row, str(labels)), cell_text(row, whys)
        if outcome:
            cases.append(
                Labelled(
                    answer, outcome, cell_text(row, ids) or f"line {row.line}", cell_text(row, prompts) or None, why
                )
            )
            if said:
                recorded.append(Graded(cases[-1], words.verdict(row, said)))
    if not cases:
        raise InputError(f"{table.path} has no labelled row. Fill in the column {labels or texts!r}.")
    lacking = "that the rubric could not grade" if against else "with no label"
    notes = [*table.notes, *_left_out(len(table.rows) - len(cases), lacking), *_repeats(cases)]
    return Labels(tuple(cases), tuple(notes), Calibration(tuple(recorded)) if said else None)


def run_labels(run: Run, cut: str | None = None, *, against: Judge | None = None) -> Labels:
    """A run's answers, labelled by a cut's verdicts or by another judge. An n/a answer has no label."""
    prompts = {task.id: task.prompt for task in run.tasks}
    cases: list[Labelled] = []
    ungraded = 0
    for attempt in run.attempts(cut):
        verdict, text = attempt.verdict, attempt.answer.text or ""
        if against and verdict is not None and verdict.outcome != "n/a":
            verdict = against.grade(text)
        outcome, why = _label_of(verdict)
        if outcome:
            name = f"{attempt.task}/{attempt.arm}/{attempt.trial}{'/repair' if attempt.repair else ''}"
            cases.append(Labelled(text, outcome, name, prompts.get(attempt.task) or None, why))
        else:
            ungraded += 1
    if not cases:
        raise InputError(f"{run.label} has no graded answer to calibrate on. Resume it, or retry its n/a attempts.")
    notes = _left_out(ungraded, "that the run did not grade")
    if 1 < len({case.prompt for case in cases}) < len(cases):
        notes.append("Answers to one task are alike, so on other tasks the rates may lie outside these intervals.")
    return Labels(tuple(cases), tuple(notes))


def _column(table: Table, names: Sequence[str], fix: str) -> str:
    """Of an `answer` and a `response`, one is usually the reference: which one is not for us to guess."""
    found = list(dict.fromkeys(filter(None, map(table.find, names))))
    if len(found) > 1 and not table.find(names[0]):
        raise InputError(f"{table.path} has both {found[0]!r} and {found[1]!r}. {fix}")
    return table.require(*names, fix=fix)


def _label_of(verdict: Verdict | None) -> tuple[Literal["pass", "fail"] | None, str]:
    if verdict is None or verdict.outcome == "n/a":
        return None, ""
    return verdict.outcome, ", ".join(check.id for check in verdict.failed_checks)


def _left_out(count: int, which: str) -> list[str]:
    return [f"Left out: {count:,} {'text' if count == 1 else 'texts'} {which}."] if count else []


def _repeats(cases: Sequence[Labelled]) -> list[str]:
    labelled = Counter((text, prompt) for text, prompt, _ in {(c.text, c.prompt, c.label) for c in cases})
    torn = sum(count > 1 for count in labelled.values())
    return (
        [f"Labelled both pass and fail, so that no grader can be right on all: {torn:,} of the texts."] if torn else []
    )
