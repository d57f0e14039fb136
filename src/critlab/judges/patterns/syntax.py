"""A regular expression as a row of tokens: enough to translate it, split it and lint it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple, cast

Dialect = Literal["python", "javascript"]
Kind = Literal["flags", "comment", "reference", "open", "close", "bar", "repeat", "set", "escape", "character"]


class Token(NamedTuple):
    kind: Kind
    text: str


_GRAMMARS: dict[Dialect, dict[Kind, str]] = {
    "python": {
        "flags": r"\(\?[a-zA-QS-Z]+\)",
        "comment": r"\(\?#[^)]*\)",
        "reference": r"\\[1-9][0-9]?(?![0-9])|\\g<\w+>|\(\?(?:P[=>]\w+|&\w+|R|[-+]?\d+)\)",
        "open": r"\((?:\?(?:<?[=!]|[>|]|P?<\w+>|[a-zA-Z-]*:|\(\w+\))?)?",
        "repeat": r"(?:[*+?]|\{(?:[0-9]+|[0-9]*,[0-9]*)\})[?+]?",
        "set": r"\[\^?+\]?+(?:\[:\^?\w+:\]|\\.|[^\]\\])*+\]",
        "escape": r"\\(?:[pPN]\{[^}]*\}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[0-7]{1,3}|.)",
    },
    "javascript": {
        "flags": r"\A\(\?[ims]+\)",
        "reference": r"\\[1-9][0-9]*|\\k<\w+>",
        "open": r"\((?:\?(?:<?[=!]|<\w+>|:)?)?",
        "repeat": r"(?:[*+?]|\{[0-9]+(?:,[0-9]*)?\})\??",
        "set": r"\[(?:\\.|[^\]\\])*+\]",
        "escape": r"\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
        r"|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|c[A-Za-z]|0[0-7]{0,2}|.)",
    },
}
_VERBOSE = re.compile(r"\(\?[a-zA-Z]*x[a-zA-Z]*\)")


def tokens(pattern: str, dialect: Dialect) -> list[Token]:
    """The tokens, whose texts add up to the pattern, valid or not."""
    lexer = _lexer(dialect, dialect == "python" and bool(_VERBOSE.match(pattern)))
    return [Token(cast(Kind, match.lastgroup), match[0]) for match in lexer.finditer(pattern)]


@cache
def _lexer(dialect: Dialect, verbose: bool) -> re.Pattern[str]:
    grammar = {**_GRAMMARS[dialect], "close": r"\)", "bar": r"\|", "character": "."}
    if verbose:
        grammar["comment"] += r"|#[^\n]*|\s+"
    return re.compile("|".join(f"(?P<{kind}>{rule})" for kind, rule in grammar.items()), re.DOTALL)


def with_depth(row: list[Token]) -> Iterator[tuple[Token, int]]:
    """Each token with the number of groups around it."""
    depth = 0
    for token in row:
        depth -= token.kind == "close"
        yield token, depth
        depth += token.kind == "open"


def alternatives(pattern: str, dialect: Dialect) -> tuple[str, list[str]]:
    """A pattern's leading flags, and its top-level alternatives."""
    flags, branches = "", [""]
    for token, depth in with_depth(tokens(pattern, dialect)):
        if token.kind == "flags" and branches == [""]:
            flags += token.text
        elif token.kind == "bar" and not depth:
            branches.append("")
        else:
            branches[-1] += token.text
    return flags, branches


def least_repeats(repeat: str) -> int:
    """How many times a quantifier asks for at least."""
    least = re.match(r"\{([0-9]{1,12})", repeat)
    return int(least[1]) if least else int(repeat[0] == "+")
