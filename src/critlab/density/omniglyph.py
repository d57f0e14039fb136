"""Reads the JSONL files of OmniGlyph's density benchmark, and scores them again from the raw answers."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from critlab.core.answer import Answer
from critlab.core.finishing import usual_finish_reason
from critlab.density.cost import CostTable, bare_name
from critlab.density.quote import input_price
from critlab.density.stored import KIND
from critlab.errors import InputError
from critlab.files.tables import read_json_lines
from critlab.judges.exact_read import ExactRead
from critlab.results.recorded import write_run
from critlab.results.run import Run
from critlab.store.records import About, ArmRecord, Attempt, TaskRecord

# The files don't hold the corpus. OmniGlyph's own of 30 sections has 16,578 characters, and 6,103 o200k tokens.
_CHARACTERS_A_SECTION = 16_578 / 30
_TOKENS_A_SECTION = 6_103 / 30
# No model answers questions one by one faster than this.
_BATCH_SECONDS_AN_ANSWER = 0.01
_SNIFFED_BYTES = 1 << 16


class _Row(BaseModel, coerce_numbers_to_str=True, allow_inf_nan=False):
    """A line, without its `outcome`: early files call an API error a misread."""

    config: str = Field(min_length=1)
    model: str
    trial: int = 0
    kind: Literal["verbatim", "gist"]
    label: str
    expected: str = Field(pattern=r"\w")
    answer: str | None
    ts: datetime | None = None
    matched_distractor: bool | None = Field(None, alias="matchedDistractor")
    images: int | None = Field(None, ge=0)
    image_tokens: int | None = Field(None, alias="imageTokens", ge=0)
    output_tokens: int | None = Field(None, alias="outputTokens")
    omniroute_savings: dict[str, Any] | None = Field(None, alias="omnirouteSavings")


def recognises(path: Path) -> bool:
    """Whether this is such a file, or a folder with some."""
    return bool(_files(path))


def import_run(path: Path, out: Path) -> Run:
    """One run from a file, or from each file of a folder. Two files' answers never share an arm or a text control."""
    files = _files(path) or [path]
    found = _Import()
    for file in files:
        found.add(file, suffix=f"@{_short_name(file, files)}" if len(files) > 1 else "")
    control = next((arm for arm in found.arms if arm.facets.get("text_control")), found.arms[0])
    about = About(
        path.resolve().stem,
        control.name,
        limits=(
            "The files hold no pages and no corpus: characters and text tokens are estimated from the number of "
            "sections, and image tokens are as OmniGlyph predicted them.",
            "A distractor is known only where OmniGlyph marked an answer as one.",
        ),
        notes={"kind": KIND, "source": "Imported from OmniGlyph's files, and scored again from the raw answers."},
        warnings=tuple(found.warnings),
    )
    judges = {task: ExactRead(expected, found.distractors[task]) for task, expected in found.expected.items()}
    return write_run(out, about, found.tasks, found.arms, found.attempts, judges=judges)


@dataclass
class _Import:
    tasks: list[TaskRecord] = field(default_factory=list[TaskRecord])
    arms: list[ArmRecord] = field(default_factory=list[ArmRecord])
    attempts: list[Attempt] = field(default_factory=list[Attempt])
    expected: dict[str, str] = field(default_factory=dict[str, str])
    distractors: dict[str, list[str]] = field(default_factory=dict[str, list[str]])
    warnings: list[str] = field(default_factory=list[str])

    def add(self, file: Path, suffix: str) -> None:
        table = read_json_lines(file)
        self.warnings += table.notes
        by_config: dict[str, dict[str, _Row]] = {}
        for line in table.rows:
            try:
                row = _Row.model_validate(line.cells)
            except ValidationError as error:
                key, problem = error.errors()[0]["loc"][0], error.errors()[0]["msg"]
                raise table.error(line, f"`{key}`: {problem.lower()}. Mend the line, or remove it.") from None
            task, asked = f"{row.trial}-{row.label}{suffix}", by_config.setdefault(row.config, {})
            if task not in self.expected:
                self.expected[task], self.distractors[task] = row.expected, []
                data = {"trial": row.trial, "label": row.label, "kind": row.kind, "source": file.name}
                self.tasks.append(TaskRecord(task, "", data=data))
            if (
                task in asked
                or row.expected != self.expected[task]
                or row.model != next(iter(asked.values()), row).model
            ):
                problem = f"{row.config}, trial {row.trial}, {row.label} repeats or contradicts an earlier line"
                raise table.error(line, f"{problem}. Keep each run in a file of its own, and import their folder.")
            asked[task] = row
            if (
                row.matched_distractor
                and row.answer
                and ExactRead(row.expected).grade(row.answer).reason == "silent_wrong"
            ):
                self.distractors[task].append(row.answer)
        if not by_config:
            raise InputError(f"{file} holds no answers, so there is nothing to import.")
        sections = len({row.label for rows in by_config.values() for row in rows.values() if row.kind == "verbatim"})
        for config, rows in by_config.items():
            arm = ArmRecord(config + suffix, _facets(list(rows.values()), file))
            self.arms.append(arm)
            price = input_price(arm.facets["model"])
            self.attempts += [
                Attempt(task, arm.name, 1, _answer(row, sections, price), created=row.ts.isoformat() if row.ts else "")
                for task, row in rows.items()
            ]


def _files(path: Path) -> list[Path]:
    return [file for file in (sorted(path.glob("*.jsonl")) if path.is_dir() else [path]) if _looks_right(file)]


def _looks_right(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        start = stream.read(_SNIFFED_BYTES).replace(b"\0", b"")  # UTF-16 too
    return all(re.search(rb'"%b"\s*:' % key, start) for key in (b"config", b"expected", b"answer"))


def _short_name(file: Path, files: Sequence[Path]) -> str:
    """The time of day in the file's name, if that tells it from the others."""
    times = [match[1] if (match := re.search(r"T(\d\d-\d\d-\d\d)", each.name)) else None for each in files]
    time = times[files.index(file)]
    return time if time and times.count(time) == 1 else file.stem


def _is_control(row: _Row) -> bool:
    return row.config.endswith("text-control")


def _facets(rows: Sequence[_Row], file: Path) -> dict[str, Any]:
    first = rows[0]
    try:
        provider = CostTable.shipped().rules_of(first.model)[0].provider
    except InputError:
        provider = first.config.partition("-")[0]
    obtained = _obtained(rows) + (", through OmniRoute" if any(row.omniroute_savings for row in rows) else "")
    facets = {"provider": provider, "billed_as": bare_name(first.model), "model": first.model, "reader": "hosted"}
    return {**facets, "source": file.name, "obtained": obtained, "text_control": _is_control(first)}


def _obtained(rows: Sequence[_Row]) -> str:
    """The files don't say, but their times do."""
    trial = [row.ts.timestamp() for row in rows if row.ts and row.trial == rows[0].trial]
    if len(trial) < 2:
        return "not recorded"
    batched = max(trial) - min(trial) < _BATCH_SECONDS_AN_ANSWER * len(trial)
    return f"{'all questions in one batch' if batched else 'one request a question'}, to judge by the recorded times"


def _ending(marker: str) -> str | None:
    """The finish reason in a marker such as `[EMPTY:max_tokens]`."""
    reasons = map(usual_finish_reason, re.findall(r"\w+", marker))
    named = next((reason for reason in reasons if reason in ("length", "content_filter", "error")), None)
    return "timeout" if "ETIMEDOUT" in marker and named in (None, "error") else named


def _answer(row: _Row, sections: int, price: float | None) -> Answer:
    details: dict[str, Any] = {"output_tokens": row.output_tokens, "omniroute_savings": row.omniroute_savings}
    control = _is_control(row)  # OmniGlyph prices these as the images that were not sent.
    if sections and (control or row.image_tokens):
        details["sent"] = {
            "characters": round(sections * _CHARACTERS_A_SECTION),
            "text_tokens": round(sections * _TOKENS_A_SECTION),
            "pages": 0 if control else row.images or 1,
            "image_tokens": None if control else row.image_tokens,
            "basis": "estimate" if control else "recorded",
            "dollars_per_million": price,
        }
    text = row.answer or ""
    error = finish_reason = None
    if text.lstrip().startswith("[API_ERROR]"):
        error = text
    elif text.lstrip().startswith("[EMPTY:"):
        finish_reason = _ending(text)
    details = {name: value for name, value in details.items() if value is not None}
    return Answer(text, error, finish_reason, row.model, details=details)
