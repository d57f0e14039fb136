"""Tells the formats apart by what they hold."""

from __future__ import annotations

import json
import re
import sys
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, cast

from critlab.errors import InputError
from critlab.files.documents import Document
from critlab.files.tables import read_table
from critlab.files.text import read_text
from critlab.integrations.importing import evals_report, inspect_log, lm_eval, promptfoo, table
from critlab.integrations.importing.columns import ROLES
from critlab.integrations.importing.source import Choices, Source

# How a report and a log begin, which is all that there is to go by in one that was cut short.
_OPENING = re.compile(r'\s*\{\s*(?:"name":\s*"[^"]*",\s*"cases":|"version":\s*\d+,\s*"status":|"evalId":)')
_HALF = re.compile("[\ud800-\udfff]")


def read_source(given: Any, choices: Choices) -> Source:
    """Read a path, a pydantic-evals report or an Inspect log."""
    if isinstance(given, str | PathLike):
        return _read_file(Path(cast("PathLike[str]", given)), choices)
    # Whoever holds such an object has imported its library.
    if (module := sys.modules.get("pydantic_evals.reporting")) and isinstance(given, module.EvaluationReport):
        return evals_report.read_report_object(given, choices)
    if (module := sys.modules.get("inspect_ai.log")) and isinstance(given, module.EvalLog):
        return inspect_log.read_log_object(given, choices)
    raise InputError(f"A source is a path, an EvaluationReport or an EvalLog, not {type(given).__name__}.")


def _read_file(path: Path, choices: Choices) -> Source:
    if path.is_dir():
        raise InputError(
            f"{path} is neither a critlab export nor a lore-plugin suite. Name the reports, logs or tables in it."
        )
    if path.suffix.lower() == ".eval":
        return inspect_log.read_archive(path, choices)
    match data := _whole_json(path):
        case {"cases": list(), "name": _}:
            return evals_report.read_report(Document(path, data), choices)
        case {"eval": {"task": _}}:
            return inspect_log.read_log(Document(path, data), choices)
        case {"results": {"results": list()} as summary} | ({"results": list(), "stats": _} as summary):
            return promptfoo.read_whole(Document(path, summary), choices)
        case {"results": dict(), "configs": dict()}:
            raise InputError(
                f"{path} holds only lm-evaluation-harness's totals. Import a file that --log_samples writes."
            )
        case _:
            return _read_rows(path, choices)


def _read_rows(path: Path, choices: Choices) -> Source:
    rows = read_table(path, expect=[*choices.columns.values(), *(name for names in ROLES.values() for name in names)])
    rows = replace(rows, rows=[replace(row, cells=_whole_characters(row.cells)) for row in rows.rows])
    if promptfoo.recognises(rows):
        return promptfoo.read_results(rows, choices)
    if lm_eval.recognises(rows):
        return lm_eval.read_samples(rows, choices)
    return table.read_answers(rows, choices)


def _whole_characters(data: Any) -> Any:
    """JSON data with � for each half of an emoji, which JavaScript leaves where it cuts a text."""
    text = json.dumps(data, ensure_ascii=False)
    return json.loads(_HALF.sub("\ufffd", text)) if _HALF.search(text) else data


def _whole_json(path: Path) -> Any:
    """The file's data, if it is one JSON object. Any other file, or fault in it, is for the table reader."""
    try:
        text = re.sub(r"\A```\w*", "", read_text(path).strip()).removesuffix("```")
    except InputError:
        return None
    try:
        return _whole_characters(json.loads(text)) if re.match(r"\s*\{", text) else None
    except (ValueError, RecursionError) as error:
        if not _OPENING.match(text):
            return None
        raise InputError(f"{path} is not one whole JSON report or log ({error}). Save it again.") from None
