"""Finds what each column of a table holds. An answer key is never taken for an answer or a verdict."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from critlab.errors import InputError
from critlab.files.tables import Table
from critlab.integrations.importing.source import Choices, is_blank

ROLES = {
    "answer": ("answer", "output", "response", "completion", "reply", "prediction", "model_output", "text"),
    "task": ("task_id", "case_id", "case_name", "sample_id", "question_id", "task", "case", "id", "name"),
    "prompt": ("prompt", "input", "inputs", "question"),
    "arm": ("arm", "variant", "condition"),
    "trial": ("trial", "epoch", "repeat", "repetition"),
    "verdict": ("verdict", "outcome", "passed", "pass", "correct", "is_correct", "success"),
    "error": ("error", "error_message", "exception"),
    "finish_reason": ("finish_reason", "stop_reason", "done_reason"),
    "model": ("model", "model_name"),
    "input_tokens": ("input_tokens", "prompt_tokens"),
    "output_tokens": ("output_tokens", "completion_tokens"),
    "cost": ("cost", "cost_usd"),
    "seconds": ("seconds", "duration_s", "latency_s"),
    "expected": (),
}
"""What a column can hold, and the names that it goes by."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PERHAPS_VERDICTS = ("score", "grade", "result", "label")
_PLAIN_VERDICTS = _words("pass passed fail failed correct incorrect wrong ok success ✓ ✔ ✅ ✗ ✘ ❌")
_STATUSES = _words("completed incomplete failed cancelled in_progress queued error timeout ok")
# The words in the names of columns.
_OF_ANSWERS = _words(
    "answer answers output outputs response responses completion completions reply prediction predictions predicted "
    "pred generation generations generated actual guess"
)
_OF_MODELS = _words(
    "model llm ai bot assistant system agent predicted pred generated generation actual candidate gpt claude gemini"
)
_OF_KEYS = _words("expected gold golden reference ref target truth ideal key solution")
_OF_MEASURES = _words(
    "id token tokens time ms seconds latency length len count words chars score cost type format status code "
    "correct is at date confidence prob index idx"
)


def require_roles(choices: Choices) -> None:
    if unknown := choices.columns.keys() - ROLES.keys():
        raise InputError(f"A column can't be the {min(unknown)!r}. The roles are {', '.join(ROLES)}.")


def place_columns(table: Table, choices: Choices) -> dict[str, str]:
    """For each role that the table fills, its column."""
    require_roles(choices)
    named = {**({"verdict": choices.score} if choices.score else {}), **choices.columns}
    placed = {role: table.require(name, fix="Name one of them.") for role, name in named.items()}
    placed = _of_batch(table) | placed
    given = {*placed}
    for role, names in ROLES.items():
        found = [column for name in names if (column := table.find(name)) and column not in placed.values()]
        if role == "answer" and role not in placed and len(found) > 1:
            raise _which_answers(table, found)
        if found:
            placed.setdefault(role, found[0])
    if "finish_reason" not in placed and (status := table.find("status")) and status not in placed.values():
        values = _values(table, status)
        if values <= _STATUSES and values & {"completed", "incomplete"}:
            placed["finish_reason"] = status
    for name in _PERHAPS_VERDICTS:
        if "verdict" not in placed and (column := table.find(name)) and column not in placed.values():
            placed |= {"verdict": column} if choices.are_grades(_values(table, column)) else {}
    if "answer" not in given:
        _require_answers(table, placed, choices)
    if "verdict" in placed and "verdict" not in given:
        _require_no_key(table, placed, choices)
    if "task" not in placed and "prompt" not in placed:
        fix = "Say which tells the tasks apart: --column task=NAME."
        placed["task"] = table.find("custom_id") or table.require("task", "id", "prompt", fix=fix)
    models = {str(cell) for row in table.rows if not is_blank(cell := row.cells.get(placed.get("model", "")))}
    if len(models) > 1:
        placed.setdefault("arm", placed["model"])
    return placed


def unread_grades(table: Table, columns: Mapping[str, str], choices: Choices) -> Iterator[str]:
    """A warning for each column that would have held the verdicts, but for some of its cells."""
    for name in _PERHAPS_VERDICTS if "verdict" not in columns else ():
        if (column := table.find(name)) and column not in columns.values():
            values = _values(table, column)
            if values & _PLAIN_VERDICTS and (
                odd := min((v for v in values if not choices.are_grades([v])), default="")
            ):
                yield f"{table.path.name}: column {column!r} was not read as the verdicts, since it holds {odd!r:.40}."


def describe_columns(table: Table, columns: Mapping[str, str]) -> str:
    read = (name if name.casefold() == role else f"{name} as {role}" for role, name in columns.items())
    roots = {re.split(r"[.\[]", name)[0] for name in columns.values()}
    unplaced = [column for column in table.columns if column and column not in {*roots, *columns.values()}]
    rest = f" Not placed: {', '.join(unplaced)}; --column ROLE=NAME places one." if unplaced else ""
    return f"Columns read: {', '.join(read)}.{rest}"


def _of_batch(table: Table) -> dict[str, str]:
    """A batch's `id` is the provider's, and new each time. Anthropic's `result` is the reply, and no verdict."""
    if "custom_id" not in table.columns:
        return {}
    nested = {name for row in table.rows for name, cell in row.cells.items() if isinstance(cell, dict)}
    if "result" in nested or "response" in table.columns:
        return {"task": "custom_id", "answer": "result" if "result" in nested else "response"}
    if nested & {"body", "params"}:
        raise InputError(f"{table.path} holds the requests of a batch. Import the file of its results.")
    return {}


def _require_answers(table: Table, placed: Mapping[str, str], choices: Choices) -> None:
    """That the column which was found is the only one that could hold the answers, or that none could."""
    rivals = list(_rivals(table, placed, choices))
    if "answer" in placed:
        if rivals:
            raise _which_answers(table, [placed["answer"], *rivals])
    elif rivals or "verdict" not in placed:
        fix = f"Say which holds the answers: --column answer={rivals[0] if rivals else 'NAME'}."
        raise InputError(f"{table.path} has no column 'answer' (or 'output', 'response'). It has {table.listed}. {fix}")


def _rivals(table: Table, placed: Mapping[str, str], choices: Choices) -> Iterator[str]:
    """Other columns that look like a model's answers. Data sets call their key `answer`, `output` or `text`."""
    found = placed.get("answer", "")
    numeric = replace(choices, pass_at=0)
    for column in table.columns:
        words = _words_of(column)
        if column in placed.values() or words & (_OF_KEYS | _OF_MEASURES) or not (values := _values(table, column)):
            continue
        if found and "raw" in words and _has_key(table, placed):
            continue
        if _words_of(found) <= {"answer"}:
            # As in LangChain's `answer` and `result`. A column of scores is no rival to answers in words.
            is_result = words == {"result"} and found and not choices.are_grades(values)
            is_score = is_result and numeric.are_grades(values) and not numeric.are_grades(_values(table, found))
            if words & _OF_ANSWERS or (is_result and not is_score):
                yield column
        elif words & _OF_ANSWERS and words & _OF_MODELS and not _words_of(found) & {"model", "prediction"}:
            yield column


def _require_no_key(table: Table, placed: Mapping[str, str], choices: Choices) -> None:
    """That a column which could be either holds verdicts: `1` and `yes` are also what a classifier should answer."""
    column = placed["verdict"]
    values = {value for value in _values(table, column) if choices.are_grades([value])}
    answers = _values(table, placed["answer"]) if "answer" in placed else set[str]()
    if _words_of(column) == {"label"}:
        doubtful = not values <= _PLAIN_VERDICTS or bool(answers & values)
    else:
        alike = len(answers & _values(table, column)) * 2 > len(answers)
        could_be_key = _words_of(column) in ({"correct"}, {"outcome"}, {"result"}, {"grade"})
        doubtful = could_be_key and alike and not _has_key(table, placed) and not table.find("label")
        # Such as the letter of the right option.
        doubtful |= _words_of(column) == {"correct"} and len(values) * 2 < len(_values(table, column)) > 2
    if doubtful:
        raise InputError(
            f"{table.path}: {column!r} could hold the verdicts, or the answers that were expected. "
            f"Say which: --column verdict={column}, or --column expected={column}."
        )


def _has_key(table: Table, placed: Mapping[str, str]) -> bool:
    keys = (words for words in map(_words_of, table.columns) if words & _OF_KEYS)
    return "expected" in placed or any(words <= _OF_KEYS | _OF_ANSWERS | {"ground", "label"} for words in keys)


def _which_answers(table: Table, columns: list[str]) -> InputError:
    options = ", or ".join(f"--column answer={column}" for column in (*columns[1:], columns[0]))
    return InputError(
        f"{table.path}: {' and '.join(map(repr, columns))} could each hold the model's answers, and one may be the "
        f"answer key. Say which holds the answers: {options}."
    )


def _words_of(name: str) -> set[str]:
    return {word.casefold() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}


def _values(table: Table, column: str) -> set[str]:
    return {str(cell).strip().casefold() for row in table.rows if not is_blank(cell := row.cells.get(column))}
