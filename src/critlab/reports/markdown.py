"""Writes a document as Markdown, in which its text stays text."""

from __future__ import annotations

import re
from collections.abc import Iterable

from critlab.reports.document import Block, Bullets, Heading, MarkedFile, Paragraph, Quote, Table, printable

# Inline markup, whatever would start a block, and what GitHub turns into a link or a mention unasked.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&#$@]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= )|:(?=//)|(?<=www)\.")


def to_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(_write(block) for block in blocks if not isinstance(block, MarkedFile)) + "\n"


def _escape(text: str) -> str:
    return _MARKUP.sub(_backslash, " ".join(printable(text).split()))


def _backslash(match: re.Match[str]) -> str:
    # "1. " starts a list only at the start of a line.
    harmless = (
        match[0] in ".)" and match.string[match.end() :][:1] == " " and not match.string[: match.start()].isdigit()
    )
    return match[0] if harmless else f"\\{match[0]}"


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _write(block: Heading | Paragraph | Bullets | Quote | Table) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {_escape(text)}"
        case Paragraph(text, tone):
            return f"**{_escape(text)}**" if tone == "strong" else _escape(text)
        case Bullets(items):
            return "\n".join(f"- {_escape(item)}" for item in items)
        case Quote(text):
            fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
            return f"{fence}text\n{printable(text)}\n{fence}"
        case Table(columns, rows):
            rule = ["--:" if block.is_numeric(index) else "---" for index in range(len(columns))]
            return "\n".join([_row(map(_escape, columns)), _row(rule), *(_row(map(_escape, row)) for row in rows)])
