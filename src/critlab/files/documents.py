"""A YAML, JSON or TOML file that a person wrote, and errors that point into it."""

from __future__ import annotations

import difflib
import json
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from critlab.errors import InputError
from critlab.files.text import MEGABYTE, read_text
from critlab.files.yaml_tree import MAX_DEPTH, Place, SyntaxProblem, Typed, YamlTree, too_deep

SUFFIXES = (".yaml", ".yml", ".json", ".toml")
MAX_BYTES = 16 * MEGABYTE
_MAX_ERRORS_SHOWN = 8
_EXPECTED = {
    "string": "text (put it in 'single quotes')",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "list": "a list",
    "tuple": "a list",
    "dict": "keys with values",
    "model": "keys with values",
}

Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True)
class Document:
    """Parsed data that remembers where it came from. `Document(Path("a name"), data)` wraps data with no file."""

    path: Path
    data: Any
    text: str = ""
    """The source, with line feeds for line ends."""
    _tree: YamlTree | None = field(default=None, repr=False)
    doubts: tuple[tuple[Place, str], ...] = ()
    """Each place that may not say what was meant, with a warning that names the file, the line and the fix."""

    @classmethod
    def read(cls, path: str | Path) -> Document:
        """Read a file by its suffix. Any other than `.json` and `.toml` is read as YAML."""
        path = Path(path)
        return cls.from_text(read_text(path, limit=MAX_BYTES), path)

    @classmethod
    def from_text(cls, text: str, path: Path) -> Document:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        if not text.strip():
            raise InputError(f"{path} is empty.")
        if text.lstrip().startswith("```"):
            raise InputError(f"{path} starts with a Markdown fence. Delete the ``` lines around its content.")
        try:
            match path.suffix.lower():
                case ".json":
                    return cls(path, _shallow(_parse_json(text)), text)
                case ".toml":
                    return cls(path, _shallow(_parse_toml(text)), text)
                case _:
                    tree = YamlTree(text)
                    return cls(path, tree.data, text, tree)
        except RecursionError:
            raise InputError(f"{path}: {too_deep(None)}") from None
        except SyntaxProblem as problem:
            raise InputError(f"{path}{f', line {problem.line}' if problem.line else ''}: {problem}") from None

    def parse(self, model: type[Model], place: Place = ()) -> Model:
        """Validate the data, or its part at `place`. A YAML number where text is expected is the text as typed."""
        data = self.data
        for part in place:
            data = data[part]
        written = data
        while True:
            try:
                return model.model_validate(data)
            except ValidationError as error:
                problems = [(_place_in(data, found["loc"]), found) for found in error.errors()]
            meant_as_text = {at: found["input"] for at, found in problems if found["type"] == "string_type"}
            numbers = {at: value for at, value in meant_as_text.items() if isinstance(value, int | float)}
            if not (numbers and self._tree) or data is not written:
                raise self._invalid(model, place, problems)
            for at, number in numbers.items():
                typed = self.typed(place + at)
                data = _replaced(data, at, typed.text if typed else str(number))

    def typed(self, place: Place) -> Typed | None:
        """How a scalar or a list in brackets was typed, in a YAML file: `1.10` is not `1.1`."""
        return self._tree.typed(place) if self._tree else None

    def values_under(self, keys: Iterable[str]) -> Iterator[tuple[Place, Any]]:
        """At any depth, the value of each of these keys, and its items if it is a list."""
        wanted = set(keys)

        def walk(value: Any, place: Place) -> Iterator[tuple[Place, Any]]:
            for key in _keys(value):
                if key in wanted or (isinstance(key, int) and place and place[-1] in wanted):
                    yield (*place, key), value[key]
                yield from walk(value[key], (*place, key))

        return walk(self.data, ())

    def with_value(self, place: Place, value: Any) -> Document:
        """The document as if it had this value at `place`."""
        return replace(self, data=_replaced(self.data, place, value))

    def doubting(self, place: Place, message: str) -> Document:
        """The document with a warning about the value at `place`."""
        warning = str(self.error(self._tree.origin(place) if self._tree else place, message))
        return replace(self, doubts=(*self.doubts, (place, warning)))

    def warnings(self, place: Place = ()) -> tuple[str, ...]:
        """Those about the values at or inside `place`."""
        return tuple(dict.fromkeys(warning for at, warning in self.doubts if at[: len(place)] == place))

    def error(self, place: Place, message: str) -> InputError:
        """An error that names the file, the line and the keys that lead to `place`."""
        line = self.line(place)
        keys = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")
        return InputError(f"{self.path}{f', line {line}' if line else ''}{f', at {keys}' if keys else ''}: {message}")

    def line(self, place: Place) -> int | None:
        """The line of `place`, or of the nearest value around it."""
        if self.path.suffix.lower() == ".toml":
            return _toml_line(self.text, place)
        try:
            lines = (self._tree or YamlTree(self.text.replace("\t", " "))).lines
        except SyntaxProblem:
            return None  # JSON that is not also YAML
        return next((lines[place[:end]] for end in range(len(place), 0, -1) if place[:end] in lines), None)

    def _invalid(self, model: type[BaseModel], root: Place, problems: list[tuple[Place, ErrorDetails]]) -> InputError:
        # A union reports each of its branches, and the one that got deepest is the one that was meant. A misspelt key
        # is also a missing one.
        outer = {at[:end] for at, _ in problems for end in range(len(at))}
        told: dict[Place, ErrorDetails] = {}
        for at, found in problems:
            if at not in outer and (at not in told or told[at]["type"].endswith("_type")):
                told[at] = found
        shown = list((told or dict(problems)).items())[:_MAX_ERRORS_SHOWN]
        lines = [str(self.error(root + at, _describe(found, model, at))) for at, found in shown]
        more = [f"There are {len(told) - len(shown)} more."] if len(told) > len(shown) else []
        return InputError("\n".join(lines + more))


def _parse_json(text: str) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if key in found:
                YamlTree(text.replace("\t", " "))  # raises the same problem, with its line
                raise SyntaxProblem(None, f"the key `{key}` is given twice. Keep one of the two.")
            found[key] = value
        return found

    try:
        return json.loads(text, object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        escape = "escape" in error.msg
        fix = 'Double each backslash: "\\\\d".' if escape else "JSON has no comments, single quotes or trailing commas."
        raise SyntaxProblem(error.lineno, f"this is not valid JSON ({error.msg}). {fix}") from None
    except ValueError:
        raise SyntaxProblem(None, "a number has too many digits. Put it in quotes.") from None


def _parse_toml(text: str) -> Any:
    try:
        return tomllib.loads(text)
    except ValueError as error:
        cause, _, where = str(error).partition(" (at ")
        line = re.match(r"line (\d+)", where)
        if "overwrite" in cause or "twice" in cause or "Duplicate" in cause:
            fix = "A key is given twice: keep one of the two."
        else:
            fix = "Text needs quotes, and a pattern 'single quotes'."
        raise SyntaxProblem(int(line[1]) if line else None, f"this is not valid TOML ({cause}). {fix}") from None


def _keys(value: Any) -> Collection[Any]:
    """The indexes of a list or the keys of a mapping, and nothing for any other value."""
    if isinstance(value, list | tuple):
        return range(len(cast("list[Any]", value)))
    return cast("Mapping[Any, Any]", value) if isinstance(value, Mapping) else ()


def _shallow(data: Any) -> Any:
    level = [data]
    for _ in range(MAX_DEPTH + 1):
        level = [value[key] for value in level for key in _keys(value)]
    if level:
        raise too_deep(None)
    return data


def _place_in(data: Any, location: Place) -> Place:
    """A pydantic location less its parts that are not in the data: union branches, and a missing key."""
    place: list[str | int] = []
    for part in location:
        if part in _keys(data):
            data = data[part]
            place.append(part)
    return tuple(place)


def _replaced(data: Any, place: Place, value: Any) -> Any:
    if not place:
        return value
    copy = data.copy()
    copy[place[0]] = _replaced(data[place[0]], place[1:], value)
    return copy


def _toml_line(text: str, place: Place) -> int | None:
    position = None
    for key, index in zip(place, (*place[1:], None), strict=False):
        if isinstance(key, int):
            continue
        name = re.escape(key)
        headers = re.compile(rf"^[ \t]*\[\[?(?:[\w.-]*\.)?{name}[\].]", re.MULTILINE).finditer(text, position or 0)
        found = list(headers)[index if isinstance(index, int) else 0 :]
        pair = re.compile(rf"(?<![\w-])[\"']?{name}[\"']?[ \t]*[=.]").search(text, position or 0)
        if match := found[0] if found else pair:
            position = match.start()
    return None if position is None else text.count("\n", 0, position) + 1


def _describe(problem: ErrorDetails, model: type[BaseModel], place: Place) -> str:
    kind, value = problem["type"], problem["input"]
    if kind == "missing":
        return f"the key `{problem['loc'][-1]}` is missing: add it."
    if kind == "extra_forbidden":
        key, known = str(problem["loc"][-1]), _keys_at(model, place[:-1])
        close = difflib.get_close_matches(key.lower(), known, n=1, cutoff=0.65)
        fix = f"Did you mean `{close[0]}`?" if close else f"The keys here are {', '.join(known)}." if known else ""
        return f"unknown key `{key}`. {fix or 'Remove it.'}"
    if kind in ("value_error", "assertion_error"):
        return problem["msg"].split(", ", 1)[-1]
    shown = "nothing" if value is None else text if len(text := repr(value)) < 60 else f"{text[:57]}..."
    if kind.endswith(("_type", "_parsing")) and (expected := _EXPECTED.get(kind.split("_")[0])):
        return f"expected {expected}, and found {shown}."
    return f"{problem['msg'].replace('Input should', 'this should')}, and is {shown}."


def _keys_at(model: type[BaseModel], place: Place) -> list[str]:
    """The keys that the model allows in the mapping at `place`."""
    root = model.model_json_schema()

    def branches(schema: Any) -> Iterator[dict[str, Any]]:
        if isinstance(schema, dict):
            node = cast("dict[str, Any]", schema)
            yield node
            if "$ref" in node:
                yield from branches(root.get("$defs", {}).get(node["$ref"].rpartition("/")[2]))
            for branch in (*node.get("anyOf", ()), *node.get("oneOf", ())):
                yield from branches(branch)

    def inside(node: dict[str, Any], part: str | int) -> Any:
        if isinstance(part, int):
            return node.get("items")
        return node.get("properties", {}).get(part, node.get("additionalProperties"))

    nodes = list(branches(root))
    for part in place:
        nodes = [branch for node in nodes for branch in branches(inside(node, part))]
    return list(dict.fromkeys(key for node in nodes for key in node.get("properties", ())))
