"""Patterns as people type them in a file: read as meant where that is certain, and else doubted.

- `must_not: [A-Z]`, which YAML takes for a list, is read as the set of characters. One with no range, such as
  `[aeiou]`, gets a warning.
- A pattern in a `|` or `>` block, or in TOML's triple quotes, loses its last line break. In YAML, a line break inside
  it gets a warning, unless the pattern starts with `(?x)`.
- Text that a `#` cuts short gets a warning, unless two spaces come before the comment.
- `'x'` in curly quotes, `r'x'` and `/x/i` get a warning that those marks are part of the pattern.
"""

from __future__ import annotations

import re
import string
from typing import Any

from critlab.files.documents import Document
from critlab.files.doubts import doubt_comments, quoted
from critlab.files.yaml_tree import Place, Typed

_PATTERN_KEYS = ("must", "must_not", "first_line", "last_line", "pick", "in_order", "when")
_TEXT_KEYS = (*_PATTERN_KEYS, "feedback", "not_copied_from", "description", "good", "bad", "text", "commands")
_DATA_KEYS = {"output", "expected_output", "tools", "data", "settings", "local_settings", "tags", "message_history"}

_RANGE = r"(?:[a-z]-[a-z]|[A-Z]-[A-Z]|\d-\d|[^\0-\x7f]-[^\0-\x7f]|\\[ux][\da-fA-F]+-\\[ux][\da-fA-F]+)"
_RANGES = re.compile(rf"\[\^?(?:{_RANGE})+(?:{_RANGE}|\\[dsw]|[_. ]|[^\0-\x7f])*-?\]")
# Ranges and punctuation, the vowels, one letter in both cases, or a few characters after a ^.
_LIKE_A_SET = re.compile(rf"\[\^?(?:(?:{_RANGE}|\\.|[^\w\s'\"]|[_ ])+|(?i:[aeiou]{{3,}}y?|([a-z])\1)|\^.{{1,3}})\]")
_OTHER_QUOTES = re.compile(r"""[‘“](.+)[’”]|r'(.+)'|r"(.+)"|/(.+)/[gims]{1,4}""")
_VERBOSE = re.compile(r"\s*\(\?[a-zA-Z]*x[a-zA-Z]*\)")


def as_meant(document: Document) -> Document:
    """The document with the slips in all of its rubrics mended or doubted."""
    document = doubt_comments(document, _TEXT_KEYS)
    for place, value in document.values_under((*_PATTERN_KEYS, "field", "files")):
        if _DATA_KEYS.isdisjoint(place):
            if isinstance(value, str):
                document = _pattern(document, place, value)
            elif place[-1] in ("must", "must_not") and place[-3:-2] != ("checks",):
                document = _list(document, place, value)
    return document


def _list(document: Document, place: Place, items: Any) -> Document:
    """YAML reads `[A-Z]` as a list that holds the text `A-Z`."""
    typed = document.typed(place)
    if not typed or typed.style != "flow" or not items:
        return document
    text, inside = typed.text, typed.text[1:-1]
    if _RANGES.fullmatch(text):
        return document.with_value(place, text)
    in_a_row = len(inside) > 1 and inside.lower() in f"{string.ascii_lowercase} {string.digits}" and inside != "no"
    one_escape = len(items) == 1 and re.fullmatch(r"(?:\\\W)+|\\.[+*]?", inside)
    if (in_a_row or _LIKE_A_SET.fullmatch(text)) and not one_escape:
        listed = f"[{', '.join(quoted(str(item)) for item in items)}]"
        fix = f"For any one of these characters, write {quoted(text)}; for the list, {listed}."
        return document.doubting(place, f"YAML reads {text} as a list of patterns. {fix}")
    return document


def _pattern(document: Document, place: Place, pattern: str) -> Document:
    typed = document.typed(place)
    if pattern.endswith("\n") and _is_block(document, typed, pattern):
        document = document.with_value(place, pattern := pattern.rstrip("\n"))
    if typed is None or _VERBOSE.match(pattern):
        return document
    if typed.style == "plain" and (wrapped := _OTHER_QUOTES.fullmatch(pattern)):
        inside = next(filter(None, wrapped.groups()))
        return document.doubting(
            place, f"the marks around this pattern are part of it. If not, write {quoted(inside)}."
        )
    is_block = typed.style in ("|", ">")
    if is_block and "\n" in pattern:
        found = "a line break"
    elif re.search(r"[|(]\s*\n\s*\S|\S\s*\n\s*[|)]", typed.text.partition("\n")[2] if is_block else typed.text):
        found = "a space"
    else:
        return document
    fix = r"Put it on one line, with \n for a line break that you mean, or start it with (?x) and write \s for a space."
    return document.doubting(place, f"where this pattern goes on to its next line, it has to match {found}. {fix}")


def _is_block(document: Document, typed: Typed | None, pattern: str) -> bool:
    """Whether its last line break is only there because its closing mark, if any, is on the next line."""
    if typed:
        return typed.style in ("|", ">")
    last = pattern.rstrip("\n").rpartition("\n")[2]
    endings = (f"{last}\n'''", last.replace("\\", "\\\\") + '\n"""')
    return document.path.suffix.lower() == ".toml" and any(ending in document.text for ending in endings)
