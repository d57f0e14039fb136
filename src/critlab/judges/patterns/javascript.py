"""Rewrites a JavaScript pattern (flag `m`, no flag `u`) so that the `regex` library gives it the same meaning.

One difference stays: a character beyond U+FFFF counts as one here, and as two in JavaScript.

So the classes for words and digits, and word boundaries, are ASCII; `[^]` and named back-references work; and a leading
`(?i)`, `(?m)` or `(?s)` sets flags.
"""

from __future__ import annotations

import re

import regex

from critlab.judges.patterns.syntax import tokens

_LINE_ENDS = r"\n\r\u2028\u2029"
_SPACES = r"\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_SETS = {"d": "0-9", "w": "0-9A-Za-z_", "s": _SPACES}
_CONTROLS = {"t": "\t", "n": "\n", "v": "\v", "f": "\f", "r": "\r", "b": "\b"}
_ANYTHING = "(?s:.)"
_SET_ITEM = re.compile(
    r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|c\w|[0-3][0-7]{0,2}|[4-7][0-7]?|.)|.", re.DOTALL | re.ASCII
)
_OCTAL = re.compile(r"[0-3][0-7]{0,2}|[4-7][0-7]?|.")


def translate(pattern: str) -> str:
    """Raises `regex.error` for syntax that JavaScript refuses and Python would take."""
    row = tokens(pattern, "javascript")
    names = [token.text[3:-1] for token in row if token.kind == "open" and re.fullmatch(r"\((\?<\w+>)?", token.text)]
    if len(set(filter(None, names))) < sum(map(bool, names)):
        raise regex.error("two groups have the same name")
    dot = _ANYTHING if row and row[0].kind == "flags" and "s" in row[0].text else f"[^{_LINE_ENDS}]"
    specials = {".": dot, "^": f"(?<![^{_LINE_ENDS}])", "$": f"(?![^{_LINE_ENDS}])"}
    parts: list[str] = []
    groups: list[tuple[str, int]] = []
    opened = 0
    repeatable = False
    for kind, text in row:
        if text == "(?":
            raise regex.error("JavaScript has no such group; only a leading (?i), (?m) or (?s) sets flags")
        if kind == "repeat" and not repeatable:
            raise regex.error(f"nothing to repeat before {text}")
        repeatable = kind not in ("repeat", "open", "bar", "flags") and text not in ("^", "$", r"\b", r"\B")
        if kind == "open":
            captures = text == "(" or text.endswith(">")
            opened += captures
            groups.append((text, opened if captures else 0))
        elif kind == "close" and groups:
            repeatable = groups.pop()[0] not in ("(?<=", "(?<!")
        elif kind == "reference":
            text = _reference(text, names, [number for _, number in groups])
        elif kind == "set":
            text = _set(text)
        elif kind == "escape":
            text = _escape(text)
        elif kind == "character" and text not in "[\\":
            text = specials.get(text) or _literal(text)
        parts.append(text)
    return "".join(parts)


def _reference(text: str, names: list[str], inside: list[int]) -> str:
    if text[1] == "k":
        if not any(names):
            return text[1:]
        if text[3:-1] not in names:
            raise regex.error(f"no group is named {text[3:-1]}")
        number = names.index(text[3:-1]) + 1
    elif (number := int(text[1:12])) > len(names):
        digits = _OCTAL.findall(text[1:])[0]
        return _literal(_character(f"\\{digits}")) + text[1 + len(digits) :]
    # A group that has not matched yet counts as empty, where Python would fail.
    return "(?:)" if number in inside else rf"(?({number})\g<{number}>|)"


def _escape(text: str) -> str:
    letter = text[1:]
    if letter in ("b", "B"):
        return f"(?a:{text})"
    return _set(f"[{text}]") if letter.lower() in _SETS else r"\\c" if letter == "c" else _literal(_character(text))


def _set(text: str) -> str:
    negated = text.startswith("[^")
    items = _SET_ITEM.findall(text[1 + negated : -1])
    members: list[str] = []
    complements: list[str] = []
    while items:
        item = items.pop(0)
        if _is_class(item):
            (members if item[1].islower() else complements).append(_SETS[item[1].lower()])
        else:
            members.append(_literal(_character(item)))
        if len(items) > 1 and items[0] == "-":
            # Next to a class, as in [\w-.], the dash is only a dash.
            if _is_class(item) or _is_class(items[1]):
                members.append(r"\-")
                items[:2] = [items[1]] if items[2:3] != ["-"] else [items[1], r"\-", *items[3:]]
            else:
                members.append(f"-{_literal(_character(items[1]))}")
                del items[:2]
    if any(ranges in members for ranges in complements):
        return "(?!)" if negated else _ANYTHING
    if members and not complements:
        return f"[{'^' * negated}{''.join(members)}]"
    choices = [f"[^{ranges}]" for ranges in complements] + [f"[{''.join(members)}]"] * bool(members)
    either = "|".join(choices) or "(?!)"
    return f"(?:(?!{either}){_ANYTHING})" if negated else f"(?:{either})"


def _is_class(item: str) -> bool:
    return item[0] == "\\" and item[1:].lower() in _SETS


def _character(item: str) -> str:
    """The character that a plain character or an escape stands for."""
    if item[0] != "\\":
        return item
    body = item[1:]
    if len(body) > 1 and body[0] in "xu":
        units = "".join(chr(int(unit[1:], 16)) for unit in body.split("\\"))
        return units.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    if len(body) > 1 and body[0] == "c":
        return chr(ord(body[1]) % 32)
    return chr(int(body, 8)) if body[0] in "01234567" else _CONTROLS.get(body, body)


def _literal(character: str) -> str:
    return regex.escape(character)
