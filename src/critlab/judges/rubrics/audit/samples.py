"""Texts made from a pattern: a short one that it matches, and long ones on which it may backtrack.

Look-arounds are only guessed at, so whoever uses a sample tries it first.
"""

from __future__ import annotations

import re
import string
from collections.abc import Iterator
from dataclasses import dataclass, field

from critlab.errors import InputError
from critlab.judges.patterns.compiling import compile_pattern
from critlab.judges.patterns.syntax import Dialect, Token, least_repeats, tokens

_CANDIDATES = f"x1 {string.ascii_letters}{string.digits}{string.punctuation}\n\téñ—中"
_PLACES = frozenset(("^", "$", r"\b", r"\B", r"\A", r"\Z"))


@dataclass
class Node:
    """A token, or a group with its alternatives, and the quantifier after it."""

    token: Token
    branches: list[list[Node]] = field(default_factory=list["list[Node]"])
    repeat: str = ""

    @property
    def body(self) -> str:
        """Its source, less the quantifier."""
        inner = "|".join("".join(node.body + node.repeat for node in branch) for branch in self.branches)
        return f"{self.token.text}{inner})" if self.branches else self.token.text

    @property
    def is_open_ended(self) -> bool:
        """Whether it repeats without bound, and gives repeats back when what follows fails."""
        return re.fullmatch(r"(?:[*+]|\{\d*,\})\??", self.repeat) is not None

    def walk(self) -> Iterator[Node]:
        yield self
        for branch in self.branches:
            for node in branch:
                yield from node.walk()


def parse(pattern: str, dialect: Dialect) -> Node:
    """A pattern that compiles, as one group."""
    stack = [Node(Token("open", "(?:"), [[]])]
    for token in tokens(pattern, dialect):
        branch = stack[-1].branches[-1]
        if token.kind == "open":
            branch.append(Node(token, [[]]))
            stack.append(branch[-1])
        elif token.kind == "close" and len(stack) > 1:
            stack.pop()
        elif token.kind == "bar":
            stack[-1].branches.append([])
        elif token.kind == "repeat" and branch:
            branch[-1].repeat += token.text
        elif token.kind not in ("flags", "comment"):
            branch.append(Node(token))
    return stack[0]


class Sampler:
    def __init__(self, pattern: str, dialect: Dialect) -> None:
        self.root = parse(pattern, dialect)
        self._dialect: Dialect = dialect
        self._groups = [node for node in self.root.walk() if re.fullmatch(r"\((\?P?<\w+>)?", node.token.text)]
        self._referring = False

    def sample(self) -> str:
        return self.once(self.root)

    def once(self, node: Node) -> str:
        """A text for one repeat of the node."""
        kind, text = node.token
        if kind == "open":
            return "" if text.endswith("!") else self.row(node.branches[0])
        if kind == "reference":
            return self._referred(text)
        if text in _PLACES:
            return ""
        return text if kind == "character" and text != "." else self._character(text)

    def row(self, nodes: list[Node]) -> str:
        return "".join(self.once(node) * (least_repeats(node.repeat) if node.repeat else 1) for node in nodes)

    def stress_texts(self, length: int) -> set[str]:
        """For each open-ended repeat, what leads to it, then many repeats, then a dead end."""
        texts: set[str] = set()
        for node, head in self._with_heads(self.root, ""):
            if node.is_open_ended:
                units = {self.row(branch) for branch in node.branches} or {self.once(node)}
                for unit in filter(None, (*units, head + self.once(node))):
                    texts.add(f"{head}{unit * (length // len(unit))}!\n{self.sample()}")
        return texts

    def _with_heads(self, group: Node, head: str) -> Iterator[tuple[Node, str]]:
        for branch in group.branches:
            before = head
            for node in branch:
                yield node, before
                yield from self._with_heads(node, before)
                before += self.row([node])

    def _referred(self, reference: str) -> str:
        name = re.findall(r"\w+", reference)[-1]
        groups = (g for number, g in enumerate(self._groups, 1) if name == str(number) or f"<{name}>" in g.token.text)
        if self._referring or (group := next(groups, None)) is None:
            return ""
        self._referring = True  # A group may refer to itself.
        text, self._referring = self.once(group), False
        return text

    def _character(self, atom: str) -> str:
        try:
            pattern = compile_pattern(atom, self._dialect)
        except InputError:
            return ""
        named = "".join(chr(int(code, 16)) for code in re.findall(r"(?<=\\u)[0-9a-fA-F]{4}", atom))
        match = pattern.search(_CANDIDATES + atom + named)
        return match[0] if match else ""
