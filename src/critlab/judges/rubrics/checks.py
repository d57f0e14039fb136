"""A check: one criterion of a rubric, as data."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import TYPE_CHECKING, Any, get_args

from critlab.core.verdict import CheckResult
from critlab.errors import InputError
from critlab.judges.text.reading import RECORD_SCOPES, Scope

if TYPE_CHECKING:
    from pydantic import BaseModel

PATTERN_KINDS = ("must", "must_not", "first_line", "last_line")
_KIND_OF_KEY = {
    **{kind: kind for kind in PATTERN_KINDS},
    "min_words": "words",
    "max_words": "words",
    "min_lines": "lines",
    "max_lines": "lines",
    **{kind: kind for kind in ("in_order", "matches_expected", "valid_json", "not_copied_from", "no_abstention")},
    "function": "function",
}
_ONE = {"language": "a language", "files": "a glob such as *.py"}
_GOES_WITH = {"max_copied": "not_copied_from", "min_count": "must", "max_count": "must"}


class RubricError(InputError):
    """A mistake in a rubric, with the keys that lead to it, so that a file's reader can name the line."""

    def __init__(self, problem: str, place: tuple[str | int, ...] = (), subject: str = "") -> None:
        super().__init__(f"{subject}: {problem}" if subject else problem[:1].upper() + problem[1:])
        self.problem = problem
        self.place = place


@dataclass(frozen=True, repr=False)
class Check:
    """One criterion: `Check("short", max_words=120)`. Give it one kind; a minimum and its maximum count as one.

    A structured output is read as its unescaped strings, one to a line. A pattern can also match the compact JSON, as
    in `"intent":"refund"`, which is what `valid_json` and `function` receive unless there is a `field`. In a `field`,
    `-1` is a list's last item, and a JSON reply may be fenced. `matches_expected` ignores space around strings, and
    with a `field` uses all of `expected_output` if that is a single value.
    """

    id: str = ""
    """Its name in verdicts. Left out, the rubric numbers it: `must-1`."""
    _: KW_ONLY
    must: str | None = None
    """A pattern that has to match."""
    must_not: str | None = None
    """A pattern that may not match."""
    first_line: str | None = None
    """A pattern that has to match in the first line that is not blank."""
    last_line: str | None = None
    """A pattern that has to match in the last line that is not blank."""
    min_words: int | None = None
    max_words: int | None = None
    """Words are parted by white space, and hold a letter or a digit. In scripts without spaces it is an estimate."""
    min_lines: int | None = None
    max_lines: int | None = None
    """Blank lines are not counted."""
    valid_json: bool | type[BaseModel] = False
    """True for any JSON, or a pydantic model that the JSON has to fit."""
    not_copied_from: str | None = None
    """A text of which the answer may not be a copy."""
    max_copied: float | None = None
    """The share of the answer's words, or of that text's, that may lie in shared runs of six. By default, half."""
    no_abstention: bool = False
    """The answer may not decline, or it fails as `abstained`. It ignores the rubric's scope, but can have its own."""
    function: Callable[[str], bool | CheckResult] | None = None
    """Gets the text in scope and says whether it holds. If it raises, the verdict is n/a."""
    feedback: str | None = None
    """What to tell the writer when the check fails."""
    scope: Scope | None = None
    """This and the options below are the rubric's, unless given."""
    language: str | Sequence[str] | None = None
    ignore_case: bool | None = None
    ignore_markup: bool | None = None
    ignore_comments: bool | None = None
    field: str | None = None
    """Read only this part of the structured output, or of a reply that is JSON: `order.items.0.name`."""
    pick: str | None = None
    """Read only the last match of this pattern, or its first group."""
    min_count: int | None = None
    """How often `must` has to match: by default once, unless `max_count` is 0."""
    max_count: int | None = None
    in_order: Sequence[str] | None = None
    """Patterns that have to match one after another."""
    matches_expected: bool = False
    """What it reads has to equal the task's `expected_output`; with `field`, that field of it."""
    files: str | Sequence[str] | None = None
    """In the scopes `added`, `removed` and `paths`, only these files, as in a `.gitignore`: `*.py`, `!tests/`."""

    def __post_init__(self) -> None:
        given = self._given()
        keys = [key for key in given if key in _KIND_OF_KEY]
        if not keys:
            raise self._error(f"it checks nothing. Give it one of {', '.join(_KIND_OF_KEY)}.")
        if len({_KIND_OF_KEY[key] for key in keys}) > 1:
            raise self._error(f"it has {' and '.join(keys)}. Make each a check of its own.")
        for key, value in given.items():
            if expected := unmet_expectation(key, value):
                raise self._error(f"`{key}` should be {expected}, and is {value!r}.", key)
        for least, most in ((f"min_{unit}", f"max_{unit}") for unit in ("words", "lines", "count")):
            if least in given and most in given and given[least] > given[most]:
                raise self._error(f"`{least}` is above `{most}`, so nothing could pass. Swap them.", least)
        for key, partner in _GOES_WITH.items():
            if key in given and partner not in given:
                raise self._error(f"`{key}` goes with `{partner}`. Remove it.", key)
        if self.min_count == 0 and self.max_count is None:
            raise self._error("with `min_count: 0` alone, everything would pass. Give it a `max_count`.", "min_count")
        if self.field and self.scope in RECORD_SCOPES:
            raise self._error(f"`field` reads the output, and `scope: {self.scope}` doesn't. Keep one.", "field")
        if _is_async(self.function):
            fix = "Write a grader instead: a class with `async def assess(self, submission)`."
            raise self._error(f"its function is async, and a rubric never waits. {fix}", "function")
        for key, value in given.items():
            if isinstance(value, list):
                object.__setattr__(self, key, tuple(given[key]))

    def __repr__(self) -> str:
        return f"Check({', '.join(f'{key}={value!r}' for key, value in self._given().items())})"

    @property
    def kind(self) -> str:
        """`words`, `lines`, or the name of the argument that says what it checks."""
        return next(_KIND_OF_KEY[key] for key in self._given() if key in _KIND_OF_KEY)

    @property
    def pattern(self) -> str | None:
        """Its pattern, if it is of a kind that has one."""
        return getattr(self, self.kind) if self.kind in PATTERN_KINDS else None

    @property
    def demands(self) -> bool:
        """Whether it asks for something to be there, so that saying nothing fails it."""
        if self.must is not None:
            return 0 not in (self.min_count, self.max_count)
        return bool(self.in_order or self.matches_expected)

    @property
    def storable(self) -> bool:
        return self.function is None and isinstance(self.valid_json, bool)

    def to_dict(self) -> dict[str, Any]:
        """The check as a rubric file has it. A function or a model appears by name only."""
        return {key: stored_setting(value) for key, value in self._given().items()}

    def _given(self) -> dict[str, Any]:
        return {f.name: value for f in fields(self) if (value := getattr(self, f.name)) is not f.default}

    def _error(self, problem: str, *place: str) -> RubricError:
        return RubricError(problem, place, f"Check {self.id!r}" if self.id else "A check")


def _is_async(function: object) -> bool:
    calls = (function, type(function).__call__)
    return any(inspect.iscoroutinefunction(call) or inspect.isasyncgenfunction(call) for call in calls)


def stored_setting(value: Any) -> Any:
    if callable(value):
        return f"{value.__module__}.{getattr(value, '__qualname__', type(value).__qualname__)}"
    return [*value] if isinstance(value, tuple) else value


def unmet_expectation(key: str, value: Any) -> str | None:
    """What an argument of a check or a rubric should have been, or None if it is that."""
    match key:
        case "min_words" | "max_words" | "min_lines" | "max_lines" | "min_count" | "max_count":
            fits, expected = type(value) is int and value >= 0, "a whole number from 0 up"
        case "max_copied":
            fits, expected = type(value) in (int, float) and 0 <= value < 1, "a share from 0 up to, but not, 1"
        case "valid_json":
            fits, expected = value is True or hasattr(value, "model_validate_json"), "True or a pydantic model"
        case "function":
            fits, expected = callable(value), "a function of the text"
        case "scope":
            fits, expected = value in get_args(Scope), f"one of {', '.join(get_args(Scope))}"
        case "dialect":
            fits, expected = value in ("python", "javascript"), "python or javascript"
        case "language" | "files":
            names: Any = value if type(value) in (list, tuple) else [value]
            fits, expected = all(isinstance(name, str) and name for name in names), f"{_ONE[key]}, or a list of them"
        case "in_order":
            steps: Any = value if type(value) in (list, tuple) else ()
            fits, expected = len(steps) > 1 and all(isinstance(s, str) for s in steps), "a list of two or more patterns"
        case "field":
            fits = isinstance(value, str) and all(value.split(".")) and not re.search(r"\[-?[\d*]+\]|^\$\.", value)
            expected = "keys and positions with dots between, such as items.0.name"
        case "no_abstention" | "matches_expected" | "ignore_case" | "ignore_markup" | "ignore_comments":
            fits, expected = isinstance(value, bool), "True or False"
        case "not_copied_from":
            fits, expected = isinstance(value, str) and any(map(str.isalnum, value)), "a text with words in it"
        case _:
            fits, expected = isinstance(value, str), "text"
    return None if fits else expected
