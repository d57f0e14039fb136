"""YAML as plain data, with the line of every value.

It is built from the parser's events, so no tag ever constructs an object, and limits hold before memory is spent.
Scalars follow YAML 1.2: `no`, `on`, `12:30` and dates are text.
So is `1.10`, wherever text is expected.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple, cast

import yaml

Place = tuple[str | int, ...]

MAX_DEPTH = 100
MAX_EXPANDED = 64_000_000
"""What aliases may add to a document, in characters; each value counts as a hundred more."""

_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
}
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")
_FLOAT = re.compile(r"[-+]?(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?|[-+]?[0-9]+[eE][-+][0-9]{1,2}")
_ANCHOR = re.compile(r"\A&\S+\s*")
_PLAIN_TAGS = {None, *(f"tag:yaml.org,2002:{name}" for name in ("str", "seq", "map"))}
_QUOTE_IT = "Put a pattern, or text with punctuation, in 'single quotes'."


class SyntaxProblem(Exception):
    """What is wrong with a file's syntax, before the file's name is known."""

    def __init__(self, line: int | None, message: str) -> None:
        super().__init__(message)
        self.line = line


class Typed(NamedTuple):
    """A scalar, or a list in brackets, as it stands in the file."""

    text: str
    style: str
    """`plain`, `flow` for a list, or the mark that it starts with: a quote, `|` or `>`."""
    rest: str
    """What follows it on its last line."""


class YamlTree:
    """One parsed YAML document."""

    def __init__(self, text: str) -> None:
        self.lines: dict[Place, int] = {}
        self._text = text
        self._marks: dict[Place, tuple[Any, Any, str]] = {}
        self._anchored: dict[str, Place] = {}
        self._copies: dict[Place, Place] = {}
        """For an alias or a merged key, the place of the value that it stands for."""
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._closing: Any = None
        self._size = self._expanded = self._deepest = 0
        self._events: Iterator[Any] = cast(Any, yaml).parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        try:
            self.data: Any = self._document()
        except yaml.MarkedYAMLError as error:
            raise _explained(error, text) from None
        except yaml.YAMLError:
            control = re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]", text)
            line = text.count("\n", 0, control.start()) + 1 if control else None
            raise SyntaxProblem(line, "YAML allows no control character here. Delete it.") from None

    def origin(self, place: Place) -> Place:
        """Where the value at `place` is written, which is elsewhere if an alias leads to it."""
        for end in range(1, len(place) + 1) if self._copies else ():
            if place[:end] in self._copies:
                return self.origin(self._copies[place[:end]] + place[end:])
        return place

    def typed(self, place: Place) -> Typed | None:
        if (marks := self._marks.get(self.origin(place))) is None:
            return None
        start, end, style = marks
        rows = self._rows[start.line : end.line + 1]
        rest = "".join(self._rows[end.line : end.line + 1])[end.column :]
        text = "\n".join(rows)[start.column :].removesuffix(rest)
        return Typed(_ANCHOR.sub("", text), style, rest)

    @cached_property
    def _rows(self) -> list[str]:
        return re.split("[\n\x85\u2028\u2029]", self._text)

    def _document(self) -> Any:
        data = None
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                first = next(self._events)
                if data is None:
                    data = self._value(first, ())
                elif getattr(first, "value", None) != "":
                    raise SyntaxProblem(_line(event), "a second YAML document starts here. Give it a file of its own.")
        return data

    def _value(self, event: Any, place: Place) -> Any:
        self.lines.setdefault(place, _line(event))
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, place)
        if event.tag not in _PLAIN_TAGS:
            raise SyntaxProblem(_line(event), f"YAML reads {event.tag} as a tag, and tags are not allowed. {_QUOTE_IT}")
        size, deepest, self._deepest = self._size, self._deepest, 0
        self._grow(100 + len(getattr(event, "value", "")), len(place), event)
        if isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(place)
        elif isinstance(event, yaml.SequenceStartEvent):
            items = self._until(yaml.SequenceEndEvent)
            value = [self._value(item, (*place, index)) for index, item in enumerate(items)]
            if event.flow_style:
                self._marks[place] = (event.start_mark, self._closing.end_mark, "flow")
        else:
            value = _scalar(event)
            self._marks[place] = (event.start_mark, event.end_mark, event.style or ("'" if event.tag else "plain"))
        if event.anchor:
            self._anchored[event.anchor] = place
            self._anchors[event.anchor] = (value, self._size - size, self._deepest - len(place))
        self._deepest = max(deepest, self._deepest)
        return value

    def _until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := next(self._events), end):
            yield event
        self._closing = event

    def _mapping(self, place: Place) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for event in self._until(yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise SyntaxProblem(_line(event), f"a key must be plain text. {_QUOTE_IT}")
            key: str = event.value
            if key in own:
                first = self.lines[(*place, key)]
                raise SyntaxProblem(_line(event), f"the key `{key}` is already on line {first}. Keep one of the two.")
            self.lines[(*place, key)] = _line(event)
            value = self._value(next(self._events), (*place, key))
            if key != "<<" or event.style:
                own[key] = value
                continue
            for index, source in enumerate(cast("list[Any]", value) if isinstance(value, list) else [value]):
                if not isinstance(source, dict):
                    raise SyntaxProblem(_line(event), "`<<` merges only keys with their values.")
                merged = cast("dict[str, Any]", source) | merged
                origin = (*place, key, index) if source is not value else (*place, key)
                for name in cast("dict[str, Any]", source):
                    self._copies.setdefault((*place, name), (*origin, name))
        for name in merged.keys() & own.keys():
            if (*place, name) in self._copies and "<<" in self._copies[(*place, name)][len(place) :][:1]:
                del self._copies[(*place, name)]
        return merged | own

    def _alias(self, event: Any, place: Place) -> Any:
        if event.anchor not in self._anchors:
            raise SyntaxProblem(_line(event), f"*{event.anchor} refers to no finished &{event.anchor}. {_QUOTE_IT}")
        self._copies[place] = self._anchored[event.anchor]
        value, size, height = self._anchors[event.anchor]
        self._grow(size, len(place) + height, event)
        self._expanded += size
        if self._expanded > MAX_EXPANDED:
            raise SyntaxProblem(_line(event), f"aliases expand past the limit of {MAX_EXPANDED:,} characters.")
        return value

    def _grow(self, size: int, depth: int, event: Any) -> None:
        self._size += size
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise too_deep(_line(event))


def _scalar(event: Any) -> Any:
    text: str = event.value
    if event.style or event.tag:
        return text
    return float(text) if _FLOAT.fullmatch(text) else int(text) if _INTEGER.fullmatch(text) else _WORDS.get(text, text)


def too_deep(line: int | None) -> SyntaxProblem:
    return SyntaxProblem(line, f"values are nested deeper than the limit of {MAX_DEPTH} levels.")


def _line(event: Any) -> int:
    return event.start_mark.line + 1


def _explained(error: yaml.MarkedYAMLError, text: str) -> SyntaxProblem:
    problem, context = error.problem or "", error.context or ""
    unfinished = "escape" not in problem and ("quoted" in context or "flow" in context or "simple key" in context)
    mark = error.context_mark if unfinished else error.problem_mark
    line = mark.line + 1 if mark else 1
    if "nesting depth" in problem:
        return too_deep(line)
    source = "".join(text.split("\n")[line - 1 : line])
    if "escape" in problem or "hex" in problem:
        fix = "In \"double quotes\" a backslash starts an escape: put a pattern in 'single quotes'."
    elif "\t" in source[: len(source) - len(source.lstrip())]:
        fix = "Indent with spaces, not tabs."
    elif odd := re.search(r"(?m)(?:^ *|:|^ *-)\xa0", text):
        line, fix = text.count("\n", 0, odd.start()) + 1, "Replace this line's non-breaking space with a plain one."
    else:
        fix = f"Check the indentation and that quotes and brackets are closed. {_QUOTE_IT}"
    return SyntaxProblem(line, f"this is not valid YAML ({f'{context}, ' if context else ''}{problem}). {fix}")
