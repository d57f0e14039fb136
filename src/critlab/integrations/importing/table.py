"""Reads a CSV or JSONL table with one answer a row."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from critlab.core.answer import Answer, Usage
from critlab.core.outputs import as_answer
from critlab.core.verdict import Verdict
from critlab.errors import InputError
from critlab.files.tables import Row, Table, read_table
from critlab.integrations.importing.source import Choices, Source, is_blank, to_number
from critlab.store.records import Attempt

ROLES = {
    "answer": ("answer", "output", "response", "completion", "reply", "prediction", "model_output", "text"),
    "task": ("task_id", "case_id", "case_name", "sample_id", "question_id", "task", "case", "id", "name"),
    "prompt": ("prompt", "input", "inputs", "question"),
    "arm": ("arm", "variant", "condition"),
    "trial": ("trial", "epoch", "repeat", "repetition"),
    "verdict": ("verdict", "outcome", "passed", "pass", "correct", "is_correct", "success"),
    "error": ("error", "error_message", "exception"),
    "finish_reason": ("finish_reason", "stop_reason"),
    "model": ("model", "model_name"),
    "input_tokens": ("input_tokens", "prompt_tokens"),
    "output_tokens": ("output_tokens", "completion_tokens"),
    "cost": ("cost", "cost_usd"),
    "seconds": ("seconds", "duration_s", "latency_s"),
}
"""What a column can hold, and the names that it goes by."""

_PERHAPS_VERDICTS = ("score", "grade", "result", "label")
_FINISH_REASONS = {
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens", "model_length", "truncated"), "length"),
    **dict.fromkeys(("content_filter", "refusal", "safety", "filtered"), "content_filter"),
    **dict.fromkeys(("timeout", "timed out", "timed_out"), "timeout"),
    **dict.fromkeys(("error", "errored", "crashed"), "error"),
}
_TOTALS = ("total", "totals", "grand total", "sum", "average", "mean")
_NO_ERROR = ("false", "0", "no")
_THOUSANDS = re.compile(r"\d{1,3}(?:[,.'’\s]\d{3})+")
_LARGEST_COUNT = 10**12


def read_answers(path: Path, choices: Choices) -> Source:
    likely = [*choices.columns.values(), *(name for names in ROLES.values() for name in names)]
    table = read_table(path, expect=likely)
    columns = _place_columns(table, choices)
    source = Source(str(path), path.name, (path.stem,), warnings=list(table.notes))
    source.notes.append(_describe(table, columns))
    rows = [_Cells(table, row, columns) for row in table.rows]
    if rows and rows[-1].is_total():
        source.notes.append(f"The totals on line {rows.pop().row.line} were left out.")
    arms = _arm_names(rows, source) if "arm" in columns else [""] * len(rows)
    # Programs count trials from 0 as often as from 1.
    first_trial = 0 if any(row.count("trial") == 0 for row in rows) else 1
    counts, lines = Counter[tuple[str, str]](), dict[tuple[str, str, int], int]()
    for row, arm in zip(rows, arms, strict=True):
        task = row.name("task" if "task" in columns else "prompt")
        counts[task, arm] += 1
        given = row.count("trial")
        if given is None and "trial" in columns:
            raise row.error("trial", "is empty. Number every trial, or remove the column.")
        trial = counts[task, arm] if given is None else given + 1 - first_trial
        if (task, arm, trial) in lines:
            raise table.error(
                row.row,
                f"this is the task and trial of line {lines[task, arm, trial]} again. Remove one, or name the column "
                "that tells them apart: --column arm=NAME.",
            )
        lines[task, arm, trial] = row.row.line
        source.add_prompt(task, row.text("prompt"))
        source.attempts.append(Attempt(task, arm, trial, *row.graded(choices)))
    if "trial" not in columns and max(counts.values(), default=0) > 1:
        source.notes.append("Rows that repeat a task are its trials.")
    return source


def _arm_names(rows: Sequence[_Cells], source: Source) -> list[str]:
    """Each row's arm. A slip of the keyboard, such as `Cold` for `cold`, makes no arm of its own."""
    written, first, names = [row.name("arm") for row in rows], dict[str, str](), dict[str, str]()
    for name, _ in Counter(written).most_common():
        names[name] = first.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        if names[name] != name:
            source.notes.append(f"Arm {name} was read as {names[name]}.")
    return [names[name] for name in written]


def _place_columns(table: Table, choices: Choices) -> dict[str, str]:
    """For each role that the table fills, its column."""
    if unknown := choices.columns.keys() - ROLES.keys():
        raise InputError(f"A column can't be the {min(unknown)!r}. The roles are {', '.join(ROLES)}.")
    named = {**({"verdict": choices.score} if choices.score else {}), **choices.columns}
    placed = {role: table.require(name, fix="Name one of them.") for role, name in named.items()}
    for role, names in ROLES.items():
        found = [column for name in names if (column := table.find(name)) and column not in placed.values()]
        if role == "answer" and role not in placed and len(found) > 1:
            raise InputError(
                f"{table.path}: {' and '.join(map(repr, found))} could each hold the model's answers. "
                f"Say which: --column answer={found[1]}."
            )
        if found:
            placed.setdefault(role, found[0])
    if "answer" not in placed:
        table.require(*ROLES["answer"][:4], fix="Say which holds the answers: --column answer=NAME.")
    if "task" not in placed and "prompt" not in placed:
        table.require("task", "id", "prompt", fix="Say which tells the tasks apart: --column task=NAME.")
    models = {str(cell) for row in table.rows if not is_blank(cell := row.cells.get(placed.get("model", "")))}
    if "model" in placed and len(models) > 1:
        placed.setdefault("arm", placed["model"])
    for name in _PERHAPS_VERDICTS if "verdict" not in placed else ():
        if (column := table.find(name)) and column not in placed.values() and _holds_verdicts(table, column, choices):
            return placed | {"verdict": column}
    return placed


def _holds_verdicts(table: Table, column: str, choices: Choices) -> bool:
    try:
        return any([choices.passes(row.cells.get(column)) is not None for row in table.rows])  # noqa: C419
    except InputError:
        return False


def _describe(table: Table, columns: Mapping[str, str]) -> str:
    read = (name if name.casefold() == role else f"{name} as {role}" for role, name in columns.items())
    unplaced = [column for column in table.columns if column and column not in columns.values()]
    rest = f" Not placed: {', '.join(unplaced)}; --column ROLE=NAME places one." if unplaced else ""
    return f"Columns read: {', '.join(read)}.{rest}"


@dataclass(frozen=True, slots=True)
class _Cells:
    """One row, by role."""

    table: Table
    row: Row
    columns: Mapping[str, str]

    def graded(self, choices: Choices) -> tuple[Answer, Verdict | None]:
        answer, word = self._answer(), self.text("verdict").strip().casefold()
        if word in _FINISH_REASONS:
            return replace(answer, finish_reason=_FINISH_REASONS[word]), None
        try:
            passed = choices.passes(self.text("verdict"))
        except InputError as error:
            raise self.table.error(self.row, f"in column {self.columns['verdict']!r}, {error}") from None
        if passed is None:
            return answer, Verdict("n/a", "grader_error", detail=f"The table says {word!r}.") if word else None
        return answer, Verdict("pass" if passed else "fail")

    def text(self, role: str) -> str:
        value = self.row.cells.get(self.columns[role]) if role in self.columns else None
        if isinstance(value, bool | int | float):
            return "" if value != value else str(value).lower()
        return "" if value is None else as_answer(value).text

    def name(self, role: str) -> str:
        if not (name := self.text(role).strip()):
            raise self.error(role, "is empty. Fill it in on every row.")
        return unicodedata.normalize("NFC", name)

    def is_total(self) -> bool:
        first = str(next(iter(self.row.cells.values()), "")).strip(" :").casefold()
        return first in _TOTALS and not (self.text("answer").strip() or self.text("error").strip())

    def count(self, role: str) -> int | None:
        text = self.text(role).strip()
        value = float(re.sub(r"\D", "", text)) if _THOUSANDS.fullmatch(text) else self.number(role)
        if value is not None and not (value.is_integer() and value < _LARGEST_COUNT):
            raise self.error(role, f"should be a whole number, and is {text!r:.40}.")
        return None if value is None else int(value)

    def number(self, role: str) -> float | None:
        if is_blank(text := self.text(role)):
            return None
        try:
            value = to_number(text.strip(" \xa0$"))
        except ValueError:
            value = -1.0
        if value < 0:
            raise self.error(role, f"should be a plain number, 0 or more, and is {text!r:.40}.")
        return value

    def error(self, role: str, problem: str) -> InputError:
        return self.table.error(self.row, f"column {self.columns[role]!r} {problem}")

    def _answer(self) -> Answer:
        error, ending = self.text("error").strip(), self.text("finish_reason").strip().casefold()
        failed = not is_blank(error) and error.casefold() not in _NO_ERROR
        timed_out = failed and re.search("timeout|timed out", error, re.IGNORECASE)
        tokens_in, tokens_out = self.count("input_tokens"), self.count("output_tokens")
        return Answer(
            self.text("answer"),
            error if failed else None,
            "timeout" if timed_out else _FINISH_REASONS.get(ending),
            model=self.text("model").strip() or None,
            usage=None if tokens_in is None or tokens_out is None else Usage(tokens_in, tokens_out),
            cost=self.number("cost"),
            seconds=self.number("seconds"),
        )
