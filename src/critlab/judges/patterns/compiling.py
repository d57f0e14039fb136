"""Patterns that mean what their author meant, and that can be stopped."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar, cast

import regex

from critlab.errors import InputError
from critlab.judges.patterns import javascript
from critlab.judges.patterns.syntax import Dialect, Token, least_repeats, tokens
from critlab.judges.text.reading import normalise

Found = TypeVar("Found")

MAX_LENGTH = 20_000
MAX_UNROLLED = 100_000
"""The library unrolls counted repeats as it compiles, so `(a{1000}){1000}` would take a gigabyte."""

_SECONDS = 0.6
_SECONDS_PER_CHARACTER = 0.3e-6
_FIRST_TRY = 0.05
# What an escape turns into between the wrong quotes, in Python, YAML, JSON or TOML.
_SWALLOWED = {"\b": r"\b", "\a": r"\a", "\0": r"\0", **{chr(number): f"\\{number}" for number in range(1, 7)}}


class RunawayError(Exception):
    """A search used up its time."""


@dataclass(frozen=True, slots=True)
class Pattern:
    source: str
    _search: Callable[..., regex.Match[str] | None]
    _finditer: Callable[..., Iterator[regex.Match[str]]]

    def search(self, text: str, seconds: float = _SECONDS, start: int | None = None) -> regex.Match[str] | None:
        """The first match. Raises `RunawayError` once this thread has spent `seconds`, and more on a long text."""
        try:
            # Positional arguments are quicker to pass: position, end, release the GIL, partial, timeout.
            return self._search(text, start, None, False, False, _FIRST_TRY)
        except TimeoutError:
            return self._within(seconds, text, lambda limit: self._search(text, start, concurrent=False, timeout=limit))

    def find_all(self, text: str) -> list[regex.Match[str]]:
        """The matches that don't overlap, within the time of one search."""
        return self._within(_SECONDS, text, lambda limit: list(self._finditer(text, concurrent=False, timeout=limit)))

    def _within(self, seconds: float, text: str, find: Callable[[float], Found]) -> Found:
        # The library's clock counts every thread of the process, so a timeout is believed only if this thread's own
        # clock agrees. If not, the search gets as much longer as the other threads took away.
        allowed = timeout = seconds + len(text) * _SECONDS_PER_CHARACTER
        while True:
            started = time.thread_time()
            try:
                return find(timeout)
            except TimeoutError:
                share = (time.thread_time() - started) / allowed
            if share > 0.7:
                raise RunawayError(
                    f"the pattern {self.source} was stopped after {allowed:.1f} s. "
                    "Remove repeats inside repeats, and bound the others: .{0,200} for .*"
                )
            timeout /= max(share, 0.05)


@lru_cache(maxsize=4096)
def compile_pattern(source: str, dialect: Dialect = "python", ignore_case: bool = False) -> Pattern:
    """Compile a pattern in which `^` and `$` match at each line. Its own text is normalised as answers are."""
    for character, escape in _SWALLOWED.items():
        if character in source:
            raise InputError(
                f"the {escape} in this pattern was read as a control character, because of its quotes. Use 'single "
                f'quotes\' in YAML and TOML, \\{escape} in JSON, and a raw string (r"...") in Python.'
            )
    if not (text := normalise(source)):
        raise InputError("the pattern is empty, so it would match every answer. Write what to look for.")
    if len(text) > MAX_LENGTH:
        raise InputError(f"the pattern is longer than the limit of {MAX_LENGTH:,} characters. Split it into checks.")
    row = tokens(text, dialect)
    if _unrolled(row) > MAX_UNROLLED:
        raise InputError(f"the pattern's counted repeats add up to more than {MAX_UNROLLED:,}. Use smaller counts.")
    try:
        translated = javascript.translate(text) if dialect == "javascript" else _with_literal_braces(row)
        flags = regex.VERSION0 | regex.MULTILINE | (regex.IGNORECASE if ignore_case else 0)
        compiled = cast(Any, regex.compile(translated, flags))
        return Pattern(source, compiled.search, compiled.finditer)
    except RecursionError:
        raise InputError("the pattern's groups are nested too deeply. Split it into checks.") from None
    except (regex.error, ValueError, KeyError, OverflowError) as error:
        raise InputError(
            f"the pattern {source} is broken: {getattr(error, 'msg', error)}. "
            r"To match one of ( ) [ ] . * + ? | \ ^ $ itself, put a backslash before it."
        ) from None


def _with_literal_braces(row: list[Token]) -> str:
    """The library reads `key={i}` as a fuzzy match. Braces that are not a count are only braces here, as in `re`."""
    return "".join(r"\{" if token == ("character", "{") else token.text for token in row)


def _unrolled(row: list[Token]) -> int:
    sizes, last = [0], 0
    for kind, text in row:
        if kind == "open":
            sizes.append(0)
        elif kind == "repeat":
            sizes[-1] += last * max(0, least_repeats(text) - 1)
        elif kind != "comment":
            last = sizes.pop() if kind == "close" and len(sizes) > 1 else 1
            sizes[-1] += last
    return sum(sizes)
