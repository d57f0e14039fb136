"""Tells whether a user's function or object has changed: its code, and the values that the code can reach.

Values that the run itself changed, such as a counter, are not compared. Changes inside a file, a client or an MCP
server can't be seen, and a report says so for a grader that uses one.
"""

from __future__ import annotations

import enum
import functools
import inspect
import re
import sys
import sysconfig
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date, time, timedelta
from decimal import Decimal
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple
from uuid import UUID

from critlab.core.digests import digest, source_digest

_MOST_VALUES = 50_000
_MAX_DEPTH = 12
_PLAIN = (str, bytes, int, float, complex, type(None), enum.Enum, Decimal, date, time, timedelta, UUID, range)
_OURS = ("critlab", "pydantic", "pydantic_ai", "pydantic_evals")
_INSTALLED = tuple(sysconfig.get_paths()[name] for name in ("stdlib", "purelib", "platlib"))
_READS_THE_WORLD = frozenset({"open", "read_text", "read_bytes", "environ", "getenv"})

_was: dict[tuple[str, str], str] = {}
"""By place and present value, the earlier value of whatever changed while a run was using it."""

Describe = Callable[[object], object]


class Fingerprint(NamedTuple):
    digest: str
    unseen: tuple[str, ...]
    """What it depends on that critlab can't look into, such as a file or a client."""


def fingerprint(value: object, describe: Describe | None = None) -> Fingerprint:
    """`describe` may give the JSON of a library's object, and None for any other."""
    walk = _Walk(value, describe)
    values = {place: _was.get((place, now), now) for place, now in walk.values.items()}
    return Fingerprint(digest({place: seen for place, seen in values.items() if seen}), tuple(sorted(walk.unseen)))


@contextmanager
def in_use(values: Iterable[object], describe: Describe | None = None) -> Generator[None]:
    """What changes meanwhile, such as a counter or a cache, is the value's own doing and no edit of the user's."""
    before = [(value, _Walk(value, describe).values) for value in values]
    try:
        yield
    finally:
        for value, old in before:
            for place, now in _Walk(value, describe).values.items():
                if now != (then := old.get(place, "")):
                    _was[place, now] = _was.get((place, then), then)


class _Walk:
    def __init__(self, root: object, describe: Describe | None) -> None:
        self.values: dict[str, str] = {}
        """A hash for each field and variable, by its path from the root."""
        self.unseen: set[str] = set()
        self._describe = describe
        self._package = str(getattr(root, "__module__", "")).partition(".")[0]
        self._open: set[int] = set()
        self._left = _MOST_VALUES
        self._visit(root, getattr(root, "__qualname__", type(root).__qualname__), self.values)

    def _visit(self, value: Any, place: str, found: dict[str, str]) -> None:
        self._left -= 1
        if isinstance(value, _PLAIN):
            found[place] = digest(repr(value))
        elif self._left < 0 or len(self._open) > _MAX_DEPTH:
            self.unseen.add("more values than are compared")
        elif id(value) not in self._open:
            self._open.add(id(value))
            own, members = self._opened(value)
            found[place] = digest(own)
            for name, member in members:
                self._visit(member, f"{place}.{name}", found)
            self._open.remove(id(value))

    def _whole(self, value: object) -> str:
        self._visit(value, "", found := dict[str, str]())
        return digest(found)

    def _opened(self, value: Any) -> tuple[object, Iterable[tuple[str, object]]]:
        """What identifies the value itself, and the named values that it holds."""
        kind: Any = value.__class__
        items: Any = value
        if self._describe and (described := self._describe(value)) is not None:
            return described, ()
        if isinstance(value, Mapping):
            return sorted((self._whole(key), self._whole(item)) for key, item in list(items.items())), ()
        if isinstance(value, list | tuple | set | frozenset):
            hashes = [self._whole(item) for item in list(items)]
            return hashes if isinstance(value, list | tuple) else sorted(hashes), ()
        if isinstance(value, functools.partial):
            return "partial", [("func", items.func), ("args", items.args), *items.keywords.items()]
        if isinstance(value, MethodType):
            return "method", [("function", value.__func__), ("self", value.__self__)]
        if isinstance(value, ModuleType):
            return value.__name__, ()
        if isinstance(value, FunctionType) and self._is_users(value):
            return _code_of(value), self._reached_by(value)
        if inspect.isclass(value):
            return value.__qualname__, self._defined_in(value)
        if inspect.isroutine(value) or hasattr(kind, "cache_info"):
            inner = getattr(value, "__wrapped__", None)
            return getattr(value, "__qualname__", ""), [("wrapped", inner)] if inner else ()
        if isinstance(value, re.Pattern) or kind.__module__.endswith("regex"):
            return repr(items), ()
        if (models := sys.modules.get("pydantic_ai.models")) and isinstance(value, models.Model):
            return value.model_id, [("settings", value.settings)]
        if self._is_users(kind) or hasattr(kind, "__dataclass_fields__") or isinstance(value, SimpleNamespace):
            return kind.__qualname__, [*self._defined_in(kind), *_fields(value, public=not self._is_users(kind))]
        self.unseen.add(f"the file {value.name}" if isinstance(value, PurePath) else f"a {kind.__name__}")
        return str(value) if isinstance(value, PurePath) else kind.__qualname__, ()

    def _reached_by(self, function: FunctionType) -> Iterator[tuple[str, object]]:
        names = sorted(set(_names_in(function.__code__)))
        if _READS_THE_WORLD.intersection(names):
            self.unseen.add(f"what {function.__name__} reads from files or the environment")
        yield "defaults", (function.__defaults__, function.__kwdefaults__)
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            try:
                yield name, cell.cell_contents
            except ValueError:  # The variable has no value yet.
                continue
        yield from ((name, function.__globals__[name]) for name in names if name in function.__globals__)

    def _defined_in(self, kind: type) -> Iterator[tuple[str, object]]:
        """The methods and constants that the user's own classes give a type."""
        for base in filter(self._is_users, reversed(kind.__mro__)):
            for name, member in list(vars(base).items()):
                member = getattr(member, "fget", None) or getattr(member, "__func__", member)
                is_constant = isinstance(member, (*_PLAIN, tuple, list, dict, set, frozenset, re.Pattern))
                is_written = isinstance(member, FunctionType) and member.__code__.co_filename != "<string>"
                if (is_written or is_constant) and (name == "__call__" or not name.startswith(("__", "model_"))):
                    yield f"{base.__name__}.{name}", member

    def _is_users(self, code: object) -> bool:
        name = str(getattr(code, "__module__", ""))
        package, path = name.partition(".")[0], getattr(sys.modules.get(name), "__file__", None) or ""
        if package in _OURS or package in sys.stdlib_module_names:
            return False
        return package == self._package or not path.startswith(_INSTALLED)


def _fields(value: object, *, public: bool) -> list[tuple[str, object]]:
    slots = [name for base in type(value).__mro__ for name in vars(base).get("__slots__", ())]
    names = [name for name in (*getattr(value, "__dict__", ()), *slots) if not name.startswith("_" if public else "__")]
    return [(name, getattr(value, name, None)) for name in names]


def _code_of(function: FunctionType) -> object:
    """The source, which outlasts an upgrade of Python. A lambda's may be shared with its neighbours, or be missing."""
    # `inspect` would unwrap a decorated function. Given bare code, it searches every module, which is slow.
    own = function.__code__ if hasattr(function, "__wrapped__") else function
    source = None if function.__name__ == "<lambda>" else source_digest(own)
    return source or _compiled(function.__code__)


def _compiled(code: CodeType) -> object:
    constants: list[Any] = list(code.co_consts)
    return code.co_code.hex(), code.co_names, [_constant(each) for each in constants]


def _constant(value: Any) -> object:
    if isinstance(value, CodeType):
        return _compiled(value)
    return sorted(map(repr, value)) if value.__class__ is frozenset else repr(value)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    yield from (name for inner in code.co_consts if isinstance(inner, CodeType) for name in _names_in(inner))
