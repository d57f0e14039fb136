"""Which answers a sheet of labels is drawn from, and reading the sheet back.

Nothing is stored: a row's id holds the draw's size and seed and its answer's hash, so the draw can be made again.
"""

from __future__ import annotations

import heapq
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Literal, NamedTuple, cast

from critlab.analysis.label_words import LABEL_COLUMNS, LabelWords, cell_text
from critlab.core.digests import digest
from critlab.errors import InputError
from critlab.files.tables import Row, Table, read_table
from critlab.store.records import Attempt

Place = tuple[str, str, int]
"""Task, arm and trial."""
LabelSource = str | PathLike[str] | Mapping[Place, Literal["pass", "fail"] | bool]
Attempts = Callable[[], Iterable[Attempt]]

_ROW_ID = re.compile(r"n(?P<size>\d{1,9})-s(?P<seed>\d{1,18})-(?P<hash>[0-9a-f]{12})")
_FIX = "Write pass or fail, or leave it empty."


class Labels(NamedTuple):
    passed: dict[Place, bool]
    warnings: list[str]


def place_of(attempt: Attempt) -> Place:
    return attempt.task, attempt.arm, attempt.trial


def draw(attempts: Iterable[Attempt], size: int, seed: int) -> list[Attempt]:
    """Random trials of random tasks, each with every arm's answer, in an order that hides which go together.

    A larger draw with the same seed holds the smaller one.
    """
    drawn = heapq.nsmallest(size, _readable(attempts), lambda a: (digest([seed, a.task, a.trial]), _hash(a)))
    return sorted(drawn, key=lambda attempt: digest([seed, _hash(attempt)]))


def row_id(attempt: Attempt, size: int, seed: int) -> str:
    return f"n{size}-s{seed}-{_hash(attempt)}"


def read_labels(source: LabelSource, attempts: Attempts) -> Labels:
    """From a drawn sheet, a table with the columns task, arm, trial and label, or a mapping."""
    if isinstance(source, Mapping):
        return _from_mapping(source, {place_of(each) for each in attempts()})
    if not isinstance(cast(object, source), str | PathLike):
        raise InputError("Labels are a file's path, or a mapping such as {('t1', 'v2', 1): 'pass'}.")
    table = read_table(Path(source), expect=("id", "prompt", "answer", "note", "task", "arm", "trial", *LABEL_COLUMNS))
    column = table.require(*LABEL_COLUMNS, fix="Give the sheet that `critlab label RUN --sample 50` wrote.")
    words = LabelWords(table, fix=_FIX)
    rows = [(row, words.meaning(row, column)) for row in table.rows]
    if table.find("task") and table.find("arm"):
        places, warnings = _named_places(table, attempts)
    else:
        places, warnings = _drawn_places(table, attempts)
    passed: dict[Place, bool] = {}
    for row, label in rows:
        if label and (place := places.get(row.line)) and passed.setdefault(place, label == "pass") != (label == "pass"):
            raise table.error(row, "an earlier row gives this answer the other label. Keep one.")
    if blank := len(set(places.values()) - passed.keys()):
        warnings.append(
            f"{blank:,} of the answers in {table.path} have no label. If the hard ones were skipped, the corrected "
            "figures are off: label them all."
        )
    return Labels(passed, [*table.notes, *warnings])


def _readable(attempts: Iterable[Attempt]) -> Iterator[Attempt]:
    """By the answer and not its verdict, so that a sheet serves every cut."""
    return (each for each in attempts if not each.repair and each.answer.na_reason is None)


def _hash(attempt: Attempt) -> str:
    return digest([*place_of(attempt), attempt.created, attempt.answer.text])[:12]


def _from_mapping(labels: Mapping[Place, object], known: set[Place]) -> Labels:
    for place, label in labels.items():
        if place not in known:
            raise InputError(f"A label is for {place!r}, which is no (task, arm, trial) of this run.")
        if label not in ("pass", "fail", True, False):
            raise InputError(f"The label of {place!r} is {label!r}: give 'pass' or 'fail'.")
    return Labels({place: label in ("pass", True) for place, label in labels.items()}, [])


def _named_places(table: Table, attempts: Attempts) -> tuple[dict[int, Place], list[str]]:
    known = {place_of(each) for each in attempts()}
    task, arm, trial = table.require("task"), table.require("arm"), table.find("trial")
    if trial is None and any(number > 1 for _, _, number in known):
        raise InputError(f"{table.path} has no column 'trial', and the run has several trials a task. Add it.")

    def place(row: Row) -> Place:
        number = re.fullmatch(r"(\d{1,9})(?:[.,]0+)?", cell_text(row, trial).strip() if trial else "1")
        names = cell_text(row, task), cell_text(row, arm)
        for found in (names, (names[0].strip(), names[1].strip())):
            if number and (*found, int(number[1])) in known:
                return (*found, int(number[1]))
        raise table.error(row, "the run has no answer with this task, arm and trial. Mend the row, or remove it.")

    warning = (
        f"{table.path} is not a sheet that `critlab label --sample` drew. The corrected figures hold only if its "
        "answers were picked at random."
    )
    return {row.line: place(row) for row in table.rows}, [warning]


def _drawn_places(table: Table, attempts: Attempts) -> tuple[dict[int, Place], list[str]]:
    column = table.require("id", fix="Keep the sheet's id column, or name each answer by task, arm and trial.")
    by_hash = {_hash(each): place_of(each) for each in _readable(attempts())}
    ids = {row.line: _ROW_ID.fullmatch(cell_text(row, column).strip().lower()) for row in table.rows}
    ours = {line: found for line, found in ids.items() if found and found["hash"] in by_hash}
    places = {line: by_hash[found["hash"]] for line, found in ours.items()}
    start, warnings = f"{table.path} is not the sheet that was drawn", list[str]()
    if foreign := ids.keys() - ours.keys():
        warnings.append(
            f"{start} from this run: {len(foreign):,} of its {len(ids):,} rows, from line {min(foreign)}, match none "
            "of its answers, and are left out."
        )
    draws = {(int(found["size"]), int(found["seed"])) for found in ours.values()}
    drawn, listed = {place_of(each) for how in draws for each in draw(attempts(), *how)}, set(places.values())
    if listed - drawn:
        warnings.append(
            f"{start} from the run as it is now: {len(listed - drawn):,} of its answers would not be drawn. If the run "
            "has grown since, the labels say nothing of its newer answers: draw a new sheet."
        )
    elif drawn - listed:
        warnings.append(
            f"{start}: {len(drawn - listed):,} of the {len(drawn):,} rows are gone. The corrected figures hold only "
            "for a random sample: put them back."
        )
    return places, warnings
