"""The fenced code in an answer."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from critlab.errors import InputError
from critlab.judges.text.languages import language_of
from critlab.judges.text.layout import layout_of


@dataclass(frozen=True, slots=True)
class CodeBlock:
    """One fenced block."""

    info: str
    """What follows the opening fence, such as `py title="app.py"`."""
    language: str | None
    """The usual name of its language (`python` for `py`), or None if the fence names none."""
    code: str
    """Its lines, each ended by a line feed, less the indentation of a list or a quotation around it."""
    line: int
    """The line of the original text on which the code starts, counted from 1."""
    closed: bool
    """False when no fence ends it, which often means that the answer was cut off."""


def extract_code(text: str, language: str | None = None, strict: bool = False) -> list[CodeBlock]:
    """The fenced blocks of a text, in order; with `language`, only those labelled with it or with an alias of it.

    By default fences are read as models write them, and blocks in the reasoning are left out. `strict` is CommonMark.

    Beyond CommonMark, the default reading takes:

    - a fence that is indented, or straight inside `<answer>` or another tag, as a block;
    - an opener in the middle of a line as a block, if a closer follows or its label is a known language;
    - a closer at the end of a code line or before a sentence as the end, unless a later fence is left to close it;
    - code opened with four backticks and closed with three as a block, if no longer fence closes it;
    - a block with no closer as running to the end of the text, with `closed` False;
    - a labelled fence of the same length, or any fence in a triple-quoted Python string, as part of the block;
    - code followed by a lone closer, or a whole block on one line with a known language, as a block.

    A fence in the middle of a code line, as in a JSON string, never ends a block.

    Two cases are misread. An unlabelled fence inside a block with the same fence length is taken for its end, and a
    block with no closer takes in the prose and the block after it. Running time is linear in the text's length.

    `language` matches in any letter case, as `js` for `javascript` or `sh` for `bash`; `jsx` and `tsx` are languages of
    their own. Reasoning is a section in `<think>`, `<reasoning>`, `<scratchpad>`, `[THINK]` or the like, to the end of
    the text if it is unclosed; everything before a closing tag that has no opening one, since some chat templates write
    that themselves; and all but the final channel of gpt-oss. A tag in code, in quotes or in the middle of a sentence
    is ordinary text.
    """
    text = with_line_feeds(require_text(text)).removeprefix("\ufeff")
    blocks = _commonmark_blocks(text) if strict else _lenient_blocks(text)
    if language is None:
        return list(blocks)
    wanted = language_of(language)
    return [block for block in blocks if block.language == wanted]


def require_text(text: object) -> str:
    if not isinstance(text, str):
        raise InputError(f"Expected text, and got {type(text).__name__}: decode bytes, and dump other data as JSON.")
    return text


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _lenient_blocks(text: str) -> Iterator[CodeBlock]:
    line, counted = 1, 0
    for block in layout_of(text).blocks:
        line += text.count("\n", counted, block.code_start)
        counted = block.code_start
        yield CodeBlock(block.info, language_of(block.info), block.code, line, block.closed)


def _commonmark_blocks(text: str) -> Iterator[CodeBlock]:
    import pyromark

    if "```" not in text and "~~~" not in text:
        return
    # The parser counts in UTF-8 bytes, and takes no lone surrogate. CommonMark ends the last line for us.
    source = (text if text.endswith("\n") else f"{text}\n").encode(errors="replace")
    events: Iterator[Any] = iter(pyromark.events_with_range(source.decode()))
    line, counted = 1, 0
    for event, span in events:
        match event:
            case {"Start": {"CodeBlock": {"Fenced": str(info)}}}:
                parts: list[str] = []
                while "Text" in (inner := next(events)[0]):
                    parts.append(inner["Text"])
                code, start = "".join(parts), span["start"]
                line += source.count(b"\n", counted, start)
                counted = start
                closed = source[start : span["end"]].removesuffix(b"\n").count(b"\n") > code.count("\n")
                yield CodeBlock(info, language_of(info), code, line + 1, closed)
            case _:
                pass
