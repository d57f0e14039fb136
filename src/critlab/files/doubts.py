"""Warnings about a file that is valid, but may not say what its author meant."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Generator, Iterable
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from critlab.errors import FileWarning

if TYPE_CHECKING:
    from critlab.files.documents import Document

# A sentence doesn't end in one of these, so a `# ` after it is part of the sentence.
_UNFINISHED = re.compile(
    r"(?i)(?:\b(?:an?|the|with|of|by|to|for|in|on|at|and|or|is|as|no|does|what|why|each|every|uses?|using|issue|number"
    r"|ticket|pr|item|line)|[,(=:|])\Z"
)


def doubt_comments(document: Document, keys: Iterable[str]) -> Document:
    """Doubt each text under one of these keys that YAML has cut short at a `#`."""
    for place, value in document.values_under(keys):
        typed = document.typed(place)
        if typed and typed.style == "plain" and (cut := re.match(r"( +)(#(\S?).*)", typed.rest)):
            kept = "" if value is None else typed.text
            if len(cut[1]) == 1 and (cut[3] or _UNFINISHED.search(kept)):
                whole = f"{kept} {cut[2]}".strip()
                fix = f"If it is part of the text, write {quoted(whole)}; if not, put two spaces before the #."
                document = document.doubting(place, f"YAML takes `{cut[2].strip()}` for a comment. {fix}")
    return document


def quoted(text: str) -> str:
    """The text as YAML would keep it."""
    return "'" + text.replace("'", "''") + "'"


def warn(texts: Iterable[str]) -> None:
    """Warn whoever called the caller."""
    for text in texts:
        warnings.warn(text, FileWarning, stacklevel=3)


@contextmanager
def warnings_to(show: Callable[[str], None]) -> Generator[None]:
    """Give each `FileWarning` to `show`, once, in place of Python's display with its line of source code."""
    shown: set[str] = set()
    with warnings.catch_warnings(action="always", category=FileWarning):
        usual = warnings.showwarning

        def showwarning(message: Warning | str, category: type[Warning], *where: Any, **more: Any) -> None:
            if not issubclass(category, FileWarning):
                usual(message, category, *where, **more)
            elif str(message) not in shown:
                shown.add(str(message))
                show(str(message))

        warnings.showwarning = showwarning
        yield
