"""Tables as people save them: CSV in a spreadsheet's dialects, and JSON lines."""

from __future__ import annotations

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar, cast

from critlab.errors import InputError
from critlab.files.text import DEFAULT_LIMIT, decode, read_bytes, read_text

_T = TypeVar("_T")

_DELIMITERS = ",;\t|"
_ROWS_SAMPLED = 50
_COLUMNS_LISTED = 20
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")
_BETWEEN_OBJECTS = re.compile(r"[\s,\ufeff]*")


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    """The line of the file on which the row starts, counted from 1."""
    cells: Mapping[str, Any]
    """By column. From CSV every column is there, as a string; from JSON it is the object as it was written."""


@dataclass(frozen=True)
class Table:
    path: Path
    columns: tuple[str, ...]
    rows: Sequence[Row]
    notes: tuple[str, ...] = ()
    """What was left out, such as a title or a torn last line, in sentences to show to the user."""
    unit: str = "line"
    """What errors call the number of a row."""

    @property
    def listed(self) -> str:
        """The columns, for a message."""
        return _listed(self.columns)

    def with_paths(self, names: Iterable[str]) -> Table:
        """The table with a column for each name that is a path into JSON, such as `reply.choices.0.text`."""
        table = self
        for name in names:
            root, *steps = re.findall(r"[^.\[\]]+", name) or [name]
            if name in table.columns or not steps or not (column := self.find(root)):
                continue
            reached = [_follow(row.cells.get(column), steps) for row in table.rows]
            depth, deepest = max(reached, key=lambda each: each[0], default=(len(steps), None))
            if depth < len(steps):
                if self.find(name):
                    continue
                keys = f" It has {_listed([*deepest])}." if isinstance(deepest, dict) else ""  # pyright: ignore[reportUnknownArgumentType]
                raise InputError(f"{self.path}: {'.'.join([column, *steps[:depth]])} has no {steps[depth]!r}.{keys}")
            cells = (value if depth == len(steps) else None for depth, value in reached)
            rows = [Row(row.line, {**row.cells, name: cell}) for row, cell in zip(table.rows, cells, strict=True)]
            table = replace(table, columns=(*table.columns, name), rows=rows)
        return table

    def find(self, *names: str) -> str | None:
        """The column that goes by the first of these names that one does, in any case and with any separators."""
        for name in names:
            if name in self.columns:
                return name
            matches = [column for column in self.columns if _key(column) == _key(name)]
            if len(matches) > 1:
                raise InputError(f"{self.path}: the columns {_listed(matches)} could each be {name!r}. Rename one.")
            if matches:
                return matches[0]
        return None

    def require(self, *names: str, fix: str = "Rename one of them.") -> str:
        """The same, where a missing column is an error that lists the columns that are there."""
        if (column := self.find(*names)) is None:
            others = f" (or {_listed(names[1:])})" if names[1:] else ""
            raise InputError(f"{self.path} has no column {names[0]!r}{others}. It has {self.listed}. {fix}")
        return column

    def error(self, row: Row, message: str) -> InputError:
        return InputError(f"{self.path}, {self.unit} {row.line}: {message}")


def read_table(path: Path, *, expect: Collection[str] = (), limit: int = DEFAULT_LIMIT) -> Table:
    """Read CSV, TSV or JSON lines. `expect` holds likely column names, which help to find a header under a title."""
    if path.suffix.lower() in _WORKBOOK_SUFFIXES:
        raise InputError(f"{path} is a workbook. Save the sheet as CSV, and name that file.")
    if path.suffix.lower() in _JSON_SUFFIXES:
        return read_json_lines(path, limit=limit)
    text = _tidied(read_text(path, limit=limit))
    if re.match(r'\s*(?:\[\s*)?\{\s*"', text):
        return _json_table(path, text)
    # The limit on a field is the csv module's own global, and is far below the size of a long transcript.
    usual = csv.field_size_limit(DEFAULT_LIMIT)
    try:
        return _csv_table(path, text, {_key(name) for name in expect})
    finally:
        csv.field_size_limit(usual)


def read_json_lines(path: Path, *, limit: int = DEFAULT_LIMIT) -> Table:
    """Read JSON objects: one a line, indented, or in one array. A torn last line is left out, with a note."""
    # Whole JSON ends in ASCII, so anything else at the end is a character that the tear cut in two.
    data = read_bytes(path, limit=limit).rstrip(bytes(range(128, 256)))
    return _json_table(path, _tidied(decode(data, str(path))))


def _json_table(path: Path, text: str) -> Table:
    in_array = re.match(r"\s*\[\s*(?=\{|\]\s*$)", text)
    position, line, counted = in_array.end() if in_array else 0, 1, 0
    if in_array:
        if not text.rstrip().endswith("]"):
            raise InputError(f"{path}: the JSON array is never closed, so the file is cut short. Export it again.")
        text = text.rstrip()[:-1]
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    rows: list[Row] = []
    notes: tuple[str, ...] = ()
    while (position := _skip(text, position)) < len(text):
        line += text.count("\n", counted, position)
        counted = position
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            if rows and not in_array and text[position] == "{" and "\n" not in text[position:]:
                notes = (f"{path}, line {line}: the last line is cut short, and was left out.",)
                break
            raise InputError(
                f"{path}, line {line}: this is not valid JSON ({error.msg} at line {error.lineno}, column "
                f"{error.colno}). Each line should hold one object."
            ) from None
        except RecursionError:
            raise InputError(f"{path}, line {line}: this JSON is nested too deeply to read. Flatten it.") from None
        except ValueError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
        if not isinstance(value, dict):
            raise InputError(f"{path}, line {line}: each line should hold a JSON object, in braces.")
        rows.append(Row(line, cast("dict[str, Any]", value)))
    if not rows:
        raise InputError(f"{path} is empty.")
    return Table(path, tuple(dict.fromkeys(column for row in rows for column in row.cells)), rows, notes)


def _follow(value: Any, steps: Sequence[str]) -> tuple[int, Any]:
    """How many of the steps can be taken, and where they lead. A CSV cell holds its JSON as text."""
    for depth, step in enumerate(steps):
        try:
            value = json.loads(value) if isinstance(value, str) else value
            if isinstance(value, str):
                return depth, None
            value = value[int(step) if type(value) is list else step]
        except (LookupError, TypeError, ValueError, RecursionError):
            return depth, cast(Any, value)
    return len(steps), value


def _skip(text: str, position: int) -> int:
    return gap.end() if (gap := _BETWEEN_OBJECTS.match(text, position)) else position


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data = dict(pairs)
    if len(data) < len(pairs):
        raise ValueError(f"the key {_most_common(key for key, _ in pairs)!r} is there twice. Keep one.")
    return data


def _csv_table(path: Path, text: str, expected: set[str]) -> Table:
    if declared := re.match(r'"?sep=(.)"?\n', text, re.IGNORECASE):  # Excel's own hint
        delimiter, text = declared[1], text[declared.end() - 1 :]
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _fit(path, text, candidate, expected))
    records = list(_records(path, text, delimiter, strict=True))
    if not records:
        raise InputError(f"{path} is empty.")
    top = _header_index([cells for _, cells in records[:_ROWS_SAMPLED]], expected)
    header_line, header = records[top]
    names = [name.strip() for name in header]
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(f"{path}, line {header_line}: the column {repeated[0]!r} is there twice. Rename one.")
    rows: list[Row] = []
    for line, cells in records[top + 1 :]:
        if _width(cells) > len(names):
            raise InputError(
                f"{path}, line {line}: this row has {_width(cells)} cells, and the header on line {header_line} has "
                f"{len(names)}. Put double quotes around a cell that holds {delimiter!r}."
            )
        if cells != header:  # Files joined end to end repeat it.
            padded = cells + [""] * (len(names) - len(cells))
            rows.append(Row(line, {name: cell for name, cell in zip(names, padded, strict=False) if name}))
    notes = (f"{path}: the header is on line {header_line}; what stands above it was left out.",) if top else ()
    return Table(path, tuple(name for name in names if name), rows, notes)


def _records(path: Path, text: str, delimiter: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, each with its first line."""
    first = text[:1000].partition("\n")[0]
    spaced = first.count(delimiter) == first.count(delimiter + " ") > 0
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=spaced, strict=strict)
    line = 1
    try:
        for cells in reader:
            if _width(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{path}, line {line}: a quoted cell is not closed where it should be. Inside quotes, write each "
            f'" twice; and check that the file is not cut short.'
        ) from None


def _fit(path: Path, text: str, delimiter: str, expected: set[str]) -> tuple[int, float]:
    """How well a delimiter explains the top of the file: by the names it finds, then by how even its rows are."""
    sample = [cells for _, cells in islice(_records(path, text, delimiter, strict=False), _ROWS_SAMPLED)]
    if not sample:
        return 0, 0
    header = sample[_header_index(sample, expected)]
    even = sum(len(cells) == len(header) for cells in sample) / len(sample)
    return _known(header, expected), even if len(header) > 1 else 0


def _header_index(sample: Sequence[list[str]], expected: set[str]) -> int:
    """The row that holds the most expected names, or else the first one that is as wide as most."""
    best = max(range(len(sample)), key=lambda index: _known(sample[index], expected))
    if _known(sample[best], expected) > 1:
        return best
    usual = _most_common(_width(cells) for cells in reversed(sample))
    return next(index for index, cells in enumerate(sample) if _width(cells) >= usual)


def _known(cells: Iterable[str], expected: set[str]) -> int:
    return len(expected.intersection(_key(cell) for cell in cells if len(cell) < 100))


def _width(cells: Sequence[str]) -> int:
    """The number of cells up to the last one that holds anything."""
    return next((index + 1 for index in reversed(range(len(cells))) if cells[index].strip()), 0)


def _most_common(values: Iterable[_T]) -> _T:
    return Counter(values).most_common(1)[0][0]


def _tidied(text: str) -> str:
    """With line feeds, and without the fence that a table keeps when it is pasted from a chat. Lines stay in place."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.startswith("```") and (body := text.rstrip()).endswith("\n```"):
        return body[body.index("\n") : -3]
    return text


def _key(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold()) or name


def _listed(names: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:40]) for name in names[:_COLUMNS_LISTED])
    return shown + (f" and {len(names) - _COLUMNS_LISTED} more" if len(names) > _COLUMNS_LISTED else "")
