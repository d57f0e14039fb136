"""JSON data as a check needs it: its fields, its strings, and whether it equals an expected value.

Expected text, such as a CSV cell, also stands for the value that it spells: `"3"` matches 3, `"TRUE"` true, and
`"[1, 2]"` that list. The reverse doesn't hold: a field's `"3"` doesn't match an expected 3, nor does 1 match true.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, cast

from critlab.judges.text.reading import normalise

ABSENT: Any = object()
"""In place of a value that is not there, since None is JSON's null."""

_STRING = re.compile(r'("(?:[^"\\]|\\.)*+")(\s*+:)?')
_INDEX = re.compile(r"-?[0-9]{1,9}")
_WORDS = {"true": True, "false": False, "null": None, "none": None, "": None}


def compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)


def parsed(text: str) -> Any:
    """The value of a JSON text, or `ABSENT`."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return ABSENT


def field_of(value: Any, path: str) -> Any:
    """The part at a path such as `items.0.name`, or `ABSENT`. A key may itself hold dots."""
    if isinstance(value, dict) and path in value:
        return cast(Any, value)[path]
    head, _, rest = path.partition(".")
    if isinstance(value, list) and _INDEX.fullmatch(head):
        items = cast("list[Any]", value)
        inner = items[int(head)] if -len(items) <= int(head) < len(items) else ABSENT
    else:
        inner = cast("dict[str, Any]", value).get(head, ABSENT) if isinstance(value, dict) else ABSENT
    return field_of(inner, rest) if rest else inner


def with_field(value: Any, path: str, new: Any) -> Any:
    """A copy with another value at the path."""
    head, _, rest = (path, "", "") if isinstance(value, dict) and path in value else path.partition(".")
    old = field_of(value, head)
    inner = with_field(old, rest, new) if rest else new
    if isinstance(value, list) and old is not ABSENT:
        items = [*cast("list[Any]", value)]
        items[int(head)] = inner
        return items
    return {**(cast("dict[str, Any]", value) if isinstance(value, dict) else {}), head: inner}


def strings_in(value: Any) -> Iterator[str]:
    """Its strings in order, less the keys."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in cast(Any, value).values() if isinstance(value, dict) else cast("list[Any]", value):
            yield from strings_in(inner)


def with_strings(json_text: str, change: Callable[[str], str], *, escaped: bool = True) -> str:
    """A JSON text with each string but the keys changed."""

    def replace(token: re.Match[str]) -> str:
        if token[2] or (string := parsed(token[1])) is ABSENT:
            return token[0]
        return compact(change(string)) if escaped else f'"{change(string)}"'

    return _STRING.sub(replace, json_text)


def spelt(text: str) -> Any:
    """The value that a table's cell or a short reply spells, or `ABSENT`. Spreadsheets write TRUE, and Python None."""
    word = text.strip().lower()
    return _WORDS[word] if word in _WORDS else parsed(text)


def same(found: Any, expected: Any, ignore_case: bool) -> bool:
    """Whether two values are equal. An expected text also stands for the value that it spells; 1 is never true."""
    if isinstance(expected, str):
        if isinstance(found, str):
            one, other = normalise(found).strip(), normalise(expected).strip()
            return one.casefold() == other.casefold() if ignore_case else one == other
        expected = spelt(expected)
    if isinstance(found, dict) and isinstance(expected, dict):
        ours, theirs = cast("dict[str, Any]", found), cast("dict[str, Any]", expected)
        return ours.keys() == theirs.keys() and all(same(ours[key], theirs[key], ignore_case) for key in ours)
    if isinstance(found, list) and isinstance(expected, list):
        left, right = cast("list[Any]", found), cast("list[Any]", expected)
        return len(left) == len(right) and all(same(a, b, ignore_case) for a, b in zip(left, right, strict=True))
    return isinstance(found, bool) == isinstance(expected, bool) and cast(object, found) == expected
